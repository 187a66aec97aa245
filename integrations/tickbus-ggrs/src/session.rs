//! The three kinds of GGRS session, as one.

use ggrs::{Config, Frame, GgrsError, GgrsRequest, P2PSession, SpectatorSession, SyncTestSession};

/// A `P2PSession`, a `SyncTestSession` or a `SpectatorSession`.
pub trait Session<T: Config>: Sealed<T> {}

impl<T: Config, S: Sealed<T>> Session<T> for S {}

/// How far back a session may go.
pub struct Reach {
    /// The latest frame whose state follows from inputs that are all known.
    pub(crate) settled: Frame,
    /// The most frames that it can go back in any case.
    pub(crate) window: Frame,
}

pub trait Sealed<T: Config> {
    fn requests(&mut self) -> Result<Vec<GgrsRequest<T>>, GgrsError>;

    /// Ask once its requests are answered. `None` if the session never rolls back.
    fn reach(&self) -> Option<Reach>;
}

impl<T: Config> Sealed<T> for P2PSession<T> {
    fn requests(&mut self) -> Result<Vec<GgrsRequest<T>>, GgrsError> {
        self.advance_frame()
    }

    fn reach(&self) -> Option<Reach> {
        // The inputs of one frame make the state of the next.
        let (settled, window) = (self.confirmed_frame() + 1, self.max_prediction() as Frame);
        (window > 0).then_some(Reach { settled, window })
    }
}

impl<T: Config> Sealed<T> for SyncTestSession<T> {
    fn requests(&mut self) -> Result<Vec<GgrsRequest<T>>, GgrsError> {
        self.advance_frame()
    }

    fn reach(&self) -> Option<Reach> {
        let window = self.check_distance() as Frame;
        (window > 0).then(|| Reach { settled: self.current_frame() - window, window })
    }
}

impl<T: Config> Sealed<T> for SpectatorSession<T> {
    fn requests(&mut self) -> Result<Vec<GgrsRequest<T>>, GgrsError> {
        self.advance_frame()
    }

    fn reach(&self) -> Option<Reach> {
        None
    }
}
