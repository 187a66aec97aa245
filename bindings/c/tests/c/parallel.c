// Parallel dispatch, on the bus's pool and on a job system of pthreads.

#include "test.h"

#include <pthread.h>

enum { ACTORS = 48, HELPERS = 3 };

typedef struct {
    void (*work)(void *round);
    void *round;
} job;

static void *help(void *argument) {
    job *todo = argument;
    todo->work(todo->round);
    return NULL;
}

static size_t count_threads(void *user) {
    (void)user;
    BUSY(tickbus_free(bus));
    return HELPERS;
}

// This thread joins in last, so that the handlers surely run on the others.
static void run_jobs(void *user, size_t helpers, void (*work)(void *round), void *round) {
    pthread_t threads[HELPERS];
    job todo = {work, round};
    CHECK(helpers <= HELPERS);
    BUSY(tickbus_drain(bus, 0, NULL));
    count_call(user);
    for (size_t i = 0; i < helpers; i++) CHECK(pthread_create(&threads[i], NULL, help, &todo) == 0);
    for (size_t i = 0; i < helpers; i++) CHECK(pthread_join(threads[i], NULL) == 0);
    work(round);
}

static int jobs_run;

static void start(uint32_t dispatch, bool has_jobs) {
    tickbus_config config = TICKBUS_INIT(tickbus_config);
    config.dispatch = dispatch;
    config.jobs_user = &jobs_run;
    config.count_threads = has_jobs ? count_threads : NULL;
    config.run_jobs = has_jobs ? run_jobs : NULL;
    jobs_run = 0;
    new_bus(&config);
}

typedef struct {
    uint64_t state;
    tickbus_connection *connection;
    bool ran_elsewhere;
} actor;

static actor actors[ACTORS];
static pthread_t owners_thread;

static void release_error(void *box) { free_box(box); }

static bool play(void *user, tickbus_type type, const void *data, tickbus_context *context) {
    actor *self = user;
    tickbus_sender *sender = tickbus_context_sender(context);
    int32_t left = type.number == NUMBER.number ? *(const int32_t *)data : **(int32_t *const *)data;
    tickbus_listener_id next;
    self->state = self->state * UINT64_C(6364136223846793005) + (uint64_t)left + 1;
    self->ran_elsewhere |= !pthread_equal(pthread_self(), owners_thread);
    next = tickbus_fixed_id((uint32_t)(self->state >> 40) % ACTORS);
    BUSY(send_number(owner, inbox, 1));
    if (left > 0 && left % 3) OK(send_box(sender, next, MOVES, left - 1));
    if (left > 0 && left % 3 == 0) send_later(sender, self->state >> 44, next, left - 1);
    if ((self->state >> 30) % 32 == 0)
        OK(tickbus_fail(context, new_box((int32_t)(self - actors)), release_error));
    return true;
}

static void add_actors(tickbus_handler handler) {
    owners_thread = pthread_self();
    for (uint32_t i = 0; i < ACTORS; i++) {
        tickbus_listener listener = {sizeof listener, handler, &actors[i], NULL,
                                     tickbus_fixed_id(i)};
        actors[i] = (actor){.state = UINT64_C(0x9e3779b97f4a7c15) * i};
        OK(tickbus_add(bus, &listener, NULL, &actors[i].connection));
        OK(tickbus_subscribe(bus, listener.id, NEWS, 0));
    }
}

// Returns on how many actors a helper has worked.
static int end_actors(void) {
    int elsewhere = 0;
    for (int i = 0; i < ACTORS; i++) {
        elsewhere += actors[i].ran_elsewhere;
        OK(tickbus_disconnect(actors[i].connection));
    }
    return elsewhere;
}

// Sums up the bus, the actors, the reports and which failure came first.
static uint64_t outcome(void) {
    uint64_t sum = 0;
    int failures = 0;
    add_actors(play);
    OK(tickbus_hash_deliveries(bus));
    for (int32_t frame = 0; frame < 4; frame++) {
        tickbus_report report = TICKBUS_INIT(tickbus_report);
        void *error;
        publish(4 + frame);
        if (tickbus_drain(bus, MS, &report) != TICKBUS_OK) {
            OK(tickbus_take_failure(bus, &error));
            sum += (uint64_t) * (int32_t *)error;
            free_box(error);
            failures++;
        }
        sum = ((sum * 31 + report.delivered) * 31 + report.failed) * 31 + digest();
    }
    for (int i = 0; i < ACTORS; i++) sum = sum * 31 + actors[i].state;
    CHECK(failures > 0);
    return sum;
}

TEST(parallel_equals_serial_on_the_pool_and_on_a_job_system) {
    const uint64_t serial = outcome();
    CHECK(end_actors() == 0);
    for (int has_jobs = 0; has_jobs <= 1; has_jobs++) {
        for (uint32_t dispatch = TICKBUS_SERIAL; dispatch <= TICKBUS_PARALLEL; dispatch++) {
            int elsewhere;
            start(dispatch, has_jobs);
            CHECK(outcome() == serial);
            elsewhere = end_actors();
            if (dispatch == TICKBUS_SERIAL) CHECK(elsewhere == 0 && jobs_run == 0);
            if (dispatch == TICKBUS_PARALLEL && has_jobs) CHECK(elsewhere > 0 && jobs_run > 0);
        }
    }
}

// The first actor ends the connection of the one that the message names. The others end their own.
static bool quit(void *user, tickbus_type type, const void *data, tickbus_context *context) {
    actor *self = user, *ended = self == actors ? &actors[*(const int32_t *)data] : self;
    tickbus_connection *connection = ended->connection;
    (void)type, (void)context;
    ended->connection = NULL;
    EXPECT(ended == self ? TICKBUS_OK : TICKBUS_RACE, tickbus_disconnect(connection), NULL);
    return true;
}

TEST(in_a_parallel_drain_a_handler_may_end_only_its_own_connection) {
    tickbus_report report = TICKBUS_INIT(tickbus_report);
    start(TICKBUS_PARALLEL, true);
    add_actors(quit);
    OK(send_number(owner, tickbus_fixed_id(0), 1));
    EXPECT(TICKBUS_RACE, tickbus_drain(bus, 0, &report), "another listener's connection");
    CHECK(report.delivered == 1 && stats().listeners == ACTORS - 1);
    publish(0);
    publish(0);
    CHECK(drain(0).unhandled == ACTORS - 1 && stats().listeners == 0 && end_actors() == 0);
}

static void end_connection(void *connection) {
    EXPECT(TICKBUS_RACE, tickbus_disconnect(connection), NULL);
}

// The second failure is not kept, and its `release` ends the last actor's connection.
static bool fail(void *user, tickbus_type type, const void *data, tickbus_context *context) {
    (void)user, (void)type;
    OK(tickbus_fail(context, actors[ACTORS - 1].connection,
                    *(const int32_t *)data ? end_connection : NULL));
    return true;
}

TEST(in_a_parallel_drain_the_release_of_a_failure_may_end_no_connection) {
    start(TICKBUS_PARALLEL, true);
    add_actors(fail);
    OK(send_number(owner, tickbus_fixed_id(0), 0));
    OK(send_number(owner, tickbus_fixed_id(0), 1));
    EXPECT(TICKBUS_RACE, tickbus_drain(bus, 0, NULL), "another listener's connection");
    actors[ACTORS - 1].connection = NULL;
    end_actors();
}

TEST(a_job_system_needs_both_its_functions) {
    tickbus_config config = TICKBUS_INIT(tickbus_config);
    config.run_jobs = run_jobs;
    EXPECT(TICKBUS_NULL, tickbus_new(&config, &bus), "together");
}
