// Snapshots, digests and files.

#include "test.h"

typedef struct {
    uint8_t kind;
    uint64_t amount;
    uint16_t target;
} padded;

static tickbus_type padded_type(void) {
    const tickbus_field fields[] = {TICKBUS_FIELD(padded, kind), TICKBUS_FIELD(padded, amount),
                                    TICKBUS_FIELD(padded, target)};
    tickbus_type_info info = TICKBUS_INIT(tickbus_type_info);
    info.name = "padded";
    info.size = sizeof(padded);
    info.align = offsetof(padded, amount);
    info.fields = fields;
    info.field_count = COUNT(fields);
    return registered(&info);
}

// With a `filler` of -1 the padding is uninitialised, so valgrind sees any use of it.
static void post_padded(int filler, uint16_t target) {
    tickbus_letter letter = letter_to(inbox, TICKBUS_AFTER | TICKBUS_UNIQUE);
    padded *value = malloc(sizeof *value);
    if (filler >= 0) memset(value, filler, sizeof *value);
    value->kind = 1;
    value->amount = 2;
    value->target = target;
    letter.when = 100 * MS;
    OK(tickbus_post(owner, &letter, padded_type(), value, sizeof *value, NULL));
    free(value);
}

static tickbus_status save(tickbus_bytes *file) {
    tickbus_snapshot *snapshot = NULL;
    tickbus_status status;
    OK(tickbus_take_snapshot(bus, &snapshot));
    status = tickbus_snapshot_save(snapshot, file);
    OK(tickbus_snapshot_free(snapshot));
    return status;
}

static tickbus_status load(const void *bytes, size_t size, void (*dropped)(void *, const char *),
                           void *user) {
    tickbus_snapshot *snapshot = NULL;
    tickbus_status status = tickbus_snapshot_load(bytes, size, dropped, user, &snapshot);
    CHECK((status == TICKBUS_OK) == (snapshot != NULL));
    if (snapshot) OK(tickbus_restore(bus, snapshot));
    OK(tickbus_snapshot_free(snapshot));
    return status;
}

TEST(padding_is_never_compared_hashed_or_saved) {
    const int fillers[] = {0, 0xff, -1};
    tickbus_bytes files[3];
    uint64_t sums[3];
    for (size_t i = 0; i < COUNT(fillers); i++) {
        new_bus(NULL);
        post_padded(fillers[i], 3);
        post_padded(0x55, 3);
        CHECK(stats().pending_timers == 1);
        sums[i] = digest();
        OK(save(&files[i]));
        CHECK(sums[i] == sums[0] && files[i].size == files[0].size);
        CHECK(memcmp(files[i].data, files[0].data, files[0].size) == 0);
    }
    new_bus(NULL);
    post_padded(0, 4);
    post_padded(0, 4);
    CHECK(digest() != sums[0]);
    for (size_t i = 0; i < COUNT(files); i++) tickbus_bytes_free(&files[i]);
}

TEST(a_type_that_does_not_say_what_its_value_is_cannot_be_compared_hashed_or_saved) {
    tickbus_type_info info = TICKBUS_INIT(tickbus_type_info);
    tickbus_bytes file;
    uint64_t sum;
    info.size = info.align = 1;
    for (int is_named = 0; is_named <= 1; is_named++) {
        const char *needs = is_named ? "\"opaque\" needs `fields`" : "needs a name";
        tickbus_letter letter;
        tickbus_type type;
        new_bus(NULL);
        letter = letter_to(inbox, TICKBUS_AFTER | TICKBUS_UNIQUE);
        info.name = is_named ? "opaque" : NULL;
        type = registered(&info);
        EXPECT(TICKBUS_UNSUPPORTED, tickbus_post(owner, &letter, type, "", 1, NULL),
               "a unique letter");
        OK(tickbus_send(owner, letter.to, type, "", 1));
        EXPECT(TICKBUS_UNSUPPORTED, tickbus_digest(bus, &sum), needs);
        EXPECT(TICKBUS_UNSUPPORTED, save(&file), needs);
        OK(tickbus_hash_deliveries(bus));
        EXPECT(TICKBUS_UNSUPPORTED, tickbus_drain(bus, 0, NULL), needs);
        OK(tickbus_remove(bus, inbox));
        drain(0);
    }
}

