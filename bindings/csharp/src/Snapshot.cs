#nullable enable
using System;
using System.Collections.Generic;

namespace Tickbus
{
    /// <summary>
    /// The state of a bus at one moment: its time, timers, mail, subscriptions and the ids of its listeners.
    /// It does not hold handlers or the game's objects, what is still in a lane, receivers, or the settings.
    /// </summary>
    public sealed unsafe class Snapshot : Handle
    {
        internal Snapshot(IntPtr pointer) => Pointer = pointer;

        /// <summary>Checks a file in full and makes a snapshot of it. Its types must have been used or registered.</summary>
        /// <param name="file">What <see cref="Save"/> gave.</param>
        /// <param name="dropped">If given, a message of an unknown type is left out and the type's name added here. Otherwise it is an error.</param>
        public static Snapshot Load(byte[] file, List<string>? dropped = null)
        {
            if (file == null) throw new ArgumentNullException(nameof(file));
            IntPtr user = dropped == null ? default : Interop.Hold(dropped), snapshot;
            Status status;
            fixed (byte* bytes = file)
                status = Native.tickbus_snapshot_load(bytes, (nuint)file.Length, dropped == null ? default : Callbacks.Dropped, user, &snapshot);
            Interop.LetGo(user);
            status.Check();
            return new Snapshot(snapshot);
        }

        /// <summary>Writes a file that later versions will open.</summary>
        /// <exception cref="BusException">A message, which may be a dead letter, holds a pointer.</exception>
        public byte[] Save()
        {
            using var snapshot = Use();
            Bytes file;
            Native.tickbus_snapshot_save(snapshot, &file).Check();
            return Interop.Take(file);
        }

        private protected override void Free() => Native.tickbus_snapshot_free(Pointer);
    }
}
