// A letter's options, cancels, changes of timers, and clocks.

#include "test.h"

static tickbus_letter after(uint64_t delay, uint32_t flags, uint32_t keep) {
    tickbus_letter letter = letter_to(inbox, TICKBUS_AFTER | flags);
    letter.when = delay;
    letter.keep = keep;
    if (keep) letter.key = KEY;
    return letter;
}

static uint64_t next_due(void) {
    uint64_t due = TICKBUS_FOREVER;
    CHECK(tickbus_next_due(bus, BUS_TIME, &due) <= TICKBUS_NONE);
    return due;
}

TEST(a_timer_fires_on_time_unless_it_is_cancelled) {
    tickbus_letter at = letter_to(inbox, TICKBUS_AT);
    tickbus_timer_id doomed = send_later(owner, 5, inbox, 1);
    tickbus_timer_id none = post_number(owner, letter_to(inbox, 0), 2);
    send_later(owner, 10, inbox, 3);
    OK(tickbus_cancel(owner, doomed));
    NONE(tickbus_cancel(owner, doomed));
    NONE(tickbus_cancel(owner, none));
    CHECK(!none.low && !none.high && stats().pending_timers == 1 && next_due() == 10);
    CHECK(drain(9).cancelled == 1 && mail_is("2"));
    at.when = 10;
    post_number(owner, at, 4);
    drain(1);
    CHECK(mail_is("3 4") && next_due() == TICKBUS_FOREVER);
}

TEST(a_repeat_has_a_count_and_ends_with_its_owner) {
    tickbus_letter letter = letter_to(inbox, TICKBUS_EVERY | TICKBUS_TIMES);
    tickbus_report report = TICKBUS_INIT(tickbus_report);
    letter.period = 10;
    letter.times = 3;
    post_number(owner, letter, 1);
    letter.owner = inbox;
    post_number(owner, letter, 2);
    drain(10);
    OK(tickbus_cancel_owned(bus, inbox));
    OK(tickbus_run_for(bus, 100, &report));
    CHECK(report.inboxed == 2 && mail_is("1 2 1 1"));
}

TEST(duplicates_are_dropped_within_the_window) {
    tickbus_letter narrow = after(120 * MS, TICKBUS_UNIQUE_WITHIN, 0);
    post_number(owner, after(100 * MS, TICKBUS_UNIQUE, 0), 1);
    post_number(owner, after(150 * MS, TICKBUS_UNIQUE, 0), 1);
    post_number(owner, after(150 * MS, TICKBUS_UNIQUE, 0), 2);
    narrow.window = 10 * MS;
    post_number(owner, narrow, 1);
    narrow.when += 10 * MS - 1;
    post_number(owner, narrow, 1);
    CHECK(drain(200 * MS).merged == 2 && mail_is("1 1 2"));
}

