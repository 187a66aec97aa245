// The twin of bindings/c/examples/scenario.rs, which must print the same lines.
using System;
using System.Linq;
using System.Text;
using Tickbus;
using static Check;

internal sealed class Scenario : IHandler<Scenario.Small>, IHandler<Scenario.Large>
{
    private static readonly ListenerId Worker = ListenerId.Local("worker");

    private readonly StringBuilder output = new StringBuilder();
    private ulong random;

    internal struct Small { public uint Value; }
    internal struct Large { public ulong A, B, C, D, Value; }

    internal static void Play(ulong seed)
    {
        var scenario = new Scenario { random = seed };
        scenario.Run();
        Console.Write(scenario.output);
    }

    public void On(in Small message, Context context) => Act(message.Value, context);

    public void On(in Large message, Context context) => Act((uint)message.Value, context);

    private static bool IsLarge(uint value) => value % 3 == 0;

    private static Small ToSmall(uint value) => new Small { Value = value };

    private static Large ToLarge(uint value) => new Large { A = 1, B = 2, C = 3, D = 4, Value = value };

    private static uint ValueOf(Mail mail) =>
        mail.Is(out Small small) ? small.Value : mail.Is(out Large large) ? (uint)large.Value : throw new Exception("unknown mail");

    private static TimerId Post(Sender sender, (Letter Letter, uint Value) it) =>
        IsLarge(it.Value) ? sender.Post(it.Letter, ToLarge(it.Value)) : sender.Post(it.Letter, ToSmall(it.Value));

    private static void Send(Bus bus, Address to, uint value)
    {
        if (IsLarge(value)) bus.Send(to, ToLarge(value));
        else bus.Send(to, ToSmall(value));
    }

    private void Print(params object[] words) => output.Append(string.Join(" ", words)).Append('\n');

    private int Below(uint bound)
    {
        random = random * 6364136223846793005 + 1442695040888963407;
        return (int)((uint)(random >> 33) % bound);
    }

    private void Act(uint value, Context context)
    {
        Print("call", context.Frame, context.Me.Bits, context.From.Bits, context.To.Bits, context.Due.Units, value);
        if (value >= 16 && IsLarge(value / 16)) React(value, ToLarge(value / 16), context);
        else if (value >= 16) React(value, ToSmall(value / 16), context);
        if (value % 7 == 0) context.Decline();
    }

    private static void React<T>(uint value, T next, Context context) where T : unmanaged
    {
        var (me, topic, key) = (context.Me, new Topic(value / 16 % 2), new LetterKey(1));
        switch (value % 16)
        {
            case 0 or 1: context.Reply(next); break;
            case 2: context.Send(topic, next); break;
            case 3: context.SendAfter(Ms((int)value % 50), me, next); break;
            case 4: context.Post(Letter.To(me).After(Ms(20)).KeepLatest(key), next); break;
            case 5: context.CancelKey(me, key); break;
            case 6: context.Subscribe(topic, (int)value % 5); break;
            case 7: context.Unsubscribe(topic); break;
            case 8: context.Send(Worker, next); break;
            case 9 when value % 100 == 1: context.Remove(me); break;
        }
    }

    private (Letter, uint) AnyLetter(Address to, uint value, ListenerId other, Clock clock)
    {
        int span = Below(60);
        var (key, letter, time) = (new LetterKey((ulong)Below(3)), Letter.To(to), Ms(span));
        return Below(12) switch
        {
            0 => (letter.From(other).Urgent(), value),
            1 => (letter.After(time).KeepFirst(key), value),
            2 => (letter.KeepLatest(key), value),
            3 => (letter.Every(time).Times(3).Refresh(key), value),
            4 => (letter.After(time).Stack(key), value),
            5 => (letter.Cooldown(key, time), value),
            6 => (letter.After(time).Unique(), value % 4),
            7 => (letter.After(time).UniqueWithin(Ms(10)), value % 4),
            8 => (letter.After(clock.Units((ulong)span % 4)).Harmless(), value),
            9 => (letter.At(Ms(span * 80)).ExpiresAfter(Ms(8)), value),
            10 => (letter.Every(time).Times(5).OwnedBy(other), value),
            _ => (letter.From(other), value),
        };
    }

