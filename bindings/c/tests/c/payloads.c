// Types, and who owns a value.

#include "test.h"

static tickbus_type_info shaped(const char *name, size_t size, size_t align) {
    tickbus_type_info info = TICKBUS_INIT(tickbus_type_info);
    info.name = name;
    info.size = size;
    info.align = align;
    return info;
}

TEST(plain_values_of_every_size_arrive_whole_and_aligned) {
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    for (size_t size = 0; size <= 2 * TICKBUS_INLINE_SIZE; size++) {
        const size_t align = size % 8 ? 1 : size ? size & (~size + 1) : 64;
        tickbus_type_info info = shaped(NULL, size, align);
        // Exactly that large, so that a sanitizer sees a read past its end.
        unsigned char *bytes = malloc(size + !size);
        for (size_t i = 0; i < size; i++) bytes[i] = (unsigned char)(size + i);
        OK(tickbus_send_now(bus, inbox, registered(&info), bytes, size));
        OK(tickbus_take_mail(bus, inbox, &mail));
        CHECK((uintptr_t)tickbus_message_data(&mail.message) % align == 0);
        CHECK(memcmp(tickbus_message_data(&mail.message), bytes, size) == 0);
        tickbus_message_release(&mail.message);
        CHECK(!tickbus_message_data(&mail.message));
        tickbus_message_release(&mail.message);
        free(bytes);
    }
}

typedef struct anchored {
    const struct anchored *self;
} anchored;

static int made, destroyed;

static bool make_anchored(void *user, void *to, const void *from) {
    (void)user, (void)from;
    made++;
    ((anchored *)to)->self = to;
    return true;
}

static void destroy_anchored(void *user, void *value) {
    (void)user;
    destroyed++;
    CHECK(((anchored *)value)->self == value);
}

static bool look(void *user, tickbus_type type, const void *data, tickbus_context *context) {
    (void)user, (void)type, (void)context;
    CHECK(((const anchored *)data)->self == data && (uintptr_t)data % 256 == 0);
    return true;
}

TEST(an_over_aligned_value_that_points_at_itself_is_made_once_and_never_moves) {
    tickbus_type_info info = shaped("anchored", sizeof(anchored), 256);
    tickbus_letter letter = letter_to(inbox, TICKBUS_EVERY | TICKBUS_TIMES);
    tickbus_sender *producer = producer_with(TICKBUS_REDELIVERING);
    tickbus_snapshot *snapshot = NULL;
    anchored value = {NULL};
    info.copy = make_anchored;
    info.destroy = destroy_anchored;
    for (int i = 0; i < 3; i++) OK(tickbus_subscribe(bus, add(look, NULL), NEWS, 0));
    OK(tickbus_subscribe(bus, inbox, NEWS, 0));
    OK(tickbus_keep_last(bus, NEWS, true));
    letter.to = tickbus_to_topic(NEWS);
    letter.times = 2;
    for (letter.period = MS; letter.period <= 100 * MS; letter.period += MS) {
        OK(tickbus_post(producer, &letter, registered(&info), &value, sizeof value, NULL));
    }
    drain(0);
    OK(tickbus_take_snapshot(bus, &snapshot));
    CHECK(drain(200 * MS).delivered == 600);
    OK(tickbus_restore(bus, snapshot));
    CHECK(drain(200 * MS).delivered == 600);
    OK(tickbus_close(producer));
    free_bus();
    CHECK(made == 100 && destroyed == 0);
    OK(tickbus_snapshot_free(snapshot));
    CHECK(destroyed == 100);
}

TEST(a_value_is_destroyed_once_wherever_it_ends) {
    for (box_kind kind = TAKES_BYTES; kind <= MOVES; kind++) {
        tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
        tickbus_sender *producer, *batch;
        tickbus_receiver *receiver;
        new_bus(NULL);
        producer = producer_with(0);
        receiver = receiver_named("log", 1);
        for (int i = 0; i < 2; i++) {
            OK(send_box(owner, inbox, kind, 1));
            OK(send_box(owner, tickbus_fixed_id(1), kind, 2));
            OK(send_box(owner, tickbus_local_id("log"), kind, 3));
        }
        drain(0);
        CHECK(live_boxes == 5 && dead_reason() == TICKBUS_NO_LISTENER);
        OK(tickbus_take_mail(bus, inbox, &mail));
        OK(send_box(owner, inbox, kind, 4));
        OK(send_box(producer, inbox, kind, 5));
        OK(tickbus_open_batch(producer, &batch));
        OK(send_box(batch, inbox, kind, 6));
        free_bus();
        OK(tickbus_close(batch));
        OK(tickbus_close(producer));
        OK(tickbus_receiver_free(receiver));
        CHECK(live_boxes == 1 && number_of(&mail.message) == 1 && live_boxes == 0);
    }
}

static void check_refuses(tickbus_sender *sender, tickbus_status status, box_kind kind) {
    tickbus_letter letter = letter_to(inbox, 0);
    int32_t *box = new_box(7);
    EXPECT(status, tickbus_send(sender, letter.to, BOX[kind], &box, sizeof box), NULL);
    EXPECT(status, tickbus_send_after(sender, 1, letter.to, BOX[kind], &box, sizeof box, NULL),
           NULL);
    EXPECT(status, tickbus_post(sender, &letter, BOX[kind], &box, sizeof box, NULL), NULL);
    CHECK(tickbus_post_timeout(sender, &letter, BOX[kind], &box, sizeof box, 1, NULL) >
          TICKBUS_NONE);
    CHECK(box && *box == 7);
    free_box(box);
}

