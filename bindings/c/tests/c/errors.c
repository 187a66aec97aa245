// Wrong sizes, stale ids, and arguments that are out of range.

#include "test.h"

#include <math.h>

#define WRONG_SIZE(call, cause) EXPECT(TICKBUS_WRONG_SIZE, call, cause)
#define INVALID(call, cause) EXPECT(TICKBUS_INVALID, call, cause)
#define STALE(call, cause) EXPECT(TICKBUS_STALE, call, cause)

static int32_t one = 1;

TEST(the_library_has_the_headers_version) { CHECK(tickbus_version() == TICKBUS_VERSION); }

static bool pass_wrong_sizes(void *user, tickbus_type type, const void *data,
                             tickbus_context *context) {
    WRONG_SIZE(tickbus_get_delivery(context, user), "delivery->struct_size");
    WRONG_SIZE(tickbus_reply(context, type, data, 5), "`size` is 5");
    return true;
}

TEST(a_struct_of_the_wrong_size_is_not_read_or_written) {
    const size_t sizes[] = {0, sizeof(size_t), 4096};
    tickbus_sender *producer = producer_with(0);
    tickbus_receiver *receiver = receiver_named("log", 1);
    tickbus_stepper *stepper;
    tickbus_type type;
    // Only the size is there, so a sanitizer sees any use of the rest.
    void *stub = malloc(sizeof(size_t));
    OK(tickbus_stepper_new(60, &stepper));
    for (size_t i = 0; i < COUNT(sizes); i++) {
        *(size_t *)stub = sizes[i];
        WRONG_SIZE(tickbus_register(stub, &type), "info->struct_size");
        WRONG_SIZE(tickbus_new(stub, &bus), "config->struct_size");
        WRONG_SIZE(tickbus_drain(bus, 1, stub), "report->struct_size");
        WRONG_SIZE(tickbus_drain_local(bus, 1, stub), "report->struct_size");
        WRONG_SIZE(tickbus_run_for(bus, 1, stub), "report->struct_size");
        WRONG_SIZE(tickbus_get_stats(bus, stub), "stats->struct_size");
        WRONG_SIZE(tickbus_add(bus, stub, NULL, NULL), "listener->struct_size");
        WRONG_SIZE(tickbus_post(owner, stub, NUMBER, &one, 4, NULL), "letter->struct_size");
        WRONG_SIZE(tickbus_post_timeout(producer, stub, NUMBER, &one, 4, 0, NULL),
                   "letter->struct_size");
        WRONG_SIZE(tickbus_retime(owner, stub), "change->struct_size");
        WRONG_SIZE(tickbus_take_mail(bus, inbox, stub), "mail->struct_size");
        WRONG_SIZE(tickbus_take_dead_letter(bus, stub, NULL), "mail->struct_size");
        WRONG_SIZE(tickbus_recv(receiver, 0, stub), "mail->struct_size");
        WRONG_SIZE(tickbus_stepper_get_stats(stepper, stub), "stats->struct_size");
        OK(tickbus_send_now(bus, add(pass_wrong_sizes, stub), NUMBER, &one, 4));
    }
    CHECK(stats().frame == 0);
    free(stub);
    tickbus_stepper_free(stepper);
    OK(tickbus_receiver_free(receiver));
    OK(tickbus_close(producer));
}

