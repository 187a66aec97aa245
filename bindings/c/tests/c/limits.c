// Limits, dead letters and the trace.

#include "test.h"

static bool set_timers(void *user, tickbus_type type, const void *data, tickbus_context *context) {
    (void)user;
    OK(tickbus_reply(context, type, data, 4));
    for (int32_t i = 0; i < *(const int32_t *)data; i++) {
        send_later(tickbus_context_sender(context), 1, tickbus_me(context), 0);
    }
    return true;
}

static bool echo(void *user, tickbus_type type, const void *data, tickbus_context *context) {
    (void)user;
    OK(tickbus_send(tickbus_context_sender(context), tickbus_to(tickbus_me(context)), type, data,
                    4));
    return true;
}

TEST(each_limit_makes_a_dead_letter_with_its_reason) {
    tickbus_config config = TICKBUS_INIT(tickbus_config);
    config.max_queued = config.max_requests = 2;
    config.max_timers = config.max_mail = 1;
    new_bus(&config);
    for (int32_t number = 1; number <= 3; number++) OK(send_box(owner, inbox, MOVES, number));
    CHECK(drain(0).dead == 2 && mail_is("1"));
    CHECK(dead_reason() == TICKBUS_QUEUE_FULL && dead_reason() == TICKBUS_INBOX_FULL);
    OK(send_number(owner, add(set_timers, NULL), 2));
    CHECK(drain(0).refused == 1);
    CHECK(dead_reason() == TICKBUS_NO_SENDER && dead_reason() == TICKBUS_TOO_MANY_REQUESTS);
    send_later(owner, 1, inbox, 1);
    CHECK(dead_reason() == TICKBUS_TOO_MANY_TIMERS && dead_reason() == TICKBUS_DELIVERED);
}

TEST(late_and_unheard_letters_die_and_harmless_ones_are_only_counted) {
    tickbus_letter late = letter_to(inbox, TICKBUS_AFTER | TICKBUS_EXPIRES_AFTER);
    late.when = late.life = 1;
    post_number(owner, late, 1);
    CHECK(drain(3).dead == 1 && dead_reason() == TICKBUS_EXPIRED);
    post_number(owner, letter_to(tickbus_fixed_id(1), TICKBUS_HARMLESS), 1);
    publish(1);
    CHECK(drain(0).dead == 2);
    CHECK(dead_reason() == TICKBUS_NO_SUBSCRIBERS && dead_reason() == TICKBUS_DELIVERED);
}

TEST(dead_letters_past_the_limit_are_only_counted) {
    tickbus_config config = TICKBUS_INIT(tickbus_config);
    config.max_dead_letters = 1;
    for (int drops = 0; drops <= 1; drops++) {
        config.drop_dead_letters = drops;
        new_bus(&config);
        for (int i = 0; i < 3; i++) OK(send_box(owner, tickbus_fixed_id(1), TAKES_BYTES, i));
        CHECK(drain(0).dead == 3 && live_boxes == !drops);
    }
}

TEST(rounds_and_catching_up_are_limited) {
    tickbus_config config = TICKBUS_INIT(tickbus_config);
    tickbus_letter repeat;
    tickbus_report report;
    config.max_rounds = 3;
    config.max_catch_up = 2;
    new_bus(&config);
    repeat = letter_to(inbox, TICKBUS_EVERY);
    repeat.period = 1;
    post_number(owner, repeat, 1);
    OK(send_number(owner, add(echo, NULL), 1));
    report = drain(10);
    CHECK(report.rounds == 3 && report.held_over == 1 && report.inboxed == 2 &&
          report.skipped == 8);
}

