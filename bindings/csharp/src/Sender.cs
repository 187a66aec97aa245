#nullable enable
using System;
using System.Runtime.CompilerServices;

namespace Tickbus
{
    /// <summary>
    /// A bus or a producer. A bus accepts every send, and what it cannot deliver becomes a dead letter.
    /// A producer can throw <see cref="Status.Full"/> or <see cref="Status.Closed"/>.
    /// </summary>
    public abstract class Sender : Handle
    {
        private protected Sender(bool isShared = false) : base(isShared) { }

        private protected IntPtr SenderPointer { get; set; }

        /// <summary>Sends a message for the next drain.</summary>
        public void Send<T>(Address to, in T message) where T : unmanaged => SendOrRefuse(to, message).Check();

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private protected Status SendOrRefuse<T>(Address to, in T message) where T : unmanaged
        {
            using var call = Use();
            return Verbs.Send(SenderPointer, to, message);
        }

        /// <summary>Sends a message after a delay. A producer's counts from the drain before the one that takes it in.</summary>
        public TimerId SendAfter<T>(Duration delay, Address to, in T message) where T : unmanaged
        {
            using var call = Use();
            return Verbs.SendAfter(SenderPointer, delay, to, message);
        }

        /// <summary>Sends a message with options. Returns no timer unless the letter is delayed.</summary>
        public TimerId Post<T>(in Letter letter, in T message) where T : unmanaged
        {
            using var call = Use();
            Verbs.Post(SenderPointer, letter, message, out var timer).Check();
            return timer;
        }

        /// <summary>Cancels a timer, even one that is still in a lane. A bus returns whether it was pending, which a producer cannot know.</summary>
        public bool Cancel(TimerId timer)
        {
            using var call = Use();
            return Native.tickbus_cancel(SenderPointer, timer).Check();
        }

        /// <summary>Like <see cref="Cancel"/>, for the timer with this address and key.</summary>
        public bool CancelKey(Address to, LetterKey key)
        {
            using var call = Use();
            return Native.tickbus_cancel_key(SenderPointer, to, key).Check();
        }

        /// <summary>Moves, pauses or slows timers. A bus returns whether that applied to any.</summary>
        public bool Retime(in Select timers, Change change)
        {
            using var call = Use();
            return Verbs.Retime(SenderPointer, timers, change);
        }

        /// <summary>Makes another thread's way in, with a lane of its own: from a bus, or on any thread from a shared producer.</summary>
        /// <param name="shared">Any number of threads may use it at once. Nothing orders two of them.</param>
        /// <param name="redelivering">What it sends is taken in again when a rollback simulates that frame again.</param>
        public Producer OpenProducer(bool shared = false, bool redelivering = false)
        {
            using var call = Use();
            return new Producer(SenderPointer, shared, redelivering);
        }
    }

    /// <summary>The calls that senders, contexts and batches share.</summary>
    internal static unsafe class Verbs
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static Status Send<T>(IntPtr sender, Address to, in T message) where T : unmanaged
        {
            fixed (T* data = &message) return Native.tickbus_send(sender, to, MessageType<T>.Number, data, (nuint)sizeof(T));
        }

        internal static TimerId SendAfter<T>(IntPtr sender, Duration delay, Address to, in T message) where T : unmanaged
        {
            TimerId timer;
            if (delay.Clock != default) Post(sender, Letter.To(to).After(delay), message, out timer).Check();
            else fixed (T* data = &message) Native.tickbus_send_after(sender, delay.Units, to, MessageType<T>.Number, data, (nuint)sizeof(T), &timer).Check();
            return timer;
        }

        internal static Status Post<T>(IntPtr sender, in Letter letter, in T message, out TimerId timer, ulong timeout = 0) where T : unmanaged
        {
            var raw = letter.Raw;
            raw.StructSize = (nuint)sizeof(RawLetter);
            timer = default;
            fixed (T* data = &message)
            fixed (TimerId* id = &timer)
                return timeout == 0
                    ? Native.tickbus_post(sender, &raw, MessageType<T>.Number, data, (nuint)sizeof(T), id)
                    : Native.tickbus_post_timeout(sender, &raw, MessageType<T>.Number, data, (nuint)sizeof(T), timeout, id);
        }

        internal static bool Retime(IntPtr sender, in Select timers, Change change)
        {
            var raw = timers.Raw;
            raw.StructSize = (nuint)sizeof(RawChange);
            (raw.Kind, raw.Time, raw.Clock, raw.Speed) = (change.Kind, change.Time.Units, change.Time.Clock, change.Factor);
            return Native.tickbus_retime(sender, &raw).Check();
        }

        internal static Duration NowOn(IntPtr sender, Clock clock)
        {
            ulong now;
            Native.tickbus_now(sender, clock, &now).Check();
            return clock.Units(now);
        }

        internal static Duration? KeyDue(IntPtr sender, Address to, LetterKey key)
        {
            ulong due;
            Clock clock;
            return Native.tickbus_key_due(sender, to, key, &due, &clock).Check() ? clock.Units(due) : (Duration?)null;
        }

        internal static bool HadRoom(this Status status) => status != Status.Full && status.Check();
    }
}
