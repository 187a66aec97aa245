#nullable enable
using System;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Tickbus
{
    /// <summary>
    /// Owns an object of the native library. It is for one thread at a time, except a shared producer:
    /// a call that overlaps another throws <see cref="Status.Busy"/>.
    /// </summary>
    public abstract class Handle : IDisposable
    {
        private const int Freed = -1;

        private readonly bool isShared;
        // The calls under way. A SafeHandle would count them too, but could not turn a second one away.
        private int calls;
        private volatile bool isDisposed;

        private protected Handle(bool isShared = false) => this.isShared = isShared;

        /// <summary>Frees what was never disposed.</summary>
        ~Handle() => Dispose();

        private protected IntPtr Pointer { get; set; }

        /// <summary>Frees it: now, or as soon as a call that is under way returns. It can be repeated, on any thread.</summary>
        public void Dispose()
        {
            isDisposed = true;
            if (Interlocked.CompareExchange(ref calls, Freed, 0) != 0) return;
            GC.SuppressFinalize(this);
            Free();
        }

        /// <summary>The pointer is zero if the constructor threw.</summary>
        private protected abstract void Free();

        internal Lease Use()
        {
            Enter();
            return new Lease(this);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal void Enter()
        {
            if (!TryEnter()) EnterSharedOrThrow();
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal bool TryEnter() => !isDisposed && Interlocked.CompareExchange(ref calls, 1, 0) == 0;

        private void EnterSharedOrThrow()
        {
            while (!isDisposed)
            {
                if (!isShared)
                    throw new BusException(Status.Busy, $"the {GetType().Name} is inside another call or has an open batch: " +
                        "a handler sends through its Context, and each thread through a Producer of its own");
                int seen = Volatile.Read(ref calls);
                if (seen != Freed && Interlocked.CompareExchange(ref calls, seen + 1, seen) == seen) return;
            }
            throw new ObjectDisposedException(GetType().Name);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal void Exit()
        {
            // With no fence, this and a Dispose on another thread can miss each other. The finalizer then frees.
            if (isShared) Interlocked.Decrement(ref calls);
            else Volatile.Write(ref calls, 0);
            if (isDisposed) Dispose();
        }

        /// <summary>One call's right to the pointer. It also keeps the finalizer away.</summary>
        internal readonly ref struct Lease
        {
            private readonly Handle handle;

            internal Lease(Handle handle) => this.handle = handle;

            public static implicit operator IntPtr(Lease lease) => lease.handle.Pointer;

            public void Dispose() => handle.Exit();
        }
    }
}
