// Durations, clocks, and times on either.

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <ratio>
#include <type_traits>

#include "error.hpp"

namespace tickbus {
namespace detail {

/// Unlike `duration_cast`, this cannot overflow.
template <class Rep, class Period> constexpr std::uint64_t to_nanos(std::chrono::duration<Rep, Period> span) {
    using Scale = std::ratio_divide<Period, std::nano>;
    constexpr std::uint64_t most = UINT64_MAX, num = Scale::num, den = Scale::den;
    if constexpr (std::is_integral_v<Rep> && sizeof(Rep) <= 8 && num <= most / den) {
        if (span.count() <= 0) return 0;
        const auto count = static_cast<std::uint64_t>(span.count());
        const std::uint64_t whole = count / den, rest = count % den * num / den;
        return whole > (most - rest) / num ? most : whole * num + rest;
    } else {
        const long double nanos = static_cast<long double>(span.count()) * num / den;
        if (nanos >= 0x1p64L - 1) return most;
        if (nanos > 0) return static_cast<std::uint64_t>(nanos + 0.5L);
        if (!(nanos <= 0)) fail(TICKBUS_INVALID, "a duration is not a number");
        return 0;
    }
}

constexpr std::chrono::nanoseconds from_nanos(std::uint64_t nanos) noexcept {
    return std::chrono::nanoseconds(nanos > INT64_MAX ? INT64_MAX : static_cast<std::int64_t>(nanos));
}

} // namespace detail

/// Any `std::chrono::duration`, as an argument. A negative one counts as zero, and one of more than
/// 584 years as the longest. A floating one is rounded to a nanosecond, and NaN is an error.
class Duration {
public:
    template <class Rep, class Period>
    constexpr Duration(std::chrono::duration<Rep, Period> span) : nanos_(detail::to_nanos(span)) {}

    constexpr std::uint64_t nanos() const noexcept { return nanos_; }

private:
    std::uint64_t nanos_;
};

class Time;

/// A clock from `Bus::add_clock`. The default is the bus's own time, in nanoseconds.
class Clock {
public:
    constexpr Clock() noexcept = default;
    constexpr explicit Clock(tickbus_clock raw) noexcept : raw_(raw) {}

    /// A span or a reading of this clock.
    constexpr Time units(std::uint64_t count) const noexcept;
    constexpr tickbus_clock raw() const noexcept { return raw_; }

    friend constexpr bool operator==(Clock a, Clock b) noexcept { return a.raw_.number == b.raw_.number; }
    friend constexpr bool operator!=(Clock a, Clock b) noexcept { return !(a == b); }

private:
    tickbus_clock raw_{};
};

/// A span or a reading: any `std::chrono::duration` for the bus's time, or `Clock::units`.
class Time {
public:
    template <class Rep, class Period>
    constexpr Time(std::chrono::duration<Rep, Period> span) : units_(detail::to_nanos(span)) {}
    constexpr Time(Clock clock, std::uint64_t units) noexcept : clock_(clock), units_(units) {}

    constexpr Clock clock() const noexcept { return clock_; }
    constexpr std::uint64_t units() const noexcept { return units_; }

    /// Nothing, if it is on another clock than the bus's time.
    constexpr std::optional<std::chrono::nanoseconds> as_duration() const noexcept {
        if (clock_ != Clock()) return std::nullopt;
        return detail::from_nanos(units_);
    }

    friend constexpr bool operator==(Time a, Time b) noexcept {
        return a.clock_ == b.clock_ && a.units_ == b.units_;
    }
    friend constexpr bool operator!=(Time a, Time b) noexcept { return !(a == b); }

private:
    Clock clock_;
    std::uint64_t units_;
};

constexpr Time Clock::units(std::uint64_t count) const noexcept { return {*this, count}; }

} // namespace tickbus
