// tickbus: a message bus for multithreaded game engines. MIT OR Apache-2.0.
//
// cbindgen writes this file from bindings/c/src. README.md in that folder is the guide.
//
// What holds for every function, unless it says otherwise:
//
// - It returns a `tickbus_status`. After any but `TICKBUS_OK` and `TICKBUS_NONE`, `tickbus_last_error`
//   names the cause.
// - A null pointer is an error. Any other must be valid: a handle from this library that has not been
//   freed, memory of the stated size, or UTF-8 text that ends with a zero. Results go to the last arguments.
// - After an error, no result is written, and what was passed with a `release` is still the caller's.
// - A handle is for one thread at a time, except a shared producer. A call on a handle that is
//   already inside a call, as from a handler or a destructor, returns `TICKBUS_BUSY`.
// - A callback must return: it may not throw or `longjmp`.
// - A time is in nanoseconds, or in the units of the clock that is named with it.
// - A struct that begins with `struct_size` may grow in a later version. Start it with
//   `TICKBUS_INIT`, which sets that and leaves every other field at its default of zero.

#ifndef TICKBUS_H
#define TICKBUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// `tickbus_config config = TICKBUS_INIT(tickbus_config);`
#ifdef __cplusplus
#define TICKBUS_INIT(type) [] { type value{}; value.struct_size = sizeof(type); return value; }()
#else
#define TICKBUS_INIT(type) { .struct_size = sizeof(type) }
#endif

// A `tickbus_field` for a member of a struct.
#define TICKBUS_FIELD(type, member) { offsetof(type, member), sizeof(((type *)0)->member) }

// The version of this header: a million times the major, a thousand times the minor, and the patch.
#define TICKBUS_VERSION 1000

// The most bytes that a message can have and need no allocation.
#define TICKBUS_INLINE_SIZE 24

// How many types a process can register.
#define TICKBUS_MAX_TYPES 65535

// It is due after the delay `when`.
#define TICKBUS_AFTER 1

// It is due when its clock reads `when`.
#define TICKBUS_AT 2

// It repeats once every `period`, without drift, or with 0 once a drain. It is first due after one
// period, unless `TICKBUS_AFTER` or `TICKBUS_AT` says when.
#define TICKBUS_EVERY 4

// The repeat ends after `times` occurrences.
#define TICKBUS_TIMES 8

// This delayed letter is dropped if a timer with the same sender and address and an equal message is
// due within 0.1 s of it, or at the very same unit of another clock.
#define TICKBUS_UNIQUE 16

// Like `TICKBUS_UNIQUE`, within `window`.
#define TICKBUS_UNIQUE_WITHIN 32

// It becomes a dead letter rather than be delivered more than `life` late.
#define TICKBUS_EXPIRES_AFTER 64

// It goes at the front of its round, ahead of all that a budget has held over.
#define TICKBUS_URGENT 128

// If it finds nobody, it is counted but not kept as a dead letter.
#define TICKBUS_HARMLESS 256

// Any number of threads may use the producer at once. Each gets a lane, and nothing orders two threads.
#define TICKBUS_SHARED 1

// What it sends is taken in again, in the same frame, when a rollback simulates that frame again.
#define TICKBUS_REDELIVERING 2

// A timeout that never ends.
#define TICKBUS_FOREVER 18446744073709551615ull

// How a call ended.
enum tickbus_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It did what was asked.
    TICKBUS_OK = 0,
    // There was nothing to take, to cancel or to change. This is no error.
    TICKBUS_NONE = 1,
    // A pointer was null.
    TICKBUS_NULL = 2,
    // An argument is out of range, or is no id or type that this library gives out.
    TICKBUS_INVALID = 3,
    // A size is not that of the message's type, or a `struct_size` is not that of its struct.
    TICKBUS_WRONG_SIZE = 4,
    // The bus has no such listener, inbox or clock, or has it no longer.
    TICKBUS_STALE = 5,
    // The id or the name belongs to something else.
    TICKBUS_TAKEN = 6,
    // The handle is inside another call, or is lent to a batch.
    TICKBUS_BUSY = 7,
    // The producer's lane is full. A drain makes room.
    TICKBUS_FULL = 8,
    // The bus has been freed.
    TICKBUS_CLOSED = 9,
    // A message's type lacks what the call needs, or the handle is of another kind.
    TICKBUS_UNSUPPORTED = 10,
    // A handler called `tickbus_fail`, or a type's function returned false.
    TICKBUS_FAILED = 11,
    // A handler ended another listener's connection, on a bus whose dispatch is not serial.
    TICKBUS_RACE = 12,
    // The bytes are no save file that this version can open.
    TICKBUS_BAD_FILE = 13,
    // There was no memory for a message.
    TICKBUS_NO_MEMORY = 14,
    // A fault in this library.
    TICKBUS_PANIC = 15,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tickbus_status tickbus_status;
#else
typedef int32_t tickbus_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// On which threads handlers run. The results are the same.
enum tickbus_dispatch
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // All on the thread that drains.
    TICKBUS_SERIAL = 0,
    // In parallel when that is measured to be faster. Handlers of different listeners may then run
    // at once, on any thread.
    TICKBUS_AUTO = 1,
    // In parallel whenever there are threads to help.
    TICKBUS_PARALLEL = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tickbus_dispatch tickbus_dispatch;
#else
typedef uint32_t tickbus_dispatch;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What happens when two letters have one address and key. A delayed letter meets the pending timers,
// and an immediate one meets those of its own round.
enum tickbus_keep
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The letter has no key.
    TICKBUS_KEEP_ALL = 0,
    // The later one is dropped.
    TICKBUS_KEEP_FIRST = 1,
    // The earlier one is dropped: a debounce, or the newest position.
    TICKBUS_KEEP_LATEST = 2,
    // A pending repeat takes this letter's message, period and count, and keeps its due time.
    TICKBUS_REFRESH = 3,
    // A pending timer lasts longer by this letter's delay, or a repeat gains its count.
    TICKBUS_STACK = 4,
    // This letter is sent at once, and later ones are dropped for the span `when`.
    TICKBUS_COOLDOWN = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tickbus_keep tickbus_keep;
