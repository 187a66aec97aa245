// Producers, batches, receivers and waking, with real threads.

#include "test.h"

#include <pthread.h>
#include <sched.h>

enum { THREADS = 4, EACH = 300 };

typedef struct {
    pthread_t thread;
    tickbus_sender *producer;
    tickbus_listener_id to;
    int32_t index;
} worker;

// Odd workers use a batch and try again, and even ones wait for room.
static void *produce(void *argument) {
    worker *self = argument;
    tickbus_letter letter = letter_to(self->to, 0);
    tickbus_sender *batch = NULL;
    if (self->index % 2) OK(tickbus_open_batch(self->producer, &batch));
    for (int32_t number = self->index * EACH; number < (self->index + 1) * EACH; number++) {
        int32_t *box = new_box(number);
        tickbus_status status = batch
                                    ? TICKBUS_FULL
                                    : tickbus_post_timeout(self->producer, &letter, BOX[MOVES],
                                                           &box, sizeof box, TICKBUS_FOREVER, NULL);
        while (batch && (status = tickbus_send(batch, letter.to, BOX[MOVES], &box, sizeof box)) ==
                            TICKBUS_FULL) {
            sched_yield();
        }
        OK(status);
    }
    OK(tickbus_close(batch));
    return NULL;
}

static bool check_order(void *user, tickbus_type type, const void *data, tickbus_context *context) {
    int32_t *next = user, number = **(int32_t *const *)data;
    (void)type, (void)context;
    CHECK(number % EACH == next[number / EACH]++);
    return true;
}

TEST(each_threads_messages_arrive_once_and_in_order_through_small_lanes) {
    tickbus_config config = TICKBUS_INIT(tickbus_config);
    int32_t next[THREADS] = {0};
    worker workers[THREADS];
    tickbus_sender *shared, *senders[THREADS];
    tickbus_listener_id to;
    config.lane_capacity = 64;
    new_bus(&config);
    to = add(check_order, next);
    shared = producer_with(TICKBUS_SHARED);
    senders[0] = producer_with(0);
    OK(tickbus_open_producer(shared, 0, &senders[1]));
    senders[2] = senders[3] = shared;
    for (int32_t i = 0; i < THREADS; i++) {
        workers[i] = (worker){.producer = senders[i], .to = to, .index = i};
        CHECK(pthread_create(&workers[i].thread, NULL, produce, &workers[i]) == 0);
    }
    for (uint64_t delivered = 0; delivered < THREADS * EACH; sched_yield())
        delivered += drain(0).delivered;
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(workers[i].thread, NULL) == 0 && next[i] == EACH);
    for (int i = 0; i < 3; i++) OK(tickbus_close(senders[i]));
}

TEST(a_batch_holds_its_mail_until_it_is_flushed_and_must_close_before_its_producer) {
    tickbus_sender *producer = producer_with(0), *batch, *second;
    OK(tickbus_open_batch(producer, &batch));
    OK(send_number(batch, inbox, 1));
    EXPECT(TICKBUS_BUSY, send_number(producer, inbox, 9), "open batch");
    EXPECT(TICKBUS_BUSY, tickbus_open_batch(producer, &second), "open batch");
    EXPECT(TICKBUS_BUSY, tickbus_close(producer), "open batch");
    CHECK(drain(0).inboxed == 0);
    OK(tickbus_flush(batch));
    OK(tickbus_take_in(bus));
    OK(send_number(owner, inbox, 2));
    OK(send_number(batch, inbox, 3));
    OK(tickbus_close(batch));
    OK(send_number(producer, inbox, 4));
    OK(tickbus_close(producer));
    drain(0);
    CHECK(mail_is("1 2 3 4"));
}

TEST(a_shared_producer_may_close_before_its_batch_and_its_copies) {
    tickbus_sender *shared = producer_with(TICKBUS_SHARED), *batch, *copy;
    OK(tickbus_open_batch(shared, &batch));
    OK(tickbus_open_producer(shared, TICKBUS_SHARED, &copy));
    OK(tickbus_close(shared));
    OK(send_number(copy, inbox, 1));
    OK(tickbus_close(copy));
    OK(send_number(batch, inbox, 1));
    OK(tickbus_close(batch));
    drain(0);
    CHECK(mail_is("1 1"));
}

