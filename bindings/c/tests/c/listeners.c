// Listeners, connections, topics, and what a handler can do.

#include "test.h"

static int32_t one = 1;

typedef struct {
    int calls, released;
    tickbus_listener_id id;
    tickbus_connection *connection;
    // What the handler does next.
    tickbus_connection *ends;
    tickbus_listener_id removes;
    bool fails;
} object;

static void release_object(void *user) { ((object *)user)->released++; }

static void release_error(void *box) { free_box(box); }

static bool act(void *user, tickbus_type type, const void *data, tickbus_context *context) {
    object *self = user;
    (void)type;
    self->calls++;
    OK(tickbus_disconnect(self->ends));
    self->ends = NULL;
    if (self->removes.bits) OK(tickbus_context_remove(context, self->removes));
    if (self->fails) {
        OK(send_number(tickbus_context_sender(context), inbox, *(const int32_t *)data));
        OK(tickbus_fail(context, new_box(*(const int32_t *)data), release_error));
        OK(tickbus_fail(context, new_box(99), release_error));
    }
    CHECK(self->released == 0);
    return true;
}

static tickbus_status join(object *self, bool is_connected) {
    tickbus_listener listener = {sizeof listener, act, self, release_object, self->id};
    return tickbus_add(bus, &listener, &self->id, is_connected ? &self->connection : NULL);
}

TEST(a_drain_delivers_and_counts) {
    int32_t sum = 0;
    tickbus_listener_id id = add(add_up, &sum);
    tickbus_report report;
    OK(send_number(owner, id, 2));
    OK(send_number(owner, id, 0));
    OK(send_number(owner, inbox, 3));
    report = drain(5);
    CHECK(sum == 2 && mail_is("3"));
    CHECK(report.delivered == 2 && report.unhandled == 1 && report.inboxed == 1 &&
          report.rounds == 1);
    CHECK(stats().frame == 1 && stats().now == 5 && stats().listeners == 1);
}

TEST(a_fixed_id_has_one_holder_and_a_failed_add_releases_nothing) {
    object first = {.id = tickbus_fixed_id(4)}, second = first;
    OK(send_number(owner, first.id, 1));
    OK(join(&first, false));
    OK(tickbus_contains(bus, first.id));
    EXPECT(TICKBUS_TAKEN, join(&second, true), "is taken");
    EXPECT(TICKBUS_TAKEN, tickbus_add_inbox(bus, first.id, NULL), "is taken");
    drain(0);
    free_bus();
    CHECK(first.calls == 1 && first.released == 1 && second.released == 0 && !second.connection);
}

TEST(a_connection_outlives_its_listener_and_its_bus) {
    object old = {.id = tickbus_fixed_id(4)}, heir = old;
    OK(join(&old, true));
    OK(tickbus_remove(bus, old.id));
    OK(join(&heir, true));
    CHECK(old.released == 0);
    OK(tickbus_disconnect(old.connection));
    OK(tickbus_contains(bus, heir.id));
    free_bus();
    CHECK(old.released == 1 && heir.released == 0);
    OK(tickbus_disconnect(heir.connection));
    CHECK(heir.released == 1);
}

TEST(a_listener_whose_connection_a_handler_ends_is_never_called_again) {
    object killer = {0}, victim = {0}, quitter = {0};
    OK(join(&killer, false));
    OK(join(&victim, true));
    OK(join(&quitter, true));
    killer.ends = victim.connection;
    quitter.ends = quitter.connection;
    for (int i = 0; i < 2; i++) {
        OK(send_number(owner, killer.id, 1));
        OK(send_number(owner, victim.id, 1));
        OK(send_number(owner, quitter.id, 1));
    }
    CHECK(drain(0).unhandled == 3 && stats().listeners == 1);
    CHECK(victim.calls == 0 && victim.released == 1 && quitter.calls == 1 && quitter.released == 1);
    free_bus();
}

TEST(a_listener_that_a_handler_removes_is_released_by_that_drain) {
    object self = {0};
    OK(join(&self, false));
    self.removes = self.id;
    OK(send_number(owner, self.id, 1));
    OK(send_number(owner, self.id, 1));
    drain(0);
    CHECK(self.calls == 1 && self.released == 1);
}