#else
typedef uint32_t tickbus_keep;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What becomes of a timer. It keeps its id and its message.
enum tickbus_change_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Its time stops.
    TICKBUS_PAUSE = 0,
    // Its time runs again.
    TICKBUS_RESUME = 1,
    // Its time runs at `speed` times its clock's, without drift.
    TICKBUS_SPEED = 2,
    // It is due after `time`, from now.
    TICKBUS_DUE_AFTER = 3,
    // It is due when its clock reads `time`.
    TICKBUS_DUE_AT = 4,
    // It is due later by `time`.
    TICKBUS_EXTEND = 5,
    // It is due sooner by `time`, or now.
    TICKBUS_SHORTEN = 6,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tickbus_change_kind tickbus_change_kind;
#else
typedef uint32_t tickbus_change_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Which timers a change applies to.
enum tickbus_select_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The one that is `timer`.
    TICKBUS_BY_TIMER = 0,
    // The one with the address `to` and the key `key`.
    TICKBUS_BY_KEY = 1,
    // All that `owner` owns. A pause or a speed also applies to those that it gets later.
    TICKBUS_BY_OWNER = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tickbus_select_kind tickbus_select_kind;
#else
typedef uint32_t tickbus_select_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an address holds.
enum tickbus_address_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The bits of a `tickbus_listener_id`.
    TICKBUS_TO_ID = 0,
    // The number of a `tickbus_topic`.
    TICKBUS_TO_TOPIC = 1,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tickbus_address_kind tickbus_address_kind;
#else
typedef uint32_t tickbus_address_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a message became a dead letter.
enum tickbus_dead_reason
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It is no dead letter.
    TICKBUS_DELIVERED = 0,
    // The listener or inbox was removed, or never was on this bus.
    TICKBUS_NO_LISTENER = 1,
    // The topic's message reached nobody.
    TICKBUS_NO_SUBSCRIBERS = 2,
    // It replied to a message that had no sender.
    TICKBUS_NO_SENDER = 3,
    // `max_queued` messages were waiting.
    TICKBUS_QUEUE_FULL = 4,
    // `max_timers` timers were pending.
    TICKBUS_TOO_MANY_TIMERS = 5,
    // The inbox held `max_mail` messages.
    TICKBUS_INBOX_FULL = 6,
    // The letter's clock is not on this bus.
    TICKBUS_NO_CLOCK = 7,
    // The handlers of its round had made `max_requests` requests.
    TICKBUS_TOO_MANY_REQUESTS = 8,
    // It was later than its letter allows.
    TICKBUS_EXPIRED = 9,
    // A reason that only its text gives.
    TICKBUS_OTHER_REASON = 10,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tickbus_dead_reason tickbus_dead_reason;
#else
typedef uint32_t tickbus_dead_reason;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A message bus, owned by the thread that runs the frame.
typedef struct tickbus_bus tickbus_bus;

// Ends one listener, whenever and wherever. Unlike an id, it cannot come to name another.
typedef struct tickbus_connection tickbus_connection;

// A handler's view of the bus, for one call and on that call's thread.
//
// What a handler sends or asks for is applied when the round ends, in the order that one thread would
// have asked. That is why a parallel drain gives the same result as a serial one.
typedef struct tickbus_context tickbus_context;

// An inbox that any one thread can own. The drain never waits for it: what does not fit is dropped.
// It is no part of the state, so one peer can have it and another not.
typedef struct tickbus_receiver tickbus_receiver;

// A way to send: that of a bus or of a context, a producer, or a batch.
//
// The first two accept every send, and what they cannot deliver becomes a dead letter, such as mail
// for a listener that is gone. The others can return `TICKBUS_FULL` or `TICKBUS_CLOSED`. After an
// error, the value is still the caller's.
typedef struct tickbus_sender tickbus_sender;

// The state of a bus at one moment: its time, timers, queued mail, inboxes, subscriptions, dead
// letters and the ids of its listeners. It does not hold handlers or the game's objects, what is still
// in a lane, receivers, or the settings.
typedef struct tickbus_snapshot tickbus_snapshot;

// Turns elapsed time into fixed steps, exactly. It reads no clock, so it fits any loop.
typedef struct tickbus_stepper tickbus_stepper;

// Where a type's `save` or `describe` writes, for the length of that call.
typedef struct tickbus_writer tickbus_writer;

// Where a message goes. See `tickbus_to` and `tickbus_to_topic`.
typedef struct tickbus_address {
    // The id or the topic.
    uint64_t bits;
    // A `tickbus_address_kind`.
    uint32_t kind;
} tickbus_address;

// Names a listener, an inbox or a receiver on one bus. Zero is nobody.
typedef struct tickbus_listener_id {
    // The same on every machine, so it can be saved.
    uint64_t bits;
} tickbus_listener_id;

// An address that any number of listeners subscribe to. Choose any number, or `tickbus_hash_name`.
typedef struct tickbus_topic {
    // Any number.
    uint64_t number;
} tickbus_topic;

// Bytes of a message that are part of its value: no padding, and no pointer. See `TICKBUS_FIELD`.
typedef struct tickbus_field {
    // Where they begin.
    size_t offset;
    // How many there are.
    size_t size;
} tickbus_field;