TEST(exact_timing_and_merging_with_what_waits_are_settings) {
    tickbus_config config = TICKBUS_INIT(tickbus_config);
    for (int on = 0; on <= 1; on++) {
        tickbus_letter letter;
        config.exact_timing = config.merge_waiting = on;
        new_bus(&config);
        OK(send_number(owner, add(set_timers, NULL), 1));
        CHECK((drain(5).delivered > 1) == on);

        new_bus(&config);
        letter = letter_to(inbox, 0);
        letter.keep = TICKBUS_KEEP_LATEST;
        OK(tickbus_set_budget(bus, 1));
        OK(send_number(owner, inbox, 1));
        post_number(owner, letter, 2);
        drain(0);
        post_number(owner, letter, 3);
        drain(0);
        drain(0);
        CHECK(mail_is(on ? "1 3" : "1 2 3"));
    }
}

TEST(the_trace_and_a_dead_letter_show_names_and_descriptions) {
    const tickbus_topic alarm = {tickbus_hash_name("a")};
    tickbus_letter letter = letter_to(inbox, TICKBUS_AFTER);
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    tickbus_bytes text;
    int32_t *box = new_box(12);
    CHECK(alarm.number == UINT64_C(0xaf63dc4c8601ec8c));
    NONE(tickbus_trace_text(bus, &text));
    OK(tickbus_start_trace(bus, 100));
    OK(tickbus_set_name(bus, tickbus_to_topic(alarm), "alarm"));
    EXPECT(TICKBUS_TAKEN, tickbus_set_name(bus, tickbus_to_topic(alarm), "bell"), "alarm");
    OK(tickbus_set_key_name(bus, KEY, "poison"));
    OK(tickbus_send(owner, tickbus_to_topic(alarm), BOX[TAKES_BYTES], &box, sizeof box));
    letter.keep = TICKBUS_KEEP_FIRST;
    letter.key = KEY;
    post_number(owner, letter, 1);
    post_number(owner, letter, 1);
    drain(0);
    OK(tickbus_trace_text(bus, &text));
    CHECK(strlen((char *)text.data) == text.size && strstr((char *)text.data, "box of 12"));
    CHECK(strstr((char *)text.data, "alarm") && strstr((char *)text.data, "poison"));
    tickbus_bytes_free(&text);
    CHECK(!text.data && !text.size);

    OK(tickbus_take_dead_letter(bus, &mail, &text));
    CHECK(strstr((char *)text.data, "alarm") && mail.to.bits == alarm.number &&
          number_of(&mail.message) == 12);
    tickbus_bytes_free(&text);
    OK(tickbus_start_trace(bus, 0));
    NONE(tickbus_trace_text(bus, &text));
}

static void describe_badly(void *user, const void *value, tickbus_writer *writer) {
    (void)user, (void)value;
    OK(tickbus_write(writer, "a\nb\0c\xff", 6));
}

static void check_one_line(tickbus_bytes *text) {
    CHECK(strlen((char *)text->data) == text->size && !strstr((char *)text->data, "a\nb"));
    tickbus_bytes_free(text);
}

TEST(a_description_cannot_break_a_line_or_end_the_text) {
    tickbus_type_info info = TICKBUS_INIT(tickbus_type_info);
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    tickbus_bytes text;
    info.align = 1;
    info.describe = describe_badly;
    OK(tickbus_start_trace(bus, 8));
    OK(tickbus_send(owner, tickbus_to_topic(NEWS), registered(&info), NULL, 0));
    drain(0);
    OK(tickbus_trace_text(bus, &text));
    check_one_line(&text);
    OK(tickbus_take_dead_letter(bus, &mail, &text));
    check_one_line(&text);
}

TEST(a_reserve_checks_its_letter_and_sets_no_timer) {
    new_bus(NULL);
    tickbus_letter like = TICKBUS_INIT(tickbus_letter);
    like.to = tickbus_to(inbox);
    like.period = 5;
    CHECK(tickbus_reserve_timers(bus, 1000, &like) == TICKBUS_INVALID);
    like.flags = TICKBUS_EVERY | TICKBUS_UNIQUE;
    OK(tickbus_reserve_timers(bus, 1000, &like));
    CHECK(drain(10).inboxed == 0);
}
