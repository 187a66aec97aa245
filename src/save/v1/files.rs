//! Snapshots and recordings in version 1.

use super::{Address, Addressed, DeadLetter, Image, Keyed, List, Report};
use crate::{Clock, Inbox, Key, ListenerId, TimerId, Topic};

saved! {
    pub(crate) struct SavedSnapshot<M, L> {
        /// Every producer's timer id in the file has a lane number below this.
        pub(crate) lane_bound: u64,
        pub(crate) state: Image<M, L>,
        pub(crate) dead_letters: List<DeadLetter<M>>,
        pub(crate) removed: List<(ListenerId, L)>,
        /// How many of `removed` the next drain drops.
        pub(crate) removed_seen: u64,
        pub(crate) last_report: Report,
        /// The counts since the last drain.
        pub(crate) next_report: Report,
    }

    pub(crate) struct SavedRecording<M, L> {
        pub(crate) limits: SavedLimits,
        pub(crate) start: SavedSnapshot<M, L>,
        pub(crate) steps: List<SavedStep<M, L>>,
    }

    pub(crate) struct SavedLimits {
        pub(crate) max_rounds: u32,
        pub(crate) max_catch_up: u32,
        pub(crate) max_queued: u64,
        pub(crate) max_timers: u64,
        pub(crate) max_mail: u64,
        pub(crate) max_dead_letters: u64,
        pub(crate) budget: Option<u64>,
    }

    /// `fixed` is the number of a fixed id.
    pub(crate) enum SavedStep<M, L> {
        Drain { nanos: u64 },
        Send(Addressed<M>),
        Post { letter: Addressed<M>, key: Option<Keyed>, timer: Option<Schedule> },
        /// A timer that was cancelled while it was in its lane.
        Withdrawn(Addressed<M>),
        Cancel(TimerId),
        CancelKey { to: Address, key: Key },
        SendNow { to: ListenerId, message: M },
        Offer { topic: Topic, message: M },
        Add { fixed: Option<u32>, listener: L },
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
    pub(crate) struct Schedule {
        pub(crate) id: TimerId,
        pub(crate) first: Option<First>,
        pub(crate) every: Option<Amount>,
        pub(crate) window: Option<Amount>,
        /// It was unique, and found to be a duplicate.
        pub(crate) duplicate: bool,
    }

    pub(crate) enum First {
        After(Amount),
        At(Amount),
    }

    pub(crate) struct Amount {
        /// `None` for the bus's time.
        pub(crate) clock: Option<Clock>,
        pub(crate) units: u64,
    }
}
