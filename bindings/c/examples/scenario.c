// The twin of scenario.rs, which must print the same lines: `scenario SEED`.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tickbus.h>

#define MS UINT64_C(1000000)

typedef struct {
    tickbus_type type;
    size_t size;
    union {
        uint32_t small;
        uint64_t large[5];
    } data;
} message;

// The three arguments that give a message.
#define PARTS(message) (message).type, &(message).data, (message).size

static tickbus_type small_type, large_type;
static tickbus_listener_id worker_id, ids[8];
static tickbus_timer_id timers[4];
static tickbus_clock turns;
static tickbus_bus *bus;
static tickbus_sender *owner, *producer;
static uint64_t seed;

// Returns false for `TICKBUS_NONE`.
static bool must(tickbus_status status) {
    if (status > TICKBUS_NONE) {
        fprintf(stderr, "tickbus: %s\n", tickbus_last_error());
        exit(1);
    }
    return status == TICKBUS_OK;
}

static uint32_t below(uint32_t bound) {
    seed = seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(seed >> 33) % bound;
}

static tickbus_type plain_type(size_t size, size_t align) {
    const tickbus_field whole = {0, size};
    tickbus_type_info info = {.struct_size = sizeof info,
                              .size = size,
                              .align = align,
                              .fields = &whole,
                              .field_count = 1};
    tickbus_type type;
    must(tickbus_register(&info, &type));
    return type;
}

static message message_of(uint32_t value) {
    if (value % 3) return (message){small_type, sizeof value, {.small = value}};
    return (message){large_type, 5 * sizeof(uint64_t), {.large = {1, 2, 3, 4, value}}};
}

static uint32_t value_of(tickbus_type type, const void *data) {
    return type.number == small_type.number ? *(const uint32_t *)data
                                            : (uint32_t)((const uint64_t *)data)[4];
}

static uint32_t take_value(tickbus_mail *mail) {
    uint32_t value = value_of(mail->message.type, tickbus_message_data(&mail->message));
    tickbus_message_release(&mail->message);
    return value;
}

static bool act(void *user, tickbus_type type, const void *data, tickbus_context *context) {
    const uint32_t value = value_of(type, data);
    const message next = message_of(value / 16);
    const tickbus_topic topic = {value / 16 % 2};
    const tickbus_address me = tickbus_to(tickbus_me(context));
    const tickbus_letter latest = {.struct_size = sizeof latest,
                                   .to = me,
                                   .flags = TICKBUS_AFTER,
                                   .when = 20 * MS,
                                   .keep = TICKBUS_KEEP_LATEST,
                                   .key = {1}};
    tickbus_sender *sender = tickbus_context_sender(context);
    tickbus_delivery seen = TICKBUS_INIT(tickbus_delivery);
    (void)user;
    must(tickbus_get_delivery(context, &seen));
    printf("call %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu32 "\n",
           seen.frame, me.bits, seen.from.bits, seen.to.bits, seen.due, value);
    switch (value < 16 ? 15 : value % 16) {
    case 0:
    case 1: must(tickbus_reply(context, PARTS(next))); break;
    case 2: must(tickbus_send(sender, tickbus_to_topic(topic), PARTS(next))); break;
    case 3: must(tickbus_send_after(sender, value % 50 * MS, me, PARTS(next), NULL)); break;
    case 4: must(tickbus_post(sender, &latest, PARTS(next), NULL)); break;
    case 5: must(tickbus_cancel_key(sender, me, latest.key)); break;
    case 6: must(tickbus_context_subscribe(context, topic, (int32_t)(value % 5))); break;
    case 7: must(tickbus_context_unsubscribe(context, topic)); break;
    case 8: must(tickbus_send(sender, tickbus_to(worker_id), PARTS(next))); break;
    case 9:
        if (value % 100 == 1) must(tickbus_context_remove(context, seen.me));
    }
    return value % 7 != 0;
}

