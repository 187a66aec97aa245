#nullable enable
using System;
using System.Text;

namespace Tickbus
{
    // Time, snapshots and the trace.
    public sealed unsafe partial class Bus
    {
        /// <summary>The number of drains so far.</summary>
        public ulong Frame => Stats.Frame;

        /// <summary>The latest frame that is confirmed.</summary>
        public ulong ConfirmedFrame => Stats.ConfirmedFrame;

        /// <summary>The sum of every drain's time.</summary>
        public Duration Now => NowOn(default);

        /// <summary>The number of listeners, without inboxes and receivers.</summary>
        public int ListenerCount => (int)Stats.Listeners;

        /// <summary>The number of pending timers, without those that are still in a lane.</summary>
        public int PendingTimers => (int)Stats.PendingTimers;

        private Stats Stats
        {
            get
            {
                using var bus = Use();
                var stats = Interop.Sized<Stats>();
                Native.tickbus_get_stats(bus, &stats).Check();
                return stats;
            }
        }

        /// <summary>
        /// Makes room for <paramref name="count"/> timers in all, of which any may be <paramref name="like"/> this
        /// letter, so that no later frame pays for growing or indexing them. Call it again after loading a save.
        /// </summary>
        public void ReserveTimers(uint count, in Letter like)
        {
            using var bus = Use();
            var raw = like.Raw;
            raw.StructSize = (nuint)sizeof(RawLetter);
            Native.tickbus_reserve_timers(bus, count, &raw).Check();
        }

        /// <summary>Adds a clock, which reads 0 and moves only by <see cref="Advance"/>: turns, or time that no pause stops.</summary>
        public Clock AddClock()
        {
            using var bus = Use();
            Clock clock;
            Native.tickbus_add_clock(bus, &clock).Check();
            return clock;
        }

        /// <summary>Moves a clock on. The next drain delivers the timers that it has reached.</summary>
        public void Advance(Clock clock, ulong units)
        {
            using var bus = Use();
            Native.tickbus_advance(bus, clock, units).Check();
        }

        /// <summary>Reads a clock.</summary>
        public Duration NowOn(Clock clock)
        {
            using var bus = Use();
            return Verbs.NowOn(SenderPointer, clock);
        }

        /// <summary>When the timer with this address and key is due, if there is one.</summary>
        public Duration? KeyDue(Address to, LetterKey key)
        {
            using var bus = Use();
            return Verbs.KeyDue(SenderPointer, to, key);
        }

        /// <summary>The earliest due time on the bus's time, which may be in the past.</summary>
        public Duration? NextDue() => NextDueOn(default);

        /// <summary>The earliest due time on a clock, which may be in the past.</summary>
        public Duration? NextDueOn(Clock clock)
        {
            using var bus = Use();
            ulong due;
            return Native.tickbus_next_due(bus, clock, &due).Check() ? clock.Units(due) : (Duration?)null;
        }

        /// <summary>Cancels the timers that a listener or an inbox owns, and ends its pause or speed. False if it had none.</summary>
        public bool CancelOwned(ListenerId owner)
        {
            using var bus = Use();
            return Native.tickbus_cancel_owned(bus, owner).Check();
        }

        /// <summary>Copies the state of the bus.</summary>
        public Snapshot TakeSnapshot()
        {
            using var bus = Use();
            IntPtr snapshot = default;
            Native.tickbus_take_snapshot(bus, &snapshot).Check();
            return new Snapshot(snapshot);
        }

        /// <summary>Copies the state of the bus over a snapshot, and reuses its buffers.</summary>
        public void TakeSnapshot(Snapshot into)
        {
            using var bus = Use();
            using var target = (into ?? throw new ArgumentNullException(nameof(into))).Use();
            IntPtr snapshot = target;
            Native.tickbus_take_snapshot(bus, &snapshot).Check();
        }

        /// <summary>
        /// Rewinds the bus. A listener keeps its handlers if the snapshot has its id, and is removed if not. Any other
        /// listener of the snapshot comes back without handlers, until <see cref="Add"/> is given its id.
        /// </summary>
        public void Restore(Snapshot snapshot)
        {
            using var bus = Use();
            using var source = (snapshot ?? throw new ArgumentNullException(nameof(snapshot))).Use();
            Native.tickbus_restore(bus, source).Check();
        }

        /// <summary>Hashes the state, to find the frame in which two machines drift apart.</summary>
        /// <exception cref="BusException">A message holds a pointer.</exception>
        public ulong Digest()
        {
            using var bus = Use();
            ulong digest;
            Native.tickbus_digest(bus, &digest).Check();
            return digest;
        }

        /// <summary>Makes the digest also cover every message that is delivered from now on.</summary>
        public void HashDeliveries()
        {
            using var bus = Use();
            Native.tickbus_hash_deliveries(bus).Check();
        }

        /// <summary>Makes an inbox or a receiver get each frame's mail only when that frame is confirmed.</summary>
        public void OnlyConfirmed(ListenerId id)
        {
            using var bus = Use();
            Native.tickbus_only_confirmed(bus, id).Check();
        }

        /// <summary>Says that no rollback will go back to before the end of this frame.</summary>
        public void Confirm(ulong frame)
        {
            using var bus = Use();
            Native.tickbus_confirm(bus, frame).Check();
        }

        /// <summary>Starts a trace that keeps this many of the latest events, in place of any other. 0 stops tracing.</summary>
        public void StartTrace(int capacity)
        {
            using var bus = Use();
            Native.tickbus_start_trace(bus, Interop.Count(capacity, nameof(capacity))).Check();
        }

        /// <summary>The trace, one event a line, or null if there is none. A message shows as its ToString.</summary>
        public string? TraceText()
        {
            using var bus = Use();
            Bytes text;
            return Native.tickbus_trace_text(bus, &text).Check() ? Encoding.UTF8.GetString(Interop.Take(text)) : null;
        }

        /// <summary>Sets the name that the trace and dead letters show for a topic or an id. "" removes it.</summary>
        public void SetName(Address address, string name)
        {
            using var bus = Use();
            fixed (byte* text = Interop.Utf8(name)) Native.tickbus_set_name(bus, address, text).Check();
        }

        /// <summary>Sets the name that the trace shows for a key. "" removes it.</summary>
        public void SetName(LetterKey key, string name)
        {
            using var bus = Use();
            fixed (byte* text = Interop.Utf8(name)) Native.tickbus_set_key_name(bus, key, text).Check();
        }
    }
}