static uint64_t sum_after_delivering(int32_t number, bool hashes) {
    new_bus(NULL);
    if (hashes) OK(tickbus_hash_deliveries(bus));
    OK(send_box(owner, inbox, COPIES, number));
    CHECK(drain(0).inboxed == 1);
    OK(tickbus_remove(bus, inbox));
    return digest();
}

TEST(the_digest_covers_deliveries_when_asked_and_uses_the_types_hash) {
    CHECK(sum_after_delivering(1, false) == sum_after_delivering(2, false));
    CHECK(sum_after_delivering(1, true) != sum_after_delivering(2, true));
    CHECK(sum_after_delivering(1, true) == sum_after_delivering(101, true));
}

TEST(a_restore_keeps_removes_and_brings_back_listeners) {
    int32_t kept = 0, revived = 0;
    int released = 0;
    tickbus_listener_id stays = add(add_up, &kept), goes = add(add_up, &revived);
    tickbus_listener late = {sizeof late, add_up, &released, count_call, NOBODY};
    tickbus_snapshot *snapshot = NULL;
    uint64_t before;
    send_later(owner, 5, stays, 1);
    send_later(owner, 5, goes, 2);
    OK(tickbus_take_snapshot(bus, &snapshot));
    before = digest();
    OK(tickbus_remove(bus, goes));
    OK(tickbus_add(bus, &late, &late.id, NULL));
    drain(5);
    OK(tickbus_restore(bus, snapshot));
    CHECK(released == 1 && digest() == before && drain(5).unhandled == 1 && kept == 2);

    late = (tickbus_listener){sizeof late, add_up, &revived, NULL, goes};
    OK(tickbus_add(bus, &late, NULL, NULL));
    OK(tickbus_restore(bus, snapshot));
    CHECK(drain(5).unhandled == 0 && revived == 2);
    OK(tickbus_snapshot_free(snapshot));
}

TEST(a_snapshot_holds_the_dead_letters_that_are_not_yet_taken) {
    tickbus_snapshot *snapshot = NULL;
    for (int overwrites = 0; overwrites <= 1; overwrites++) {
        publish(1);
        OK(send_number(owner, tickbus_fixed_id(1), 2));
        drain(0);
        CHECK(dead_reason() == TICKBUS_NO_SUBSCRIBERS);
        OK(tickbus_take_snapshot(bus, &snapshot));
        CHECK(dead_reason() == TICKBUS_NO_LISTENER);
        OK(tickbus_restore(bus, snapshot));
        CHECK(dead_reason() == TICKBUS_NO_LISTENER && dead_reason() == TICKBUS_DELIVERED);
    }
    OK(tickbus_snapshot_free(snapshot));
}

TEST(a_rollback_takes_in_a_producers_mail_again_and_confirmed_mail_comes_once) {
    tickbus_sender *producer = producer_with(TICKBUS_REDELIVERING);
    tickbus_snapshot *snapshot = NULL;
    OK(tickbus_only_confirmed(bus, inbox));
    OK(tickbus_take_snapshot(bus, &snapshot));
    OK(send_box(producer, inbox, MOVES, 1));
    drain(MS);
    OK(send_number(producer, inbox, 2));
    OK(tickbus_restore(bus, snapshot));
    OK(tickbus_drain_local(bus, MS, NULL));
    CHECK(mail_is(""));
    OK(tickbus_confirm(bus, 1));
    CHECK(mail_is("1") && stats().confirmed_frame == 1);
    OK(tickbus_snapshot_free(snapshot));
    OK(tickbus_close(producer));
}

// The game in tests/files/0.1.sav. That file stays as it is for good, and is from a little-endian
// machine.
static void play_first_half(void) {
    static int32_t sum;
    tickbus_letter repeat = letter_to(inbox, TICKBUS_EVERY | TICKBUS_TIMES);
    OK(tickbus_subscribe(bus, add(add_up, &sum), NEWS, 0));
    OK(tickbus_keep_last(bus, NEWS, true));
    OK(tickbus_add_clock(bus, &repeat.clock));
    repeat.period = repeat.times = 2;
    post_number(owner, repeat, 5);
    publish(9);
    OK(send_box(owner, inbox, TAKES_BYTES, 1));
    send_later(owner, 20 * MS, inbox, 3);
    post_padded(0, 3);
    drain(16 * MS);
    OK(send_box(owner, inbox, COPIES, 2));
}

