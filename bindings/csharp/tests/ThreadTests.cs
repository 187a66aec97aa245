using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Tickbus;
using static Check;

internal static class ThreadTests
{
    private static readonly TimeSpan Patience = TimeSpan.FromSeconds(60);
    private static readonly Topic All = new Topic(1);

    private sealed class JobSystem : IJobSystem
    {
        private readonly Action<Action> schedule;

        public JobSystem(Action<Action> schedule) => this.schedule = schedule;

        public int Threads => 2;

        public void Schedule(Action job) => schedule(job);
    }

    public static void EachThreadsMessagesKeepTheirOrder()
    {
        using var bus = new Bus();
        using var shared = bus.OpenProducer(shared: true);
        var next = new int[4];
        var id = bus.Add().On((in (int Thread, int Count) it, Context _) => Equal(next[it.Thread]++, it.Count)).Id;
        var threads = Task.WhenAll(Enumerable.Range(0, 4).Select(thread => Task.Factory.StartNew(() =>
        {
            using var own = shared.OpenProducer();
            var producer = thread < 2 ? shared : own;
            for (int count = 0; count < 500; count++) producer.Send(id, (thread, count));
            using var batch = producer.OpenBatch();
            for (int count = 500; count < 1000; count++) batch.Send(id, (thread, count));
        }, TaskCreationOptions.LongRunning)));
        while (!threads.Wait(1)) bus.Drain(default);
        bus.Drain(default);
        Equal(4000, next.Sum());
    }

    public static void AFullLaneRefusesUntilADrain()
    {
        using var bus = new Bus(new BusConfig { LaneCapacity = 1 });
        using var producer = bus.OpenProducer();
        var inbox = bus.AddInbox();
        True(producer.TrySend(inbox, new Hit(1)) && !producer.TrySend(inbox, new Hit(2)));
        Refused(Status.Full, () => producer.Send(inbox, new Hit(2)));
        True(!producer.TryPost(Letter.To(inbox), new Hit(2), out _, TimeSpan.FromMilliseconds(1)));
        var waiting = Task.Run(() => producer.TryPost(Letter.To(inbox), new Hit(3), out _, Timeout.InfiniteTimeSpan));
        bus.TakeIn();
        True(waiting.Wait(Patience) && waiting.Result);
        bus.Drain(default);
        Equal("1 3", bus.Hits(inbox));
    }

    public static void ABatchPublishesWhenItIsFlushed()
    {
        using var bus = new Bus();
        using var producer = bus.OpenProducer();
        var (inbox, key) = (bus.AddInbox(), new LetterKey(1));
        using var batch = producer.OpenBatch();
        batch.Cancel(batch.SendAfter(Ms(1), inbox, new Hit(1)));
        batch.Post(Letter.To(inbox).After(Ms(1)).KeepFirst(key), new Hit(2));
        batch.CancelKey(inbox, key);
        batch.Retime(batch.SendAfter(Ms(1000), inbox, new Hit(4)), Change.After(Ms(1)));
        True(batch.TrySend(inbox, new Hit(3)));
        batch.Flush();
        bus.Drain(Ms(1));
        Equal("3 4", bus.Hits(inbox));
    }

    public static void AReceiverHearsAndRepliesOnItsOwnThread()
    {
        using var bus = new Bus();
        using var receiver = bus.AddReceiver(ListenerId.Local("worker"), 1);
        var inbox = bus.AddInbox();
        receiver.Subscribe(All);
        bus.Post(Letter.To(All).From(inbox), new Hit(1));
        bus.Send(All, new Hit(5));
        bus.Drain(default);
        True(Task.Run(() =>
        {
            True(receiver.TryRecv(out var mail, Patience) & mail.Is(out Hit hit));
            receiver.Reply(mail, new Hit(hit.Damage + 1));
            receiver.Unsubscribe(All);
        }).Wait(Patience));
        bus.Send(All, new Hit(6));
        bus.Drain(default);
        Equal(("2", 1ul, false), (bus.Hits(inbox), receiver.Missed, receiver.TryRecv(out _)));
    }

