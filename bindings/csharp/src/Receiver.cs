#nullable enable
using System;

namespace Tickbus
{
    /// <summary>An inbox that any one thread can own. The drain never waits for it: what does not fit is dropped.</summary>
    public sealed unsafe class Receiver : Handle
    {
        private readonly Mail.Buffer buffer = new Mail.Buffer();

        internal Receiver(IntPtr pointer, ListenerId id) => (Pointer, Id) = (pointer, id);

        /// <summary>Its address.</summary>
        public ListenerId Id { get; }

        /// <summary>Whether <see cref="TryRecv"/> has found the bus disposed and no mail left.</summary>
        public bool IsClosed { get; private set; }

        /// <summary>How much mail it has missed because it was full.</summary>
        public ulong Missed
        {
            get
            {
                using var receiver = Use();
                ulong missed;
                Native.tickbus_receiver_missed(receiver, &missed).Check();
                return missed;
            }
        }

        /// <summary>Takes the oldest mail, and sleeps for up to the timeout until there is some. False when the time is up, or it is closed.</summary>
        public bool TryRecv(out Mail mail, TimeSpan timeout = default)
        {
            using var receiver = Use();
            var raw = Interop.Sized<RawMail>();
            Status status = Native.tickbus_recv(receiver, Interop.Nanoseconds(timeout), &raw);
            IsClosed = status == Status.Closed;
            mail = !IsClosed && status.Check() ? new Mail(&raw, buffer) : default;
            return status == Status.Ok;
        }

        /// <summary>Sends a message to the sender of some mail, as a producer would.</summary>
        public void Reply<T>(in Mail mail, in T message) where T : unmanaged
        {
            using var receiver = Use();
            fixed (T* data = &message) Native.tickbus_receiver_reply(receiver, mail.From, MessageType<T>.Number, data, (nuint)sizeof(T)).Check();
        }

        /// <summary>Subscribes, from the next drain on.</summary>
        public void Subscribe(Topic topic) => SetSubscribed(topic, 1);

        /// <summary>Unsubscribes, from the next drain on.</summary>
        public void Unsubscribe(Topic topic) => SetSubscribed(topic, 0);

        private void SetSubscribed(Topic topic, byte subscribe)
        {
            using var receiver = Use();
            Native.tickbus_receiver_subscribe(receiver, topic, subscribe).Check();
        }

        private protected override void Free() => Native.tickbus_receiver_free(Pointer);
    }
}