TEST(a_message_of_the_wrong_size_or_type_is_refused_and_no_result_is_written) {
    const char *cause = "a \"number\" has 4 bytes, but `size` is 8";
    const tickbus_type none = {0}, unknown = {UINT32_MAX};
    tickbus_letter letter = letter_to(inbox, TICKBUS_AFTER);
    tickbus_timer_id timer = {5, 6};
    tickbus_listener_id taker = {9};
    WRONG_SIZE(tickbus_send(owner, letter.to, NUMBER, &one, 8), cause);
    WRONG_SIZE(tickbus_send_after(owner, 1, letter.to, NUMBER, &one, 8, &timer), cause);
    WRONG_SIZE(tickbus_post(owner, &letter, NUMBER, &one, 8, &timer), cause);
    WRONG_SIZE(tickbus_send_now(bus, inbox, NUMBER, &one, 8), cause);
    WRONG_SIZE(tickbus_offer(bus, NEWS, NUMBER, &one, 8, &taker), cause);
    INVALID(tickbus_send(owner, letter.to, none, &one, 4), "0 is not a registered type");
    INVALID(tickbus_send(owner, letter.to, unknown, &one, 4), "registered type");
    CHECK(timer.low == 5 && timer.high == 6 && taker.bits == 9 && drain(MS).inboxed == 0);
}

TEST(a_stale_id_never_names_a_newer_listener) {
    int32_t sum = 0;
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    tickbus_listener_id old = add(add_up, &sum), newer;
    OK(tickbus_remove(bus, old));
    newer = add(add_up, &sum);
    NONE(tickbus_contains(bus, old));
    STALE(tickbus_remove(bus, old), "no listener or inbox");
    STALE(tickbus_subscribe(bus, old, NEWS, 0), "no listener or inbox");
    STALE(tickbus_unsubscribe(bus, old, NEWS), "no listener");
    STALE(tickbus_take_mail(bus, old, &mail), "no inbox");
    STALE(tickbus_take_mail(bus, newer, &mail), "no inbox");
    STALE(tickbus_only_confirmed(bus, old), "no inbox or receiver");
    NONE(tickbus_cancel_owned(bus, old));
    NONE(tickbus_send_now(bus, old, NUMBER, &one, 4));
    OK(send_number(owner, old, 1));
    CHECK(drain(0).dead == 2 && sum == 0 && dead_reason() == TICKBUS_NO_LISTENER);
    OK(tickbus_remove(bus, inbox));
    STALE(tickbus_take_mail(bus, inbox, &mail), "no inbox");
}

TEST(a_clock_of_another_bus_is_stale) {
    const tickbus_clock clock = {3};
    tickbus_letter letter = letter_to(inbox, TICKBUS_AFTER);
    uint64_t time;
    STALE(tickbus_advance(bus, clock, 1), "no clock 3");
    STALE(tickbus_now(owner, clock, &time), "no clock 3");
    STALE(tickbus_next_due(bus, clock, &time), "no clock 3");
    INVALID(tickbus_advance(bus, BUS_TIME, 1), "only a drain");
    letter.clock = clock;
    post_number(owner, letter, 1);
    CHECK(dead_reason() == TICKBUS_NO_CLOCK);
}

TEST(a_number_that_is_no_id_is_invalid) {
    const tickbus_address odd = {1, 2};
    const tickbus_timer_id timer = {1, 0};
    tickbus_receiver *receiver;
    INVALID(send_number(owner, NOBODY, 1), "0 is not an id");
    INVALID(tickbus_remove(bus, NOBODY), "0 is not an id");
    NONE(tickbus_contains(bus, NOBODY));
    INVALID(tickbus_send(owner, odd, NUMBER, &one, 4), "kind of address");
    INVALID(tickbus_cancel(owner, timer), "not a timer");
    INVALID(tickbus_add_inbox(bus, tickbus_local_id("log"), NULL), "tickbus_fixed_id");
    INVALID(tickbus_add_receiver(bus, tickbus_fixed_id(1), 1, 0, &receiver), "tickbus_local_id");
}

TEST(a_letter_that_contradicts_itself_is_invalid) {
    const tickbus_letter plain = letter_to(inbox, 0);
    tickbus_letter letter;
#define REFUSED(field, value, cause) \
    letter = plain; \
    letter.field = value; \
    INVALID(tickbus_post(owner, &letter, NUMBER, &one, 4, NULL), cause)
    REFUSED(when, 1, "TICKBUS_AFTER or TICKBUS_AT");
    REFUSED(period, 1, "TICKBUS_EVERY");
    REFUSED(window, 1, "TICKBUS_UNIQUE_WITHIN");
    REFUSED(life, 1, "TICKBUS_EXPIRES_AFTER");
    REFUSED(times, 1, "TICKBUS_TIMES");
    REFUSED(key, KEY, "`keep`");
    REFUSED(keep, 6, "tickbus_keep");
    REFUSED(flags, 512, "flags");
    REFUSED(flags, TICKBUS_AFTER | TICKBUS_AT, "exclude each other");
}