static tickbus_listener_id add_actor(tickbus_listener_id id) {
    const tickbus_listener listener = {.struct_size = sizeof listener, .handler = act, .id = id};
    must(tickbus_add(bus, &listener, &id, NULL));
    return id;
}

static void post(tickbus_sender *sender, tickbus_address to, uint32_t value,
                 tickbus_listener_id other, tickbus_timer_id *timer) {
    const uint32_t span = below(60);
    const tickbus_key key = {below(3)};
    const uint32_t kind = below(12);
    const uint64_t time = span * MS;
    const message sent = message_of(kind == 6 || kind == 7 ? value % 4 : value);
    const uint32_t repeats = TICKBUS_EVERY | TICKBUS_TIMES;
    tickbus_letter letters[] = {
        {.flags = TICKBUS_URGENT, .from = other},
        {.flags = TICKBUS_AFTER, .when = time, .keep = TICKBUS_KEEP_FIRST, .key = key},
        {.keep = TICKBUS_KEEP_LATEST, .key = key},
        {.flags = repeats, .period = time, .times = 3, .keep = TICKBUS_REFRESH, .key = key},
        {.flags = TICKBUS_AFTER, .when = time, .keep = TICKBUS_STACK, .key = key},
        {.when = time, .keep = TICKBUS_COOLDOWN, .key = key},
        {.flags = TICKBUS_AFTER | TICKBUS_UNIQUE, .when = time},
        {.flags = TICKBUS_AFTER | TICKBUS_UNIQUE_WITHIN, .when = time, .window = 10 * MS},
        {.flags = TICKBUS_AFTER | TICKBUS_HARMLESS, .clock = turns, .when = span % 4},
        {.flags = TICKBUS_AT | TICKBUS_EXPIRES_AFTER, .when = 80 * time, .life = 8 * MS},
        {.flags = repeats, .period = time, .times = 5, .owner = other},
        {.from = other},
    };
    letters[kind].struct_size = sizeof(tickbus_letter);
    letters[kind].to = to;
    must(tickbus_post(sender, &letters[kind], PARTS(sent), timer));
}

static void send_batch(tickbus_address to, uint32_t value) {
    tickbus_sender *batch;
    must(tickbus_open_batch(producer, &batch));
    for (uint32_t nth = 0; nth < 3; nth++) {
        const message sent = message_of(value + nth);
        must(tickbus_send(batch, to, PARTS(sent)));
    }
    must(tickbus_close(batch));
}

static void make_one_call(void) {
    const uint32_t target = below(10);
    const tickbus_address to =
        target < 8 ? tickbus_to(ids[target]) : tickbus_to_topic((tickbus_topic){target % 2});
    const uint32_t value = below(100000);
    tickbus_listener_id *other = &ids[below(8)], taker;
    const uint32_t slot = below(4);
    const message sent = message_of(value);
    const tickbus_change extend = {.struct_size = sizeof extend,
                                   .timer = timers[slot],
                                   .kind = TICKBUS_EXTEND,
                                   .time = 30 * MS};
    const tickbus_change speed = {.struct_size = sizeof speed,
                                  .select = TICKBUS_BY_OWNER,
                                  .owner = *other,
                                  .kind = TICKBUS_SPEED,
                                  .speed = (1 + value % 4) / 2.0};
    switch (below(16)) {
    case 0:
    case 1: must(tickbus_send(owner, to, PARTS(sent))); break;
    case 2:
        must(tickbus_send_after(owner, value % 200 * MS, to, PARTS(sent), &timers[slot]));
        break;
    case 3:
    case 4:
    case 5:
    case 6: post(owner, to, value, *other, &timers[slot]); break;
    case 7: post(producer, to, value, *other, &timers[slot]); break;
    case 8: send_batch(to, value); break;
    case 9: printf("cancel %d\n", must(tickbus_cancel(owner, timers[slot]))); break;
    case 10: must(tickbus_retime(owner, &extend)); break;
    case 11: must(tickbus_retime(owner, &speed)); break;
    case 12:
        must(tickbus_offer(bus, (tickbus_topic){slot % 2}, PARTS(sent), &taker));
        printf("offer %" PRIu64 "\n", taker.bits);
        break;
    case 13: printf("now %d\n", must(tickbus_send_now(bus, *other, PARTS(sent)))); break;
    case 14: must(tickbus_advance(bus, turns, 1)); break;
    default:
        if (must(tickbus_contains(bus, *other))) {
            must(tickbus_set_budget(bus, slot == 0 ? 12 : 0));
        } else {
            *other = add_actor((tickbus_listener_id){0});
        }
    }
}

