#pragma warning disable CS0169, CS0649 // These structs are filled bytewise.
using System;
using System.Linq;
using System.Runtime.InteropServices;
using Tickbus;
using static Check;

internal static unsafe class FieldTests
{
    private enum Tiny : byte { }
    private enum Wide : long { }
    private struct Empty { }
    private struct Padded { public byte A; public int B; public short C; }
    private struct Flags { public bool A; public char B; public bool C; public float D; }
    private struct Enums { public Tiny A; public Wide B; }
    private struct Nested { public byte A; public Padded B; public Empty C; public double D; }
    private struct Buffers { public byte A; public fixed char B[3]; public fixed bool C[3]; public fixed int D[2]; }
    private struct Optional { public byte A; public int? B; public Padded? C; }
    private struct Pair<T> where T : unmanaged { public byte A; public T B; }
    private struct Pointing { public int* A; }
    private struct Money { public byte A; public decimal B; }
    private struct Hidden { private readonly byte a; public int B { get; } }

    [StructLayout(LayoutKind.Explicit, Size = 12)]
    private struct Union { [FieldOffset(4)] public int A; [FieldOffset(4)] public short B; [FieldOffset(1)] public byte C; }

    [StructLayout(LayoutKind.Sequential, Pack = 1)]
    private struct Packed { public byte A; public long B; }

    [StructLayout(LayoutKind.Auto)]
    private struct Reordered { public byte A; public long B; public byte C; }

    [MessageName("taken")] private struct First { public int A; }
    [MessageName("taken")] private struct Second { public float A; }

    public static void PaddingIsNotHashed() => Equal("x...xxxxxx..", HashedBytes<Padded>());
    public static void BoolAndCharHaveTheirManagedSizes() => Equal("x.xxx...xxxx", HashedBytes<Flags>());
    public static void EnumsHaveTheSizesOfTheirNumbers() => Equal("x.......xxxxxxxx", HashedBytes<Enums>());
    public static void NestedPaddingIsNotHashed() => Equal("x...x...xxxxxx..........xxxxxxxx", HashedBytes<Nested>());
    public static void FixedBuffersAreHashedInFull() => Equal("x.xxxxxxxxx.xxxxxxxx", HashedBytes<Buffers>());
    public static void ExplicitLayoutsKeepTheirGaps() => Equal(".x..xxxx....", HashedBytes<Union>());
    public static void PackedStructsHaveNoGaps() => Equal("xxxxxxxxx", HashedBytes<Packed>());
    public static void EmptyStructsHaveNoValue() => Equal(".", HashedBytes<Empty>());
    public static void PrivateFieldsAreHashed() => Equal("x...xxxx", HashedBytes<Hidden>());
    public static void GenericStructsAreHashed() => Equal("x.xx", HashedBytes<Pair<char>>());
    public static void PlainNumbersAreMessages() => Equal("xxxx x", $"{HashedBytes<float>()} {HashedBytes<Tiny>()}");
    public static void DecimalsAreHashedInFull() => Equal(17, HashedBytes<Money>().Count(mark => mark == 'x'));

    public static void NullablesAreHashed()
    {
        // Mono and .NET put the flag at different ends.
        Equal(1 + 5 + 8, HashedBytes<Optional>().Count(mark => mark == 'x'));
        var back = SaveAndLoad(new Optional { B = -5, C = new Padded { C = 3 } });
        Equal((-5, 3), (back.B!.Value, (int)back.C!.Value.C));
    }

    public static void ReorderedFieldsAreFoundWhereTheRuntimePutThem()
    {
        Equal(10, HashedBytes<Reordered>().Count(mark => mark == 'x'));
        var value = new Reordered { A = 1, B = -2, C = 3 };
        Equal(value, SaveAndLoad(value));
    }

#if NET9_0_OR_GREATER
    [System.Runtime.CompilerServices.InlineArray(2)]
    private struct Two { private Padded element; }

    public static void InlineArraysAreHashedInFull() => Equal("x...xxxxxx..x...xxxxxx..", HashedBytes<Two>());
#endif