TEST(a_setting_out_of_range_is_invalid) {
    tickbus_config config = TICKBUS_INIT(tickbus_config);
    tickbus_change change = TICKBUS_INIT(tickbus_change);
    tickbus_listener_id id = tickbus_local_id("log");
    tickbus_receiver *receiver;
    tickbus_sender *producer;
    config.dispatch = 3;
    INVALID(tickbus_new(&config, &bus), "3 is not a dispatch");
    INVALID(tickbus_open_producer(owner, 4, &producer), "flags");
    INVALID(tickbus_add_receiver(bus, id, 0, 0, &receiver), "capacity");
    INVALID(tickbus_add_receiver(bus, id, SIZE_MAX, 0, &receiver), "capacity");
    INVALID(tickbus_add_receiver(bus, id, 1, TICKBUS_SHARED, &receiver), "flags");
    INVALID(tickbus_set_key_name(bus, KEY, "\xff"), "UTF-8");
    change.kind = TICKBUS_SPEED;
    change.speed = NAN;
    INVALID(tickbus_retime(owner, &change), "speed");
    change.kind = 7;
    INVALID(tickbus_retime(owner, &change), "tickbus_change_kind");
    change.select = 3;
    INVALID(tickbus_retime(owner, &change), "tickbus_select_kind");
}

TEST(the_largest_limits_and_times_are_harmless) {
    tickbus_config config = TICKBUS_INIT(tickbus_config);
    tickbus_sender *producer;
    config.max_rounds = config.max_catch_up = config.max_rollback = UINT32_MAX;
    config.lane_capacity = config.max_queued = config.max_timers = SIZE_MAX;
    config.max_requests = config.max_mail = config.max_dead_letters = SIZE_MAX;
    new_bus(&config);
    OK(tickbus_start_trace(bus, SIZE_MAX));
    OK(tickbus_set_budget(bus, SIZE_MAX));
    producer = producer_with(TICKBUS_REDELIVERING);
    OK(send_number(producer, inbox, 1));
    send_later(producer, UINT64_MAX - 1, inbox, 2);
    drain(UINT64_MAX);
    OK(tickbus_run_for(bus, UINT64_MAX, NULL));
    OK(tickbus_confirm(bus, UINT64_MAX));
    CHECK(mail_is("1 2") && stats().now == UINT64_MAX - 1);
    OK(tickbus_close(producer));
}

TEST(a_sender_of_the_wrong_kind_is_unsupported) {
    tickbus_sender *producer = producer_with(0), *made;
    tickbus_letter letter = letter_to(inbox, 0);
    uint64_t time;
    EXPECT(TICKBUS_UNSUPPORTED, tickbus_close(owner), "ends with it");
    EXPECT(TICKBUS_UNSUPPORTED, tickbus_open_batch(owner, &made), "only a producer");
    EXPECT(TICKBUS_UNSUPPORTED, tickbus_open_producer(producer, 0, &made), "shared producer");
    EXPECT(TICKBUS_UNSUPPORTED, tickbus_post_timeout(owner, &letter, NUMBER, &one, 4, 0, NULL),
           "wait");
    EXPECT(TICKBUS_UNSUPPORTED, tickbus_now(producer, BUS_TIME, &time), "cannot read");
    EXPECT(TICKBUS_UNSUPPORTED, tickbus_key_due(producer, letter.to, KEY, &time, NULL),
           "cannot read");
    OK(tickbus_close(producer));
}
