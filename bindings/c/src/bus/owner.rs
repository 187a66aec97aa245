//! What a bus's handle shares with its connections.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};

use tickbus::DeadLetter;

use crate::exclusive::Exclusive;
use crate::listener::{Endings, Failure, Listener};
use crate::message::tickbus_message;
use crate::pointers::User;
use crate::status::{Error, Result, TICKBUS_CLOSED, TICKBUS_FAILED, TICKBUS_OK};

/// cbindgen:ignore
pub(crate) type Bus = tickbus::Bus<tickbus_message, Listener>;

pub(crate) struct State {
    pub(crate) bus: Bus,
    /// Taken from the bus, and not yet by the game.
    pub(crate) dead_letters: VecDeque<DeadLetter<tickbus_message>>,
    /// What the first handler to fail in the last delivery gave to `tickbus_fail`.
    pub(crate) failure: Option<User>,
}

pub(crate) struct Owner {
    /// `None` once the bus is freed.
    state: Exclusive<Option<State>>,
    pub(crate) endings: Endings,
    is_serial: bool,
}

impl Owner {
    pub(super) fn new(bus: Bus, is_serial: bool) -> Self {
        let state = State { bus, dead_letters: VecDeque::new(), failure: None };
        Self { state: Exclusive::new(Some(state)), endings: Endings::default(), is_serial }
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.state.is_busy()
    }

    /// Runs a call of the owner's, and then removes the listeners whose connections it has ended.
    #[inline(always)]
    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut State) -> Result<R>) -> Result<R> {
        self.state.with(
            "bus",
            #[inline(always)]
            |state| {
                let state =
                    state.as_mut().ok_or_else(|| Error::new(TICKBUS_CLOSED, "the bus is freed"))?;
                let result = work(state);
                if self.endings.needs_care() {
                    self.endings.remove_from(&mut state.bus);
                }
                result
            },
        )
    }

    /// Runs handlers. Returns what `run` does, or `otherwise` if a handler failed, with the status.
    pub(super) fn deliver<R>(
        &self,
        is_drain: bool,
        run: impl FnOnce(&mut Bus, &Endings) -> R,
        otherwise: impl FnOnce(&Bus) -> R,
    ) -> Result<(R, Result)> {
        self.with(|State { bus, failure, .. }| {
            *failure = None;
            self.endings.begin(is_drain && !self.is_serial);
            let result = panic::catch_unwind(AssertUnwindSafe(|| run(bus, &self.endings)));
            let raced = self.endings.end();
            // Their `release` functions run now, and not at some later drain.
            drop(bus.take_removed());
            Ok(match result.map_err(|panic| panic.downcast::<Failure>()) {
                Ok(value) => (value, raced.map(|()| TICKBUS_OK)),
                Err(Err(panic)) => (otherwise(bus), raced.and(Err(Error::of_panic(panic)))),
                Err(Ok(mut error)) => {
                    *failure = error.0.take();
                    let failed =
                        Error::new(TICKBUS_FAILED, "a handler failed: see `tickbus_take_failure`");
                    (otherwise(bus), raced.and(Err(failed)))
                }
            })
        })
    }

    pub(super) fn close(&self) -> Result<()> {
        self.state.with("bus", |state| {
            *state = None;
            // Their `release` functions must find the bus busy too, and not half freed.
            self.endings.forget_all();
            Ok(())
        })
    }
}
