// The verbs that a bus, a context, a producer and a batch share.

#pragma once

#include "detail/types.hpp"
#include "letter.hpp"

namespace tickbus {

/// How a send from another thread ended. It is true if it was accepted. If not, the value is still
/// the caller's, even after `std::move`.
class Sent {
public:
    explicit Sent(tickbus_status status, TimerId timer = {}) : status_(status), timer_(timer) {
        if (status != TICKBUS_OK && !is_full() && !is_closed()) detail::check(status);
    }

    explicit operator bool() const noexcept { return !is_full() && !is_closed(); }
    /// The lane has no room until the next drain.
    bool is_full() const noexcept { return status_ == TICKBUS_FULL; }
    /// The bus is gone.
    bool is_closed() const noexcept { return status_ == TICKBUS_CLOSED; }
    /// No timer, unless the message is delayed.
    TimerId timer() const noexcept { return timer_; }

private:
    tickbus_status status_;
    TimerId timer_;
};

namespace detail {

/// A message is any movable value. An lvalue is copied.
///
/// A bus and a context accept everything, and make a dead letter of what they cannot deliver. They
/// return what each verb says. Producers and batches, which can be refused, always return `Sent`.
template <class Self, bool CanRefuse> class Sender {
    template <class T> using Result = std::conditional_t<CanRefuse, Sent, T>;

public:
    /// Sends a message for the next drain, or from a handler for the next round.
    template <class Message> Result<void> send(Address to, Message &&message) {
        const auto call = [&](tickbus_type type, const void *data, std::size_t size) {
            return tickbus_send(sender(), to.raw(), type, data, size);
        };
        return Result<void>(outcome(detail::hand_over(std::forward<Message>(message), call)));
    }

    /// A producer's delay counts from the drain before the one that takes it in.
    template <class Message> Result<TimerId> send_after(Time delay, Address to, Message &&message) {
        tickbus_timer_id timer{};
        const auto call = [&](tickbus_type type, const void *data, std::size_t size) {
            if (delay.clock() == Clock()) {
                return tickbus_send_after(sender(), delay.units(), to.raw(), type, data, size, &timer);
            }
            return tickbus_post(sender(), &Letter(to).after(delay).raw(), type, data, size, &timer);
        };
        const tickbus_status status = detail::hand_over(std::forward<Message>(message), call);
        return outcome(status, TimerId(timer));
    }

    /// Sends a message with options. There is a timer only if the letter is delayed.
    template <class Message> Result<TimerId> post(const Letter &letter, Message &&message) {
        allow_unique<Plain<Message>>();
        tickbus_timer_id timer{};
        const auto call = [&](tickbus_type type, const void *data, std::size_t size) {
            return tickbus_post(sender(), &letter.raw(), type, data, size, &timer);
        };
        const tickbus_status status = detail::hand_over(std::forward<Message>(message), call);
        return outcome(status, TimerId(timer));
    }

    /// Cancels a timer, even one that is still in a lane. A bus returns whether it was pending. A
    /// context cannot know that yet, and returns false only for no timer.
    Result<bool> cancel(TimerId timer) { return outcome(tickbus_cancel(sender(), timer.raw())); }

    Result<bool> cancel_key(Address to, Key key) {
        return outcome(tickbus_cancel_key(sender(), to.raw(), {key.bits()}));
    }

    /// Moves, pauses or slows timers. A bus returns whether that applied to any.
    Result<bool> retime(const Select &timers, const Change &change) {
        const tickbus_change raw = change.raw(timers);
        return outcome(tickbus_retime(sender(), &raw));
    }

protected:
    tickbus_sender *sender() const noexcept { return static_cast<const Self *>(this)->raw_sender(); }

private:
    static Result<bool> outcome(tickbus_status status) {
        if constexpr (CanRefuse) {
            return Sent(status);
        } else {
            return check(status);
        }
    }

    static Result<TimerId> outcome(tickbus_status status, TimerId timer) {
        if constexpr (CanRefuse) {
            return Sent(status, timer);
        } else {
            check(status);
            return timer;
        }
    }
};

/// What a bus and a context share besides: they can read the time.
template <class Self> class TimedSender : public Sender<Self, false> {
public:
    /// The sum of every drain's `dt`.
    std::chrono::nanoseconds now() const { return from_nanos(now_on(Clock())); }

    std::uint64_t now_on(Clock clock) const {
        std::uint64_t units = 0;
        check(tickbus_now(this->sender(), clock.raw(), &units));
        return units;
    }

    /// When the timer with this address and key is due.
    std::optional<Time> key_due(Address to, Key key) const {
        std::uint64_t due = 0;
        tickbus_clock clock{};
        if (!check(tickbus_key_due(this->sender(), to.raw(), {key.bits()}, &due, &clock))) return {};
        return Clock(clock).units(due);
    }
};

} // namespace detail
} // namespace tickbus
