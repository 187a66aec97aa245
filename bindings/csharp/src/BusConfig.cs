#nullable enable
using System;

namespace Tickbus
{
    /// <summary>On which threads handlers run. The results are the same.</summary>
    public enum Dispatch
    {
        /// <summary>All on the thread that drains.</summary>
        Serial,
        /// <summary>In parallel when that is measured to be faster. Different listeners may then be called at once, on any thread.</summary>
        Auto,
        /// <summary>In parallel whenever there are threads to help.</summary>
        Parallel,
    }

    /// <summary>The settings of a bus. A limit that is null has the default in brackets.</summary>
    public sealed class BusConfig
    {
        /// <summary>Serial unless it is set, since handlers may not be thread-safe.</summary>
        public Dispatch Dispatch { get; set; }
        /// <summary>What runs parallel rounds. With null the library's own threads do, which under Mono are managed ones.</summary>
        public IJobSystem? Jobs { get; set; }
        /// <summary>The most rounds in a drain (16). What is left is held over.</summary>
        public int? MaxRounds { get; set; }
        /// <summary>The most occurrences of one repeat in a drain (1000). The rest are skipped.</summary>
        public int? MaxCatchUp { get; set; }
        /// <summary>A frame that is this many behind the newest counts as confirmed (128).</summary>
        public int? MaxRollback { get; set; }
        /// <summary>The most messages in one producer's lane (2^20).</summary>
        public int? LaneCapacity { get; set; }
        /// <summary>The most messages that wait for a round (2^22). More become dead letters.</summary>
        public int? MaxQueued { get; set; }
        /// <summary>The most pending timers (2^22). More become dead letters.</summary>
        public int? MaxTimers { get; set; }
        /// <summary>The most timers, subscriptions and the like that a round's handlers can ask for (it follows <see cref="MaxQueued"/>).</summary>
        public int? MaxRequests { get; set; }
        /// <summary>The most messages in one inbox (2^22). More become dead letters.</summary>
        public int? MaxMail { get; set; }
        /// <summary>The most dead letters that are kept (1024), which may be 0. More are only counted.</summary>
        public int? MaxDeadLetters { get; set; }
        /// <summary>Makes a drain stop at each due time, so that a timer sees the effects of those before it.</summary>
        public bool ExactTiming { get; set; }
        /// <summary>Merges an immediate letter by its key with those that a budget has held over too.</summary>
        public bool MergeWaiting { get; set; }

        internal Config ToNative()
        {
            static uint Limit(int? limit, string name, int least = 1) => limit is int value ? Interop.Count(value, name, least) : 0;
            var config = Interop.Sized<Config>();
            config.Dispatch = Dispatch;
            config.MaxRounds = Limit(MaxRounds, nameof(MaxRounds));
            config.MaxCatchUp = Limit(MaxCatchUp, nameof(MaxCatchUp));
            config.MaxRollback = Limit(MaxRollback, nameof(MaxRollback));
            config.LaneCapacity = Limit(LaneCapacity, nameof(LaneCapacity));
            config.MaxQueued = Limit(MaxQueued, nameof(MaxQueued));
            config.MaxTimers = Limit(MaxTimers, nameof(MaxTimers));
            config.MaxRequests = Limit(MaxRequests, nameof(MaxRequests));
            config.MaxMail = Limit(MaxMail, nameof(MaxMail));
            config.MaxDeadLetters = Limit(MaxDeadLetters, nameof(MaxDeadLetters), least: 0);
            config.DropDeadLetters = Interop.Byte(MaxDeadLetters == 0);
            config.ExactTiming = Interop.Byte(ExactTiming);
            config.MergeWaiting = Interop.Byte(MergeWaiting);
            return config;
        }
    }
}