// Describes a type of message. Only `size` and `align` are needed.
//
// A message with none of `copy`, `move` and `destroy`, of up to `TICKBUS_INLINE_SIZE` bytes and
// aligned to no more than a `uint64_t`, is copied bytewise from place to place. Any other is allocated
// once, never moved, shared by all who get it, and destroyed once.
//
// To compare, hash or save a message, the bus needs `fields`, or `save` and `load`. Without them such
// a call returns `TICKBUS_UNSUPPORTED`, so padding and pointers are never read by accident.
//
// The functions may be called on any thread that has the bus, a producer, a receiver, a snapshot or
// mail, or runs a handler. Each gets `user` first.
typedef struct tickbus_type_info {
    // Set by `TICKBUS_INIT`.
    size_t struct_size;
    // Stands for the type in files, digests and traces. With null, it cannot be saved or hashed.
    const char *name;
    // Its `sizeof`, which may be 0.
    size_t size;
    // Its alignment, a power of two.
    size_t align;
    // Its value, as the machine lays it out. For a type with no value, give any pointer and a count of 0.
    const struct tickbus_field *fields;
    // How many `fields` there are.
    size_t field_count;
    // For the functions below.
    void *user;
    // Makes a copy of the sender's value in uninitialised memory, or returns false. With neither this
    // nor `move`, a send that succeeds takes the bytes, and with them whatever `destroy` frees.
    bool (*copy)(void *user, void *to, const void *from);
    // In place of `copy`: a move that cannot fail, and leaves `from` fit to destroy. The sender's
    // value must then not be constant. If the send is refused, the value is moved back.
    void (*move)(void *user, void *to, void *from);
    // Frees what a value holds.
    void (*destroy)(void *user, void *value);
    // For unique letters. The default compares what would be saved.
    bool (*equal)(void *user, const void *a, const void *b);
    // For digests. The default hashes what would be saved.
    uint64_t (*hash)(void *user, const void *value);
    // Writes a value with `tickbus_write`, or returns false. The default writes the `fields`.
    bool (*save)(void *user, const void *value, struct tickbus_writer *writer);
    // Makes a value in uninitialised memory from what `save` wrote, or returns false. The default
    // fills the `fields` with whatever the file holds, and the rest with zeros.
    bool (*load)(void *user, void *to, const uint8_t *bytes, size_t size);
    // Writes text for the trace with `tickbus_write`. The default is the name.
    void (*describe)(void *user, const void *value, struct tickbus_writer *writer);
} tickbus_type_info;

// A type of message, from `tickbus_register`. Zero is none.
typedef struct tickbus_type {
    // It holds for this process only. Files have the type's name.
    uint32_t number;
} tickbus_type;

// The settings of a bus. A number that is 0 takes the default in brackets.
typedef struct tickbus_config {
    // Set by `TICKBUS_INIT`.
    size_t struct_size;
    // A `tickbus_dispatch`.
    uint32_t dispatch;
    // The most rounds in a drain (16). What is left is held over.
    uint32_t max_rounds;
    // The most occurrences of one repeat in a drain (1000). The rest are skipped.
    uint32_t max_catch_up;
    // A frame that is this many behind the newest counts as confirmed (128).
    uint32_t max_rollback;
    // The most messages in one producer's lane (2^20). More are `TICKBUS_FULL`.
    size_t lane_capacity;
    // The most messages that wait for a round (2^22). More become dead letters.
    size_t max_queued;
    // The most pending timers (2^22). More become dead letters.
    size_t max_timers;
    // The most timers, subscriptions and the like that one round's handlers can ask for (it follows
    // `max_queued`). More are refused, except cancels and removals.
    size_t max_requests;
    // The most messages in one inbox (2^22). More become dead letters.
    size_t max_mail;
    // The most dead letters that are kept (1024). More are only counted.
    size_t max_dead_letters;
    // Keeps no dead letter, and only counts them.
    bool drop_dead_letters;
    // Makes a drain stop at each due time, so that a timer sees the effects of those before it.
    bool exact_timing;
    // Merges an immediate letter by its key with those that a budget has held over too.
    bool merge_waiting;
    // For the two functions below. It must stay valid until the bus is freed.
    void *jobs_user;
    // With `run_jobs`, it puts the engine's job system in place of the bus's own threads. It returns
    // how many threads could help now, besides the caller.
    size_t (*count_threads)(void *user);
    // Calls `work(round)` on this thread and on up to `helpers` others, and returns when every call
    // has. Once this thread's call is over, jobs that have not started can be dropped.
    void (*run_jobs)(void *user, size_t helpers, void (*work)(void *round), void *round);
} tickbus_config;

// The counts of one drain. `dead`, `cancelled`, `merged` and `failed` include what happened since
// the drain before.
typedef struct tickbus_report {
    // Set by `TICKBUS_INIT`.
    size_t struct_size;
    // Handler calls. A topic's message counts once for each listener that it reaches.
    uint64_t delivered;
    // Handler calls that returned false.
    uint64_t unhandled;
    // Messages put in inboxes.
    uint64_t inboxed;
    // Messages that became dead letters, kept or not.
    uint64_t dead;
    // Timers that were cancelled.
    uint64_t cancelled;
    // Letters dropped in favour of another, by a key or as duplicates.
    uint64_t merged;
    // Handler calls that called `tickbus_fail`, and messages that could not be compared or hashed.
    uint64_t failed;
    // Occurrences of repeats past `max_catch_up`.
    uint64_t skipped;
    // Messages left for the next drain, by `max_rounds` or the budget.
    uint64_t held_over;
    // Rounds delivered.
    uint64_t rounds;
    // Requests of handlers past `max_requests`.
    uint64_t refused;
} tickbus_report;

// How a bus stands.
typedef struct tickbus_stats {
    // Set by `TICKBUS_INIT`.
    size_t struct_size;
    // The number of drains so far.
    uint64_t frame;
    // The latest frame that is confirmed.
    uint64_t confirmed_frame;
    // The sum of every drain's `dt`.
    uint64_t now;
    // The number of listeners, without inboxes and receivers.
    uint64_t listeners;
    // The number of pending timers, without those that are still in a lane.
    uint64_t pending_timers;
} tickbus_stats;

