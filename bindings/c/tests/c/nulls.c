// A null pointer in each place where one can go.

#include "test.h"

#define IS_NULL(name, call) EXPECT(TICKBUS_NULL, call, "`" name "` is null")

static int32_t one = 1;
static uint64_t time_read;

TEST(a_null_bus_is_named) {
    tickbus_listener listener = {sizeof listener, add_up, NULL, NULL, NOBODY};
    tickbus_stats counts = TICKBUS_INIT(tickbus_stats);
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    tickbus_snapshot *snapshot = NULL;
    tickbus_receiver *receiver;
    tickbus_clock clock;
    tickbus_bytes text;
    void *error;
    IS_NULL("bus", tickbus_new(NULL, NULL));
    IS_NULL("bus", tickbus_drain(NULL, 0, NULL));
    IS_NULL("bus", tickbus_drain_local(NULL, 0, NULL));
    IS_NULL("bus", tickbus_run_for(NULL, 0, NULL));
    IS_NULL("bus", tickbus_send_now(NULL, inbox, NUMBER, &one, 4));
    IS_NULL("bus", tickbus_offer(NULL, NEWS, NUMBER, &one, 4, NULL));
    IS_NULL("bus", tickbus_take_failure(NULL, &error));
    IS_NULL("bus", tickbus_take_in(NULL));
    IS_NULL("bus", tickbus_set_budget(NULL, 1));
    IS_NULL("bus", tickbus_get_stats(NULL, &counts));
    IS_NULL("bus", tickbus_add(NULL, &listener, NULL, NULL));
    IS_NULL("bus", tickbus_remove(NULL, inbox));
    IS_NULL("bus", tickbus_contains(NULL, inbox));
    IS_NULL("bus", tickbus_set_waker(NULL, count_call, NULL, count_call));
    IS_NULL("bus", tickbus_prepare_to_sleep(NULL));
    IS_NULL("bus", tickbus_subscribe(NULL, inbox, NEWS, 0));
    IS_NULL("bus", tickbus_unsubscribe(NULL, inbox, NEWS));
    IS_NULL("bus", tickbus_keep_last(NULL, NEWS, true));
    IS_NULL("bus", tickbus_last(NULL, NEWS, &mail.message));
    IS_NULL("bus", tickbus_add_clock(NULL, &clock));
    IS_NULL("bus", tickbus_advance(NULL, BUS_TIME, 1));
    IS_NULL("bus", tickbus_next_due(NULL, BUS_TIME, &time_read));
    IS_NULL("bus", tickbus_cancel_owned(NULL, inbox));
    IS_NULL("bus", tickbus_add_inbox(NULL, NOBODY, NULL));
    IS_NULL("bus", tickbus_take_mail(NULL, inbox, &mail));
    IS_NULL("bus", tickbus_take_dead_letter(NULL, &mail, NULL));
    IS_NULL("bus", tickbus_only_confirmed(NULL, inbox));
    IS_NULL("bus", tickbus_confirm(NULL, 0));
    IS_NULL("bus", tickbus_add_receiver(NULL, tickbus_local_id("log"), 1, 0, &receiver));
    IS_NULL("bus", tickbus_take_snapshot(NULL, &snapshot));
    IS_NULL("bus", tickbus_digest(NULL, &time_read));
    IS_NULL("bus", tickbus_hash_deliveries(NULL));
    IS_NULL("bus", tickbus_start_trace(NULL, 1));
    IS_NULL("bus", tickbus_trace_text(NULL, &text));
    IS_NULL("bus", tickbus_set_name(NULL, tickbus_to(inbox), "a"));
    IS_NULL("bus", tickbus_set_key_name(NULL, KEY, "a"));
    OK(tickbus_take_snapshot(bus, &snapshot));
    IS_NULL("bus", tickbus_restore(NULL, snapshot));
    OK(tickbus_snapshot_free(snapshot));
}