static void check_second_half(void) {
    const tickbus_clock turns = {1};
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    const padded *value;
    CHECK(stats().frame == 1 && stats().now == 16 * MS && stats().listeners == 1 &&
          stats().pending_timers == 3);
    OK(tickbus_last(bus, NEWS, &mail.message));
    CHECK(number_of(&mail.message) == 9);
    OK(tickbus_advance(bus, turns, 10));
    drain(4 * MS);
    CHECK(mail_is("1 2 3 5 5"));
    drain(80 * MS);
    OK(tickbus_take_mail(bus, inbox, &mail));
    value = tickbus_message_data(&mail.message);
    CHECK(value->kind == 1 && value->amount == 2 && value->target == 3);
}

TEST(a_game_carries_on_from_its_file) {
    tickbus_bytes file;
    uint64_t before;
    play_first_half();
    before = digest();
    OK(save(&file));
    new_bus(NULL);
    OK(load(file.data, file.size, NULL, NULL));
    CHECK(digest() == before);
    check_second_half();
    tickbus_bytes_free(&file);
}

TEST(a_file_of_the_first_version_opens) {
    static char bytes[8192];
    FILE *file = fopen("tests/files/0.1.sav", "rb");
    CHECK(file != NULL);
    padded_type();
    OK(load(bytes, fread(bytes, 1, sizeof bytes, file), NULL, NULL));
    fclose(file);
    check_second_half();
}

TEST(a_damaged_file_gives_an_error_or_a_bus_that_works) {
    tickbus_bytes file;
    int refused = 0;
    play_first_half();
    OK(save(&file));
    EXPECT(TICKBUS_BAD_FILE, load(file.data, file.size + 1, NULL, NULL), "after its end");
    EXPECT(TICKBUS_BAD_FILE, load(NULL, 0, NULL, NULL), "cut short");
    for (size_t at = 0; at < file.size; at += 7) {
        const uint8_t bit = (uint8_t)(1 << at % 8);
        tickbus_status status;
        EXPECT(TICKBUS_BAD_FILE, load(file.data, at, NULL, NULL), NULL);
        file.data[at] ^= bit;
        status = load(file.data, file.size, NULL, NULL);
        file.data[at] ^= bit;
        CHECK(status == TICKBUS_OK || status == TICKBUS_BAD_FILE || status == TICKBUS_FAILED);
        refused += status != TICKBUS_OK;
        drain(200 * MS);
    }
    CHECK(refused > 0);
    tickbus_bytes_free(&file);
}

TEST(a_save_or_a_load_that_a_type_refuses_leaks_nothing) {
    tickbus_bytes file = {NULL, 0};
    OK(send_box(owner, inbox, MOVES, 1));
    OK(send_box(owner, inbox, MOVES, -3));
    OK(save(&file));
    EXPECT(TICKBUS_FAILED, load(file.data, file.size, NULL, NULL),
           "the `load` of a \"moved box\" failed");
    tickbus_bytes_free(&file);
    OK(send_box(owner, inbox, MOVES, -2));
    EXPECT(TICKBUS_FAILED, save(&file), "the `save` of a \"moved box\" failed");
    CHECK(!file.data);
}

static void note_dropped(void *user, const char *name) {
    CHECK(strcmp(name, "loved box") == 0);
    count_call(user);
    // A load holds no handle, so this may call anything.
    new_bus(NULL);
}

TEST(a_message_of_an_unknown_type_is_an_error_unless_the_game_drops_it) {
    tickbus_bytes file;
    int dropped = 0;
    OK(send_box(owner, inbox, MOVES, 1));
    OK(send_box(owner, inbox, COPIES, 2));
    OK(save(&file));
    for (size_t at = 0; at + 9 <= file.size; at++) {
        if (memcmp(file.data + at, "moved box", 9) == 0) file.data[at] = 'l';
    }
    EXPECT(TICKBUS_BAD_FILE, load(file.data, file.size, NULL, NULL), "registered as \"loved box\"");
    OK(load(file.data, file.size, note_dropped, &dropped));
    drain(0);
    CHECK(dropped == 1 && mail_is("2"));
    tickbus_bytes_free(&file);
}
