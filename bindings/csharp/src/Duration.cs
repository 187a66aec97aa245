#nullable enable
using System;

namespace Tickbus
{
    /// <summary>A clock from <see cref="Bus.AddClock"/>. The default is the bus's own time, in nanoseconds.</summary>
    public readonly struct Clock : IEquatable<Clock>
    {
        /// <summary>A bus counts its clocks from 1.</summary>
        public readonly uint Number;

        /// <summary>The clock that had this <see cref="Number"/>.</summary>
        public Clock(uint number) => Number = number;

        /// <summary>An amount or a reading of this clock.</summary>
        public Duration Units(ulong units) => new Duration(units, this);

        /// <inheritdoc/>
        public bool Equals(Clock other) => Number == other.Number;
        /// <inheritdoc/>
        public override bool Equals(object? other) => other is Clock same && Equals(same);
        /// <inheritdoc/>
        public override int GetHashCode() => (int)Number;
        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(Clock a, Clock b) => a.Equals(b);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Clock a, Clock b) => !a.Equals(b);
    }

    /// <summary>
    /// An amount or a reading of a clock. A <see cref="TimeSpan"/> converts to one of the bus's own time,
    /// which is finer: it counts nanoseconds, so that fixed steps add up exactly.
    /// </summary>
    public readonly struct Duration : IEquatable<Duration>
    {
        /// <summary>Nanoseconds, or units of <see cref="Clock"/> if that is not the default.</summary>
        public readonly ulong Units;
        /// <summary>The clock that it is on.</summary>
        public readonly Clock Clock;

        internal Duration(ulong units, Clock clock) => (Units, Clock) = (units, clock);

        internal ulong Nanoseconds =>
            Clock == default ? Units : throw new BusException(Status.Invalid, $"this needs the bus's own time, and got {this}");

        /// <summary>An amount of the bus's own time.</summary>
        public static Duration FromNanoseconds(ulong nanoseconds) => new Duration(nanoseconds, default);

        /// <summary>The same time, up to 584 years.</summary>
        /// <exception cref="ArgumentOutOfRangeException">It is negative.</exception>
        public static implicit operator Duration(TimeSpan time)
        {
            if (time.Ticks < 0) throw new ArgumentOutOfRangeException(nameof(time), time, "A time cannot be negative.");
            ulong ticks = (ulong)time.Ticks;
            return FromNanoseconds(ticks > ulong.MaxValue / 100 ? ulong.MaxValue : ticks * 100);
        }

        /// <summary>The same time, rounded down to 100 ns. It must be on the bus's own time.</summary>
        public TimeSpan ToTimeSpan() => new TimeSpan((long)(Nanoseconds / 100));

        /// <inheritdoc/>
        public override string ToString() => Clock == default ? $"{Units} ns" : $"{Units} units of clock {Clock.Number}";
        /// <inheritdoc/>
        public bool Equals(Duration other) => Units == other.Units && Clock == other.Clock;
        /// <inheritdoc/>
        public override bool Equals(object? other) => other is Duration same && Equals(same);
        /// <inheritdoc/>
        public override int GetHashCode() => Units.GetHashCode();
        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(Duration a, Duration b) => a.Equals(b);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Duration a, Duration b) => !a.Equals(b);
    }
}