// Handles one message, and returns whether it did. `data` and `context` are valid for this call.
//
// A listener gets one call at a time. It may not call the bus: it sends through the context.
typedef bool (*tickbus_handler)(void *user,
                                struct tickbus_type type,
                                const void *data,
                                struct tickbus_context *context);

// Frees a `user` pointer. It may be null.
typedef void (*tickbus_release)(void *user);

// Describes a listener. Only `handler` is needed.
typedef struct tickbus_listener {
    // Set by `TICKBUS_INIT`.
    size_t struct_size;
    // Gets every message for the listener.
    tickbus_handler handler;
    // For `handler` and `release`.
    void *user;
    // Called once the listener is gone and its connection, if it has one, is ended. It is not called
    // if `tickbus_add` fails.
    tickbus_release release;
    // Zero, for the bus to issue an id. Or one from `tickbus_fixed_id`, or that of a listener which a
    // restore has brought back without a handler.
    struct tickbus_listener_id id;
} tickbus_listener;

// The message that a handler is called for.
typedef struct tickbus_delivery {
    // Set by `TICKBUS_INIT`.
    size_t struct_size;
    // The listener being called.
    struct tickbus_listener_id me;
    // The sender, or zero.
    struct tickbus_listener_id from;
    // This listener, or the topic that brought the message here.
    struct tickbus_address to;
    // How many drains have begun.
    uint64_t frame;
    // The bus's time.
    uint64_t now;
    // When the message was due, if it is a timer on the bus's time. Otherwise `now`.
    uint64_t due;
} tickbus_delivery;

// A clock from `tickbus_add_clock`. Zero is the bus's own time, in nanoseconds.
typedef struct tickbus_clock {
    // A bus counts its clocks from 1.
    uint32_t number;
} tickbus_clock;

// Names a delayed or repeating message. It never names a later one. All zero is no timer.
typedef struct tickbus_timer_id {
    // The low half.
    uint64_t low;
    // The high half, which is not zero for any timer.
    uint64_t high;
} tickbus_timer_id;

// Tells apart the letters to one address, so that one can replace or hold off another.
typedef struct tickbus_key {
    // Any number, such as one from `tickbus_hash_name`.
    uint64_t number;
} tickbus_key;

// An address, and options for delivery. Only `to` is needed.
typedef struct tickbus_letter {
    // Set by `TICKBUS_INIT`.
    size_t struct_size;
    // Where it goes.
    struct tickbus_address to;
    // Who gets any reply. With zero, that is the listener that posts it, if one does.
    struct tickbus_listener_id from;
    // A listener or an inbox with which this delayed letter ends, or zero.
    struct tickbus_listener_id owner;
    // Any of the flags from `TICKBUS_AFTER` to `TICKBUS_HARMLESS`, joined by `|`.
    uint32_t flags;
    // The clock of all its times.
    struct tickbus_clock clock;
    // For `TICKBUS_AFTER`, `TICKBUS_AT` and `TICKBUS_COOLDOWN`.
    uint64_t when;
    // For `TICKBUS_EVERY`.
    uint64_t period;
    // For `TICKBUS_UNIQUE_WITHIN`.
    uint64_t window;
    // For `TICKBUS_EXPIRES_AFTER`.
    uint64_t life;
    // For `TICKBUS_TIMES`.
    uint32_t times;
    // A `tickbus_keep`.
    uint32_t keep;
    // For `keep`.
    struct tickbus_key key;
} tickbus_letter;

// A change of pending timers.
typedef struct tickbus_change {
    // Set by `TICKBUS_INIT`.
    size_t struct_size;
    // A `tickbus_select_kind`.
    uint32_t select;
    // A `tickbus_change_kind`.
    uint32_t kind;
    // For `TICKBUS_BY_TIMER`.
    struct tickbus_timer_id timer;
    // For `TICKBUS_BY_KEY`.
    struct tickbus_address to;
    // For `TICKBUS_BY_KEY`.
    struct tickbus_key key;
    // For `TICKBUS_BY_OWNER`.
    struct tickbus_listener_id owner;
    // An amount or a reading of `clock`.
    uint64_t time;
    // From 0 to 1000.
    double speed;
    // A change with a `time` applies only to timers on this clock.
    struct tickbus_clock clock;
    // Unused. It fills the struct to its end, so that any later field changes `struct_size`.
    uint32_t reserved;
} tickbus_change;

// A message that the game has taken from the bus. It may be moved bytewise but not copied, and is
// ended by `tickbus_message_release`. All zero is no message.
typedef struct tickbus_message {
    // Private: see `tickbus_message_data`.
    uint64_t storage[3];
    // Its type.
    struct tickbus_type type;
    // Private.
    uint32_t is_boxed;
} tickbus_message;

// A message from an inbox or a receiver, or a dead letter. Release its `message` before the struct is
// filled again.
typedef struct tickbus_mail {
    // Set by `TICKBUS_INIT`.
    size_t struct_size;
    // The message, which is now the game's.
    struct tickbus_message message;
    // The inbox or receiver, the topic that it came through, or where a dead letter was going.
    struct tickbus_address to;
    // The sender, or zero.
    struct tickbus_listener_id from;
    // The frame in which it arrived. 0 for a dead letter.
    uint64_t frame;
    // When its timer was due, or else the bus's time when it arrived. 0 for a dead letter.
    uint64_t due;
    // The clock of `due`.
    struct tickbus_clock clock;
    // A `tickbus_dead_reason`.
    uint32_t reason;
} tickbus_mail;

// A file or a text that the library has made. Give it to `tickbus_bytes_free`.
typedef struct tickbus_bytes {
    // A zero follows them, so text can be read as a C string.
    uint8_t *data;
    // How many there are, without that zero.
    size_t size;
} tickbus_bytes;

