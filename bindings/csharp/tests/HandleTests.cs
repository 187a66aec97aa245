using System;
using System.Linq;
using System.Threading;
using Tickbus;
using static Check;

internal static class HandleTests
{
    public static void EveryHandleCanBeDisposedTwiceAndThenThrows()
    {
        var bus = new Bus();
        var (producer, shared, connection) = (bus.OpenProducer(), bus.OpenProducer(shared: true), bus.Add());
        var (receiver, snapshot, stepper) = (bus.AddReceiver(ListenerId.Local("r"), 1), bus.TakeSnapshot(), new Stepper(60));
        foreach (var (handle, use) in new (IDisposable, Action)[]
        {
            (producer, () => producer.Send(connection.Id, 1)),
            (shared, () => shared.OpenBatch()),
            (connection, () => connection.On((in int _, Context _) => { })),
            (receiver, () => receiver.TryRecv(out _)),
            (snapshot, () => bus.Restore(snapshot)),
            (stepper, () => stepper.TryStep(out _)),
            (bus, () => bus.Send(connection.Id, 1)),
        })
        {
            handle.Dispose();
            handle.Dispose();
            Throws<ObjectDisposedException>(use);
        }
    }

    public static void HandlesOutliveTheirBus()
    {
        var bus = new Bus();
        using var connection = bus.Add();
        using var producer = bus.OpenProducer();
        using var receiver = bus.AddReceiver(ListenerId.Local("r"), 4);
        bus.Send(receiver.Id, new Hit(1));
        bus.Drain(default);
        bus.Dispose();
        True(!connection.IsConnected);
        Refused(Status.Closed, () => producer.TrySend(connection.Id, 1));
        True(receiver.TryRecv(out _) && !receiver.IsClosed);
        True(!receiver.TryRecv(out _, Timeout.InfiniteTimeSpan) && receiver.IsClosed);
    }

    public static void ABusDisposedInAHandlerFinishesItsDrain()
    {
        var bus = new Bus();
        var connection = bus.Add().On((in int _, Context _) => bus.Dispose());
        bus.Send(connection.Id, 1);
        bus.Send(connection.Id, 2);
        Equal(2ul, bus.Drain(default).Delivered);
        True(!connection.IsConnected);
        Throws<ObjectDisposedException>(() => bus.Drain(default));
    }

    public static void AConnectionDisposedInAHandlerIsNeverCalledAgain()
    {
        using var bus = new Bus();
        int calls = 0;
        var (victim, killer) = (bus.Add().On((in int _, Context _) => calls += 10), bus.Add());
        killer.On((in int _, Context _) => { calls++; victim.Dispose(); killer.Dispose(); });
        foreach (var to in new[] { killer, victim, killer }) bus.Send(to.Id, 1);
        Equal(2ul, bus.Drain(default).Unhandled);
        Equal((1, 0), (calls, bus.ListenerCount));
    }

    public static void AnOldConnectionDoesNotEndTheNextListenerWithItsId()
    {
        using var bus = new Bus();
        var old = bus.Add(ListenerId.Fixed(1));
        Refused(Status.Taken, () => bus.Add(old.Id));
        True(bus.Remove(old.Id) && !bus.Remove(old.Id));
        using var next = bus.Add(old.Id);
        old.Dispose();
        True(bus.Contains(next.Id) && next.IsConnected && !old.IsConnected);
    }

    public static void AHandlerCannotCallItsBus()
    {
        using var bus = new Bus();
        var id = bus.Add().On((in int _, Context _) => bus.Drain(default)).Id;
        Refused(Status.Busy, () => bus.SendNow(id, 1));
    }

    public static void ASecondThreadIsTurnedAway()
    {
        using var bus = new Bus();
        Exception? error = null;
        var other = new Thread(() => { try { bus.Send(new Topic(1), 1); } catch (BusException busy) { error = busy; } });
        bus.SendNow(bus.Add().On((in int _, Context _) => { other.Start(); other.Join(); }).Id, 1);
        Has("inside another call", error?.Message);
    }

    public static void ContextsAndBatchesCannotBeKept()
    {
        // The compiler lets no such type into a field, a closure, a box or an array.
        foreach (var type in new[] { typeof(Context), typeof(Batch) }) True(type.IsByRefLike);
    }

