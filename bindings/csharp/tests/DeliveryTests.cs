using System;
using System.Runtime.CompilerServices;
using Tickbus;
using static Check;

internal static unsafe class DeliveryTests
{
    private static readonly Topic News = Topic.Named("news");
    private static readonly LetterKey Buff = LetterKey.Named("buff");

    private struct Rude
    {
        public override string ToString() => throw new FormatException();
    }

    public static void EachTypeFindsItsHandler()
    {
        using var bus = new Bus();
        long sum = 0;
        var id = bus.Add().On((in Hit hit, Context _) => sum += hit.Damage).On((in Path path, Context _) => sum += path.Points[19]).Id;
        var far = new Path();
        far.Points[19] = 100;
        bus.Send(id, new Hit(1));
        bus.Send(id, far);
        bus.Send(id, 'x');
        var report = bus.Drain(default);
        Equal((101L, 3ul, 1ul), (sum, report.Delivered, report.Unhandled));
    }

    public static void AnExceptionCostsOneDeliveryAndKeepsItsStack()
    {
        using var bus = new Bus();
        var inbox = bus.AddInbox();
        var id = bus.Add().On((in Hit hit, Context context) =>
        {
            context.Send(inbox, hit);
            if (hit.Damage < 3) Explode(hit.Damage);
        }).Id;
        for (int damage = 1; damage <= 3; damage++) bus.Send(id, new Hit(damage));
        var error = Throws<FormatException>(() => bus.Drain(default));
        Has(nameof(Explode), error.StackTrace);
        Equal(("1", 2ul, "1 2 3"), (error.Message, bus.LastReport.Failed, bus.Hits(inbox)));
        Equal(0ul, bus.Drain(default).Failed);
        bus.Subscribe(id, News);
        Throws<FormatException>(() => bus.Offer(News, new Hit(1)));
        Throws<FormatException>(() => bus.SendNow(id, new Hit(1)));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Explode(int damage) => throw new FormatException(damage.ToString());

    public static void AnOfferPassesThoseThatDecline()
    {
        using var bus = new Bus();
        var (world, menu) = (bus.Add().On((in int _, Context _) => { }).Id, bus.Add().On((in int key, Context context) => { if (key != 27) context.Decline(); }).Id);
        bus.Subscribe(world, News);
        bus.Subscribe(menu, News, priority: 1);
        Equal(menu, bus.Offer(News, 27));
        Equal(world, bus.Offer(News, 32));
        True(bus.Unsubscribe(world, News));
        Equal(null, bus.Offer(News, 32));
    }

    public static void MailIsReadBeforeTheNextIsTaken()
    {
        using var bus = new Bus();
        var (inbox, far) = (bus.AddInbox(), new Path());
        far.Points[19] = 7;
        bus.Send(inbox, new Hit(1));
        bus.SendAfter(Ms(3), inbox, far);
        bus.Drain(Ms(5));
        True(bus.TryTakeMail(inbox, out var first) & bus.TryTakeMail(inbox, out var second));
        True(!second.Is(out Hit _) && second.Is(out Path back) && back.Points[19] == 7);
        Equal((typeof(Path), Ms(3), 1ul), (second.Type!, second.Due, second.Frame));
        Refused(Status.Stale, () => first.Is(out Hit _));
    }

    public static void ATopicKeepsItsLastMessage()
    {
        using var bus = new Bus();
        bus.KeepLast(News);
        True(!bus.TryGetLast(News, out Hit _));
        bus.Send(News, new Hit(4));
        bus.Drain(default);
        True(!bus.TryGetLast(News, out Path _) && bus.TryGetLast(News, out Hit hit) && hit.Damage == 4);
    }

    public static void TimersFollowTheirClocks()
    {
        using var bus = new Bus();
        var turns = bus.AddClock();
        (Duration?, Duration, Duration?) seen = default;
        var id = bus.Add().On((in int _, Context context) => seen = (context.DueOn(turns), context.NowOn(turns), context.KeyDue(News, Buff))).Id;
        bus.SendAfter(turns.Units(2), id, 1);
        bus.ReserveTimers(100, Letter.To(News).KeepFirst(Buff));
        bus.Post(Letter.To(News).After(TimeSpan.FromSeconds(1)).KeepFirst(Buff).OwnedBy(id), 1);
        Equal((turns.Units(2), Ms(1000), 2), (bus.NextDueOn(turns)!.Value, bus.NextDue()!.Value, bus.PendingTimers));
        bus.Advance(turns, 3);
        bus.RunFor(Ms(10));
        Equal((turns.Units(2), turns.Units(3), Ms(1000)), seen);
        Equal(TimeSpan.FromMilliseconds(10), bus.Now.ToTimeSpan());
        True(bus.CancelOwned(id) && bus.NextDue() == null);
    }

    public static void EachChangeMovesATimer()
    {
        using var bus = new Bus();
        bus.Post(Letter.To(News).After(Ms(100)).KeepFirst(Buff), 1);
        foreach (var (change, due) in new[]
        {
            (Change.Extend(Ms(10)), 110), (Change.Shorten(Ms(30)), 80), (Change.At(Ms(50)), 50), (Change.After(Ms(40)), 40), (Change.Speed(2), 20),
        })
        {
            True(bus.Retime(Select.WithKey(News, Buff), change));
            Equal(Ms(due), bus.KeyDue(News, Buff));
        }
        bus.Retime(Select.WithKey(News, Buff), Change.Pause);
        bus.Drain(Ms(500));
        bus.Retime(Select.WithKey(News, Buff), Change.Resume);
        Equal(Ms(520), bus.KeyDue(News, Buff));
        True(bus.CancelKey(News, Buff) && !bus.CancelKey(News, Buff));
    }

    public static void LimitsMakeDeadLetters()
    {
        using var bus = new Bus(new BusConfig { MaxMail = 1 });
        var inbox = bus.AddInbox();
        bus.SetName(inbox, "door");
        bus.Send(inbox, new Hit(1));
        bus.Send(inbox, new Hit(2));
        bus.Drain(default);
        True(bus.TryTakeDeadLetter(out var dead, out string text) && dead.Reason == DeadReason.InboxFull);
        Has("door", text);
        True(!bus.TryTakeDeadLetter(out _, out _));

        using var quiet = new Bus(new BusConfig { MaxDeadLetters = 0 });
        quiet.Send(News, 1);
        True(quiet.Drain(default).Dead == 1 && !quiet.TryTakeDeadLetter(out _));
    }

    public static void TheTraceShowsNamesAndToString()
    {
        using var bus = new Bus();
        Equal(null, bus.TraceText());
        bus.StartTrace(100);
        bus.SetName(News, "nëws");
        bus.SetName(Buff, "haste");
        bus.Post(Letter.To(News).After(Ms(1)).KeepFirst(Buff), new Hit(7));
        bus.Send(News, new Rude());
        bus.Send(News, new Path());
        bus.Drain(Ms(1));
        foreach (string part in new[] { "nëws", "haste", "Hit for 7", "ToString threw", "Path" }) Has(part, bus.TraceText());
    }

    public static void ARestoreKeepsTheHandlersThatItsSnapshotKnows()
    {
        using var bus = new Bus();
        bus.HashDeliveries();
        var (kept, gone) = (bus.Add().On((in int _, Context _) => { }), bus.Add());
        bus.SendAfter(Ms(1), kept.Id, 1);
        using var snapshot = bus.TakeSnapshot();
        bus.Drain(Ms(1));
        ulong digest = bus.Digest();
        var later = bus.Add();
        gone.Dispose();
        bus.Restore(snapshot);
        True(!later.IsConnected && bus.Digest() != digest);
        Equal((0ul, digest), (bus.DrainLocal(Ms(1)).Unhandled, bus.Digest()));
        True(!bus.SendNow(gone.Id, 1) && bus.SendNow(bus.Add(gone.Id).On((in int _, Context _) => { }).Id, 1));
    }

    public static void ConfirmedMailWaitsForItsFrame()
    {
        using var bus = new Bus();
        var inbox = bus.AddInbox();
        bus.OnlyConfirmed(inbox);
        bus.Send(inbox, new Hit(1));
        bus.Drain(default);
        Equal("", bus.Hits(inbox));
        bus.Confirm(bus.Frame);
        Equal(("1", 1ul), (bus.Hits(inbox), bus.ConfirmedFrame));
    }

    public static void StepsAddUpExactly()
    {
        using var stepper = new Stepper(60);
        stepper.SetSmoothing(false);
        stepper.SetMaxCatchUp(Ms(2000));
        stepper.SetSpeed(2);
        stepper.Advance(Ms(505));
        ulong sum = 0;
        while (stepper.TryStep(out var dt)) sum += dt.Units;
        Equal((Ms(1000).Units, Ms(1000), 60ul, Ms(0)), (sum, stepper.Time, stepper.Steps, stepper.Dropped));
        True(Math.Abs(stepper.Blend - 0.6) < 0.001 && stepper.UntilStep != null);
        stepper.SetPaused(true);
        Equal(null, stepper.UntilStep);
    }

    public static void ASteadyFrameAllocatesNothing()
    {
        using var bus = new Bus();
        using var stepper = new Stepper(100);
        using Producer producer = bus.OpenProducer(), shared = bus.OpenProducer(shared: true);
        using var receiver = bus.AddReceiver(ListenerId.Local("r"), 16);
        using var snapshot = bus.TakeSnapshot();
        var inbox = bus.AddInbox();
        int wakes = 0, taken = 0;
        bus.SetWaker(() => wakes++);
        var id = bus.Add().On((in Hit hit, Context context) =>
        {
            context.Send(inbox, new Path());
            context.Send(receiver.Id, hit);
            context.Cancel(context.SendAfter(context.Now, context.Me, hit));
        }).On((in int _, Context context) => context.Decline()).Id;
        bus.Subscribe(id, News);

        void Frame()
        {
            bus.PrepareToSleep();
            producer.Send(id, new Hit(1));
            bus.Send(News, new Hit(1));
            bus.Retime(bus.SendAfter(TimeSpan.FromMilliseconds(5), id, new Hit(1)), Change.Shorten(Ms(1)));
            shared.Post(Letter.To(id).After(Ms(1)).Unique(), new Hit(2));
            using (var batch = producer.OpenBatch()) batch.Send(id, new Hit(1));
            using (var batch = shared.OpenBatch()) batch.Send(new Topic(0), new Hit(1));
            bus.Offer(News, 1);
            stepper.Advance(Ms(10));
            while (stepper.TryStep(out var dt)) bus.Drain(dt);
            while (bus.TryTakeMail(inbox, out var mail)) taken += mail.Is(out Path _) ? 1 : 0;
            while (bus.TryTakeDeadLetter(out _)) taken++;
            while (receiver.TryRecv(out var mail)) taken += mail.Is(out Hit _) ? 1 : 0;
            bus.TakeSnapshot(snapshot);
            bus.Digest();
        }

        Frame();
        long before = GC.GetAllocatedBytesForCurrentThread();
        for (int frame = 1; frame < 100; frame++) Frame();
        long after = GC.GetAllocatedBytesForCurrentThread();
        Equal((0L, 100, 1100), (after - before, wakes, taken));
        // The counter sees even one small object.
        before = GC.GetAllocatedBytesForCurrentThread();
        GC.KeepAlive(new object());
        True(GC.GetAllocatedBytesForCurrentThread() > before);
    }
}