// How a stepper stands.
typedef struct tickbus_stepper_stats {
    // Set by `TICKBUS_INIT`.
    size_t struct_size;
    // The number of steps taken.
    uint64_t steps;
    // The game time that they add up to.
    uint64_t time;
    // All the real time that was dropped because the steps would have fallen too far behind.
    uint64_t dropped;
    // The real time until the next step is due, or `TICKBUS_FOREVER` if time stands still.
    uint64_t until_step;
    // How far time has got from the last step towards the next, from 0 to below 1. Render
    // `previous + (current - previous) * blend`.
    float blend;
    // Unused. It fills the struct to its end, so that any later field changes `struct_size`.
    uint32_t reserved;
} tickbus_stepper_stats;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the library, in the form of `TICKBUS_VERSION`.
uint32_t tickbus_version(void);

// The cause of this thread's last error, or "". It is valid until the thread's next error.
const char *tickbus_last_error(void);

// The address of a listener, an inbox or a receiver.
struct tickbus_address tickbus_to(struct tickbus_listener_id id);

// The address of every subscriber of a topic.
struct tickbus_address tickbus_to_topic(struct tickbus_topic topic);

// An id of the game's choice, for a listener or an inbox. It never equals one that a bus issues,
// and mail goes to whoever has it on delivery.
struct tickbus_listener_id tickbus_fixed_id(uint32_t number);

// The id for a receiver with this name. Zero if `name` is null or not UTF-8.
struct tickbus_listener_id tickbus_local_id(const char *name);

// The number for a topic or a key with this name: its 64-bit FNV-1a hash, as in Rust. Zero if
// `name` is null or not UTF-8.
uint64_t tickbus_hash_name(const char *name);

// Registers a type of message for the whole process, from any thread. `info` is copied.
//
// A name that is registered again keeps its `tickbus_type`, and takes the new fields and functions.
// So two libraries can share a type, and code can be reloaded. The functions must stay valid for as
// long as the type is used. `TICKBUS_TAKEN` if it changes the size, the alignment, or which of `copy`,
// `move` and `destroy` there are. `TICKBUS_FULL` past `TICKBUS_MAX_TYPES`.
tickbus_status tickbus_register(const struct tickbus_type_info *info,
                                struct tickbus_type *type);

// Makes a bus. With a null `config` it has the default settings, and is serial.
tickbus_status tickbus_new(const struct tickbus_config *config, struct tickbus_bus **bus);

// Frees a bus, destroys what is undelivered, and closes its producers and receivers. Those, its
// connections, its snapshots and mail taken from it are still to be freed. Null is ignored.
tickbus_status tickbus_free(struct tickbus_bus *bus);

// The owner's way to send, for as long as the bus lives. Null for a null bus.
struct tickbus_sender *tickbus_bus_sender(struct tickbus_bus *bus);

// Runs one frame: takes in what producers have sent, adds `dt` to the time, and delivers in rounds.
// What the handlers of one round send is the next. It never waits for a producer. `report` may be null.
//
// After `TICKBUS_FAILED` or `TICKBUS_RACE`, the frame is complete and `report` is set.
tickbus_status tickbus_drain(struct tickbus_bus *bus,
                             uint64_t dt,
                             struct tickbus_report *report);

// Like `tickbus_drain`, but leaves the lanes alone: for simulating a frame again after a restore.
tickbus_status tickbus_drain_local(struct tickbus_bus *bus,
                                   uint64_t dt,
                                   struct tickbus_report *report);

// Lets time pass with a drain now, at each due time on the way, and at the end. `report` is their
// sum, or after `TICKBUS_FAILED` that of the last.
tickbus_status tickbus_run_for(struct tickbus_bus *bus,
                               uint64_t span,
                               struct tickbus_report *report);

// Calls a listener at once, ahead of the queue, or puts the message in an inbox. `TICKBUS_NONE` if
// it was not handled. The value is taken even if the handler fails.
tickbus_status tickbus_send_now(struct tickbus_bus *bus,
                                struct tickbus_listener_id to,
                                struct tickbus_type type,
                                const void *data,
                                size_t size);

// Calls a topic's listeners at once, highest priority first, until one handles the message: the way
// input passes down a stack of menus. `TICKBUS_NONE` if none did. `handled_by` may be null.
// The value is taken even if a handler fails.
tickbus_status tickbus_offer(struct tickbus_bus *bus,
                             struct tickbus_topic topic,
                             struct tickbus_type type,
                             const void *data,
                             size_t size,
                             struct tickbus_listener_id *handled_by);

// Takes the `error` that the first failing handler of the last drain or other delivery gave to
// `tickbus_fail`. The game must then free it. `TICKBUS_NONE` if there is none.
tickbus_status tickbus_take_failure(struct tickbus_bus *bus, void **error);

// Takes in what producers have sent, now, so that the owner's later sends come after it.
tickbus_status tickbus_take_in(struct tickbus_bus *bus);

// Limits how many messages each drain delivers. The rest are held over, in order. 0 is no limit.
tickbus_status tickbus_set_budget(struct tickbus_bus *bus, size_t messages);

// Reads the frame, the time and the counts.
tickbus_status tickbus_get_stats(struct tickbus_bus *bus, struct tickbus_stats *stats);

// Adds a listener. `id` and `connection` may be null. A connection must be ended, even after the
// listener is removed or the bus is freed.
tickbus_status tickbus_add(struct tickbus_bus *bus,
                           const struct tickbus_listener *listener,
                           struct tickbus_listener_id *id,
                           struct tickbus_connection **connection);

// Removes a listener or an inbox, with its subscriptions and the timers that it owns. Mail for it
// becomes dead letters.
tickbus_status tickbus_remove(struct tickbus_bus *bus, struct tickbus_listener_id id);