TEST(the_first_send_wakes_a_sleeping_owner_once) {
    tickbus_sender *producer = producer_with(0);
    int calls = 0;
    OK(tickbus_set_waker(bus, count_call, &calls, count_call));
    OK(tickbus_prepare_to_sleep(bus));
    OK(send_number(producer, inbox, 1));
    OK(send_number(producer, inbox, 2));
    CHECK(calls == 1);
    NONE(tickbus_prepare_to_sleep(bus));
    OK(tickbus_close(producer));
    free_bus();
    CHECK(calls == 2);
}

static void *serve(void *receiver) {
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    CHECK(strcmp(tickbus_last_error(), "") == 0);
    while (tickbus_recv(receiver, TICKBUS_FOREVER, &mail) == TICKBUS_OK) {
        int32_t twice = 2 * number_of(&mail.message);
        OK(tickbus_receiver_reply(receiver, mail.from, NUMBER, &twice, sizeof twice));
    }
    EXPECT(TICKBUS_CLOSED, tickbus_recv(receiver, 0, &mail), NULL);
    EXPECT(TICKBUS_CLOSED, tickbus_receiver_subscribe(receiver, NEWS, true), NULL);
    OK(tickbus_receiver_free(receiver));
    return NULL;
}

TEST(a_receiver_replies_from_its_thread_until_the_bus_is_freed) {
    tickbus_letter letter = letter_to(tickbus_local_id("server"), 0);
    pthread_t thread;
    EXPECT(TICKBUS_NULL, tickbus_take_in(NULL), NULL);
    CHECK(pthread_create(&thread, NULL, serve, receiver_named("server", 8)) == 0);
    letter.from = inbox;
    post_number(owner, letter, 1);
    post_number(owner, letter, 2);
    for (uint64_t replies = 0; replies < 2; sched_yield()) replies += drain(0).inboxed;
    CHECK(mail_is("2 4"));
    free_bus();
    CHECK(pthread_join(thread, NULL) == 0);
}

TEST(a_receiver_subscribes_drops_what_does_not_fit_and_frees_its_id) {
    tickbus_receiver *receiver = receiver_named("log", 1), *second;
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    tickbus_listener_id id = tickbus_local_id("log");
    int32_t *box = new_box(1);
    uint64_t missed;
    EXPECT(TICKBUS_TAKEN, tickbus_add_receiver(bus, id, 1, 0, &second), "is taken");
    EXPECT(TICKBUS_UNSUPPORTED, tickbus_subscribe(bus, id, NEWS, 0), "tickbus_receiver_subscribe");
    EXPECT(TICKBUS_INVALID, tickbus_receiver_reply(receiver, inbox, BOX[MOVES], &box, sizeof box),
           "no mail");
    NONE(tickbus_recv(receiver, 1000, &mail));
    OK(tickbus_receiver_subscribe(receiver, NEWS, true));
    for (int32_t number = 1; number <= 3; number++) publish(number);
    drain(0);
    OK(tickbus_receiver_missed(receiver, &missed));
    OK(tickbus_recv(receiver, 0, &mail));
    CHECK(missed == 2 && mail.to.kind == TICKBUS_TO_TOPIC && number_of(&mail.message) == 1);
    EXPECT(TICKBUS_INVALID,
           tickbus_receiver_reply(receiver, mail.from, BOX[MOVES], &box, sizeof box), "sender");
    free_box(box);
    OK(tickbus_receiver_subscribe(receiver, NEWS, false));
    publish(4);
    drain(0);
    NONE(tickbus_recv(receiver, 0, &mail));
    OK(tickbus_receiver_free(receiver));
    OK(tickbus_receiver_free(receiver_named("log", 1)));
}
