#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Text;
using static System.Runtime.InteropServices.CallingConvention;

namespace Tickbus
{
    /// <summary>Ahead-of-time compilers know it by its name, in any namespace.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) { }
    }

    /// <summary>All that the library calls. No exception may leave one of these.</summary>
    internal static unsafe class Callbacks
    {
        [UnmanagedFunctionPointer(Cdecl)] internal delegate void UserCall(IntPtr user);
        [UnmanagedFunctionPointer(Cdecl)] private delegate byte HandlerCall(IntPtr user, uint type, IntPtr data, IntPtr context);
        [UnmanagedFunctionPointer(Cdecl)] private delegate void DescribeCall(IntPtr user, IntPtr value, IntPtr writer);
        [UnmanagedFunctionPointer(Cdecl)] private delegate void DroppedCall(IntPtr user, IntPtr name);
        [UnmanagedFunctionPointer(Cdecl)] private delegate UIntPtr CountCall(IntPtr user);
        [UnmanagedFunctionPointer(Cdecl)] private delegate void RunCall(IntPtr user, UIntPtr helpers, IntPtr work, IntPtr round);

        // A function pointer does not keep its delegate alive.
        private static readonly List<Delegate> Roots = new List<Delegate>();

        internal static readonly IntPtr
            Deliver = Root<HandlerCall>(OnDeliver),
            Removed = Root<UserCall>(OnRemoved),
            Release = Root<UserCall>(OnRelease),
            Wake = Root<UserCall>(OnWake),
            Describe = Root<DescribeCall>(OnDescribe),
            Dropped = Root<DroppedCall>(OnDropped),
            CountThreads = Root<CountCall>(OnCountThreads),
            RunJobs = Root<RunCall>(OnRunJobs);

        private static IntPtr Root<T>(T callback) where T : Delegate
        {
            Roots.Add(callback);
            return Marshal.GetFunctionPointerForDelegate(callback);
        }

        [MonoPInvokeCallback(typeof(HandlerCall))]
        private static byte OnDeliver(IntPtr user, uint type, IntPtr data, IntPtr context)
        {
            try
            {
                return Interop.Byte(Interop.Target<Connection>(user).Deliver(type, (void*)data, context));
            }
            catch (Exception error)
            {
                Native.tickbus_fail(context, Interop.Hold(ExceptionDispatchInfo.Capture(error)), Release);
                return 0;
            }
        }

        [MonoPInvokeCallback(typeof(UserCall))]
        private static void OnRemoved(IntPtr user)
        {
            // It is null if the bus is being finalized.
            Interop.Target<Connection?>(user)?.Forget();
            Interop.LetGo(user);
        }

        [MonoPInvokeCallback(typeof(UserCall))]
        private static void OnRelease(IntPtr user) => Interop.LetGo(user);

        [MonoPInvokeCallback(typeof(UserCall))]
        private static void OnWake(IntPtr user) => Interop.Target<Bus?>(user)?.Wake();

        [MonoPInvokeCallback(typeof(DescribeCall))]
        private static void OnDescribe(IntPtr user, IntPtr value, IntPtr writer)
        {
            var type = Interop.Target<MessageType>(user);
            byte[] text;
            try
            {
                text = Encoding.UTF8.GetBytes(type.Box((void*)value).ToString() ?? "");
            }
            catch (Exception error)
            {
                text = Encoding.UTF8.GetBytes($"{type.Type} (ToString threw {error.GetType()})");
            }
            fixed (byte* bytes = text) Native.tickbus_write(writer, bytes, (nuint)text.Length);
        }

        [MonoPInvokeCallback(typeof(DroppedCall))]
        private static void OnDropped(IntPtr user, IntPtr name) => Interop.Target<List<string>>(user).Add(Interop.Text((byte*)name));

        [MonoPInvokeCallback(typeof(CountCall))]
        private static UIntPtr OnCountThreads(IntPtr user) => (UIntPtr)(Interop.Target<Jobs?>(user)?.CountThreads() ?? 0);

        [MonoPInvokeCallback(typeof(RunCall))]
        private static void OnRunJobs(IntPtr user, UIntPtr helpers, IntPtr work, IntPtr round) =>
            Interop.Target<Jobs>(user).Run((int)helpers, work, round);
    }
}
