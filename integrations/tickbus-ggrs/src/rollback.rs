//! Answering a session's requests.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use ggrs::{Config, Frame, GgrsError, GgrsRequest, InputStatus};

use crate::session::Reach;
use crate::{Game, Session};

/// A game, and the copies of it that one session may go back to. The [crate](crate) has an example.
pub struct Rollback<G: Game> {
    game: G,
    step: Duration,
    /// GGRS's number for the present state, and for the newest that has been simulated.
    frame: Frame,
    newest: Frame,
    /// Oldest first. GGRS's cells get only the checksums, so that these buffers can be reused.
    saves: VecDeque<Save<G::Saved>>,
    spare: Vec<G::Saved>,
    /// The latest frame that was listed in `confirmed`.
    listed: Option<Frame>,
    confirmed: Vec<(Frame, u64)>,
}

struct Save<S> {
    frame: Frame,
    /// The bus counts its own frames, which may have begun before the session's.
    bus_frame: u64,
    checksum: u64,
    state: S,
}

impl<G: Game> Rollback<G> {
    /// Makes `game` frame 0 of a new session, whose every frame is `step` long.
    #[must_use]
    pub fn new(game: G, step: Duration) -> Self {
        let (saves, spare, confirmed) = Default::default();
        Self { game, step, frame: 0, newest: 0, saves, spare, listed: None, confirmed }
    }

    /// Calls the session's `advance_frame` and answers its requests. For each frame to simulate, new
    /// or again, `apply` gets the players' inputs, and then the bus is drained.
    ///
    /// Afterwards it [confirms](tickbus::Bus::confirm) the frames that the session will not go back to.
    ///
    /// # Errors
    ///
    /// Those of `advance_frame`. The game is then as it was.
    ///
    /// # Panics
    ///
    /// If the session goes further back than the bus's
    /// [`max_rollback`](tickbus::Builder::max_rollback), or has been advanced without this.
    pub fn advance<T: Config>(
        &mut self,
        session: &mut impl Session<T>,
        mut apply: impl FnMut(&mut G, &[(T::Input, InputStatus)]),
    ) -> Result<(), GgrsError> {
        self.confirmed.clear();
        for request in session.requests()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, None, Some(self.save(frame).into()));
                }
                GgrsRequest::LoadGameState { frame, .. } => self.load(frame),
                GgrsRequest::AdvanceFrame { inputs } => {
                    apply(&mut self.game, &inputs);
                    self.game.drain(self.step, self.frame == self.newest);
                    self.frame += 1;
                    self.newest = self.newest.max(self.frame);
                }
            }
        }
        match session.reach() {
            Some(reach) => self.confirm(reach),
            None => self.game.bus().confirm(u64::MAX),
        }
        Ok(())
    }

    /// The saved frames that the last [`advance`](Self::advance) confirmed, with their checksums.
    /// Unless the session saves sparsely or never, every frame comes up once.
    #[must_use]
    pub fn confirmed(&self) -> &[(Frame, u64)] {
        &self.confirmed
    }

    /// The game, as it is predicted to be now.
    #[must_use]
    pub fn game(&self) -> &G {
        &self.game
    }

    /// The game, for what is no part of its state, such as taking confirmed mail. Change the state
    /// only in [`advance`](Self::advance), where a rollback does it again.
    pub fn game_mut(&mut self) -> &mut G {
        &mut self.game
    }

    /// Ends the session's hold on the game.
    #[must_use]
    pub fn into_game(self) -> G {
        self.game
    }

    fn save(&mut self, frame: Frame) -> u64 {
        assert_eq!(frame, self.frame, "tickbus-ggrs: the session was advanced without `Rollback`");
        self.recycle_from(frame);
        let (state, checksum) = (self.game.snapshot(self.spare.pop()), self.game.checksum());
        self.saves.push_back(Save { frame, bus_frame: self.game.bus().frame(), checksum, state });
        checksum
    }

    fn load(&mut self, frame: Frame) {
        self.recycle_from(frame + 1);
        let save = self.saves.back().filter(|save| save.frame == frame);
        let save = save.expect("tickbus-ggrs: the session goes back to a frame that is not saved");
        assert!(
            self.listed > Some(frame) || self.game.bus().confirmed_frame() <= save.bus_frame,
            "tickbus-ggrs: the session goes back {} frames, which is past the bus's `max_rollback`",
            self.frame - frame,
        );
        self.game.restore(&save.state);
        self.frame = frame;
    }

    fn recycle_from(&mut self, frame: Frame) {
        let kept = self.saves.partition_point(|save| save.frame < frame);
        self.spare.extend(self.saves.drain(kept..).map(|save| save.state));
    }

    /// A session that saves sparsely goes back to its last save, so only a saved frame is confirmed.
    fn confirm(&mut self, Reach { settled, window }: Reach) {
        let count = self.saves.partition_point(|save| save.frame <= settled);
        for save in self.saves.range(..count).filter(|save| Some(save.frame) > self.listed) {
            self.confirmed.push((save.frame, save.checksum));
        }
        let Some(last) = count.checked_sub(1).map(|index| &self.saves[index]) else { return };
        self.listed = self.listed.max(Some(last.frame));
        self.game.bus().confirm(last.bus_frame);
        // With three peers or more, news of a disconnect can take a session back past a confirmed frame.
        let old = self.saves.partition_point(|save| save.frame < self.newest - window);
        self.spare.extend(self.saves.drain(..old.min(count - 1)).map(|save| save.state));
    }
}

impl<G: Game> fmt::Debug for Rollback<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rollback").field("frame", &self.frame).finish_non_exhaustive()
    }
}
