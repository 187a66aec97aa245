// Calls into a handle from the callbacks of a call on that handle.

#include "test.h"

static tickbus_sender *producer, *batch;
static tickbus_receiver *receiver;
static tickbus_snapshot *snapshot;
static tickbus_context *lent;
static tickbus_connection *connections[2];
static int32_t one = 1;

static void bus_is_busy(void) {
    tickbus_listener listener = {sizeof listener, add_up, NULL, count_call, NOBODY};
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    tickbus_snapshot *taken = NULL;
    tickbus_sender *made;
    uint64_t number;
    BUSY(tickbus_drain(bus, 0, NULL));
    BUSY(tickbus_send_now(bus, inbox, NUMBER, &one, 4));
    BUSY(send_number(owner, inbox, 1));
    BUSY(tickbus_add(bus, &listener, NULL, NULL));
    BUSY(tickbus_remove(bus, inbox));
    BUSY(tickbus_take_dead_letter(bus, &mail, NULL));
    BUSY(tickbus_take_snapshot(bus, &taken));
    BUSY(tickbus_open_producer(owner, 0, &made));
    BUSY(tickbus_digest(bus, &number));
    BUSY(tickbus_free(bus));
}

static void producer_is_busy(void) {
    tickbus_sender *made;
    BUSY(send_number(producer, inbox, 1));
    BUSY(tickbus_open_batch(producer, &made));
    BUSY(tickbus_close(producer));
}

static void batch_is_busy(void) {
    BUSY(send_number(batch, inbox, 1));
    BUSY(tickbus_flush(batch));
    BUSY(tickbus_close(batch));
}

static void receiver_is_busy(void) {
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    BUSY(tickbus_recv(receiver, 0, &mail));
    BUSY(tickbus_receiver_free(receiver));
}

static void snapshot_is_busy(void) {
    tickbus_bytes file;
    BUSY(tickbus_snapshot_save(snapshot, &file));
    BUSY(tickbus_restore(bus, snapshot));
    BUSY(tickbus_snapshot_free(snapshot));
}

static void context_is_busy(void) {
    BUSY(send_number(tickbus_context_sender(lent), inbox, 1));
    BUSY(tickbus_reply(lent, NUMBER, &one, 4));
    CHECK(tickbus_me(lent).bits == 0);
}

static bool handler(void *user, tickbus_type type, const void *data, tickbus_context *context) {
    (void)user, (void)type, (void)data;
    lent = context;
    entered("handler");
    return true;
}

static void release(void *user) {
    (void)user;
    entered("release");
}

static void wake(void *user) {
    (void)user;
    entered("wake");
}

static tickbus_listener_id connected(tickbus_connection **connection) {
    tickbus_listener listener = {sizeof listener, handler, NULL, release, NOBODY};
    tickbus_listener_id id;
    OK(tickbus_add(bus, &listener, &id, connection));
    return id;
}

TEST(a_handler_finds_the_bus_busy_in_every_kind_of_delivery) {
    tickbus_listener_id id = add(handler, NULL);
    OK(tickbus_subscribe(bus, id, NEWS, 0));
    inside("handler", bus_is_busy);
    publish(1);
    drain(0);
    inside("handler", bus_is_busy);
    OK(tickbus_send_now(bus, id, NUMBER, &one, 4));
    inside("handler", bus_is_busy);
    OK(tickbus_offer(bus, NEWS, NUMBER, &one, 4, NULL));
    CHECK(strstr(tickbus_last_error(), "a handler sends through its context") != NULL);
}

TEST(a_types_functions_find_the_bus_busy) {
    tickbus_letter letter = letter_to(inbox, TICKBUS_AFTER | TICKBUS_UNIQUE);
    int32_t *box = &one;
    tickbus_timer_id timer;
    inside("copy", bus_is_busy);
    OK(send_box(owner, inbox, COPIES, 1));
    inside("move", bus_is_busy);
    OK(send_box(owner, inbox, MOVES, 1));
    inside("equal", bus_is_busy);
    OK(tickbus_post(owner, &letter, BOX[COPIES], &box, sizeof box, NULL));
    OK(tickbus_post(owner, &letter, BOX[COPIES], &box, sizeof box, NULL));
    inside("hash", bus_is_busy);
    digest();
    inside("save", bus_is_busy);
    digest();
    inside("describe", bus_is_busy);
    OK(tickbus_start_trace(bus, 8));
    drain(0);
    inside("destroy", bus_is_busy);
    OK(tickbus_post(owner, &letter, BOX[COPIES], &box, sizeof box, &timer));
    OK(tickbus_cancel(owner, timer));
    inside("destroy", bus_is_busy);
}

TEST(a_release_finds_the_bus_busy) {
    inside("release", bus_is_busy);
    OK(tickbus_remove(bus, connected(NULL)));
    inside("release", bus_is_busy);
    connected(&connections[0]);
    OK(tickbus_disconnect(connections[0]));
    inside("release", bus_is_busy);
    connected(NULL);
}

static void disconnect_second(void) {
    inside("release", bus_is_busy);
    OK(tickbus_disconnect(connections[1]));
}

static void disconnect_first(void) {
    inside("release", disconnect_second);
    OK(tickbus_disconnect(connections[0]));
}

