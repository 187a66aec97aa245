#nullable enable
using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Tickbus
{
    /// <summary>A message bus, owned by the thread that runs the frame. Disposing it closes its producers and receivers.</summary>
    public sealed unsafe partial class Bus : Sender
    {
        // The library has only weak handles, and the bus holds their targets. So a bus that the game has
        // forgotten is collected, even if its handlers refer to it.
        private readonly Jobs? jobs;
        private readonly IntPtr jobsHandle;
        private readonly bool mayBeParallel;
        private volatile Action? waker;
        private ExceptionDispatchInfo? lateError;

        /// <summary>Makes a bus. By default its dispatch is serial.</summary>
        public Bus(BusConfig? config = null)
        {
            Interop.CheckVersion();
            config ??= new BusConfig();
            var raw = config.ToNative();
            if (raw.Dispatch != Dispatch.Serial && (config.Jobs ?? ManagedThreads.IfNeeded) is IJobSystem system)
            {
                jobs = new Jobs(this, system);
                raw.JobsUser = jobsHandle = Interop.Hold(jobs, GCHandleType.Weak);
                (raw.CountThreads, raw.RunJobs) = (Callbacks.CountThreads, Callbacks.RunJobs);
            }
            IntPtr bus;
            Native.tickbus_new(&raw, &bus).Check();
            (Pointer, SenderPointer, mayBeParallel) = (bus, Native.tickbus_bus_sender(bus), raw.Dispatch != Dispatch.Serial);
        }

        private enum DrainKind { Frame, Local, Span }

        /// <summary>The counts of the last drain, even one that threw.</summary>
        public Report LastReport { get; private set; }

        internal bool IsDraining { get; private set; }

        /// <summary>
        /// Runs one frame: takes in what producers have sent, adds <paramref name="dt"/> to the time, and delivers in
        /// rounds. A handler's exception costs that one delivery: the frame is completed, and then the first is rethrown.
        /// </summary>
        public Report Drain(Duration dt) => Run(DrainKind.Frame, dt.Nanoseconds);

        /// <summary>Like <see cref="Drain"/>, but leaves the lanes alone: for simulating a frame again after a restore.</summary>
        public Report DrainLocal(Duration dt) => Run(DrainKind.Local, dt.Nanoseconds);

        /// <summary>Lets time pass with a drain now, at each due time on the way, and at the end. Returns their sum.</summary>
        public Report RunFor(Duration span) => Run(DrainKind.Span, span.Nanoseconds);

        /// <summary>Calls a listener at once, ahead of the queue, or puts the message in an inbox. Returns whether it was handled.</summary>
        public bool SendNow<T>(ListenerId to, in T message) where T : unmanaged
        {
            using var bus = Use();
            fixed (T* data = &message) return Finish(Native.tickbus_send_now(bus, to, MessageType<T>.Number, data, (nuint)sizeof(T)));
        }

        /// <summary>Calls a topic's listeners at once, highest priority first, until one does not decline. Returns that one.</summary>
        public ListenerId? Offer<T>(Topic topic, in T message) where T : unmanaged
        {
            using var bus = Use();
            ListenerId taker;
            fixed (T* data = &message)
                return Finish(Native.tickbus_offer(bus, topic, MessageType<T>.Number, data, (nuint)sizeof(T), &taker)) ? taker : (ListenerId?)null;
        }

        /// <summary>Takes in what producers have sent, now, so that the owner's later sends come after it.</summary>
        public void TakeIn()
        {
            using var bus = Use();
            Native.tickbus_take_in(bus).Check();
        }

        /// <summary>Limits how many messages each drain delivers. The rest are held over, in order. Null is no limit.</summary>
        public void SetBudget(int? messages)
        {
            using var bus = Use();
            Native.tickbus_set_budget(bus, messages is int limit ? Interop.Count(limit, nameof(messages), least: 1) : 0).Check();
        }

        /// <summary>Sets what a producer calls, on its own thread, to wake the owner. If that throws, the next drain rethrows.</summary>
        public void SetWaker(Action wake)
        {
            using var bus = Use();
            waker = wake ?? throw new ArgumentNullException(nameof(wake));
            Native.tickbus_set_waker(bus, Callbacks.Wake, Interop.Hold(this, GCHandleType.Weak), Callbacks.Release).Check();
        }

        /// <summary>
        /// After true, the owner may sleep until <see cref="NextDue"/>, and the first send of any producer calls the
        /// waker. False means that there is something to drain already.
        /// </summary>
        public bool PrepareToSleep()
        {
            using var bus = Use();
            return Native.tickbus_prepare_to_sleep(bus).Check();
        }

        internal void Wake()
        {
            try
            {
                waker?.Invoke();
            }
            catch (Exception error)
            {
                ThrowLater(error);
            }
        }

        /// <summary>Keeps the first exception of a callback that has no way to report one.</summary>
        internal void ThrowLater(Exception error) => Interlocked.CompareExchange(ref lateError, ExceptionDispatchInfo.Capture(error), null);

        private Report Run(DrainKind kind, ulong time)
        {
            using var bus = Use();
            RemoveEnded();
            var report = Interop.Sized<Report>();
            IsDraining = true;
            Status status = kind switch
            {
                DrainKind.Frame => Native.tickbus_drain(bus, time, &report),
                DrainKind.Local => Native.tickbus_drain_local(bus, time, &report),
                _ => Native.tickbus_run_for(bus, time, &report),
            };
            (IsDraining, LastReport) = (false, report);
            Finish(status);
            if (Volatile.Read(ref lateError) != null) Interlocked.Exchange(ref lateError, null)!.Throw();
            return report;
        }

        /// <summary>Ends a call that ran handlers.</summary>
        private bool Finish(Status status)
        {
            try
            {
                IntPtr failure;
                if (status == Status.Failed && Native.tickbus_take_failure(Pointer, &failure) == Status.Ok)
                {
                    var error = Interop.Target<ExceptionDispatchInfo>(failure);
                    Interop.LetGo(failure);
                    error.Throw();
                }
                return status.Check();
            }
            finally
            {
                RemoveEnded();
            }
        }

        private protected override void Free()
        {
            Native.tickbus_free(Pointer);
            Interop.LetGo(jobsHandle);
        }
    }
}
