// Durations, clocks and the stepper. The scenario covers the options of letters.

#include <limits>

#include "test.hpp"

using std::chrono::duration;

static_assert(Duration(1.5s).nanos() == 1'500'000'000 && Duration(0.3s).nanos() == 300'000'000);
static_assert(Duration(duration<int, std::ratio<1, 60>>(90)).nanos() == 1'500'000'000);
static_assert(Duration(duration<long long, std::pico>(2'500)).nanos() == 2);
static_assert(Duration(-1ms).nanos() == 0 && Duration(-1e300s).nanos() == 0);
static_assert(Duration(std::chrono::hours::min()).nanos() == 0);
static_assert(Duration(std::chrono::hours::max()).nanos() == UINT64_MAX);
static_assert(Duration(18'446'744'073s).nanos() == 18'446'744'073'000'000'000u);
static_assert(Duration(18'446'744'074s).nanos() == UINT64_MAX && Duration(1e300s).nanos() == UINT64_MAX);

TEST(a_negative_delay_is_due_at_once_and_a_huge_one_never) {
    Bus bus;
    Log log(bus);
    bus.drain(1s);
    bus.send_after(std::chrono::hours::max(), log.id, 1);
    bus.send_after(duration<float>(std::numeric_limits<float>::infinity()), log.id, 2);
    bus.send_after(-5s, log.id, 3);
    bus.drain(-1s);
    CHECK(log.take() == Ints{3} && bus.now() == 1s);
    bus.drain(1'000'000h);
    CHECK(log.take().empty() && bus.pending_timers() == 2 && !bus.next_due());
    bus.send_after(2'000'000h, log.id, 4);
    CHECK(bus.next_due() == std::chrono::nanoseconds::max());
}

TEST(a_timer_can_be_paused_moved_and_cancelled) {
    Bus bus;
    Log log(bus);
    const Key key(1);
    bus.reserve_timers(100, Letter(log.id).after(2s).keep_first(key));
    const TimerId timer = bus.post(Letter(log.id).after(2s).keep_first(key).owned_by(log.id), 1);
    CHECK(bus.retime(timer, Change::pause()) && bus.drain(5s).delivered == 0);
    CHECK(bus.retime({log.id, key}, Change::resume()) && bus.key_due(log.id, key) == Time(7s));
    CHECK(bus.retime(timer, Change::shorten(1s)) && bus.next_due() == 6s);
    CHECK(bus.retime(timer, Change::after(3s)) && bus.next_due() == 8s);
    CHECK(bus.retime(timer, Change::at(9s)) && bus.next_due() == 9s && bus.pending_timers() == 1);
    CHECK(bus.cancel_owned(log.id) && !bus.cancel(timer) && !bus.cancel_key(log.id, key) &&
          !bus.cancel(TimerId()));
    CHECK(!bus.next_due() && !bus.key_due(log.id, key) && !bus.post(Letter(log.id), 2));
}

TEST(a_clock_moves_only_when_it_is_advanced) {
    Bus bus;
    const Clock turns = bus.add_clock();
    const ListenerId id =
        bus.adopt([&](int, Context &cx) { CHECK(cx.due_on(turns) == 2u && cx.now_on(turns) == 3); });
    bus.send_after(turns.units(2), id, 1);
    CHECK(bus.run_for(1h).delivered == 0 && bus.next_due_on(turns) == 2u);
    bus.advance(turns, 3);
    CHECK(bus.drain(0s).delivered == 1);
}

TEST(a_stepper_turns_elapsed_time_into_steps) {
    Stepper stepper(100);
    stepper.advance(25ms);
    CHECK(stepper.step() == 10ms && stepper.step() == 10ms && !stepper.step());
    CHECK(stepper.steps() == 2 && stepper.time() == 20ms && stepper.blend() == 0.5f);
    stepper.set_speed(2);
    CHECK(stepper.until_step() == 2500us);
    stepper.set_max_catch_up(20ms);
    stepper.advance(1s);
    while (stepper.step()) {
    }
    stepper.set_paused(true);
    CHECK(stepper.dropped() > 900ms && !stepper.until_step());
}

#if TICKBUS_EXCEPTIONS
TEST(a_time_that_makes_no_sense_is_an_error) {
    Bus bus;
    const duration<double> nan(std::numeric_limits<double>::quiet_NaN());
    CHECK(fails(TICKBUS_INVALID, "not a number", [&] { bus.drain(nan); }) && bus.frame() == 0);
    CHECK(fails(TICKBUS_INVALID, "one clock",
                [&] { Letter(Topic(1)).after(1s).every(bus.add_clock().units(1)); }));
}
#endif