TEST(a_failure_costs_one_call_and_the_first_is_kept) {
    object self = {.fails = true};
    tickbus_report report = TICKBUS_INIT(tickbus_report);
    void *error;
    OK(join(&self, false));
    OK(send_number(owner, self.id, 4));
    OK(send_number(owner, self.id, 5));
    EXPECT(TICKBUS_FAILED, tickbus_drain(bus, 0, &report), "a handler failed");
    CHECK(report.failed == 2 && mail_is("4 5") && live_boxes == 1);
    OK(tickbus_take_failure(bus, &error));
    CHECK(*(int32_t *)error == 4);
    free_box(error);
    NONE(tickbus_take_failure(bus, &error));

    // One that is not taken ends with the next delivery, or with the bus.
    EXPECT(TICKBUS_FAILED, tickbus_send_now(bus, self.id, NUMBER, &one, 4), NULL);
    drain(0);
    CHECK(live_boxes == 0);
    EXPECT(TICKBUS_FAILED, tickbus_send_now(bus, self.id, NUMBER, &one, 4), NULL);
    free_bus();
}

TEST(an_offer_goes_down_the_priorities_until_one_handles_it) {
    int32_t low = 0, high = 0, zero = 0;
    tickbus_listener_id first = add(add_up, &low), second = add(add_up, &high), taker;
    OK(tickbus_subscribe(bus, first, NEWS, 0));
    OK(tickbus_subscribe(bus, second, NEWS, -1));
    NONE(tickbus_subscribe(bus, second, NEWS, 1));
    OK(tickbus_offer(bus, NEWS, NUMBER, &one, 4, &taker));
    CHECK(taker.bits == second.bits && low == 0 && high == 1);
    NONE(tickbus_offer(bus, NEWS, NUMBER, &zero, 4, &taker));
    CHECK(taker.bits == 0);
    OK(tickbus_unsubscribe(bus, second, NEWS));
    NONE(tickbus_unsubscribe(bus, second, NEWS));
    publish(5);
    drain(0);
    CHECK(low == 5 && high == 1);
}

TEST(a_new_subscriber_gets_the_last_value) {
    tickbus_message last;
    OK(tickbus_keep_last(bus, NEWS, true));
    NONE(tickbus_last(bus, NEWS, &last));
    publish(1);
    publish(2);
    drain(0);
    OK(tickbus_last(bus, NEWS, &last));
    CHECK(number_of(&last) == 2);
    OK(tickbus_subscribe(bus, inbox, NEWS, 0));
    drain(0);
    CHECK(mail_is("2"));
}

static bool answer(void *user, tickbus_type type, const void *data, tickbus_context *context) {
    tickbus_delivery *seen = user;
    uint64_t due, now;
    OK(tickbus_get_delivery(context, seen));
    OK(tickbus_due_on(context, BUS_TIME, &due));
    OK(tickbus_now(tickbus_context_sender(context), BUS_TIME, &now));
    CHECK(tickbus_me(context).bits == seen->me.bits && due == seen->due && now == seen->now);
    OK(tickbus_reply(context, type, data, 4));
    OK(seen->to.kind == TICKBUS_TO_ID ? tickbus_context_subscribe(context, NEWS, 0)
                                      : tickbus_context_unsubscribe(context, NEWS));
    return true;
}

TEST(a_handler_sees_its_delivery_replies_and_subscribes) {
    tickbus_delivery seen = TICKBUS_INIT(tickbus_delivery);
    tickbus_listener_id id = add(answer, &seen);
    tickbus_letter letter = letter_to(id, TICKBUS_AFTER);
    letter.from = inbox;
    letter.when = 3;
    post_number(owner, letter, 8);
    drain(10);
    CHECK(seen.me.bits == id.bits && seen.from.bits == inbox.bits && seen.to.bits == id.bits);
    CHECK(seen.frame == 1 && seen.now == 10 && seen.due == 3 && mail_is("8"));
    publish(1);
    publish(2);
    CHECK(drain(0).delivered == 1 && seen.to.kind == TICKBUS_TO_TOPIC && seen.from.bits == 0);
}
