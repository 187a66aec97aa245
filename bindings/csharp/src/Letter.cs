#nullable enable
namespace Tickbus
{
    /// <summary>
    /// An address and options for delivery, such as <c>Letter.To(id).After(delay).Unique()</c>. Each option
    /// returns a changed copy. All the times of a letter must be on one clock.
    /// </summary>
    public readonly struct Letter
    {
        private const LetterFlags Timed =
            LetterFlags.After | LetterFlags.At | LetterFlags.Every | LetterFlags.UniqueWithin | LetterFlags.ExpiresAfter;

        internal readonly RawLetter Raw;

        private Letter(in RawLetter raw) => Raw = raw;

        /// <summary>A letter with no options.</summary>
        public static Letter To(Address address) => new Letter(new RawLetter { To = address });

        /// <summary>Names who gets any reply. By default that is the listener that posts it, if one does.</summary>
        public Letter From(ListenerId sender) { var raw = Raw; raw.From = sender; return new Letter(raw); }

        /// <summary>Names a listener or an inbox with which this delayed letter ends.</summary>
        public Letter OwnedBy(ListenerId owner) { var raw = Raw; raw.Owner = owner; return new Letter(raw); }

        /// <summary>It is due after a delay.</summary>
        public Letter After(Duration delay) => Due(LetterFlags.After, delay);

        /// <summary>It is due when its clock reads this.</summary>
        public Letter At(Duration time) => Due(LetterFlags.At, time);

        /// <summary>It repeats without drift, or with zero once a drain. By default it is first due after one period.</summary>
        public Letter Every(Duration period) { var raw = With(LetterFlags.Every, period); raw.Period = period.Units; return new Letter(raw); }

        /// <summary>The repeat ends after this many occurrences.</summary>
        public Letter Times(int count) { var raw = With(LetterFlags.Times); raw.Times = Interop.Count(count, nameof(count)); return new Letter(raw); }

        /// <summary>This delayed letter is dropped if an equal one, with the same sender and address, is due within 0.1 s of it.</summary>
        public Letter Unique() => new Letter(With(LetterFlags.Unique));

        /// <summary>Like <see cref="Unique"/>, within this window.</summary>
        public Letter UniqueWithin(Duration window) { var raw = With(LetterFlags.UniqueWithin, window); raw.Window = window.Units; return new Letter(raw); }

        /// <summary>It becomes a dead letter rather than be delivered later than this.</summary>
        public Letter ExpiresAfter(Duration life) { var raw = With(LetterFlags.ExpiresAfter, life); raw.Life = life.Units; return new Letter(raw); }

        /// <summary>It goes at the front of its round, ahead of all that a budget has held over.</summary>
        public Letter Urgent() => new Letter(With(LetterFlags.Urgent));

        /// <summary>If it finds nobody, it is counted but not kept as a dead letter.</summary>
        public Letter Harmless() => new Letter(With(LetterFlags.Harmless));

        /// <summary>Of two letters with one address and key, the later is dropped.</summary>
        public Letter KeepFirst(LetterKey key) => Keyed(Raw, Keep.KeepFirst, key);

        /// <summary>Of two letters with one address and key, the earlier is dropped: a debounce.</summary>
        public Letter KeepLatest(LetterKey key) => Keyed(Raw, Keep.KeepLatest, key);

        /// <summary>A pending repeat with this key takes this letter's message, period and count, and keeps its due time.</summary>
        public Letter Refresh(LetterKey key) => Keyed(Raw, Keep.Refresh, key);

        /// <summary>A pending timer with this key lasts longer by this letter's delay, or a repeat gains its count.</summary>
        public Letter Stack(LetterKey key) => Keyed(Raw, Keep.Stack, key);

        /// <summary>It is sent at once, and later letters with its key are dropped for the span.</summary>
        public Letter Cooldown(LetterKey key, Duration span) { var raw = With(0, span); raw.When = span.Units; return Keyed(raw, Keep.Cooldown, key); }

        private static Letter Keyed(RawLetter raw, Keep keep, LetterKey key)
        {
            (raw.Keep, raw.Key) = (keep, key);
            return new Letter(raw);
        }

        private Letter Due(LetterFlags flag, Duration time)
        {
            var raw = With(0, time);
            (raw.Flags, raw.When) = (raw.Flags & ~(LetterFlags.After | LetterFlags.At) | flag, time.Units);
            return new Letter(raw);
        }

        private RawLetter With(LetterFlags flag)
        {
            var raw = Raw;
            raw.Flags |= flag;
            return raw;
        }

        private RawLetter With(LetterFlags flag, Duration time)
        {
            if (Raw.Clock != time.Clock && ((Raw.Flags & Timed) != 0 || Raw.Keep == Keep.Cooldown))
                throw new BusException(Status.Invalid, $"all the times of a letter must be on one clock, and {time} is on another");
            var raw = With(flag);
            raw.Clock = time.Clock;
            return raw;
        }
    }
}