// `TICKBUS_OK` if a listener, an inbox or a receiver has this id, and otherwise `TICKBUS_NONE`.
tickbus_status tickbus_contains(struct tickbus_bus *bus, struct tickbus_listener_id id);

// Frees a connection and removes its listener, whose handler is never called again. Null is ignored.
//
// It may be called in any handler, anywhere on the owner's thread, and after the bus is freed.
// Inside a call on the bus, the removal waits for the end of that call, and mail is unhandled meanwhile.
//
// In a drain whose dispatch is not serial, a handler may end only its own listener's connection.
// Another's handler may be running: the connection ends all the same, but this call and the drain
// return `TICKBUS_RACE`.
tickbus_status tickbus_disconnect(struct tickbus_connection *connection);

// The handler's way to send, as its listener. Null for a null context.
struct tickbus_sender *tickbus_context_sender(struct tickbus_context *context);

// The listener being called. Zero for a null context, or one that is inside another call.
struct tickbus_listener_id tickbus_me(struct tickbus_context *context);

// Reads who sent the message, where to and when.
tickbus_status tickbus_get_delivery(struct tickbus_context *context,
                                    struct tickbus_delivery *delivery);

// Reads when the message was due, if it is a timer on `clock`. Otherwise `TICKBUS_NONE`, unless
// that is the bus's own time.
tickbus_status tickbus_due_on(struct tickbus_context *context,
                              struct tickbus_clock clock,
                              uint64_t *due);

// Sends a message to the sender of this one. With no sender, it becomes a dead letter.
tickbus_status tickbus_reply(struct tickbus_context *context,
                             struct tickbus_type type,
                             const void *data,
                             size_t size);

// Subscribes this listener from the next round on, or changes its priority for `tickbus_offer`.
tickbus_status tickbus_context_subscribe(struct tickbus_context *context,
                                         struct tickbus_topic topic,
                                         int32_t priority);

// Unsubscribes this listener, which hears no more of the topic even in this round.
tickbus_status tickbus_context_unsubscribe(struct tickbus_context *context,
                                           struct tickbus_topic topic);

// Removes a listener or an inbox when the round ends, under any dispatch. A listener that removes
// itself is not called again. Any other may be until then, so free its object in `release`.
tickbus_status tickbus_context_remove(struct tickbus_context *context,
                                      struct tickbus_listener_id id);

// Makes this call count as failed, as for an exception that the handler caught. What it has sent
// stands. The drain finishes, and returns `TICKBUS_FAILED`.
//
// `tickbus_take_failure` gives the `error` of the first failure, as one thread would have met them.
// Any that is not taken goes to `release`, on any thread of the drain. Both may be null.
tickbus_status tickbus_fail(struct tickbus_context *context, void *error, tickbus_release release);

// Sends a message: for the next drain, or from a handler for the next round. `size` must be the type's.
tickbus_status tickbus_send(struct tickbus_sender *sender,
                            struct tickbus_address to,
                            struct tickbus_type type,
                            const void *data,
                            size_t size);

// Sends a message after a delay on the bus's time. A producer's delay counts from the drain before
// the one that takes it in. `timer` may be null.
tickbus_status tickbus_send_after(struct tickbus_sender *sender,
                                  uint64_t delay,
                                  struct tickbus_address to,
                                  struct tickbus_type type,
                                  const void *data,
                                  size_t size,
                                  struct tickbus_timer_id *timer);

// Cancels a timer, even one that is still in a lane. A bus returns `TICKBUS_NONE` if it was no longer
// pending. Other senders cannot know that yet, and return it only for no timer.
tickbus_status tickbus_cancel(struct tickbus_sender *sender,
                              struct tickbus_timer_id timer);

// Like `tickbus_cancel`, for the timer with this address and key.
tickbus_status tickbus_cancel_key(struct tickbus_sender *sender,
                                  struct tickbus_address to,
                                  struct tickbus_key key);

// Sends a letter. `timer` may be null, and is set to no timer unless the letter is delayed.
tickbus_status tickbus_post(struct tickbus_sender *sender,
                            const struct tickbus_letter *letter,
                            struct tickbus_type type,
                            const void *data,
                            size_t size,
                            struct tickbus_timer_id *timer);

// Like `tickbus_post`, but sleeps for up to `timeout` until a drain makes room. Only a producer can.
tickbus_status tickbus_post_timeout(struct tickbus_sender *producer,
                                    const struct tickbus_letter *letter,
                                    struct tickbus_type type,
                                    const void *data,
                                    size_t size,
                                    uint64_t timeout,
                                    struct tickbus_timer_id *timer);

// Makes room for `count` pending timers in all, of which any may be `like` this letter, so that no
// later frame pays for growing or indexing them. Call it once for each kind of letter that the game
// uses, before the first snapshot, and again after loading a save. It changes no result.
tickbus_status tickbus_reserve_timers(struct tickbus_bus *bus,
                                      size_t count,
                                      const struct tickbus_letter *like);

// Moves, pauses or slows timers. A bus returns `TICKBUS_NONE` if that applied to none.
tickbus_status tickbus_retime(struct tickbus_sender *sender, const struct tickbus_change *change);

// Makes a producer: another thread's way in, with a lane of its own. Its messages keep their order,
// and a drain takes producers in the order of their creation. End it with `tickbus_close`.
//
// `parent` is the sender of a bus or, from any thread, a shared producer. `flags` may join
// `TICKBUS_SHARED` and `TICKBUS_REDELIVERING`.
tickbus_status tickbus_open_producer(struct tickbus_sender *parent,
                                     uint32_t flags,
                                     struct tickbus_sender **producer);

// Makes a batch: the fastest way for a producer to send. A drain sees its messages once a block of
// them is full, or it is flushed or closed. Use and close it on this thread.
//
// Until then a producer that is not shared is `TICKBUS_BUSY`, even for `tickbus_close`.
tickbus_status tickbus_open_batch(struct tickbus_sender *producer, struct tickbus_sender **batch);

