// What the tests share. A failed check ends the program.

#ifndef TEST_H
#define TEST_H

#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickbus.h>

#define MS UINT64_C(1000000)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define EXPECT(status, call, cause) expect((status), (call), (cause), #call, __FILE__, __LINE__)
#define OK(call) EXPECT(TICKBUS_OK, call, NULL)
#define NONE(call) EXPECT(TICKBUS_NONE, call, NULL)
#define BUSY(call) EXPECT(TICKBUS_BUSY, call, "inside another call")

// Defines a test. It starts with a new serial `bus`, whose sender is `owner` and which has an
// `inbox`.
#define TEST(name) \
    static void name(void); \
    __attribute__((constructor)) static void add_##name(void) { add_test(#name, name); } \
    static void name(void)

void add_test(const char *name, void (*run)(void));
void check(bool holds, const char *text, const char *file, int line);
void expect(tickbus_status wanted, tickbus_status status, const char *cause, const char *text,
            const char *file, int line);

extern tickbus_bus *bus;
extern tickbus_sender *owner;
extern tickbus_listener_id inbox;

static const tickbus_listener_id NOBODY = {0};
static const tickbus_clock BUS_TIME = {0};
static const tickbus_topic NEWS = {1};
static const tickbus_key KEY = {7};

// An `int32_t`, which can be compared and saved.
extern tickbus_type NUMBER;

void new_bus(const tickbus_config *config);
void free_bus(void);
tickbus_type registered(const tickbus_type_info *info);
tickbus_report drain(uint64_t dt);
tickbus_stats stats(void);
uint64_t digest(void);
tickbus_listener_id add(tickbus_handler handler, void *user);
tickbus_sender *producer_with(uint32_t flags);
tickbus_receiver *receiver_named(const char *name, size_t capacity);
tickbus_letter letter_to(tickbus_listener_id id, uint32_t flags);
tickbus_status send_number(tickbus_sender *sender, tickbus_listener_id to, int32_t number);
tickbus_timer_id send_later(tickbus_sender *sender, uint64_t delay, tickbus_listener_id to,
                            int32_t number);
tickbus_timer_id post_number(tickbus_sender *sender, tickbus_letter letter, int32_t number);
void publish(int32_t number);

// Releases the message.
int32_t number_of(tickbus_message *message);
// Takes all the mail of `inbox`, and returns whether it is these numbers, such as "1 2 3".
bool mail_is(const char *numbers);
// Takes a dead letter, and returns its reason, or `TICKBUS_DELIVERED` if there is none.
uint32_t dead_reason(void);

// A handler that adds each number to the `int32_t` at `user`, and handles all but 0.
bool add_up(void *user, tickbus_type type, const void *data, tickbus_context *context);
// Adds one to the `int` at `user`.
void count_call(void *user);

// A message that is a pointer to an `int32_t` on the heap. So a sanitizer sees a leak or a second
// destruction, and every test must end with `live_boxes` at 0.
typedef enum { TAKES_BYTES, COPIES, MOVES } box_kind;
extern tickbus_type BOX[3];
extern int live_boxes;
int32_t *new_box(int32_t number);
void free_box(int32_t *box);
// Sends a new box, and frees what is then still the sender's.
tickbus_status send_box(tickbus_sender *sender, tickbus_listener_id to, box_kind kind,
                        int32_t number);

// Has the next call of a box's function with this name, such as "destroy", call `action` first.
// Every test must end with that done.
void inside(const char *function, void (*action)(void));
// What those functions call, for other callbacks to call too.
void entered(const char *function);

#endif
