//! Handing mail to a receiver that has been looked up.

use super::channel::BusEnd;
use crate::Mail;
use crate::util::Faults;

/// It traces nothing, and can serve a whole run of mail.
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

    /// Gives it a clone. False if making that panics.
    #[inline(always)]
    pub(crate) fn show(&mut self, mail: &Mail<&M>) -> bool {
        let clone = self.clone_message.expect("a receiver's subscription brings it");
        let Some(message) = self.faults.guard(|| clone(mail.message)) else { return false };
        self.give(mail.with(message));
        true
    }
}
