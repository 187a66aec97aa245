#nullable enable
using System;

namespace Tickbus
{
    /// <summary>
    /// A handler's view of the bus. What it sends or asks for is applied when the round ends. It is a ref
    /// struct, so code that would keep it past its call does not compile.
    /// </summary>
    public readonly unsafe ref struct Context
    {
        private readonly IntPtr pointer;
        private readonly bool* isHandled;

        internal Context(IntPtr pointer, bool* isHandled)
        {
            this.pointer = pointer;
            this.isHandled = isHandled;
        }

        private IntPtr Pointer =>
            pointer != IntPtr.Zero ? pointer : throw new BusException(Status.Null, "this Context is a default one, and not a handler's");

        private IntPtr Sender => Native.tickbus_context_sender(Pointer);

        private Delivery Delivery
        {
            get
            {
                var delivery = Interop.Sized<Delivery>();
                Native.tickbus_get_delivery(Pointer, &delivery).Check();
                return delivery;
            }
        }

        /// <summary>The listener being called.</summary>
        public ListenerId Me => Delivery.Me;

        /// <summary>The sender, or the default id.</summary>
        public ListenerId From => Delivery.From;

        /// <summary>This listener, or the topic that brought the message here.</summary>
        public Address To => Delivery.To;

        /// <summary>How many drains have begun.</summary>
        public ulong Frame => Delivery.Frame;

        /// <summary>The bus's time.</summary>
        public Duration Now => NowOn(default);

        /// <summary>When the message was due, if it is a timer on the bus's time. Otherwise <see cref="Now"/>.</summary>
        public Duration Due => Duration.FromNanoseconds(Delivery.Due);

        /// <summary>When the message was due, if it is a timer on this clock.</summary>
        public Duration? DueOn(Clock clock)
        {
            ulong due;
            return Native.tickbus_due_on(Pointer, clock, &due).Check() ? clock.Units(due) : (Duration?)null;
        }

        /// <inheritdoc cref="Bus.NowOn"/>
        public Duration NowOn(Clock clock) => Verbs.NowOn(Sender, clock);

        /// <inheritdoc cref="Bus.KeyDue"/>
        public Duration? KeyDue(Address to, LetterKey key) => Verbs.KeyDue(Sender, to, key);

        /// <summary>Makes this message count as unhandled, so that <see cref="Bus.Offer"/> goes on to the next listener.</summary>
        public void Decline()
        {
            _ = Pointer;
            *isHandled = false;
        }

        /// <summary>Sends a message for the next round, as this listener.</summary>
        public void Send<T>(Address to, in T message) where T : unmanaged => Verbs.Send(Sender, to, message).Check();

        /// <summary>Sends a message to the sender of this one. With no sender, it becomes a dead letter.</summary>
        public void Reply<T>(in T message) where T : unmanaged
        {
            fixed (T* data = &message) Native.tickbus_reply(Pointer, MessageType<T>.Number, data, (nuint)sizeof(T)).Check();
        }

        /// <summary>Sends a message after a delay.</summary>
        public TimerId SendAfter<T>(Duration delay, Address to, in T message) where T : unmanaged => Verbs.SendAfter(Sender, delay, to, message);

        /// <inheritdoc cref="Tickbus.Sender.Post"/>
        public TimerId Post<T>(in Letter letter, in T message) where T : unmanaged
        {
            Verbs.Post(Sender, letter, message, out var timer).Check();
            return timer;
        }

        /// <summary>Cancels a timer.</summary>
        public void Cancel(TimerId timer) => Native.tickbus_cancel(Sender, timer).Check();

        /// <summary>Cancels the timer with this address and key.</summary>
        public void CancelKey(Address to, LetterKey key) => Native.tickbus_cancel_key(Sender, to, key).Check();

        /// <summary>Moves, pauses or slows timers.</summary>
        public void Retime(in Select timers, Change change) => Verbs.Retime(Sender, timers, change);

        /// <summary>Subscribes this listener from the next round on, or changes its priority for <see cref="Bus.Offer"/>.</summary>
        public void Subscribe(Topic topic, int priority = 0) => Native.tickbus_context_subscribe(Pointer, topic, priority).Check();

        /// <summary>Unsubscribes this listener, which hears no more of the topic even in this round.</summary>
        public void Unsubscribe(Topic topic) => Native.tickbus_context_unsubscribe(Pointer, topic).Check();

        /// <summary>Removes a listener or an inbox when the round ends, under any dispatch. One that removes itself is not called again.</summary>
        public void Remove(ListenerId id) => Native.tickbus_context_remove(Pointer, id).Check();
    }
}
