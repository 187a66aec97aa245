#nullable enable
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;

namespace Tickbus
{
    /// <summary>Conversions between C#'s values and the library's.</summary>
    internal static unsafe class Interop
    {
        /// <summary>Throws on an error, and is false if there was nothing to do.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static bool Check(this Status status) => status == Status.Ok || NoneOrThrow(status);

        private static bool NoneOrThrow(Status status) =>
            status == Status.None ? false : throw new BusException(status, Text(Native.tickbus_last_error()));

        internal static void CheckVersion()
        {
            uint found = Native.tickbus_version();
            if (found / 1000 != Native.Version / 1000)
                throw new BusException(Status.Unsupported, $"the native library is version {found}, and this code is for {Native.Version}");
        }

        /// <summary>An empty struct of those that begin with their size.</summary>
        internal static T Sized<T>() where T : unmanaged
        {
            T value = default;
            *(nuint*)&value = (nuint)sizeof(T);
            return value;
        }

        internal static byte Byte(bool value) => value ? (byte)1 : (byte)0;

        internal static uint Count(int value, string name, int least = 0) =>
            value >= least ? (uint)value : throw new ArgumentOutOfRangeException(name, value, $"It must be at least {least}.");

        internal static ulong Nanoseconds(TimeSpan timeout) =>
            timeout == Timeout.InfiniteTimeSpan ? ulong.MaxValue : ((Duration)timeout).Units;

        internal static byte[] Utf8(string name)
        {
            if (name == null) throw new ArgumentNullException(nameof(name));
            if (name.IndexOf('\0') >= 0) throw new ArgumentException("A name cannot hold a zero character.", nameof(name));
            return Encoding.UTF8.GetBytes(name + '\0');
        }

        internal static ulong Hash(string name)
        {
            fixed (byte* text = Utf8(name)) return Native.tickbus_hash_name(text);
        }

        internal static string Text(byte* text)
        {
            int length = 0;
            while (text[length] != 0) length++;
            return Encoding.UTF8.GetString(text, length);
        }

        /// <summary>Copies and frees what the library has made.</summary>
        internal static byte[] Take(Bytes bytes)
        {
            try
            {
                var copy = new byte[checked((int)bytes.Size)];
                if (copy.Length > 0) Marshal.Copy((IntPtr)bytes.Data, copy, 0, copy.Length);
                return copy;
            }
            finally
            {
                Native.tickbus_bytes_free(&bytes);
            }
        }

        internal static IntPtr Hold(object target, GCHandleType type = GCHandleType.Normal) =>
            GCHandle.ToIntPtr(GCHandle.Alloc(target, type));

        internal static T Target<T>(IntPtr user) where T : class? => (T)GCHandle.FromIntPtr(user).Target!;

        internal static void LetGo(IntPtr user)
        {
            if (user != IntPtr.Zero) GCHandle.FromIntPtr(user).Free();
        }
    }
}
