// Messages that the game takes, rather than is called for.

#pragma once

#include "sender.hpp"

namespace tickbus {

/// A message of any type, which is now the game's. It may outlive the bus.
class Message {
public:
    Message(Message &&other) noexcept : raw_(std::exchange(other.raw_, {})) {}

    Message &operator=(Message &&other) noexcept {
        const Message old(std::exchange(raw_, std::exchange(other.raw_, {})));
        return *this;
    }

    ~Message() { tickbus_message_release(&raw_); }

    /// The value, or null if it is no `T`. It is valid until this is moved or ends.
    template <class T> const T *get() const & {
        using Value = detail::Plain<T>;
        if (raw_.type.number != detail::type_of<Value>().number) return nullptr;
        return std::addressof(detail::value_at<Value>(tickbus_message_data(&raw_)));
    }
    template <class T> const T *get() const && = delete;

    /// Moves the value out, and leaves no message. Nothing, if it is no `T`, or if a timer, a snapshot,
    /// a last value or another inbox shares it: copy from `get` then.
    template <class T> std::optional<T> take() {
        const T *value = get<T>();
        if (!value || tickbus_message_is_shared(&raw_)) return std::nullopt;
        std::optional<T> taken(std::in_place, std::move(*const_cast<T *>(value)));
        tickbus_message_release(&raw_);
        return taken;
    }

protected:
    friend class Bus;
    explicit Message(const tickbus_message &raw) noexcept : raw_(raw) {}

private:
    tickbus_message raw_;
};

/// A message from an inbox or a receiver.
class Mail : public Message {
public:
    /// The inbox or receiver, or the topic that it came through.
    Address to;
    /// The sender, or nobody.
    ListenerId from;
    /// The frame in which it arrived.
    std::uint64_t frame;
    /// When its timer was due, or else the bus's time when it arrived.
    Time due;

private:
    friend class Bus;
    friend class Receiver;
    explicit Mail(const tickbus_mail &raw) noexcept
        : Message(raw.message), to(raw.to), from(raw.from.bits), frame(raw.frame),
          due(Clock(raw.clock), raw.due) {}
};

/// A message that could not be delivered.
class DeadLetter : public Message {
public:
    Address to;
    ListenerId from;
    /// Such as `TICKBUS_NO_LISTENER`.
    tickbus_dead_reason reason;
    /// One line for a log.
    std::string text;

private:
    friend class Bus;
    DeadLetter(const tickbus_mail &raw, tickbus_bytes &line)
        : Message(raw.message), to(raw.to), from(raw.from.bits),
          reason(static_cast<tickbus_dead_reason>(raw.reason)), text(detail::take_bytes(line)) {}
};

/// An inbox that any one thread can own. The drain never waits for it: what does not fit is dropped.
/// It is no part of the state, and may outlive the bus.
class Receiver {
public:
    Receiver() noexcept = default;

    ListenerId id() const noexcept { return handle_ ? id_ : ListenerId(); }

    /// Sleeps until there is mail. Nothing, once the bus is gone and no mail is left.
    std::optional<Mail> recv() { return recv_timeout(std::chrono::hours::max()); }

    /// Also nothing when the time is up. A timeout of zero does not sleep.
    std::optional<Mail> recv_timeout(Duration timeout) {
        auto mail = detail::sized<tickbus_mail>();
        const tickbus_status status = tickbus_recv(handle_.get(), timeout.nanos(), &mail);
        is_closed_ = status == TICKBUS_CLOSED;
        if (is_closed_ || !detail::check(status)) return std::nullopt;
        return Mail(mail);
    }

    /// Whether the last `recv` or `recv_timeout` found the bus gone.
    bool is_closed() const noexcept { return is_closed_; }

    /// Sends a message to the sender of `mail`, which must have one, as a producer would.
    template <class Value> Sent reply(const Mail &mail, Value &&message) {
        if (!mail.from) detail::fail(TICKBUS_INVALID, "the mail has no sender to reply to");
        const auto call = [&](tickbus_type type, const void *data, std::size_t size) {
            return tickbus_receiver_reply(handle_.get(), {mail.from.bits()}, type, data, size);
        };
        return Sent(detail::hand_over(std::forward<Value>(message), call));
    }

    /// From the next drain on. It is refused if 1,024 such changes wait.
    Sent subscribe(Topic topic) {
        return Sent(tickbus_receiver_subscribe(handle_.get(), {topic.bits()}, true));
    }
    Sent unsubscribe(Topic topic) {
        return Sent(tickbus_receiver_subscribe(handle_.get(), {topic.bits()}, false));
    }

    /// How much mail it has missed so far because it was full.
    std::uint64_t missed() const {
        std::uint64_t count = 0;
        detail::check(tickbus_receiver_missed(handle_.get(), &count));
        return count;
    }

private:
    friend class Bus;
    Receiver(tickbus_receiver *handle, ListenerId id) noexcept : handle_(handle), id_(id) {}

    detail::Handle<tickbus_receiver> handle_;
    ListenerId id_;
    bool is_closed_ = false;
};

} // namespace tickbus
