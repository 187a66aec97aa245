#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;

namespace Tickbus
{
    /// <summary>
    /// The helpers of parallel rounds under Mono, which cannot shut down once one of the library's own
    /// threads has run a handler. The thread pool would allocate for each job.
    /// </summary>
    internal sealed class ManagedThreads : IJobSystem
    {
        internal static readonly ManagedThreads? IfNeeded = Type.GetType("Mono.Runtime") != null ? new ManagedThreads() : null;

        private readonly Queue<Action> jobs = new Queue<Action>();
        private int started;

        public int Threads { get; } = Environment.ProcessorCount - 1;

        public void Schedule(Action job)
        {
            lock (jobs)
            {
                for (; started < Threads; started++) new Thread(Work) { IsBackground = true, Name = "tickbus" }.Start();
                // A job that finds no free thread would come too late to help.
                if (jobs.Count < Threads) jobs.Enqueue(job);
                Monitor.Pulse(jobs);
            }
        }

        private void Work()
        {
            while (true) Next()();
        }

        private Action Next()
        {
            lock (jobs)
            {
                while (jobs.Count == 0) Monitor.Wait(jobs);
                return jobs.Dequeue();
            }
        }
    }
}
