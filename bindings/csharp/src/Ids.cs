#nullable enable
using System;

namespace Tickbus
{
    /// <summary>Names a listener, an inbox or a receiver on one bus. The default is nobody.</summary>
    public readonly struct ListenerId : IEquatable<ListenerId>
    {
        /// <summary>The same on every machine, so it can be saved.</summary>
        public readonly ulong Bits;

        /// <summary>The id that had these <see cref="Bits"/>.</summary>
        public ListenerId(ulong bits) => Bits = bits;

        /// <summary>An id of the game's choice, for a listener or an inbox. It never equals one that a bus issues.</summary>
        public static ListenerId Fixed(uint number) => Native.tickbus_fixed_id(number);

        /// <summary>The id for a receiver with this name. It allocates, so keep the result.</summary>
        public static unsafe ListenerId Local(string name)
        {
            fixed (byte* text = Interop.Utf8(name)) return Native.tickbus_local_id(text);
        }

        /// <inheritdoc/>
        public override string ToString() => $"ListenerId({Bits:x})";
        /// <inheritdoc/>
        public bool Equals(ListenerId other) => Bits == other.Bits;
        /// <inheritdoc/>
        public override bool Equals(object? other) => other is ListenerId same && Equals(same);
        /// <inheritdoc/>
        public override int GetHashCode() => Bits.GetHashCode();
        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(ListenerId a, ListenerId b) => a.Equals(b);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(ListenerId a, ListenerId b) => !a.Equals(b);
    }

    /// <summary>An address that any number of listeners subscribe to.</summary>
    public readonly struct Topic : IEquatable<Topic>
    {
        /// <summary>Any number.</summary>
        public readonly ulong Number;

        /// <summary>The one with this number.</summary>
        public Topic(ulong number) => Number = number;

        /// <summary>The one with this name, as in Rust and C. It allocates, so keep the result.</summary>
        public static Topic Named(string name) => new Topic(Interop.Hash(name));

        /// <inheritdoc/>
        public bool Equals(Topic other) => Number == other.Number;
        /// <inheritdoc/>
        public override bool Equals(object? other) => other is Topic same && Equals(same);
        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();
        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(Topic a, Topic b) => a.Equals(b);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Topic a, Topic b) => !a.Equals(b);
    }

    /// <summary>Tells apart the letters to one address, so that one can replace or hold off another.</summary>
    public readonly struct LetterKey : IEquatable<LetterKey>
    {
        /// <summary>Any number.</summary>
        public readonly ulong Number;

        /// <summary>The one with this number.</summary>
        public LetterKey(ulong number) => Number = number;

        /// <summary>The one with this name, as in Rust and C. It allocates, so keep the result.</summary>
        public static LetterKey Named(string name) => new LetterKey(Interop.Hash(name));

        /// <inheritdoc/>
        public bool Equals(LetterKey other) => Number == other.Number;
        /// <inheritdoc/>
        public override bool Equals(object? other) => other is LetterKey same && Equals(same);
        /// <inheritdoc/>
        public override int GetHashCode() => Number.GetHashCode();
        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(LetterKey a, LetterKey b) => a.Equals(b);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(LetterKey a, LetterKey b) => !a.Equals(b);
    }

    /// <summary>Where a message goes. An id or a topic converts to it.</summary>
    public readonly struct Address : IEquatable<Address>
    {
        /// <summary>The bits of the id, or the number of the topic.</summary>
        public readonly ulong Bits;
        private readonly uint kind;

        private Address(ulong bits, uint kind) => (Bits, this.kind) = (bits, kind);

        /// <summary>Whether it is a topic.</summary>
        public bool IsTopic => kind == 1;

        /// <summary>The address of a listener, an inbox or a receiver.</summary>
        public static implicit operator Address(ListenerId id) => new Address(id.Bits, 0);

        /// <summary>The address of every subscriber.</summary>
        public static implicit operator Address(Topic topic) => new Address(topic.Number, 1);

        /// <inheritdoc/>
        public bool Equals(Address other) => Bits == other.Bits && kind == other.kind;
        /// <inheritdoc/>
        public override bool Equals(object? other) => other is Address same && Equals(same);
        /// <inheritdoc/>
        public override int GetHashCode() => Bits.GetHashCode();
        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(Address a, Address b) => a.Equals(b);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(Address a, Address b) => !a.Equals(b);
    }

    /// <summary>Names a delayed or repeating message, and never a later one. The default is no timer.</summary>
    public readonly struct TimerId : IEquatable<TimerId>
    {
        /// <summary>Half of its bits, which can be saved.</summary>
        public readonly ulong Low, High;

        /// <summary>The id that had these halves.</summary>
        public TimerId(ulong low, ulong high) => (Low, High) = (low, high);

        /// <inheritdoc/>
        public bool Equals(TimerId other) => Low == other.Low && High == other.High;
        /// <inheritdoc/>
        public override bool Equals(object? other) => other is TimerId same && Equals(same);
        /// <inheritdoc/>
        public override int GetHashCode() => (Low ^ High).GetHashCode();
        /// <summary>Whether they are the same.</summary>
        public static bool operator ==(TimerId a, TimerId b) => a.Equals(b);
        /// <summary>Whether they differ.</summary>
        public static bool operator !=(TimerId a, TimerId b) => !a.Equals(b);
    }
}