// Publishes what a batch holds, so that the next drain takes it in. Other senders hold nothing.
tickbus_status tickbus_flush(struct tickbus_sender *sender);

// Frees a producer or a batch. Nothing that it has sent is lost. Null is ignored.
tickbus_status tickbus_close(struct tickbus_sender *sender);

// Sets what a producer calls, on its own thread, to wake the owner. `release` may be null. It is
// called on any thread, at the latest when the bus and all its producers and receivers are freed.
tickbus_status tickbus_set_waker(struct tickbus_bus *bus,
                                 void (*wake)(void *user),
                                 void *user,
                                 tickbus_release release);

// After `TICKBUS_OK` the owner may sleep until `tickbus_next_due`, and the first send of any producer
// calls the waker. `TICKBUS_NONE` means that there is something to drain already.
tickbus_status tickbus_prepare_to_sleep(struct tickbus_bus *bus);

// Subscribes a listener or an inbox. Subscribers get a topic's messages in the order that they
// subscribed: only `tickbus_offer` heeds `priority`. `TICKBUS_NONE` if it was subscribed already,
// and only has the new priority.
tickbus_status tickbus_subscribe(struct tickbus_bus *bus,
                                 struct tickbus_listener_id id,
                                 struct tickbus_topic topic,
                                 int32_t priority);

// Unsubscribes a listener, an inbox or a receiver. `TICKBUS_NONE` if it was not subscribed.
tickbus_status tickbus_unsubscribe(struct tickbus_bus *bus,
                                   struct tickbus_listener_id id,
                                   struct tickbus_topic topic);

// Sets whether a topic keeps the last message that was delivered to it, and gives it to each new subscriber.
tickbus_status tickbus_keep_last(struct tickbus_bus *bus,
                                 struct tickbus_topic topic,
                                 bool keep);

// Gives the value that a topic has kept, to be released. `TICKBUS_NONE` if it has none.
tickbus_status tickbus_last(struct tickbus_bus *bus,
                            struct tickbus_topic topic,
                            struct tickbus_message *message);

// Adds a clock, which reads 0 and moves only by `tickbus_advance`: turns, or time that no pause stops.
tickbus_status tickbus_add_clock(struct tickbus_bus *bus,
                                 struct tickbus_clock *clock);

// Moves a clock on. The next drain delivers the timers that it has reached.
tickbus_status tickbus_advance(struct tickbus_bus *bus, struct tickbus_clock clock, uint64_t units);

// Reads a clock, through the sender of a bus or a context.
tickbus_status tickbus_now(struct tickbus_sender *sender,
                           struct tickbus_clock clock,
                           uint64_t *now);

// Reads when the timer with this address and key is due, through the sender of a bus or a context.
// `TICKBUS_NONE` if there is none. `clock` may be null.
tickbus_status tickbus_key_due(struct tickbus_sender *sender,
                               struct tickbus_address to,
                               struct tickbus_key key,
                               uint64_t *due,
                               struct tickbus_clock *clock);

// Reads the earliest due time on a clock, which may be in the past. `TICKBUS_NONE` if it has no timer.
tickbus_status tickbus_next_due(struct tickbus_bus *bus,
                                struct tickbus_clock clock,
                                uint64_t *due);

// Cancels the timers that `owner` owns, and ends its pause or speed. `TICKBUS_NONE` if it had no timer.
tickbus_status tickbus_cancel_owned(struct tickbus_bus *bus,
                                    struct tickbus_listener_id owner);

// The value of a message, until that is moved or released. Null if there is no message.
const void *tickbus_message_data(const struct tickbus_message *message);

// Whether a timer, a snapshot, a last value or another inbox has this very value too. If not, the
// game may change it or move out of it.
bool tickbus_message_is_shared(const struct tickbus_message *message);

// Ends a message, and leaves none in its place. Null is ignored.
void tickbus_message_release(struct tickbus_message *message);

// Adds an inbox: an address without a handler, whose mail the owner takes. `wanted` is zero, for the
// bus to issue an id, or one from `tickbus_fixed_id`. `id` may be null.
tickbus_status tickbus_add_inbox(struct tickbus_bus *bus,
                                 struct tickbus_listener_id wanted,
                                 struct tickbus_listener_id *id);

// Takes the oldest mail of an inbox. `TICKBUS_NONE` if it is empty.
tickbus_status tickbus_take_mail(struct tickbus_bus *bus,
                                 struct tickbus_listener_id inbox,
                                 struct tickbus_mail *mail);

// Takes the oldest message that could not be delivered. `TICKBUS_NONE` if there is none. `text` may
// be null, and gets one line for a log.
tickbus_status tickbus_take_dead_letter(struct tickbus_bus *bus,
                                        struct tickbus_mail *mail,
                                        struct tickbus_bytes *text);

// Makes an inbox or a receiver get each frame's mail only when that frame is confirmed. So it gets a
// sound once, however often a rollback simulates the frame.
tickbus_status tickbus_only_confirmed(struct tickbus_bus *bus,
                                      struct tickbus_listener_id id);

// Says that no rollback will go back to before the end of `frame`.
tickbus_status tickbus_confirm(struct tickbus_bus *bus, uint64_t frame);

// Adds a receiver under an id from `tickbus_local_id`, with room for 1 to 2^24 messages. `flags` is
// 0, or `TICKBUS_REDELIVERING` for its replies.
tickbus_status tickbus_add_receiver(struct tickbus_bus *bus,
                                    struct tickbus_listener_id id,
                                    size_t capacity,
                                    uint32_t flags,
                                    struct tickbus_receiver **receiver);

