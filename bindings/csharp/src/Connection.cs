#nullable enable
using System;

namespace Tickbus
{
    /// <summary>Handles one type of message. It may not call the bus: it sends through the context.</summary>
    public delegate void Handler<T>(in T message, Context context) where T : unmanaged;

    /// <summary>An object that handles one type of message.</summary>
    public interface IHandler<T> where T : unmanaged
    {
        /// <summary>Handles a message. It may not call the bus: it sends through the context.</summary>
        void On(in T message, Context context);
    }

    /// <summary>
    /// A listener, with a handler for each type of message. It lasts until it is disposed, is removed or its
    /// bus is disposed, whether or not the game keeps this object.
    /// </summary>
    public sealed unsafe class Connection : IDisposable
    {
        // Kept only on a bus whose dispatch is not serial.
        [ThreadStatic] private static Connection? running;

        private readonly bool mayBeParallel;
        private volatile bool isDisposed;
        private volatile Route? routes;

        internal Connection(Bus bus, bool mayBeParallel) => (Owner, this.mayBeParallel) = (bus, mayBeParallel);

        /// <summary>The listener's id.</summary>
        public ListenerId Id { get; internal set; }

        /// <summary>False once the listener has ended, in whatever way.</summary>
        public bool IsConnected => !isDisposed && Owner != null;

        /// <summary>Sets the handler for one type of message, and returns this connection. Other types are unhandled.</summary>
        /// <exception cref="BusException">The type has a handler already.</exception>
        public Connection On<T>(Handler<T> handler) where T : unmanaged
        {
            if (handler == null) throw new ArgumentNullException(nameof(handler));
            if (!IsConnected) throw new ObjectDisposedException(nameof(Connection));
            uint type = MessageType<T>.Number;
            if (Find(type) != null) throw new BusException(Status.Taken, $"{Id} has a handler for {typeof(T)} already");
            routes = new Route<T>(handler) { Type = type, Next = routes };
            return this;
        }

        /// <inheritdoc cref="On{T}(Handler{T})"/>
        public Connection On<T>(IHandler<T> handler) where T : unmanaged =>
            On(new Handler<T>((handler ?? throw new ArgumentNullException(nameof(handler))).On));

        /// <summary>
        /// Removes the listener, whose handlers are never called again. Inside a handler the removal waits
        /// for the end of the drain, and the listener's mail is unhandled meanwhile.
        /// </summary>
        /// <exception cref="BusException">
        /// The handler of another listener called this, on a bus whose dispatch is not serial. The listener ends all the same.
        /// </exception>
        public void Dispose()
        {
            if (isDisposed || !(Owner is Bus owner)) return;
            bool isRace = running != null && running != this && running.Owner == owner && owner.IsDraining;
            (isDisposed, routes) = (true, null);
            owner.End(this);
            if (isRace)
                throw new BusException(Status.Race, "a handler disposed another listener's connection on a bus whose dispatch is not serial: use Context.Remove");
        }

        /// <summary>The bus that has the listener. That outlasts a Dispose in a drain.</summary>
        internal Bus? Owner { get; private set; }

        /// <summary>The library has let go of the listener, so its id may come to name another.</summary>
        internal void Forget()
        {
            Owner?.Connections.Remove(this);
            (Owner, routes) = (null, null);
        }

        internal bool Deliver(uint type, void* data, IntPtr context)
        {
            if (!(Find(type) is Route route)) return false;
            bool isHandled = true;
            if (mayBeParallel) CallAsRunning(route, data, new Context(context, &isHandled));
            else route.Call(data, new Context(context, &isHandled));
            return isHandled;
        }

        private void CallAsRunning(Route route, void* data, Context context)
        {
            var outer = running;
            running = this;
            try
            {
                route.Call(data, context);
            }
            finally
            {
                running = outer;
            }
        }

        private Route? Find(uint type)
        {
            var route = routes;
            while (route != null && route.Type != type) route = route.Next;
            return route;
        }

        private abstract class Route
        {
            public uint Type;
            public Route? Next;

            public abstract void Call(void* data, Context context);
        }

        private sealed class Route<T> : Route where T : unmanaged
        {
            private readonly Handler<T> handler;

            public Route(Handler<T> handler) => this.handler = handler;

            public override void Call(void* data, Context context) => handler(in *(T*)data, context);
        }
    }
}
