// Options for a message, and changes of pending timers.

#pragma once

#include "ids.hpp"
#include "time.hpp"

namespace tickbus {

/// An address, and options for delivery: `bus.post(Letter(orc).every(1s).times(3), Burn{})`.
/// All its times must be on one clock.
class Letter {
public:
    explicit Letter(Address to) noexcept { raw_.to = to.raw(); }

    /// Who gets any reply. The default is the listener that posts it, if one does.
    Letter &from(ListenerId sender) noexcept { return set(raw_.from.bits, sender.bits()); }
    /// This delayed letter ends with a listener or an inbox.
    Letter &owned_by(ListenerId owner) noexcept { return set(raw_.owner.bits, owner.bits()); }

    Letter &after(Time delay) { return start(TICKBUS_AFTER, delay); }
    Letter &at(Time due) { return start(TICKBUS_AT, due); }
    /// Repeats without drift, or with zero once a drain. It is first due after one period, unless
    /// `after` or `at` says when.
    Letter &every(Time period) { return set(raw_.period, units(period), TICKBUS_EVERY); }
    /// Ends a repeat after this many occurrences.
    Letter &times(std::uint32_t count) noexcept { return set(raw_.times, count, TICKBUS_TIMES); }

    /// Drops this delayed letter if a timer with the same sender and address and an equal message is
    /// due within 0.1 s of it, or at the very same unit of another clock. Messages are compared by
    /// `==`, or else by their `Traits`, or else by their bytes if they have no padding and no float.
    Letter &unique() noexcept { return flag(TICKBUS_UNIQUE); }
    Letter &unique_within(Time window) { return set(raw_.window, units(window), TICKBUS_UNIQUE_WITHIN); }

    /// Of two letters with one address and key, drops the later. A delayed letter meets the pending
    /// timers, and an immediate one meets those of its own round.
    Letter &keep_first(Key key) noexcept { return keep(TICKBUS_KEEP_FIRST, key); }
    /// Drops the earlier: a debounce, or the newest position.
    Letter &keep_latest(Key key) noexcept { return keep(TICKBUS_KEEP_LATEST, key); }
    /// A pending repeat takes this letter's message, period and count, and keeps its due time.
    Letter &refresh(Key key) noexcept { return keep(TICKBUS_REFRESH, key); }
    /// A pending timer lasts longer by this letter's delay, or a repeat gains its count.
    Letter &stack(Key key) noexcept { return keep(TICKBUS_STACK, key); }
    /// Sends this letter at once, and drops later ones with its key for `span`.
    Letter &cooldown(Key key, Time span) { return set(raw_.when, units(span)).keep(TICKBUS_COOLDOWN, key); }

    /// It becomes a dead letter rather than be delivered more than `life` late.
    Letter &expires_after(Time life) { return set(raw_.life, units(life), TICKBUS_EXPIRES_AFTER); }
    /// It goes at the front of its round, ahead of all that a budget has held over.
    Letter &urgent() noexcept { return flag(TICKBUS_URGENT); }
    /// If it finds nobody, it is counted but not kept as a dead letter.
    Letter &harmless() noexcept { return flag(TICKBUS_HARMLESS); }

    const tickbus_letter &raw() const noexcept { return raw_; }

private:
    Letter &flag(std::uint32_t flag) noexcept { return set(raw_.flags, raw_.flags | flag); }

    template <class T> Letter &set(T &field, T value, std::uint32_t flag = 0) noexcept {
        field = value;
        raw_.flags |= flag;
        return *this;
    }

    Letter &start(std::uint32_t flag, Time when) {
        const std::uint64_t amount = units(when);
        raw_.flags &= ~std::uint32_t{TICKBUS_AFTER | TICKBUS_AT};
        return set(raw_.when, amount, flag);
    }

    Letter &keep(tickbus_keep rule, Key key) noexcept {
        raw_.keep = rule;
        return set(raw_.key.number, key.bits());
    }

    std::uint64_t units(Time time) {
        if (has_clock_ && Clock(raw_.clock) != time.clock()) {
            detail::fail(TICKBUS_INVALID, "the times of a letter must be on one clock");
        }
        has_clock_ = true;
        raw_.clock = time.clock().raw();
        return time.units();
    }

    tickbus_letter raw_ = detail::sized<tickbus_letter>();
    bool has_clock_ = false;
};

/// Which timers a `Change` applies to: a `TimerId`, `{address, key}`, or `Select::owned_by(id)`.
class Select {
public:
    Select(TimerId timer) noexcept : Select(TICKBUS_BY_TIMER) { raw_.timer = timer.raw(); }

    Select(Address to, Key key) noexcept : Select(TICKBUS_BY_KEY) {
        raw_.to = to.raw();
        raw_.key = {key.bits()};
    }

    /// A pause or a speed also applies to the timers that `owner` gets later.
    static Select owned_by(ListenerId owner) noexcept {
        Select select(TICKBUS_BY_OWNER);
        select.raw_.owner = {owner.bits()};
        return select;
    }

private:
    friend class Change;
    explicit Select(tickbus_select_kind kind) noexcept { raw_.select = kind; }

    tickbus_change raw_ = detail::sized<tickbus_change>();
};

/// What becomes of a timer, which keeps its id and its message. A change with a time applies only to
/// timers on that time's clock.
class Change {
public:
    static Change pause() noexcept { return {TICKBUS_PAUSE, Clock().units(0)}; }
    static Change resume() noexcept { return {TICKBUS_RESUME, Clock().units(0)}; }
    /// Its time runs at `factor` times its clock's, from 0 to 1000.
    static Change speed(double factor) noexcept { return {TICKBUS_SPEED, Clock().units(0), factor}; }
    static Change after(Time delay) noexcept { return {TICKBUS_DUE_AFTER, delay}; }
    static Change at(Time due) noexcept { return {TICKBUS_DUE_AT, due}; }
    static Change extend(Time span) noexcept { return {TICKBUS_EXTEND, span}; }
    static Change shorten(Time span) noexcept { return {TICKBUS_SHORTEN, span}; }

    tickbus_change raw(const Select &timers) const noexcept {
        tickbus_change change = timers.raw_;
        change.kind = kind_;
        change.time = time_.units();
        change.clock = time_.clock().raw();
        change.speed = speed_;
        return change;
    }

private:
    Change(tickbus_change_kind kind, Time time, double factor = 0) noexcept
        : kind_(kind), time_(time), speed_(factor) {}

    tickbus_change_kind kind_;
    Time time_;
    double speed_;
};

} // namespace tickbus