TEST(connections_that_end_while_the_bus_is_freed_still_find_it_busy) {
    connected(&connections[0]);
    connected(&connections[1]);
    OK(send_box(owner, inbox, MOVES, 1));
    inside("destroy", disconnect_first);
    free_bus();
}

TEST(connections_that_end_each_other_are_all_gone_when_the_call_returns) {
    tickbus_listener_id first = connected(&connections[0]);
    connected(&connections[1]);
    inside("handler", disconnect_first);
    OK(tickbus_send_now(bus, first, NUMBER, &one, 4));
    CHECK(stats().listeners == 0);
}

TEST(connections_that_end_in_a_digest_that_fails_are_gone_when_it_returns) {
    uint64_t sum;
    connected(&connections[0]);
    connected(&connections[1]);
    OK(send_box(owner, inbox, MOVES, -2));
    inside("save", disconnect_first);
    EXPECT(TICKBUS_FAILED, tickbus_digest(bus, &sum), "`save`");
    CHECK(stats().listeners == 0);
}

static void send_from_handler(void) {
    inside("copy", context_is_busy);
    OK(send_box(tickbus_context_sender(lent), inbox, COPIES, 5));
    EXPECT(TICKBUS_UNSUPPORTED, tickbus_close(tickbus_context_sender(lent)), "ends with it");
}

TEST(a_copy_finds_the_context_busy) {
    inside("handler", send_from_handler);
    OK(send_number(owner, add(handler, NULL), 1));
    drain(0);
    CHECK(mail_is("5"));
}

TEST(a_producer_is_busy_while_it_sends_wakes_or_is_closed) {
    for (uint32_t flags = 0; flags <= TICKBUS_SHARED; flags++) {
        new_bus(NULL);
        producer = producer_with(flags);
        OK(tickbus_set_waker(bus, wake, NULL, release));
        OK(tickbus_prepare_to_sleep(bus));
        inside("wake", producer_is_busy);
        OK(send_number(producer, inbox, 1));
        inside("move", producer_is_busy);
        OK(send_box(producer, inbox, MOVES, 2));
        free_bus();
        inside("release", producer_is_busy);
        OK(tickbus_close(producer));
    }
}

TEST(a_batch_is_busy_while_it_sends_or_is_closed) {
    producer = producer_with(0);
    OK(tickbus_set_waker(bus, wake, NULL, NULL));
    OK(tickbus_prepare_to_sleep(bus));
    OK(tickbus_open_batch(producer, &batch));
    inside("copy", batch_is_busy);
    OK(send_box(batch, inbox, COPIES, 1));
    inside("wake", batch_is_busy);
    OK(tickbus_close(batch));
    OK(tickbus_close(producer));
}

TEST(a_waker_or_a_move_may_free_the_bus_under_a_producer) {
    producer = producer_with(0);
    OK(tickbus_set_waker(bus, wake, NULL, NULL));
    OK(tickbus_prepare_to_sleep(bus));
    inside("wake", free_bus);
    OK(send_box(producer, inbox, MOVES, 1));
    OK(tickbus_close(producer));
    new_bus(NULL);
    producer = producer_with(TICKBUS_SHARED);
    inside("move", free_bus);
    EXPECT(TICKBUS_CLOSED, send_box(producer, inbox, MOVES, 1), NULL);
    OK(tickbus_close(producer));
}

TEST(a_receiver_is_busy_while_it_is_freed) {
    receiver = receiver_named("log", 4);
    OK(send_box(owner, tickbus_local_id("log"), MOVES, 1));
    drain(0);
    free_bus();
    inside("destroy", receiver_is_busy);
    OK(tickbus_receiver_free(receiver));
}

TEST(a_snapshot_is_busy_while_it_is_saved_overwritten_or_freed) {
    tickbus_bytes file;
    snapshot = NULL;
    OK(send_box(owner, inbox, MOVES, 1));
    OK(tickbus_take_snapshot(bus, &snapshot));
    inside("save", snapshot_is_busy);
    OK(tickbus_snapshot_save(snapshot, &file));
    tickbus_bytes_free(&file);
    new_bus(NULL);
    OK(send_box(owner, inbox, MOVES, 2));
    inside("destroy", snapshot_is_busy);
    OK(tickbus_take_snapshot(bus, &snapshot));
    new_bus(NULL);
    inside("destroy", snapshot_is_busy);
    OK(tickbus_snapshot_free(snapshot));
}

static void register_and_replace_the_bus(void) {
    tickbus_type_info info = TICKBUS_INIT(tickbus_type_info);
    info.align = 1;
    registered(&info);
    new_bus(NULL);
}

TEST(a_load_holds_no_handle_and_no_lock) {
    tickbus_bytes file;
    snapshot = NULL;
    OK(send_box(owner, inbox, MOVES, 4));
    OK(tickbus_take_snapshot(bus, &snapshot));
    OK(tickbus_snapshot_save(snapshot, &file));
    OK(tickbus_snapshot_free(snapshot));
    inside("load", register_and_replace_the_bus);
    OK(tickbus_snapshot_load(file.data, file.size, NULL, NULL, &snapshot));
    OK(tickbus_restore(bus, snapshot));
    drain(0);
    CHECK(mail_is("4"));
    OK(tickbus_snapshot_free(snapshot));
    tickbus_bytes_free(&file);
}