    public static void DefaultStructsThrowOrAreHarmless()
    {
        using var bus = new Bus();
        Refused(Status.Null, () => default(Context).Send(new Topic(1), 1));
        Refused(Status.Null, () => default(Context).Decline());
        Refused(Status.Null, () => _ = default(Context).Me);
        Throws<ObjectDisposedException>(() => default(Batch).Send(new Topic(1), 1));
        default(Batch).Dispose();
        True(!default(Mail).Is(out int _) && default(Mail).Type == null);
        Refused(Status.Invalid, () => bus.Send(default, 1));
        Refused(Status.Invalid, () => bus.Post(default, 1));
        True(!bus.Cancel(default) && !bus.Retime(default, default) && !bus.Contains(default));
    }

    public static void ACopyOfADisposedBatchDoesNotReachTheNext()
    {
        using var bus = new Bus();
        using var producer = bus.OpenProducer();
        var inbox = bus.AddInbox();
        Throws<ObjectDisposedException>(() =>
        {
            var first = producer.OpenBatch();
            var copy = first;
            first.Dispose();
            using var second = producer.OpenBatch();
            copy.Dispose();
            second.Send(inbox, new Hit(1));
            copy.Send(inbox, new Hit(2));
        });
        bus.Drain(default);
        Equal("1", bus.Hits(inbox));
    }

    public static void AProducerIsBusyAndStaysAliveWhileItHasABatch()
    {
        using var bus = new Bus();
        var (producer, inbox) = (bus.OpenProducer(), bus.AddInbox());
        using (var batch = producer.OpenBatch())
        {
            Refused(Status.Busy, () => producer.Send(inbox, 1));
            producer.Dispose();
            batch.Send(inbox, new Hit(1));
        }
        bus.Drain(default);
        Equal("1", bus.Hits(inbox));
    }

    public static void AListenerLivesWithoutItsConnectionUntilItIsRemoved()
    {
        using var bus = new Bus();
        var (id, target) = OnAnotherThread(() =>
        {
            var state = new object();
            return (bus.Add().On((in int _, Context _) => GC.KeepAlive(state)).Id, new WeakReference(state));
        });
        Collect();
        True(target.IsAlive && OnAnotherThread(() => bus.SendNow(id, 1) && bus.Remove(id)));
        True(Eventually(() => !target.IsAlive));
    }

    public static void AForgottenBusIsFreedThoughItsCallbacksReferToIt()
    {
        using var receiver = OnAnotherThread(() =>
        {
            var bus = new Bus();
            bus.Add().On((in int _, Context _) => GC.KeepAlive(bus));
            bus.SetWaker(() => GC.KeepAlive(bus));
            bus.TakeSnapshot();
            bus.OpenProducer().OpenBatch().Send(new Topic(1), new Path());
            bus.OpenProducer(shared: true);
            return bus.AddReceiver(ListenerId.Local("r"), 1);
        });
        True(Eventually(() => !receiver.TryRecv(out _) && receiver.IsClosed));
    }

    public static void BadArgumentsNameTheirCause()
    {
        using var bus = new Bus();
        var (clock, connection) = (bus.AddClock(), bus.Add().On((in int _, Context _) => { }));
        Equal("MaxRounds", Throws<ArgumentOutOfRangeException>(() => new Bus(new BusConfig { MaxRounds = 0 })).ParamName);
        Has("dispatch", Throws<BusException>(() => new Bus(new BusConfig { Dispatch = (Dispatch)9 })).Message);
        Refused(Status.Invalid, () => new Stepper(double.NaN));
        Throws<ArgumentOutOfRangeException>(() => bus.Drain(TimeSpan.FromTicks(-1)));
        Throws<ArgumentException>(() => Topic.Named("a\0b"));
        Throws<ArgumentNullException>(() => connection.On((Handler<Hit>)null!));
        Refused(Status.Taken, () => connection.On((in int _, Context _) => { }));
        Refused(Status.Invalid, () => bus.Drain(clock.Units(1)));
        Refused(Status.Invalid, () => Letter.To(connection.Id).After(Ms(1)).Every(clock.Units(1)));
        Refused(Status.Stale, () => bus.Subscribe(ListenerId.Fixed(5), new Topic(1)));
        Refused(Status.BadFile, () => Snapshot.Load(new byte[0]));
        Refused(Status.BadFile, () => Snapshot.Load(new byte[] { 1, 2, 3 }));
        // The finalizers of the objects whose constructors threw.
        Collect();
    }

    private static void Collect()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    private static bool Eventually(Func<bool> condition) => Enumerable.Range(0, 100).Any(_ =>
    {
        Collect();
        Thread.Sleep(10);
        return condition();
    });

    /// <summary>Mono scans stacks conservatively, so only a thread that has ended is sure to hold nothing.</summary>
    private static T OnAnotherThread<T>(Func<T> work)
    {
        T result = default!;
        var thread = new Thread(() => result = work());
        thread.Start();
        thread.Join();
        return result;
    }
}
