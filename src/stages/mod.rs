//! What becomes of each message and request. All of it runs on the owner's thread, in order.
//!
//! A drain is [`intake`], [`due_timers`], and then for each round [`build_round`], delivery,
//! [`undelivered`] and [`requests`]. [`drain`] calls them in that order. Requests lead on to
//! [`schedule`], [`cancel`], [`retime`] and [`membership`], and every stage tells the [`ledger`] how messages end.

mod build_round;
mod cancel;
mod delivery_hash;
mod drain;
pub(crate) mod dropping;
mod due_timers;
pub(crate) mod intake;
mod ledger;
pub(crate) mod membership;
pub(crate) mod par_send;
pub(crate) mod requests;
mod retime;
pub(crate) mod schedule;
mod scratch;
mod stepping;
mod undelivered;

pub(crate) use delivery_hash::{HashRound, hash_round};
pub(crate) use drain::Drain;
pub(crate) use ledger::Ledger;
pub(crate) use scratch::DrainScratch;
pub(crate) use stepping::Run;