    private void Run()
    {
        using var bus = new Bus(new BusConfig { MaxRounds = 4 });
        ListenerId AddActor(ListenerId id = default) => bus.Add(id).On<Small>(this).On<Large>(this).Id;
        var ids = Enumerable.Range(0, 6).Select(_ => AddActor()).ToList();
        ids.Add(AddActor(ListenerId.Fixed(7)));
        var inbox = bus.AddInbox();
        ids.Add(inbox);
        bus.Subscribe(inbox, new Topic(0));
        bus.KeepLast(new Topic(1));
        var clock = bus.AddClock();
        using var producer = bus.OpenProducer();
        using var worker = bus.AddReceiver(Worker, 1000);
        var timers = new TimerId[4];

        void Play<T>(Address to, uint value, T message, ListenerId other, int slot) where T : unmanaged
        {
            switch (Below(16))
            {
                case 0 or 1: bus.Send(to, message); break;
                case 2: timers[slot] = bus.SendAfter(Ms((int)value % 200), to, message); break;
                case >= 3 and <= 6: timers[slot] = Post(bus, AnyLetter(to, value, other, clock)); break;
                case 7: timers[slot] = Post(producer, AnyLetter(to, value, other, clock)); break;
                case 8:
                    using (var batch = producer.OpenBatch())
                        for (uint next = value; next < value + 3; next++)
                            if (IsLarge(next)) batch.Send(to, ToLarge(next));
                            else batch.Send(to, ToSmall(next));
                    break;
                case 9: Print("cancel", bus.Cancel(timers[slot]) ? 1 : 0); break;
                case 10: bus.Retime(timers[slot], Change.Extend(Ms(30))); break;
                case 11: bus.Retime(Select.OwnedBy(other), Change.Speed((1 + value % 4) / 2.0)); break;
                case 12: Print("offer", bus.Offer(new Topic((ulong)slot % 2), message)?.Bits ?? 0); break;
                case 13: Print("now", bus.SendNow(other, message) ? 1 : 0); break;
                case 14: bus.Advance(clock, 1); break;
                case 15 when bus.Contains(other): bus.SetBudget(slot == 0 ? 12 : (int?)null); break;
                default: ids[ids.IndexOf(other)] = AddActor(); break;
            }
        }

        for (int turn = 0; turn < 300; turn++)
        {
            if (turn == 100)
            {
                using var saved = bus.TakeSnapshot();
                for (int undone = 0; undone < 10; undone++)
                {
                    Send(bus, ids[0], 1);
                    bus.DrainLocal(Ms(16));
                }
                bus.Restore(saved);
            }
            for (int move = 0; move < 8; move++)
            {
                int target = Below(10);
                var to = target < ids.Count ? (Address)ids[target] : new Topic((ulong)target % 2);
                var (value, other, slot) = ((uint)Below(100_000), ids[Below(8)], Below(4));
                if (IsLarge(value)) Play(to, value, ToLarge(value), other, slot);
                else Play(to, value, ToSmall(value), other, slot);
            }

            var report = bus.Drain(Ms(16));
            Print("report", report.Delivered, report.Unhandled, report.Inboxed, report.Dead, report.Cancelled, report.Merged, report.HeldOver);
            while (bus.TryTakeMail(inbox, out var mail)) Print("mail", mail.Frame, mail.From.Bits, mail.To.Bits, ValueOf(mail));
            while (bus.TryTakeDeadLetter(out var dead)) Print("dead", dead.To.Bits, ValueOf(dead));
            while (worker.TryRecv(out var mail))
            {
                uint next = ValueOf(mail) + 1;
                if (IsLarge(next)) worker.Reply(mail, ToLarge(next));
                else worker.Reply(mail, ToSmall(next));
            }
        }
    }
}
