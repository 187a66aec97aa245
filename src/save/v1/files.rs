//! Snapshots and recordings in version 1.

use super::{Address, Addressed, DeadLetter, Image, Keyed, Report};
use crate::save::fields::List;
use crate::{Clock, Inbox, Key, ListenerId, TimerId, Topic};

frozen! {
    pub(crate) struct SavedSnapshot<M, L> {
        /// Every producer's timer id in the file has a lane number below this.
        pub(super) lane_bound: u64,
        pub(super) state: Image<M, L>,
        pub(super) dead_letters: List<DeadLetter<M>>,
        pub(super) removed: List<(ListenerId, L)>,
        /// How many of `removed` the next drain drops.
        pub(super) removed_seen: u64,
        pub(super) last_report: Report,
        /// The counts since the last drain.
        pub(super) next_report: Report,
    }

    pub(crate) struct SavedRecording<M, L> {
        pub(super) limits: SavedLimits,
        pub(super) start: SavedSnapshot<M, L>,
        pub(super) steps: List<SavedStep<M, L>>,
    }

    pub(super) struct SavedLimits {
        pub(super) max_rounds: u32,
        pub(super) max_catch_up: u32,
        pub(super) max_queued: u64,
        pub(super) max_timers: u64,
        pub(super) max_mail: u64,
        pub(super) max_dead_letters: u64,
        pub(super) budget: Option<u64>,
    }

    /// `fixed` is the number of a fixed id.
    pub(super) enum SavedStep<M, L> {
        Drain { nanos: u64 },
        Send(Addressed<M>),
        Post { letter: Addressed<M>, key: Option<Keyed>, timer: Option<Schedule> },
        /// A timer that was cancelled while it was in its lane.
        Withdrawn(Addressed<M>),
        Cancel(TimerId),
        CancelKey { to: Address, key: Key },
        SendNow { to: ListenerId, message: M },
        Offer { topic: Topic, message: M },
        Add { fixed: Option<u32>, listener: Box<L> },
        AddInbox { fixed: Option<u32> },
        Remove(ListenerId),
        Subscribe { id: ListenerId, topic: Topic, priority: Option<i32> },
        SubscribeInbox { inbox: Inbox, topic: Topic },
        Unsubscribe { id: ListenerId, topic: Topic },
        TakeMail(Inbox),
        TakeDeadLetters,
        TakeRemoved,
        AddClock,
        Advance { clock: Clock, units: u64 },
        SetBudget { messages: Option<u64> },
        Restore(Box<SavedSnapshot<M, L>>),
    }

    /// The options of a delayed letter, which may name clocks that differ or do not exist.
    pub(super) struct Schedule {
        pub(super) id: TimerId,
        pub(super) first: Option<First>,
        pub(super) every: Option<Amount>,
        pub(super) window: Option<Amount>,
        /// It was unique, and found to be a duplicate.
        pub(super) duplicate: bool,
    }

    pub(super) enum First {
        After(Amount),
        At(Amount),
    }

    pub(super) struct Amount {
        /// `None` for the bus's time.
        pub(super) clock: Option<Clock>,
        pub(super) units: u64,
    }
}