    public static void AWakersExceptionComesFromTheNextDrain()
    {
        using var bus = new Bus();
        using var producer = bus.OpenProducer();
        var inbox = bus.AddInbox();
        bus.SetWaker(() => throw new FormatException());
        True(bus.PrepareToSleep());
        producer.Send(inbox, new Hit(1));
        True(!bus.PrepareToSleep());
        Throws<FormatException>(() => bus.Drain(default));
        Equal(("1", 0ul), (bus.Hits(inbox), bus.Drain(default).Failed));
    }

    public static void ParallelDispatchGivesTheSerialResult()
    {
        static (string, string) Play(BusConfig config)
        {
            using var bus = new Bus(config);
            var inbox = bus.AddInbox();
            foreach (int number in Enumerable.Range(0, 64))
            {
                var connection = bus.Add();
                bus.Subscribe(connection.On((in int _, Context context) =>
                {
                    context.Send(inbox, new Hit(number));
                    if (number % 16 == 0) GC.Collect();
                    if (number % 3 == 0) connection.Dispose();
                    if (number % 10 == 9) throw new FormatException(number.ToString());
                }).Id, All);
            }
            bus.Send(All, 1);
            return (Throws<FormatException>(() => bus.Drain(default)).Message, $"{bus.Hits(inbox)} {bus.Digest()} {bus.Add().Id}");
        }
        var serial = Play(new BusConfig());
        Equal(serial, Play(new BusConfig { Dispatch = Dispatch.Parallel }));
        Equal(serial, Play(new BusConfig { Dispatch = Dispatch.Parallel, Jobs = new JobSystem(job => Task.Run(job)) }));
        Equal(serial, Play(new BusConfig { Dispatch = Dispatch.Parallel, Jobs = new JobSystem(job => job()) }));
    }

    public static void HandlersRunOnTheEnginesThreads()
    {
        using var bus = new Bus(new BusConfig { Dispatch = Dispatch.Parallel, Jobs = new JobSystem(job => new Thread(() => job()).Start()) });
        using var helped = new ManualResetEventSlim();
        var owner = Thread.CurrentThread;
        AddListeners(bus, (in int _, Context _) =>
        {
            if (Thread.CurrentThread != owner) helped.Set();
            True(helped.Wait(Patience));
        });
        Equal(64ul, bus.Drain(default).Delivered);
    }

    public static void HandlersRunOnTheLibrarysThreads()
    {
        if (Environment.ProcessorCount == 1) return;
        using var bus = new Bus(new BusConfig { Dispatch = Dispatch.Parallel });
        using var helped = new ManualResetEventSlim();
        var owner = Thread.CurrentThread;
        AddListeners(bus, (in int _, Context context) =>
        {
            if (Thread.CurrentThread != owner) helped.Set();
            // A busy machine may leave any one round to the owner alone.
            if (!helped.Wait(1)) context.Send(context.Me, 1);
        });
        True(Enumerable.Range(0, 30).Any(_ => bus.Drain(default).Delivered > 0 && helped.IsSet));
    }

    public static void AJobThatIsLateOrFailsToStartCostsNothing()
    {
        var late = new List<Action>();
        using (var bus = new Bus(new BusConfig { Dispatch = Dispatch.Parallel, Jobs = new JobSystem(job => { late.Add(job); throw new FormatException(); }) }))
        {
            AddListeners(bus, (in int _, Context _) => { });
            Throws<FormatException>(() => bus.Drain(default));
            Equal(64ul, bus.LastReport.Delivered);
        }
        True(Task.Run(late.Single()).Wait(Patience));
    }

    public static void DisposingAnothersConnectionInAParallelDrainIsAnError()
    {
        using var bus = new Bus(new BusConfig { Dispatch = Dispatch.Parallel });
        var victim = bus.Add();
        bus.Send(bus.Add().On((in int _, Context _) => victim.Dispose()).Id, 1);
        Refused(Status.Race, () => bus.Drain(default));
        True(!bus.Contains(victim.Id));
    }

    private static void AddListeners(Bus bus, Handler<int> handler)
    {
        for (int count = 0; count < 64; count++) bus.Send(bus.Add().On(handler).Id, 1);
    }
}