TEST(a_null_argument_to_a_bus_is_named_and_changes_nothing) {
    tickbus_listener no_handler = {sizeof no_handler, NULL, NULL, count_call, NOBODY};
    uint64_t before = digest();
    IS_NULL("data", tickbus_send_now(bus, inbox, NUMBER, NULL, 4));
    IS_NULL("data", tickbus_offer(bus, NEWS, NUMBER, NULL, 4, NULL));
    IS_NULL("error", tickbus_take_failure(bus, NULL));
    IS_NULL("stats", tickbus_get_stats(bus, NULL));
    IS_NULL("listener", tickbus_add(bus, NULL, NULL, NULL));
    IS_NULL("listener->handler", tickbus_add(bus, &no_handler, NULL, NULL));
    IS_NULL("wake", tickbus_set_waker(bus, NULL, NULL, count_call));
    IS_NULL("message", tickbus_last(bus, NEWS, NULL));
    IS_NULL("clock", tickbus_add_clock(bus, NULL));
    IS_NULL("due", tickbus_next_due(bus, BUS_TIME, NULL));
    IS_NULL("mail", tickbus_take_mail(bus, inbox, NULL));
    IS_NULL("mail", tickbus_take_dead_letter(bus, NULL, NULL));
    IS_NULL("receiver", tickbus_add_receiver(bus, tickbus_local_id("log"), 1, 0, NULL));
    IS_NULL("snapshot", tickbus_take_snapshot(bus, NULL));
    IS_NULL("snapshot", tickbus_restore(bus, NULL));
    IS_NULL("digest", tickbus_digest(bus, NULL));
    IS_NULL("text", tickbus_trace_text(bus, NULL));
    IS_NULL("name", tickbus_set_name(bus, tickbus_to(inbox), NULL));
    IS_NULL("name", tickbus_set_key_name(bus, KEY, NULL));
    CHECK(digest() == before);
    NONE(tickbus_contains(bus, tickbus_local_id("log")));
}

TEST(a_null_in_a_send_is_named) {
    tickbus_sender *producer = producer_with(0), *made;
    tickbus_letter letter = letter_to(inbox, 0);
    tickbus_change change = TICKBUS_INIT(tickbus_change);
    tickbus_address to = tickbus_to(inbox);
    IS_NULL("sender", tickbus_send(NULL, to, NUMBER, &one, 4));
    IS_NULL("data", tickbus_send(owner, to, NUMBER, NULL, 4));
    IS_NULL("sender", tickbus_send_after(NULL, 1, to, NUMBER, &one, 4, NULL));
    IS_NULL("data", tickbus_send_after(owner, 1, to, NUMBER, NULL, 4, NULL));
    IS_NULL("sender", tickbus_cancel(NULL, change.timer));
    IS_NULL("sender", tickbus_cancel_key(NULL, to, KEY));
    IS_NULL("sender", tickbus_post(NULL, &letter, NUMBER, &one, 4, NULL));
    IS_NULL("letter", tickbus_post(owner, NULL, NUMBER, &one, 4, NULL));
    IS_NULL("data", tickbus_post(owner, &letter, NUMBER, NULL, 4, NULL));
    IS_NULL("producer", tickbus_post_timeout(NULL, &letter, NUMBER, &one, 4, 0, NULL));
    IS_NULL("letter", tickbus_post_timeout(producer, NULL, NUMBER, &one, 4, 0, NULL));
    IS_NULL("data", tickbus_post_timeout(producer, &letter, NUMBER, NULL, 4, 0, NULL));
    IS_NULL("sender", tickbus_retime(NULL, &change));
    IS_NULL("change", tickbus_retime(owner, NULL));
    IS_NULL("parent", tickbus_open_producer(NULL, 0, &made));
    IS_NULL("producer", tickbus_open_producer(owner, 0, NULL));
    IS_NULL("producer", tickbus_open_batch(NULL, &made));
    IS_NULL("batch", tickbus_open_batch(producer, NULL));
    IS_NULL("sender", tickbus_flush(NULL));
    IS_NULL("sender", tickbus_now(NULL, BUS_TIME, &time_read));
    IS_NULL("now", tickbus_now(owner, BUS_TIME, NULL));
    IS_NULL("sender", tickbus_key_due(NULL, to, KEY, &time_read, NULL));
    IS_NULL("due", tickbus_key_due(owner, to, KEY, NULL, NULL));
    OK(tickbus_close(producer));
    CHECK(drain(MS).inboxed == 0);
}

static bool pass_nulls(void *user, tickbus_type type, const void *data, tickbus_context *context) {
    tickbus_delivery delivery = TICKBUS_INIT(tickbus_delivery);
    IS_NULL("context", tickbus_get_delivery(NULL, &delivery));
    IS_NULL("delivery", tickbus_get_delivery(context, NULL));
    IS_NULL("context", tickbus_due_on(NULL, BUS_TIME, &time_read));
    IS_NULL("due", tickbus_due_on(context, BUS_TIME, NULL));
    IS_NULL("context", tickbus_reply(NULL, type, data, 4));
    IS_NULL("data", tickbus_reply(context, type, NULL, 4));
    IS_NULL("context", tickbus_context_subscribe(NULL, NEWS, 0));
    IS_NULL("context", tickbus_context_unsubscribe(NULL, NEWS));
    IS_NULL("context", tickbus_context_remove(NULL, inbox));
    IS_NULL("context", tickbus_fail(NULL, user, count_call));
    return true;
}

