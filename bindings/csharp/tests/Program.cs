// With no argument it runs every public method of each class whose name ends in "Tests".
// The other commands are for ../check, which compares runtimes with each other and with Rust and C.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Tickbus;

internal struct Hit
{
    public int Damage;

    public Hit(int damage) => Damage = damage;

    public override string ToString() => $"Hit for {Damage}";
}

/// <summary>Too large to be inline, and for the first buffer of mail.</summary>
internal unsafe struct Path
{
    public fixed long Points[20];
}

internal static class Program
{
    private static int Main(string[] arguments)
    {
        switch (arguments.FirstOrDefault())
        {
            case "scenario": Scenario.Play(ulong.Parse(arguments[1])); return 0;
            case "layout": Layout.Print(); return 0;
            case "fingerprint": Console.WriteLine(FieldTests.Fingerprint()); return 0;
            case "old-game": System.IO.File.WriteAllBytes(arguments[1], FieldTests.OldGame()); return 0;
        }
        var tests = typeof(Program).Assembly.GetTypes().Where(type => type.Name.EndsWith("Tests"))
            .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static)).ToArray();
        int failed = 0;
        foreach (var test in tests)
        {
            try
            {
                test.Invoke(null, null);
            }
            catch (TargetInvocationException error)
            {
                failed++;
                Console.WriteLine($"FAILED {test.Name}: {error.InnerException}");
            }
        }
        Console.WriteLine($"{tests.Length - failed} passed, {failed} failed");
        return failed == 0 && tests.Length > 0 ? 0 : 1;
    }
}

internal static class Check
{
    public static Duration Ms(int count) => Duration.FromNanoseconds((ulong)count * 1_000_000);

    public static void True(bool condition) => Equal(true, condition);

    public static void Equal<T>(T expected, T found)
    {
        if (!EqualityComparer<T>.Default.Equals(expected, found)) throw new Exception($"expected {expected}, found {found}");
    }

    public static void Has(string part, string? text)
    {
        if (text?.Contains(part) != true) throw new Exception($"expected \"{part}\" in: {text}");
    }

    public static T Throws<T>(Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T error)
        {
            return error;
        }
        throw new Exception($"expected {typeof(T)}");
    }

    public static void Refused(Status status, Action action) => Equal(status, Throws<BusException>(action).Status);

    /// <summary>Empties an inbox, and lists the damage of its hits.</summary>
    public static string Hits(this Bus bus, ListenerId inbox)
    {
        var hits = new List<int>();
        while (bus.TryTakeMail(inbox, out var mail))
            if (mail.Is(out Hit hit)) hits.Add(hit.Damage);
        return string.Join(" ", hits);
    }
}