TEST(a_key_keeps_the_first_or_the_latest_or_stacks) {
    const struct {
        uint32_t keep;
        uint64_t due;
        const char *mail;
    } cases[] = {
        {TICKBUS_KEEP_FIRST, 10, "1"}, {TICKBUS_KEEP_LATEST, 20, "2"}, {TICKBUS_STACK, 30, "1"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        uint64_t due;
        new_bus(NULL);
        post_number(owner, after(10, 0, cases[i].keep), 1);
        post_number(owner, after(20, 0, cases[i].keep), 2);
        OK(tickbus_key_due(owner, tickbus_to(inbox), KEY, &due, NULL));
        drain(30);
        CHECK(due == cases[i].due && mail_is(cases[i].mail));
        NONE(tickbus_key_due(owner, tickbus_to(inbox), KEY, &due, NULL));
    }
}

TEST(a_refresh_keeps_the_beat) {
    tickbus_letter letter = after(10, TICKBUS_EVERY, TICKBUS_REFRESH);
    letter.period = 10;
    post_number(owner, letter, 1);
    drain(5);
    post_number(owner, letter, 2);
    drain(5);
    CHECK(mail_is("2"));
    OK(tickbus_cancel_key(owner, letter.to, KEY));
    NONE(tickbus_cancel_key(owner, letter.to, KEY));
}

TEST(a_cooldown_drops_letters_for_its_span) {
    tickbus_letter letter = after(10, 0, TICKBUS_COOLDOWN);
    letter.flags = 0;
    for (int32_t number = 1; number <= 3; number++) {
        post_number(owner, letter, number);
        drain(6);
    }
    CHECK(mail_is("1 3"));
}

TEST(urgent_mail_passes_what_a_budget_holds_over) {
    OK(tickbus_set_budget(bus, 1));
    for (int32_t number = 1; number <= 3; number++) OK(send_number(owner, inbox, number));
    CHECK(drain(0).held_over == 2);
    post_number(owner, letter_to(inbox, TICKBUS_URGENT), 4);
    OK(tickbus_set_budget(bus, 0));
    drain(0);
    CHECK(mail_is("1 4 2 3"));
}

TEST(each_change_moves_a_timer) {
    const struct {
        uint32_t kind;
        uint64_t time;
        double speed;
        uint64_t due;
    } steps[] = {{TICKBUS_EXTEND, 20, 0, 130},
                 {TICKBUS_SHORTEN, 5, 0, 125},
                 {TICKBUS_DUE_AFTER, 40, 0, 50},
                 {TICKBUS_DUE_AT, 70, 0, 70},
                 {TICKBUS_PAUSE, 0, 0, TICKBUS_FOREVER},
                 {TICKBUS_RESUME, 0, 0, 70},
                 {TICKBUS_SPEED, 0, 2, 40}};
    for (uint32_t select = TICKBUS_BY_TIMER; select <= TICKBUS_BY_OWNER; select++) {
        tickbus_change change = TICKBUS_INIT(tickbus_change);
        tickbus_letter letter;
        new_bus(NULL);
        drain(10);
        NONE(tickbus_retime(owner, &change));
        letter = after(100, 0, TICKBUS_KEEP_FIRST);
        letter.owner = change.owner = inbox;
        change.timer = post_number(owner, letter, 1);
        change.select = select;
        change.to = letter.to;
        change.key = KEY;
        for (size_t i = 0; i < COUNT(steps); i++) {
            change.kind = steps[i].kind;
            change.time = steps[i].time;
            change.speed = steps[i].speed;
            OK(tickbus_retime(owner, &change));
            CHECK(next_due() == steps[i].due);
        }
    }
}

static bool note_turn(void *user, tickbus_type type, const void *data, tickbus_context *context) {
    const tickbus_clock turns = {1}, other = {2};
    (void)type, (void)data;
    NONE(tickbus_due_on(context, other, user));
    OK(tickbus_due_on(context, turns, user));
    return true;
}

TEST(a_clock_moves_only_when_it_is_advanced) {
    tickbus_letter letter = after(2, 0, TICKBUS_KEEP_FIRST);
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    tickbus_clock turns, clock;
    uint64_t time, seen = 0;
    OK(tickbus_add_clock(bus, &turns));
    letter.clock = turns;
    post_number(owner, letter, 1);
    letter.to = tickbus_to(add(note_turn, &seen));
    post_number(owner, letter, 1);
    OK(tickbus_key_due(owner, letter.to, KEY, &time, &clock));
    CHECK(time == 2 && clock.number == turns.number && drain(1000 * MS).inboxed == 0);
    OK(tickbus_advance(bus, turns, 3));
    OK(tickbus_next_due(bus, turns, &time));
    CHECK(time == 2);
    OK(tickbus_now(owner, turns, &time));
    drain(0);
    OK(tickbus_take_mail(bus, inbox, &mail));
    CHECK(time == 3 && seen == 2 && mail.due == 2 && mail.clock.number == turns.number &&
          mail.frame == 2);
}

// Sets three timers through a sender, cancels two and delays the third.
static void set_and_change(tickbus_sender *sender) {
    tickbus_change change = TICKBUS_INIT(tickbus_change);
    OK(tickbus_cancel(sender, send_later(sender, 10, inbox, 1)));
    post_number(sender, after(10, 0, TICKBUS_KEEP_FIRST), 2);
    OK(tickbus_cancel_key(sender, tickbus_to(inbox), KEY));
    change.timer = send_later(sender, 10, inbox, 3);
    change.kind = TICKBUS_EXTEND;
    change.time = 5;
    OK(tickbus_retime(sender, &change));
}

static bool set_in_handler(void *user, tickbus_type type, const void *data,
                           tickbus_context *context) {
    (void)user, (void)type, (void)data;
    set_and_change(tickbus_context_sender(context));
    return true;
}

TEST(every_kind_of_sender_sets_cancels_and_changes_timers) {
    tickbus_sender *own = producer_with(0), *shared = producer_with(TICKBUS_SHARED), *batch;
    set_and_change(own);
    set_and_change(shared);
    OK(tickbus_open_batch(own, &batch));
    set_and_change(batch);
    OK(tickbus_close(batch));
    OK(send_number(owner, add(set_in_handler, NULL), 1));
    drain(0);
    CHECK(drain(14).inboxed == 0 && drain(1).inboxed == 4 && mail_is("3 3 3 3"));
    OK(tickbus_close(own));
    OK(tickbus_close(shared));
}

TEST(a_stepper_turns_real_time_into_steps) {
    tickbus_stepper_stats counts = TICKBUS_INIT(tickbus_stepper_stats);
    tickbus_stepper *stepper;
    uint64_t dt;
    EXPECT(TICKBUS_INVALID, tickbus_stepper_new(0, &stepper), "rate");
    OK(tickbus_stepper_new(100, &stepper));
    EXPECT(TICKBUS_INVALID, tickbus_stepper_set_speed(stepper, -1), "speed");
    OK(tickbus_stepper_set_speed(stepper, 0.5));
    OK(tickbus_stepper_advance(stepper, 30 * MS));
    OK(tickbus_stepper_step(stepper, &dt));
    NONE(tickbus_stepper_step(stepper, &dt));
    OK(tickbus_stepper_get_stats(stepper, &counts));
    CHECK(dt == 10 * MS && counts.steps == 1 && counts.time == dt && counts.until_step == 10 * MS);
    CHECK(counts.blend > 0.49f && counts.blend < 0.51f && counts.dropped == 0);

    OK(tickbus_stepper_set_max_catch_up(stepper, 50 * MS));
    OK(tickbus_stepper_advance(stepper, 200 * MS));
    OK(tickbus_stepper_set_paused(stepper, true));
    while (tickbus_stepper_step(stepper, &dt) == TICKBUS_OK) {
    }
    OK(tickbus_stepper_get_stats(stepper, &counts));
    CHECK(counts.dropped > 0 && counts.until_step == TICKBUS_FOREVER);
    tickbus_stepper_free(stepper);
}

TEST(smoothing_gives_one_step_to_each_noisy_frame) {
    for (int smooth = 0; smooth <= 1; smooth++) {
        tickbus_stepper *stepper;
        uint64_t dt;
        int uneven = 0;
        OK(tickbus_stepper_new(100, &stepper));
        OK(tickbus_stepper_set_smoothing(stepper, smooth));
        for (int frame = 0; frame < 100; frame++) {
            int steps = 0;
            OK(tickbus_stepper_advance(stepper, frame % 2 ? 10 * MS + 50000 : 10 * MS - 50000));
            while (tickbus_stepper_step(stepper, &dt) == TICKBUS_OK) steps++;
            uneven += frame >= 50 && steps != 1;
        }
        CHECK(uneven == (smooth ? 0 : 50));
        tickbus_stepper_free(stepper);
    }
}
