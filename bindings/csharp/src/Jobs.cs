#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Threading;

namespace Tickbus
{
    /// <summary>The engine's job system, for parallel dispatch in place of the bus's own threads.</summary>
    public interface IJobSystem
    {
        /// <summary>How many threads could help now, besides the one that drains.</summary>
        int Threads { get; }

        /// <summary>Has another thread run the job soon. The drain does not wait for one that has not started.</summary>
        void Schedule(Action job);
    }

    /// <summary>Lends a round to the engine's jobs, and keeps a late one from touching a round that is over.</summary>
    internal sealed class Jobs
    {
        private readonly object gate = new object();
        private readonly Bus bus;
        private readonly IJobSystem system;
        private readonly Action help;
        private Callbacks.UserCall? work;
        private IntPtr workPointer, round;
        private int places, running, ownerThread;

        internal Jobs(Bus bus, IJobSystem system) => (this.bus, this.system, help) = (bus, system, Help);

        internal uint CountThreads()
        {
            try
            {
                return (uint)Math.Max(system.Threads, 0);
            }
            catch (Exception error)
            {
                bus.ThrowLater(error);
                return 0;
            }
        }

        internal void Run(int helpers, IntPtr newWork, IntPtr newRound)
        {
            lock (gate)
            {
                if (newWork != workPointer) work = Marshal.GetDelegateForFunctionPointer<Callbacks.UserCall>(newWork);
                (workPointer, round, places, ownerThread) = (newWork, newRound, helpers, Environment.CurrentManagedThreadId);
            }
            try
            {
                for (int job = 0; job < helpers; job++) system.Schedule(help);
            }
            catch (Exception error)
            {
                bus.ThrowLater(error);
            }
            work!(round);
            lock (gate)
            {
                places = 0;
                while (running > 0) Monitor.Wait(gate);
            }
        }

        private void Help()
        {
            lock (gate)
            {
                if (places == 0 || Environment.CurrentManagedThreadId == ownerThread) return;
                places--;
                running++;
            }
            work!(round);
            lock (gate)
            {
                if (--running == 0) Monitor.Pulse(gate);
            }
        }
    }
}