TEST(a_refused_send_leaves_the_value_with_the_caller) {
    tickbus_config config = TICKBUS_INIT(tickbus_config);
    config.lane_capacity = 1;
    for (box_kind kind = TAKES_BYTES; kind <= MOVES; kind++) {
        tickbus_sender *senders[3];
        new_bus(&config);
        senders[0] = producer_with(0);
        senders[1] = producer_with(TICKBUS_SHARED);
        OK(tickbus_open_batch(senders[1], &senders[2]));
        for (size_t i = 0; i < COUNT(senders); i++) {
            OK(send_number(senders[i], inbox, 1));
            check_refuses(senders[i], TICKBUS_FULL, kind);
        }
        free_bus();
        for (size_t i = 0; i < COUNT(senders); i++) {
            check_refuses(senders[i], TICKBUS_CLOSED, kind);
            OK(tickbus_close(senders[i]));
        }
    }
}

TEST(a_copy_that_fails_or_finds_no_memory_sends_nothing) {
    tickbus_type_info huge = shaped("huge", SIZE_MAX / 2 - 4096, 1);
    EXPECT(TICKBUS_FAILED, send_box(owner, inbox, COPIES, -1),
           "the `copy` of a \"copied box\" failed");
    EXPECT(TICKBUS_NO_MEMORY,
           tickbus_send(owner, tickbus_to(inbox), registered(&huge), "", huge.size), "huge");
    CHECK(drain(0).inboxed == 0);
}

TEST(a_value_is_shared_until_the_other_holders_let_go) {
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    tickbus_snapshot *snapshot = NULL;
    OK(send_box(owner, inbox, MOVES, 1));
    drain(0);
    OK(tickbus_take_snapshot(bus, &snapshot));
    OK(tickbus_take_mail(bus, inbox, &mail));
    CHECK(tickbus_message_is_shared(&mail.message));
    OK(tickbus_snapshot_free(snapshot));
    CHECK(!tickbus_message_is_shared(&mail.message) && number_of(&mail.message) == 1);
}

static tickbus_status post_unique(box_kind kind, int32_t number) {
    tickbus_letter letter = letter_to(inbox, TICKBUS_AFTER | TICKBUS_UNIQUE);
    int32_t *box = new_box(number);
    tickbus_status status = tickbus_post(owner, &letter, BOX[kind], &box, sizeof box, NULL);
    if (kind == COPIES) free_box(box);
    return status;
}

TEST(values_are_compared_by_equal_or_else_as_they_are_saved) {
    OK(post_unique(COPIES, 1));
    OK(post_unique(COPIES, 101));
    OK(post_unique(TAKES_BYTES, 1));
    OK(post_unique(TAKES_BYTES, 101));
    OK(post_unique(TAKES_BYTES, 1));
    CHECK(drain(0).merged == 2 && mail_is("1 1 101"));
}

TEST(values_that_cannot_be_compared_are_both_kept_and_the_drain_says_so) {
    OK(post_unique(TAKES_BYTES, -2));
    OK(post_unique(TAKES_BYTES, -2));
    EXPECT(TICKBUS_FAILED, tickbus_drain(bus, 0, NULL), "the `save` of");
    CHECK(mail_is("-2 -2"));
}

static void count_destruction(void *user, void *value) {
    (void)value;
    count_call(user);
}

TEST(a_name_that_is_registered_again_keeps_its_type_and_takes_the_new_functions) {
    static int by_old, by_new;
    tickbus_type_info info = shaped("reloaded", 0, 1);
    tickbus_type type;
    info.destroy = count_destruction;
    info.user = &by_old;
    type = registered(&info);
    OK(tickbus_send(owner, tickbus_to(inbox), type, NULL, 0));
    info.user = &by_new;
    CHECK(registered(&info).number == type.number && registered(&info).number == type.number);
    free_bus();
    CHECK(by_old == 0 && by_new == 1);

    // Senders that know the first would free what the bus now frees too.
    info.copy = make_anchored;
    EXPECT(TICKBUS_TAKEN, tickbus_register(&info, &type), "reloaded");
    info.copy = NULL;
    info.size = 1;
    EXPECT(TICKBUS_TAKEN, tickbus_register(&info, &type), "reloaded");
}

TEST(a_type_that_cannot_be_is_refused) {
    const tickbus_field outside = {SIZE_MAX, 2}, whole = {0, 4};
    tickbus_type_info info = shaped("odd", 4, 3);
    tickbus_type type;
    EXPECT(TICKBUS_INVALID, tickbus_register(&info, &type), "alignment 3");
    info = shaped("odd", SIZE_MAX, 1);
    EXPECT(TICKBUS_INVALID, tickbus_register(&info, &type), "no type has the size");
    info = shaped("\xff", 4, 4);
    EXPECT(TICKBUS_INVALID, tickbus_register(&info, &type), "UTF-8");
    info.name = "odd";
    info.fields = &outside;
    info.field_count = 1;
    EXPECT(TICKBUS_WRONG_SIZE, tickbus_register(&info, &type), "not inside");
    info.fields = &whole;
    info.destroy = count_destruction;
    EXPECT(TICKBUS_INVALID, tickbus_register(&info, &type), "not by `fields`");
}