static void play_and_undo_ten_frames(void) {
    const message sent = message_of(1);
    tickbus_snapshot *saved = NULL;
    must(tickbus_take_snapshot(bus, &saved));
    for (int frame = 0; frame < 10; frame++) {
        must(tickbus_send(owner, tickbus_to(ids[0]), PARTS(sent)));
        must(tickbus_drain_local(bus, 16 * MS, NULL));
    }
    must(tickbus_restore(bus, saved));
    must(tickbus_snapshot_free(saved));
}

static void end_frame(tickbus_listener_id inbox, tickbus_receiver *worker) {
    tickbus_report report = TICKBUS_INIT(tickbus_report);
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    must(tickbus_drain(bus, 16 * MS, &report));
    printf("report %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64
           "\n",
           report.delivered, report.unhandled, report.inboxed, report.dead, report.cancelled,
           report.merged, report.held_over);
    while (must(tickbus_take_mail(bus, inbox, &mail))) {
        printf("mail %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu32 "\n", mail.frame, mail.from.bits,
               mail.to.bits, take_value(&mail));
    }
    while (must(tickbus_take_dead_letter(bus, &mail, NULL))) {
        printf("dead %" PRIu64 " %" PRIu32 "\n", mail.to.bits, take_value(&mail));
    }
    while (must(tickbus_recv(worker, 0, &mail))) {
        const message answer = message_of(take_value(&mail) + 1);
        must(tickbus_receiver_reply(worker, mail.from, PARTS(answer)));
    }
}

int main(int argc, char **argv) {
    const tickbus_config config = {.struct_size = sizeof config, .max_rounds = 4};
    const tickbus_listener_id issued = {0};
    tickbus_receiver *worker;
    if (argc != 2 || sscanf(argv[1], "%" SCNu64, &seed) != 1) {
        fputs("usage: scenario SEED\n", stderr);
        return 2;
    }
    small_type = plain_type(sizeof(uint32_t), sizeof(uint32_t));
    large_type = plain_type(5 * sizeof(uint64_t), sizeof(uint64_t));
    worker_id = tickbus_local_id("worker");
    must(tickbus_new(&config, &bus));
    owner = tickbus_bus_sender(bus);
    for (int i = 0; i < 7; i++) ids[i] = add_actor(i < 6 ? issued : tickbus_fixed_id(7));
    must(tickbus_add_inbox(bus, issued, &ids[7]));
    must(tickbus_subscribe(bus, ids[7], (tickbus_topic){0}, 0));
    must(tickbus_keep_last(bus, (tickbus_topic){1}, true));
    must(tickbus_add_clock(bus, &turns));
    must(tickbus_open_producer(owner, 0, &producer));
    must(tickbus_add_receiver(bus, worker_id, 1000, 0, &worker));

    for (int turn = 0; turn < 300; turn++) {
        if (turn == 100) play_and_undo_ten_frames();
        for (int i = 0; i < 8; i++) make_one_call();
        end_frame(ids[7], worker);
    }
    must(tickbus_receiver_free(worker));
    must(tickbus_close(producer));
    must(tickbus_free(bus));
    return 0;
}
