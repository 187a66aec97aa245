// A fixed-step loop that sleeps when idle. An orc waits for a worker thread to poison it.
using System;
using System.Diagnostics;
using System.Threading;
using Tickbus;

internal struct Poison { public int Ticks; }
internal struct Hit { public int Damage; }

internal sealed class Orc : IHandler<Poison>, IHandler<Hit>
{
    public int Health { get; private set; } = 100;

    public void On(in Poison poison, Context context)
    {
        Console.WriteLine($"frame {context.Frame}: poisoned");
        var ticks = Letter.To(context.Me).Every(TimeSpan.FromMilliseconds(250)).Times(poison.Ticks);
        context.Post(ticks, new Hit { Damage = 25 });
    }

    public void On(in Hit hit, Context context)
    {
        Health -= hit.Damage;
        Console.WriteLine($"frame {context.Frame}: {Health} health left");
    }
}

internal static class Program
{
    private static void Main()
    {
        using var wake = new AutoResetEvent(false);
        using var bus = new Bus();
        using var stepper = new Stepper(rate: 60);
        bus.SetWaker(() => wake.Set());
        // A long sleep is not a stall, so none of its time may be dropped.
        stepper.SetMaxCatchUp(TimeSpan.FromSeconds(10));

        var orc = new Orc();
        using var connection = bus.Add().On<Poison>(orc).On<Hit>(orc);

        using var producer = bus.OpenProducer();
        var worker = new Thread(() =>
        {
            Thread.Sleep(300);
            producer.Send(connection.Id, new Poison { Ticks = 4 });
        });
        worker.Start();

        var watch = Stopwatch.StartNew();
        var (last, sleeps) = (TimeSpan.Zero, 0);
        bool wasIdle = false;
        while (true)
        {
            var now = watch.Elapsed;
            // With nothing pending, the game stood still while the loop slept.
            if (!wasIdle) stepper.Advance(now - last);
            last = now;
            while (stepper.TryStep(out var dt)) bus.Drain(dt);
            // A game would draw here, between its last two states by stepper.Blend.
            if (orc.Health <= 0) break;

            var sleep = SleepTime(bus, stepper);
            wasIdle = sleep == Timeout.InfiniteTimeSpan;
            wake.WaitOne(sleep);
            sleeps++;
        }
        worker.Join();
        Console.WriteLine($"the orc fell after {stepper.Steps} steps and {sleeps} sleeps");
    }

    /// <summary>Until the next step if there is mail, else until the next timer, else until a producer sends.</summary>
    private static TimeSpan SleepTime(Bus bus, Stepper stepper)
    {
        var sleep = stepper.UntilStep!.Value.ToTimeSpan();
        if (bus.PrepareToSleep())
        {
            if (!(bus.NextDue() is Duration due)) return Timeout.InfiniteTimeSpan;
            var untilDue = due.ToTimeSpan() - bus.Now.ToTimeSpan();
            if (untilDue > sleep) sleep = untilDue;
        }
        // A wait counts whole milliseconds, and one that ended early would spin.
        return TimeSpan.FromMilliseconds(Math.Ceiling(sleep.TotalMilliseconds));
    }
}
