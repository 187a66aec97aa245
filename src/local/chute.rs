//! The fast path to a receiver.

use super::channel::BusEnd;
use crate::Mail;
use crate::util::Faults;

/// One receiver, looked up once for a run of untraced mail.
pub(crate) struct Chute<'a, M> {
    pub(super) end: &'a mut BusEnd<M>,
    pub(super) clone_message: Option<fn(&M) -> M>,
    pub(super) faults: &'a mut Faults,
}

impl<M> Chute<'_, M> {
    /// To be asked before each message.
    #[inline(always)]
    pub(crate) fn takes_mail(&self) -> bool {
        self.end.takes_mail()
    }

    #[inline(always)]
    pub(crate) fn give(&mut self, mail: Mail<M>) {
        self.end.push(mail, self.faults);
    }

    /// Gives it a clone, unless making that panics.
    #[inline(always)]
    pub(crate) fn show(&mut self, mail: Mail<&M>) {
        let clone = self.clone_message.expect("a receiver's subscription brings it");
        if let Some(message) = self.faults.guard(|| clone(mail.message)) {
            self.give(mail.with(message));
        }
    }
}
