#nullable enable
using System;

namespace Tickbus
{
    /// <summary>Why a message became a dead letter.</summary>
    public enum DeadReason
    {
        /// <summary>It is no dead letter.</summary>
        Delivered,
        /// <summary>The listener or inbox was removed, or never was on this bus.</summary>
        NoListener,
        /// <summary>The topic's message reached nobody.</summary>
        NoSubscribers,
        /// <summary>It replied to a message that had no sender.</summary>
        NoSender,
        /// <summary><see cref="BusConfig.MaxQueued"/> messages were waiting.</summary>
        QueueFull,
        /// <summary><see cref="BusConfig.MaxTimers"/> timers were pending.</summary>
        TooManyTimers,
        /// <summary>The inbox held <see cref="BusConfig.MaxMail"/> messages.</summary>
        InboxFull,
        /// <summary>The letter's clock is not on this bus.</summary>
        NoClock,
        /// <summary>The handlers of its round had made <see cref="BusConfig.MaxRequests"/> requests.</summary>
        TooManyRequests,
        /// <summary>It was later than its letter allows.</summary>
        Expired,
        /// <summary>A reason that only its text gives.</summary>
        OtherReason,
    }

    /// <summary>
    /// A message from an inbox or a receiver, or a dead letter. Read it with <see cref="Is"/> before taking
    /// more from the same bus or receiver, which reuses one buffer.
    /// </summary>
    public readonly unsafe struct Mail
    {
        private readonly RawMail raw;
        private readonly Buffer? buffer;
        private readonly long generation;

        /// <summary>Copies the message out and releases it, so that mail needs no disposing.</summary>
        internal Mail(RawMail* taken, Buffer buffer)
        {
            int size = MessageType.Of(taken->Message.Type).Size;
            if (buffer.Bytes.Length < size) buffer.Bytes = new byte[size];
            fixed (byte* to = buffer.Bytes) System.Buffer.MemoryCopy(Native.tickbus_message_data(&taken->Message), to, size, size);
            (raw, this.buffer, generation) = (*taken, buffer, ++buffer.Generation);
            Native.tickbus_message_release(&taken->Message);
        }

        /// <summary>The inbox or receiver, the topic that it came through, or where a dead letter was going.</summary>
        public Address To => raw.To;

        /// <summary>The sender, or the default id.</summary>
        public ListenerId From => raw.From;

        /// <summary>The frame in which it arrived. 0 for a dead letter.</summary>
        public ulong Frame => raw.Frame;

        /// <summary>When its timer was due, or else the bus's time when it arrived. 0 for a dead letter.</summary>
        public Duration Due => raw.Clock.Units(raw.Due);

        /// <summary>Why it is a dead letter.</summary>
        public DeadReason Reason => raw.Reason;

        /// <summary>The type of the message, or null for default mail.</summary>
        public Type? Type => buffer == null ? null : MessageType.Of(raw.Message.Type).Type;

        /// <summary>Gives the message, if it is a <typeparamref name="T"/>.</summary>
        /// <exception cref="BusException">Later mail has been taken from the same bus or receiver.</exception>
        public bool Is<T>(out T message) where T : unmanaged
        {
            message = default;
            if (buffer == null || raw.Message.Type != MessageType<T>.Number) return false;
            if (buffer.Generation != generation) throw new BusException(Status.Stale, "later mail has replaced this message: read each before taking the next");
            fixed (byte* bytes = buffer.Bytes) message = *(T*)bytes;
            return true;
        }

        internal sealed class Buffer
        {
            public byte[] Bytes = new byte[64];
            public long Generation;
        }
    }
}
