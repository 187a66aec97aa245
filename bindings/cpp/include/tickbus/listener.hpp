// What a listener is given, and what ends it.

#pragma once

#include "sender.hpp"

namespace tickbus {

/// A handler's view of the bus, for one call and on that call's thread. It has the verbs of
/// sender.hpp. What a handler sends or asks for is applied when the round ends.
class Context : public detail::TimedSender<Context> {
public:
    explicit Context(tickbus_context *handle) noexcept : handle_(handle) {}
    Context(const Context &) = delete;
    Context &operator=(const Context &) = delete;

    /// The listener being called.
    ListenerId me() const noexcept { return ListenerId(tickbus_me(handle_).bits); }
    /// The sender, or nobody.
    ListenerId from() const { return ListenerId(delivery().from.bits); }
    /// This listener, or the topic that brought the message here.
    Address to() const { return Address(delivery().to); }
    /// How many drains have begun.
    std::uint64_t frame() const { return delivery().frame; }
    /// When the message was due, if it is a timer on the bus's time. Otherwise `now()`.
    std::chrono::nanoseconds due() const { return detail::from_nanos(delivery().due); }

    /// When the message was due, if it is a timer on `clock`.
    std::optional<std::uint64_t> due_on(Clock clock) const {
        std::uint64_t units = 0;
        if (!detail::check(tickbus_due_on(handle_, clock.raw(), &units))) return std::nullopt;
        return units;
    }

    /// Sends a message to the sender of this one. With no sender, it becomes a dead letter.
    template <class Value> void reply(Value &&message) {
        const auto call = [&](tickbus_type type, const void *data, std::size_t size) {
            return tickbus_reply(handle_, type, data, size);
        };
        detail::check(detail::hand_over(std::forward<Value>(message), call));
    }

    /// From the next round on. Only `Bus::offer` heeds `priority`.
    void subscribe(Topic topic, std::int32_t priority = 0) {
        detail::check(tickbus_context_subscribe(handle_, {topic.bits()}, priority));
    }

    /// This listener hears no more of the topic, even in this round.
    void unsubscribe(Topic topic) { detail::check(tickbus_context_unsubscribe(handle_, {topic.bits()})); }

    /// Removes a listener or an inbox when the round ends, under any dispatch. A listener that removes
    /// itself is not called again, but any other may be until then.
    void remove(ListenerId id) { detail::check(tickbus_context_remove(handle_, {id.bits()})); }

private:
    friend detail::Sender<Context, false>;

    tickbus_sender *raw_sender() const noexcept { return tickbus_context_sender(handle_); }

    tickbus_delivery delivery() const {
        auto delivery = detail::sized<tickbus_delivery>();
        detail::check(tickbus_get_delivery(handle_, &delivery));
        return delivery;
    }

    tickbus_context *handle_;
};

/// Removes its listener when it ends, after which the handler is never called.
///
/// It may end on the owner's thread, in any handler or destructor, and after the bus. On a bus whose
/// dispatch is not serial a handler may end only its own: otherwise the drain fails with `TICKBUS_RACE`.
class [[nodiscard]] Connection {
public:
    Connection() noexcept = default;

    Connection(Connection &&other) noexcept
        : handle_(std::exchange(other.handle_, nullptr)), id_(std::exchange(other.id_, {})) {}

    // The old one ends last, as the handler that it destroys may own either object.
    Connection &operator=(Connection &&other) noexcept {
        Connection old(std::move(other));
        std::swap(handle_, old.handle_);
        std::swap(id_, old.id_);
        return *this;
    }

    ~Connection() { disconnect(); }

    /// Nobody, once it has ended or been moved from.
    ListenerId id() const noexcept { return id_; }
    explicit operator bool() const noexcept { return handle_ != nullptr; }

    void disconnect() noexcept {
        id_ = {};
        // The drain reports a race, which a destructor could not.
        if (handle_) tickbus_disconnect(std::exchange(handle_, nullptr));
    }

private:
    friend class Bus;

    tickbus_connection *handle_ = nullptr;
    ListenerId id_;
};

/// Several lambdas as one listener: `bus.add(Overloaded{[](const Hit &) {}, [](const Say &) {}})`.
template <class... Lambdas> struct Overloaded : Lambdas... { using Lambdas::operator()...; };
template <class... Lambdas> Overloaded(Lambdas...) -> Overloaded<Lambdas...>;

} // namespace tickbus
