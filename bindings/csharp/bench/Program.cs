// Times the bus beside a ConcurrentQueue with delegates. README.md has the method.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Threading;
using Tickbus;

internal struct Hit
{
    public long Damage, Source, Kind;

    public Hit(long damage) => (Damage, Source, Kind) = (damage, 1, 2);
}

internal sealed class Orc
{
    public long Damage;

    public void On(in Hit hit, Context context) => Damage += hit.Damage;

    public void On(Hit hit) => Damage += hit.Damage;
}

internal static class Program
{
    private const int Messages = 100_000, Objects = 10_000;

    private static readonly Orc[] Orcs = Enumerable.Range(0, Objects).Select(_ => new Orc()).ToArray();
    private static readonly int[] Targets = new int[Messages];
    private static int frames;

    private delegate void SendRange(int thread, int start, int end);

    private static void Main(string[] arguments)
    {
        frames = arguments.Length > 0 ? int.Parse(arguments[0]) : 201;
        var random = new Random(1);
        for (int at = 0; at < Messages; at++) Targets[at] = random.Next(Objects);

        using var bus = new Bus();
        var ids = Orcs.Select(orc => bus.Add().On<Hit>(orc.On).Id).ToArray();
        using Producer first = bus.OpenProducer(), second = bus.OpenProducer();
        var producers = new[] { first, second };
        void Drain() => bus.Drain(TimeSpan.FromMilliseconds(16));

        var queue = new ConcurrentQueue<(int To, Hit Hit)>();
        var handlers = Enumerable.Range(0, Objects).ToDictionary(id => id, id => new Action<Hit>(Orcs[id].On));
        var closures = new ConcurrentQueue<Action>();

        Console.WriteLine("| Way | Sending threads | ns a message | Managed bytes a message |\n|---|---|---|---|");
        Measure("`Bus.Send`", 1, Drain, (_, start, end) =>
        {
            for (int at = start; at < end; at++) bus.Send(ids[Targets[at]], new Hit(at));
        });
        foreach (int threads in new[] { 1, 2 })
        {
            Measure("`Producer.Send`", threads, Drain, (thread, start, end) =>
            {
                for (int at = start; at < end; at++) producers[thread].Send(ids[Targets[at]], new Hit(at));
            });
            Measure("`Batch.Send`", threads, Drain, (thread, start, end) =>
            {
                using var batch = producers[thread].OpenBatch();
                for (int at = start; at < end; at++) batch.Send(ids[Targets[at]], new Hit(at));
            });
            Measure("`ConcurrentQueue` of structs, delegates by id", threads, () =>
            {
                while (queue.TryDequeue(out var mail))
                    if (handlers.TryGetValue(mail.To, out var handler)) handler(mail.Hit);
            }, (_, start, end) =>
            {
                for (int at = start; at < end; at++) queue.Enqueue((Targets[at], new Hit(at)));
            });
            Measure("`ConcurrentQueue<Action>` of closures", threads, () =>
            {
                while (closures.TryDequeue(out var action)) action();
            }, (_, start, end) =>
            {
                for (int at = start; at < end; at++)
                {
                    var (orc, hit) = (Orcs[Targets[at]], new Hit(at));
                    closures.Enqueue(() => orc.On(hit));
                }
            });
        }
    }

    /// <summary>Prints the median of frames that each send every message and then deliver them, after as many to warm up.</summary>
    private static void Measure(string way, int threads, Action deliver, SendRange send)
    {
        foreach (var orc in Orcs) orc.Damage = 0;
        int share = Messages / threads;
        using var barrier = new Barrier(threads);
        var helper = threads == 1 ? null : new Thread(() =>
        {
            for (int frame = 0; frame < 2 * frames; frame++)
            {
                barrier.SignalAndWait();
                send(1, share, Messages);
                barrier.SignalAndWait();
            }
        });
        helper?.Start();
        var times = new List<double>(2 * frames);
        long bytes = 0;
        for (int frame = 0; frame < 2 * frames; frame++)
        {
            if (frame == frames) bytes = GC.GetAllocatedBytesForCurrentThread();
            long start = Stopwatch.GetTimestamp();
            barrier.SignalAndWait();
            send(0, 0, share);
            barrier.SignalAndWait();
            deliver();
            times.Add((Stopwatch.GetTimestamp() - start) * 1e9 / Stopwatch.Frequency / Messages);
        }
        bytes = GC.GetAllocatedBytesForCurrentThread() - bytes;
        helper?.Join();
        if (Orcs.Sum(orc => orc.Damage) != (long)frames * Messages * (Messages - 1))
            throw new InvalidOperationException($"{way} lost messages");
        double median = times.Skip(frames).OrderBy(time => time).ElementAt(frames / 2);
        Console.WriteLine($"| {way} | {threads} | {median:F1} | {(double)bytes / frames / share:F0} |");
    }
}