// Takes the oldest mail, and sleeps for up to `timeout` until there is some. `TICKBUS_NONE` when the
// time is up, and `TICKBUS_CLOSED` once the bus is freed and no mail is left.
tickbus_status tickbus_recv(struct tickbus_receiver *receiver,
                            uint64_t timeout,
                            struct tickbus_mail *mail);

// Sends a message to `to`, the `from` of some mail that this receiver has taken, as a producer would.
tickbus_status tickbus_receiver_reply(struct tickbus_receiver *receiver,
                                      struct tickbus_listener_id to,
                                      struct tickbus_type type,
                                      const void *data,
                                      size_t size);

// Subscribes or unsubscribes, from the next drain on. `TICKBUS_FULL` if 1,024 such changes wait.
tickbus_status tickbus_receiver_subscribe(struct tickbus_receiver *receiver,
                                          struct tickbus_topic topic,
                                          bool subscribe);

// Reads how much mail the receiver has missed so far because it was full.
tickbus_status tickbus_receiver_missed(struct tickbus_receiver *receiver, uint64_t *missed);

// Frees a receiver, its id and the mail that it has not taken. Null is ignored.
tickbus_status tickbus_receiver_free(struct tickbus_receiver *receiver);

// Copies the state of a bus. If `*snapshot` is null it is set to a new one. Otherwise that one is
// overwritten and its buffers are reused. No message's `copy` is called.
tickbus_status tickbus_take_snapshot(struct tickbus_bus *bus, struct tickbus_snapshot **snapshot);

// Rewinds a bus to a snapshot. From there, the same calls give the same ids and results.
//
// A listener keeps its handler if the snapshot has its id, and is removed if not. Any other listener
// of the snapshot comes back without a handler, and its mail is unhandled until `tickbus_add` gives
// it one. So to load a file, add the listeners as the saving game did, or add them afterwards under
// their saved ids.
tickbus_status tickbus_restore(struct tickbus_bus *bus,
                               const struct tickbus_snapshot *snapshot);

// Frees a snapshot. Null is ignored.
tickbus_status tickbus_snapshot_free(struct tickbus_snapshot *snapshot);

// Hashes the state, to find the frame in which two machines drift apart. It covers what a snapshot
// holds, less the dead letters, and does not depend on the threads.
tickbus_status tickbus_digest(struct tickbus_bus *bus, uint64_t *digest);

// Makes the digest also cover every message that is delivered from now on.
tickbus_status tickbus_hash_deliveries(struct tickbus_bus *bus);

// Writes a snapshot as a file that later versions will open. Every message in it needs a name, and
// `fields` or `save`. That includes dead letters, so take those first.
tickbus_status tickbus_snapshot_save(const struct tickbus_snapshot *snapshot,
                                     struct tickbus_bytes *file);

// Checks a file in full and makes a snapshot of it. Register its types first.
//
// If `dropped` is null, a message of an unknown type is an error. Otherwise that message is left
// out, and `dropped` is called with `user` and the type's name.
tickbus_status tickbus_snapshot_load(const void *file,
                                     size_t size,
                                     void (*dropped)(void *user, const char *name),
                                     void *user,
                                     struct tickbus_snapshot **snapshot);

// Starts a trace that keeps the latest `capacity` events, in place of any other. 0 stops tracing.
tickbus_status tickbus_start_trace(struct tickbus_bus *bus, size_t capacity);

// Gives the trace, one event a line: what was sent, scheduled, cancelled, delivered or lost, with its
// frame and its cause. `TICKBUS_NONE` if no trace is under way.
tickbus_status tickbus_trace_text(struct tickbus_bus *bus,
                                  struct tickbus_bytes *text);

// Registers the name that the trace and dead letters show for a topic or an id. Once there is any, a
// topic or a key without one is flagged, which gives away a misspelling. "" removes a name.
tickbus_status tickbus_set_name(struct tickbus_bus *bus,
                                struct tickbus_address address,
                                const char *name);

// Like `tickbus_set_name`, for a key.
tickbus_status tickbus_set_key_name(struct tickbus_bus *bus,
                                    struct tickbus_key key,
                                    const char *name);

// Appends bytes.
tickbus_status tickbus_write(struct tickbus_writer *writer, const void *bytes, size_t size);

// Frees them, and leaves none in their place. Null is ignored.
void tickbus_bytes_free(struct tickbus_bytes *bytes);

// Makes a stepper that takes `rate` steps in a second of game time, from 0.000001 to 1,000,000.
tickbus_status tickbus_stepper_new(double rate, struct tickbus_stepper **stepper);

// Frees a stepper. Null is ignored.
void tickbus_stepper_free(struct tickbus_stepper *stepper);

// Lets real time pass.
tickbus_status tickbus_stepper_advance(struct tickbus_stepper *stepper, uint64_t elapsed);

// Takes the next step, and gives its length for `tickbus_drain`. `TICKBUS_NONE` if none is due.
tickbus_status tickbus_stepper_step(struct tickbus_stepper *stepper, uint64_t *dt);

// Stops or restarts game time.
tickbus_status tickbus_stepper_set_paused(struct tickbus_stepper *stepper, bool paused);

// Sets the seconds of game time in a real second. That changes how often steps come, not their length.
tickbus_status tickbus_stepper_set_speed(struct tickbus_stepper *stepper,
                                         double speed);

// Sets how long a step may be overdue before further time is dropped: 250 ms by default.
tickbus_status tickbus_stepper_set_max_catch_up(struct tickbus_stepper *stepper, uint64_t limit);

// Keeps the steps even when frame times are noisy, as they are under vsync. Off by default.
tickbus_status tickbus_stepper_set_smoothing(struct tickbus_stepper *stepper, bool on);

// Reads the counts and the blend.
tickbus_status tickbus_stepper_get_stats(struct tickbus_stepper *stepper,
                                         struct tickbus_stepper_stats *stats);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TICKBUS_H */
