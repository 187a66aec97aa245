// Fixed steps for the game's loop.

#pragma once

#include "time.hpp"

namespace tickbus {

/// Turns elapsed time into fixed steps, exactly. It reads no clock, so it fits any loop:
///
///     stepper.advance(elapsed);
///     while (auto dt = stepper.step()) bus.drain(*dt);
///     render(stepper.blend());
class Stepper {
public:
    /// Takes `rate` steps in a second of game time, from 0.000001 to 1,000,000.
    explicit Stepper(double rate) {
        tickbus_stepper *made = nullptr;
        detail::check(tickbus_stepper_new(rate, &made));
        handle_.reset(made);
    }

    /// Lets real time pass.
    void advance(Duration elapsed) { detail::check(tickbus_stepper_advance(handle_.get(), elapsed.nanos())); }

    /// Takes the next step if one is due, and gives its length.
    std::optional<std::chrono::nanoseconds> step() {
        std::uint64_t dt = 0;
        if (!detail::check(tickbus_stepper_step(handle_.get(), &dt))) return std::nullopt;
        return detail::from_nanos(dt);
    }

    void set_paused(bool paused) { detail::check(tickbus_stepper_set_paused(handle_.get(), paused)); }
    /// The seconds of game time in a real second. That changes how often steps come, not their length.
    void set_speed(double speed) { detail::check(tickbus_stepper_set_speed(handle_.get(), speed)); }
    /// How long a step may be overdue before further time is dropped: 250 ms by default.
    void set_max_catch_up(Duration limit) {
        detail::check(tickbus_stepper_set_max_catch_up(handle_.get(), limit.nanos()));
    }
    /// Keeps the steps even when frame times are noisy, as they are under vsync. Off by default.
    void set_smoothing(bool on) { detail::check(tickbus_stepper_set_smoothing(handle_.get(), on)); }

    std::uint64_t steps() const { return stats().steps; }
    /// The game time that the steps add up to.
    std::chrono::nanoseconds time() const { return detail::from_nanos(stats().time); }
    /// All the real time that was dropped because the steps would have fallen too far behind.
    std::chrono::nanoseconds dropped() const { return detail::from_nanos(stats().dropped); }
    /// How far time has got from the last step towards the next, from 0 to below 1.
    float blend() const { return stats().blend; }

    /// The real time until the next step is due. Nothing, if time stands still.
    std::optional<std::chrono::nanoseconds> until_step() const {
        const std::uint64_t nanos = stats().until_step;
        if (nanos == TICKBUS_FOREVER) return std::nullopt;
        return detail::from_nanos(nanos);
    }

private:
    tickbus_stepper_stats stats() const {
        auto raw = detail::sized<tickbus_stepper_stats>();
        detail::check(tickbus_stepper_get_stats(handle_.get(), &raw));
        return raw;
    }

    detail::Handle<tickbus_stepper> handle_;
};

} // namespace tickbus
