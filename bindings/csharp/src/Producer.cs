#nullable enable
using System;

namespace Tickbus
{
    /// <summary>Another thread's way in. Its messages keep their order, and none is lost when it is disposed.</summary>
    public sealed unsafe class Producer : Sender
    {
        internal Producer(IntPtr parent, bool shared, bool redelivering) : base(shared)
        {
            IntPtr producer;
            Native.tickbus_open_producer(parent, (shared ? Native.Shared : 0) | (redelivering ? Native.Redelivering : 0), &producer).Check();
            Pointer = SenderPointer = producer;
        }

        /// <summary>Sends a message, or returns false if the lane is full.</summary>
        public bool TrySend<T>(Address to, in T message) where T : unmanaged => SendOrRefuse(to, message).HadRoom();

        /// <summary>Posts a letter, or returns false if the lane is still full after sleeping for up to the timeout.</summary>
        public bool TryPost<T>(in Letter letter, in T message, out TimerId timer, TimeSpan timeout = default) where T : unmanaged
        {
            using var producer = Use();
            return Verbs.Post(producer, letter, message, out timer, Interop.Nanoseconds(timeout)).HadRoom();
        }

        /// <summary>Opens the fastest way to send. Until that is disposed, a producer that is not shared is busy.</summary>
        public Batch OpenBatch()
        {
            Enter();
            IntPtr batch;
            Status status = Native.tickbus_open_batch(Pointer, &batch);
            if (status != Status.Ok) Exit();
            status.Check();
            return new Batch(this, batch);
        }

        private protected override void Free() => Native.tickbus_close(Pointer);
    }

    /// <summary>
    /// Sends in blocks: <c>using var batch = producer.OpenBatch();</c>. A drain sees its messages once a block is
    /// full, or it is flushed or disposed. It is a ref struct because it must stay on its thread.
    /// </summary>
    public readonly ref struct Batch
    {
        [ThreadStatic] private static State? spare;

        private readonly State? state;
        private readonly long generation;

        internal Batch(Producer producer, IntPtr pointer)
        {
            state = spare ?? new State();
            (spare, generation) = (state.NextSpare, state.Generation);
            (state.Producer, state.Pointer) = (producer, pointer);
        }

        private IntPtr Pointer =>
            state != null && state.Generation == generation ? state.Pointer : throw new ObjectDisposedException(nameof(Batch));

        /// <inheritdoc cref="Sender.Send"/>
        public void Send<T>(Address to, in T message) where T : unmanaged => Verbs.Send(Pointer, to, message).Check();

        /// <inheritdoc cref="Producer.TrySend"/>
        public bool TrySend<T>(Address to, in T message) where T : unmanaged => Verbs.Send(Pointer, to, message).HadRoom();

        /// <inheritdoc cref="Sender.SendAfter"/>
        public TimerId SendAfter<T>(Duration delay, Address to, in T message) where T : unmanaged => Verbs.SendAfter(Pointer, delay, to, message);

        /// <inheritdoc cref="Sender.Post"/>
        public TimerId Post<T>(in Letter letter, in T message) where T : unmanaged
        {
            Verbs.Post(Pointer, letter, message, out var timer).Check();
            return timer;
        }

        /// <summary>Cancels a timer.</summary>
        public void Cancel(TimerId timer) => Native.tickbus_cancel(Pointer, timer).Check();

        /// <summary>Cancels the timer with this address and key.</summary>
        public void CancelKey(Address to, LetterKey key) => Native.tickbus_cancel_key(Pointer, to, key).Check();

        /// <summary>Moves, pauses or slows timers.</summary>
        public void Retime(in Select timers, Change change) => Verbs.Retime(Pointer, timers, change);

        /// <summary>Publishes what it holds, so that the next drain takes that in.</summary>
        public void Flush() => Native.tickbus_flush(Pointer).Check();

        /// <summary>Publishes what it holds, and ends it and every copy of it.</summary>
        public void Dispose()
        {
            if (state == null || state.Generation != generation) return;
            state.Generation++;
            Native.tickbus_close(state.Pointer);
            state.Producer!.Exit();
            (state.Producer, state.NextSpare) = (null, spare);
            spare = state;
        }

        /// <summary>What the copies of a batch share. A thread reuses these, so that a batch allocates nothing.</summary>
        private sealed class State
        {
            public Producer? Producer;
            public IntPtr Pointer;
            public long Generation;
            public State? NextSpare;
        }
    }
}