TEST(a_null_in_a_handler_is_named) {
    OK(tickbus_send_now(bus, add(pass_nulls, NULL), NUMBER, &one, 4));
}

TEST(a_null_in_a_receivers_call_is_named) {
    tickbus_receiver *receiver = receiver_named("log", 1);
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    IS_NULL("receiver", tickbus_recv(NULL, 0, &mail));
    IS_NULL("mail", tickbus_recv(receiver, 0, NULL));
    IS_NULL("receiver", tickbus_receiver_reply(NULL, inbox, NUMBER, &one, 4));
    IS_NULL("data", tickbus_receiver_reply(receiver, inbox, NUMBER, NULL, 4));
    IS_NULL("receiver", tickbus_receiver_subscribe(NULL, NEWS, true));
    IS_NULL("receiver", tickbus_receiver_missed(NULL, &time_read));
    IS_NULL("missed", tickbus_receiver_missed(receiver, NULL));
    OK(tickbus_receiver_free(receiver));
}

static void write_null(void *user, const void *value, tickbus_writer *writer) {
    IS_NULL("writer", tickbus_write(NULL, value, 0));
    IS_NULL("bytes", tickbus_write(writer, NULL, 1));
    OK(tickbus_write(writer, NULL, 0));
    count_call(user);
}

TEST(a_null_in_a_type_or_a_file_is_named) {
    tickbus_type_info info = TICKBUS_INIT(tickbus_type_info);
    tickbus_snapshot *snapshot = NULL;
    tickbus_bytes file;
    tickbus_type type;
    int described = 0;
    info.align = info.field_count = 1;
    IS_NULL("info", tickbus_register(NULL, &type));
    IS_NULL("type", tickbus_register(&info, NULL));
    IS_NULL("fields", tickbus_register(&info, &type));
    OK(tickbus_take_snapshot(bus, &snapshot));
    IS_NULL("snapshot", tickbus_snapshot_save(NULL, &file));
    IS_NULL("file", tickbus_snapshot_save(snapshot, NULL));
    IS_NULL("file", tickbus_snapshot_load(NULL, 1, NULL, NULL, &snapshot));
    IS_NULL("snapshot", tickbus_snapshot_load("", 1, NULL, NULL, NULL));
    OK(tickbus_snapshot_free(snapshot));

    info.field_count = 0;
    info.describe = write_null;
    info.user = &described;
    OK(tickbus_start_trace(bus, 8));
    OK(tickbus_send(owner, tickbus_to(inbox), registered(&info), NULL, 0));
    CHECK(described == 1);
}

TEST(a_null_in_a_steppers_call_is_named) {
    tickbus_stepper_stats counts = TICKBUS_INIT(tickbus_stepper_stats);
    tickbus_stepper *stepper;
    OK(tickbus_stepper_new(60, &stepper));
    IS_NULL("stepper", tickbus_stepper_new(60, NULL));
    IS_NULL("stepper", tickbus_stepper_advance(NULL, 1));
    IS_NULL("stepper", tickbus_stepper_step(NULL, &time_read));
    IS_NULL("dt", tickbus_stepper_step(stepper, NULL));
    IS_NULL("stepper", tickbus_stepper_set_paused(NULL, true));
    IS_NULL("stepper", tickbus_stepper_set_speed(NULL, 1));
    IS_NULL("stepper", tickbus_stepper_set_max_catch_up(NULL, 1));
    IS_NULL("stepper", tickbus_stepper_set_smoothing(NULL, true));
    IS_NULL("stepper", tickbus_stepper_get_stats(NULL, &counts));
    IS_NULL("stats", tickbus_stepper_get_stats(stepper, NULL));
    tickbus_stepper_free(stepper);
}

TEST(freeing_null_does_nothing_and_reading_it_gives_nothing) {
    OK(tickbus_free(NULL));
    OK(tickbus_disconnect(NULL));
    OK(tickbus_close(NULL));
    OK(tickbus_receiver_free(NULL));
    OK(tickbus_snapshot_free(NULL));
    tickbus_message_release(NULL);
    tickbus_bytes_free(NULL);
    tickbus_stepper_free(NULL);
    CHECK(!tickbus_bus_sender(NULL) && !tickbus_context_sender(NULL) && !tickbus_me(NULL).bits);
    CHECK(!tickbus_message_data(NULL) && !tickbus_message_is_shared(NULL));
    CHECK(!tickbus_local_id(NULL).bits && !tickbus_hash_name(NULL));
}
