#nullable enable
#pragma warning disable CS0649 // The library writes these fields.
using System;

// The structs of tickbus.h that are not public as they stand.
namespace Tickbus
{
    internal struct Field
    {
        public nuint Offset, Size;
    }

    internal unsafe struct TypeInfo
    {
        public nuint StructSize;
        public byte* Name;
        public nuint Size, Align;
        public Field* Fields;
        public nuint FieldCount;
        public IntPtr User, Copy, Move, Destroy, Equal, Hash, Save, Load, Describe;
    }

    internal struct Config
    {
        public nuint StructSize;
        public Dispatch Dispatch;
        public uint MaxRounds, MaxCatchUp, MaxRollback;
        public nuint LaneCapacity, MaxQueued, MaxTimers, MaxRequests, MaxMail, MaxDeadLetters;
        public byte DropDeadLetters, ExactTiming, MergeWaiting;
        public IntPtr JobsUser, CountThreads, RunJobs;
    }

    internal struct Stats
    {
        public nuint StructSize;
        public ulong Frame, ConfirmedFrame, Now, Listeners, PendingTimers;
    }

    internal struct Listener
    {
        public nuint StructSize;
        public IntPtr Handler, User, Release;
        public ListenerId Id;
    }

    internal struct Delivery
    {
        public nuint StructSize;
        public ListenerId Me, From;
        public Address To;
        public ulong Frame, Now, Due;
    }

    [Flags]
    internal enum LetterFlags : uint
    {
        After = 1, At = 2, Every = 4, Times = 8, Unique = 16, UniqueWithin = 32, ExpiresAfter = 64, Urgent = 128, Harmless = 256,
    }

    internal enum Keep : uint { KeepAll, KeepFirst, KeepLatest, Refresh, Stack, Cooldown }

    internal struct RawLetter
    {
        public nuint StructSize;
        public Address To;
        public ListenerId From, Owner;
        public LetterFlags Flags;
        public Clock Clock;
        public ulong When, Period, Window, Life;
        public uint Times;
        public Keep Keep;
        public LetterKey Key;
    }

    internal enum SelectKind : uint { ByTimer, ByKey, ByOwner }

    internal enum ChangeKind : uint { Pause, Resume, Speed, DueAfter, DueAt, Extend, Shorten }

    internal struct RawChange
    {
        public nuint StructSize;
        public SelectKind Select;
        public ChangeKind Kind;
        public TimerId Timer;
        public Address To;
        public LetterKey Key;
        public ListenerId Owner;
        public ulong Time;
        public double Speed;
        public Clock Clock;
        public uint Reserved;
    }

    internal unsafe struct RawMessage
    {
        public fixed ulong Storage[3];
        public uint Type, IsBoxed;
    }

    internal struct RawMail
    {
        public nuint StructSize;
        public RawMessage Message;
        public Address To;
        public ListenerId From;
        public ulong Frame, Due;
        public Clock Clock;
        public DeadReason Reason;
    }

    internal unsafe struct Bytes
    {
        public byte* Data;
        public nuint Size;
    }

    internal struct StepperStats
    {
        public nuint StructSize;
        public ulong Steps, Time, Dropped, UntilStep;
        public float Blend;
        public uint Reserved;
    }
}
