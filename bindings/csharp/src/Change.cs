#nullable enable
namespace Tickbus
{
    /// <summary>The timers that a <see cref="Change"/> applies to. A <see cref="TimerId"/> converts to it.</summary>
    public readonly struct Select
    {
        internal readonly RawChange Raw;

        private Select(in RawChange raw) => Raw = raw;

        /// <summary>Just this timer.</summary>
        public static implicit operator Select(TimerId timer) => new Select(new RawChange { Timer = timer });

        /// <summary>The timer with this address and key.</summary>
        public static Select WithKey(Address to, LetterKey key) => new Select(new RawChange { Select = SelectKind.ByKey, To = to, Key = key });

        /// <summary>All that it owns. A pause or a speed also applies to those that it gets later.</summary>
        public static Select OwnedBy(ListenerId owner) => new Select(new RawChange { Select = SelectKind.ByOwner, Owner = owner });
    }

    /// <summary>What becomes of a timer. It keeps its id and its message.</summary>
    public readonly struct Change
    {
        internal readonly ChangeKind Kind;
        internal readonly Duration Time;
        internal readonly double Factor;

        private Change(ChangeKind kind, Duration time = default, double factor = 0) => (Kind, Time, Factor) = (kind, time, factor);

        /// <summary>Its time stops.</summary>
        public static Change Pause => new Change(ChangeKind.Pause);

        /// <summary>Its time runs again.</summary>
        public static Change Resume => new Change(ChangeKind.Resume);

        /// <summary>Its time runs at 0 to 1000 times its clock's, without drift.</summary>
        public static Change Speed(double factor) => new Change(ChangeKind.Speed, factor: factor);

        /// <summary>It is due after this delay, from now.</summary>
        public static Change After(Duration delay) => new Change(ChangeKind.DueAfter, delay);

        /// <summary>It is due when its clock reads this.</summary>
        public static Change At(Duration time) => new Change(ChangeKind.DueAt, time);

        /// <summary>It is due later by this much.</summary>
        public static Change Extend(Duration time) => new Change(ChangeKind.Extend, time);

        /// <summary>It is due sooner by this much, or now.</summary>
        public static Change Shorten(Duration time) => new Change(ChangeKind.Shorten, time);
    }
}
