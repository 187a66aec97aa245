#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Tickbus
{
    // Listeners, topics, inboxes and receivers.
    public sealed unsafe partial class Bus
    {
        private static readonly Comparison<Connection> ById = (a, b) => a.Id.Bits.CompareTo(b.Id.Bits);

        // Disposed while the bus was inside a call. The handlers of a parallel round add to it at once.
        private readonly List<Connection> ended = new List<Connection>();
        private readonly Mail.Buffer buffer = new Mail.Buffer();
        private volatile bool hasEnded;

        internal HashSet<Connection> Connections { get; } = new HashSet<Connection>();

        /// <summary>Adds a listener: <c>bus.Add().On&lt;Hit&gt;(orc)</c>.</summary>
        /// <param name="id">
        /// By default the bus issues one. Or a <see cref="ListenerId.Fixed"/> id, or that of a listener which a
        /// restore has brought back without handlers.
        /// </param>
        public Connection Add(ListenerId id = default)
        {
            using var bus = Use();
            RemoveEnded();
            var connection = new Connection(this, mayBeParallel);
            var listener = Interop.Sized<Listener>();
            (listener.Handler, listener.Release, listener.Id) = (Callbacks.Deliver, Callbacks.Removed, id);
            listener.User = Interop.Hold(connection, GCHandleType.Weak);
            // A native connection would keep the game's object alive after a removal, until it was disposed too.
            Status status = Native.tickbus_add(bus, &listener, &id, null);
            if (status != Status.Ok) Interop.LetGo(listener.User);
            status.Check();
            connection.Id = id;
            Connections.Add(connection);
            return connection;
        }

        /// <summary>Removes a listener or an inbox, with its subscriptions and the timers that it owns. False if there is none.</summary>
        public bool Remove(ListenerId id)
        {
            using var bus = Use();
            Status status = Native.tickbus_remove(bus, id);
            return status != Status.Stale && status.Check();
        }

        /// <summary>Whether a listener, an inbox or a receiver has this id.</summary>
        public bool Contains(ListenerId id)
        {
            using var bus = Use();
            return Native.tickbus_contains(bus, id).Check();
        }

        /// <summary>Subscribes a listener or an inbox. Only <see cref="Offer"/> heeds the priority. False if that is all that changed.</summary>
        public bool Subscribe(ListenerId id, Topic topic, int priority = 0)
        {
            using var bus = Use();
            return Native.tickbus_subscribe(bus, id, topic, priority).Check();
        }

        /// <summary>Unsubscribes a listener, an inbox or a receiver. False if it was not subscribed.</summary>
        public bool Unsubscribe(ListenerId id, Topic topic)
        {
            using var bus = Use();
            return Native.tickbus_unsubscribe(bus, id, topic).Check();
        }

        /// <summary>Sets whether a topic keeps the last message that was delivered to it, and gives it to each new subscriber.</summary>
        public void KeepLast(Topic topic, bool keep = true)
        {
            using var bus = Use();
            Native.tickbus_keep_last(bus, topic, Interop.Byte(keep)).Check();
        }

        /// <summary>Gives the message that a topic has kept, if it has one and that is a <typeparamref name="T"/>.</summary>
        public bool TryGetLast<T>(Topic topic, out T message) where T : unmanaged
        {
            using var bus = Use();
            uint type = MessageType<T>.Number;
            RawMessage raw = default;
            bool isFound = Native.tickbus_last(bus, topic, &raw).Check() && raw.Type == type;
            message = isFound ? *(T*)Native.tickbus_message_data(&raw) : default;
            Native.tickbus_message_release(&raw);
            return isFound;
        }

        /// <summary>Adds an address without a handler, whose mail the owner takes. Its id is issued, unless a fixed one is given.</summary>
        public ListenerId AddInbox(ListenerId id = default)
        {
            using var bus = Use();
            Native.tickbus_add_inbox(bus, id, &id).Check();
            return id;
        }

        /// <summary>Takes the oldest mail of an inbox.</summary>
        public bool TryTakeMail(ListenerId inbox, out Mail mail)
        {
            using var bus = Use();
            var raw = Interop.Sized<RawMail>();
            return Keep(Native.tickbus_take_mail(bus, inbox, &raw), &raw, out mail);
        }

        /// <summary>Takes the oldest message that could not be delivered.</summary>
        public bool TryTakeDeadLetter(out Mail mail)
        {
            using var bus = Use();
            var raw = Interop.Sized<RawMail>();
            return Keep(Native.tickbus_take_dead_letter(bus, &raw, null), &raw, out mail);
        }

        /// <summary>Takes the oldest message that could not be delivered, with one line for a log.</summary>
        public bool TryTakeDeadLetter(out Mail mail, out string text)
        {
            using var bus = Use();
            var raw = Interop.Sized<RawMail>();
            Bytes line = default;
            bool isFound = Keep(Native.tickbus_take_dead_letter(bus, &raw, &line), &raw, out mail);
            text = Encoding.UTF8.GetString(Interop.Take(line));
            return isFound;
        }

        /// <summary>Adds an inbox for another thread.</summary>
        /// <param name="id">From <see cref="ListenerId.Local"/>.</param>
        /// <param name="capacity">Room for 1 to 2^24 messages, which is allocated at once.</param>
        /// <param name="redelivering">Its replies are taken in again when a rollback simulates their frame again.</param>
        public Receiver AddReceiver(ListenerId id, int capacity, bool redelivering = false)
        {
            using var bus = Use();
            IntPtr receiver;
            Native.tickbus_add_receiver(bus, id, Interop.Count(capacity, nameof(capacity)), redelivering ? Native.Redelivering : 0, &receiver).Check();
            return new Receiver(receiver, id);
        }

        /// <summary>Removes a connection's listener now, or else when the delivery under way ends or the next begins.</summary>
        internal void End(Connection connection)
        {
            lock (ended)
            {
                ended.Add(connection);
                hasEnded = true;
            }
            if (!TryEnter()) return;
            RemoveEnded();
            Exit();
        }

        private void RemoveEnded()
        {
            if (!hasEnded) return;
            lock (ended)
            {
                // The order of removal decides later ids, so it must not depend on the threads.
                if (ended.Count > 1) ended.Sort(ById);
                foreach (var connection in ended)
                    if (connection.Owner != null) Native.tickbus_remove(Pointer, connection.Id);
                ended.Clear();
                hasEnded = false;
            }
        }

        private bool Keep(Status status, RawMail* raw, out Mail mail)
        {
            mail = status.Check() ? new Mail(raw, buffer) : default;
            return status == Status.Ok;
        }
    }
}