    public static void PaddingIsNotSavedOrCompared()
    {
        Padded clean = default, dirty = Filled<Padded>(0xff);
        (dirty.A, dirty.B, dirty.C) = (0, 0, 0);
        True(Save(clean).SequenceEqual(Save(dirty)));
        using var bus = new Bus();
        var letter = Letter.To(bus.AddInbox()).After(Ms(1)).Unique();
        bus.Post(letter, clean);
        bus.Post(letter, dirty);
        Equal(1ul, bus.Drain(Ms(1)).Merged);
    }

    public static void PointersAreDeliveredButNotHashedOrSaved()
    {
        using var bus = new Bus();
        var inbox = bus.AddInbox();
        bus.Send(inbox, new Pointing { A = (int*)8 });
        Has(nameof(Pointing), Throws<BusException>(() => bus.Digest()).Message);
        Refused(Status.Unsupported, () => Save(new Pair<IntPtr>()));
        bus.Drain(default);
        True(bus.TryTakeMail(inbox, out var mail) && mail.Is(out Pointing back) && back.A == (int*)8);
    }

    public static void TwoTypesCannotShareAName()
    {
        Message.Register<First>();
        Refused(Status.Taken, Message.Register<Second>);
    }

    public static void AFileWithAnUnknownTypeIsRefusedOrLosesIt()
    {
        // The file of a game whose message had another name.
        byte[] file = System.IO.File.ReadAllBytes(Environment.GetEnvironmentVariable("TICKBUS_OLD_GAME")!);
        Has("retired", Throws<BusException>(() => Snapshot.Load(file)).Message);
        var dropped = new System.Collections.Generic.List<string>();
        using var snapshot = Snapshot.Load(file, dropped);
        Equal("retired", string.Join(" ", dropped));
    }

    [MessageName("retired")] private struct Retired { public int A; }

    /// <summary>The file for the test above, which another process must write.</summary>
    internal static byte[] OldGame() => Save(new Retired());

    /// <summary>What every runtime must agree on, whatever its layouts.</summary>
    internal static string Fingerprint()
    {
        var (reordered, optional) = (new Reordered { A = 1, B = 2, C = 3 }, new Optional { A = 1, B = 2 });
        return $"{Digest(reordered)} {Digest(optional)} {Digest(new Money { B = 1.5m })} {Digest(new Pair<char> { B = 'x' })} " +
            Convert.ToBase64String(Save(reordered));
    }

    private static T Filled<T>(byte filler) where T : unmanaged
    {
        T value = default;
        for (int at = 0; at < sizeof(T); at++) ((byte*)&value)[at] = filler;
        return value;
    }

    /// <summary>An x for each byte that changes the digest.</summary>
    private static string HashedBytes<T>() where T : unmanaged
    {
        var marks = new char[sizeof(T)];
        for (int at = 0; at < marks.Length; at++)
        {
            var bytes = new byte[marks.Length];
            bytes[at] = 1;
            fixed (byte* value = bytes) marks[at] = Digest(in *(T*)value) == Digest(default(T)) ? '.' : 'x';
        }
        return new string(marks);
    }

    private static Bus Holding<T>(in T message) where T : unmanaged
    {
        var bus = new Bus();
        bus.Send(bus.AddInbox(ListenerId.Fixed(1)), message);
        return bus;
    }

    private static ulong Digest<T>(in T message) where T : unmanaged
    {
        using var bus = Holding(message);
        return bus.Digest();
    }

    private static byte[] Save<T>(in T message) where T : unmanaged
    {
        using var bus = Holding(message);
        using var snapshot = bus.TakeSnapshot();
        return snapshot.Save();
    }

    private static T SaveAndLoad<T>(in T message) where T : unmanaged
    {
        using var bus = new Bus();
        using var snapshot = Snapshot.Load(Save(message));
        bus.Restore(snapshot);
        bus.Drain(default);
        True(bus.TryTakeMail(ListenerId.Fixed(1), out var mail) & mail.Is(out T back));
        return back;
    }
}
