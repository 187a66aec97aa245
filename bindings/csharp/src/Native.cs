#nullable enable
using System;
using System.Runtime.InteropServices;
using static System.Runtime.InteropServices.CallingConvention;

namespace Tickbus
{
    /// <summary>The functions of tickbus.h. Every argument is blittable, and a C <c>bool</c> is a byte.</summary>
    internal static unsafe class Native
    {
#if TICKBUS_STATIC || ((UNITY_IOS || UNITY_TVOS) && !UNITY_EDITOR)
        private const string Library = "__Internal";
#else
        private const string Library = "tickbus_c";
#endif

        internal const uint Version = 1000, Shared = 1, Redelivering = 2;

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern uint tickbus_version();
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte* tickbus_last_error();
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern ListenerId tickbus_fixed_id(uint number);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern ListenerId tickbus_local_id(byte* name);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern ulong tickbus_hash_name(byte* name);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_register(TypeInfo* info, uint* type);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_write(IntPtr writer, byte* bytes, nuint size);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern void tickbus_bytes_free(Bytes* bytes);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_new(Config* config, IntPtr* bus);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_free(IntPtr bus);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern IntPtr tickbus_bus_sender(IntPtr bus);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_drain(IntPtr bus, ulong dt, Report* report);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_drain_local(IntPtr bus, ulong dt, Report* report);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_run_for(IntPtr bus, ulong span, Report* report);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_send_now(IntPtr bus, ListenerId to, uint type, void* data, nuint size);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_offer(IntPtr bus, Topic topic, uint type, void* data, nuint size, ListenerId* handledBy);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_take_failure(IntPtr bus, IntPtr* error);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_take_in(IntPtr bus);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_set_budget(IntPtr bus, nuint messages);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_get_stats(IntPtr bus, Stats* stats);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_add(IntPtr bus, Listener* listener, ListenerId* id, IntPtr* connection);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_remove(IntPtr bus, ListenerId id);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_contains(IntPtr bus, ListenerId id);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern IntPtr tickbus_context_sender(IntPtr context);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_get_delivery(IntPtr context, Delivery* delivery);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_due_on(IntPtr context, Clock clock, ulong* due);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_reply(IntPtr context, uint type, void* data, nuint size);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_context_subscribe(IntPtr context, Topic topic, int priority);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_context_unsubscribe(IntPtr context, Topic topic);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_context_remove(IntPtr context, ListenerId id);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_fail(IntPtr context, IntPtr error, IntPtr release);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_send(IntPtr sender, Address to, uint type, void* data, nuint size);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_send_after(IntPtr sender, ulong delay, Address to, uint type, void* data, nuint size, TimerId* timer);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_post(IntPtr sender, RawLetter* letter, uint type, void* data, nuint size, TimerId* timer);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_reserve_timers(IntPtr bus, nuint count, RawLetter* like);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_post_timeout(IntPtr producer, RawLetter* letter, uint type, void* data, nuint size, ulong timeout, TimerId* timer);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_cancel(IntPtr sender, TimerId timer);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_cancel_key(IntPtr sender, Address to, LetterKey key);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_retime(IntPtr sender, RawChange* change);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_open_producer(IntPtr parent, uint flags, IntPtr* producer);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_open_batch(IntPtr producer, IntPtr* batch);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_flush(IntPtr sender);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_close(IntPtr sender);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_set_waker(IntPtr bus, IntPtr wake, IntPtr user, IntPtr release);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_prepare_to_sleep(IntPtr bus);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_subscribe(IntPtr bus, ListenerId id, Topic topic, int priority);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_unsubscribe(IntPtr bus, ListenerId id, Topic topic);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_keep_last(IntPtr bus, Topic topic, byte keep);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_last(IntPtr bus, Topic topic, RawMessage* message);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_add_clock(IntPtr bus, Clock* clock);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_advance(IntPtr bus, Clock clock, ulong units);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_now(IntPtr sender, Clock clock, ulong* now);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_key_due(IntPtr sender, Address to, LetterKey key, ulong* due, Clock* clock);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_next_due(IntPtr bus, Clock clock, ulong* due);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_cancel_owned(IntPtr bus, ListenerId owner);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern void* tickbus_message_data(RawMessage* message);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern void tickbus_message_release(RawMessage* message);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_add_inbox(IntPtr bus, ListenerId wanted, ListenerId* id);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_take_mail(IntPtr bus, ListenerId inbox, RawMail* mail);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_take_dead_letter(IntPtr bus, RawMail* mail, Bytes* text);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_only_confirmed(IntPtr bus, ListenerId id);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_confirm(IntPtr bus, ulong frame);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_add_receiver(IntPtr bus, ListenerId id, nuint capacity, uint flags, IntPtr* receiver);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_recv(IntPtr receiver, ulong timeout, RawMail* mail);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_receiver_reply(IntPtr receiver, ListenerId to, uint type, void* data, nuint size);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_receiver_subscribe(IntPtr receiver, Topic topic, byte subscribe);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_receiver_missed(IntPtr receiver, ulong* missed);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_receiver_free(IntPtr receiver);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_take_snapshot(IntPtr bus, IntPtr* snapshot);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_restore(IntPtr bus, IntPtr snapshot);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_snapshot_free(IntPtr snapshot);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_digest(IntPtr bus, ulong* digest);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_hash_deliveries(IntPtr bus);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_snapshot_save(IntPtr snapshot, Bytes* file);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_snapshot_load(byte* file, nuint size, IntPtr dropped, IntPtr user, IntPtr* snapshot);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_start_trace(IntPtr bus, nuint capacity);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_trace_text(IntPtr bus, Bytes* text);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_set_name(IntPtr bus, Address address, byte* name);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_set_key_name(IntPtr bus, LetterKey key, byte* name);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_stepper_new(double rate, IntPtr* stepper);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern void tickbus_stepper_free(IntPtr stepper);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_stepper_advance(IntPtr stepper, ulong elapsed);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_stepper_step(IntPtr stepper, ulong* dt);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_stepper_set_paused(IntPtr stepper, byte paused);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_stepper_set_speed(IntPtr stepper, double speed);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_stepper_set_max_catch_up(IntPtr stepper, ulong limit);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_stepper_set_smoothing(IntPtr stepper, byte on);
        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern Status tickbus_stepper_get_stats(IntPtr stepper, StepperStats* stats);
    }
}
