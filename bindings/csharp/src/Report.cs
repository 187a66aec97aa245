#nullable enable
#pragma warning disable CS0169 // The library reads the size.
namespace Tickbus
{
    /// <summary>The counts of one drain. Dead, cancelled, merged and failed include what happened since the drain before.</summary>
    public readonly struct Report
    {
        private readonly nuint structSize;
        /// <summary>Handler calls. A topic's message counts once for each listener that it reaches.</summary>
        public readonly ulong Delivered;
        /// <summary>Deliveries that were declined, or whose type had no handler.</summary>
        public readonly ulong Unhandled;
        /// <summary>Messages put in inboxes.</summary>
        public readonly ulong Inboxed;
        /// <summary>Messages that became dead letters, kept or not.</summary>
        public readonly ulong Dead;
        /// <summary>Timers that were cancelled.</summary>
        public readonly ulong Cancelled;
        /// <summary>Letters dropped in favour of another, by a key or as duplicates.</summary>
        public readonly ulong Merged;
        /// <summary>Handler calls that threw, and messages that could not be compared or hashed.</summary>
        public readonly ulong Failed;
        /// <summary>Occurrences of repeats past <see cref="BusConfig.MaxCatchUp"/>.</summary>
        public readonly ulong Skipped;
        /// <summary>Messages left for the next drain, by <see cref="BusConfig.MaxRounds"/> or the budget.</summary>
        public readonly ulong HeldOver;
        /// <summary>Rounds delivered.</summary>
        public readonly ulong Rounds;
        /// <summary>Requests of handlers past <see cref="BusConfig.MaxRequests"/>.</summary>
        public readonly ulong Refused;
    }
}
