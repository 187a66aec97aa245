// How other threads send. Each class here has the verbs of sender.hpp, and may outlive the bus.

#pragma once

#include "sender.hpp"

namespace tickbus {

/// Whether what a thread sends is taken in again, in the same frame, when a rollback simulates that
/// frame again.
enum class Redelivering : std::uint32_t { no = 0, yes = TICKBUS_REDELIVERING };

namespace detail {
class Lane;
}

/// The fastest way for a producer to send. A drain sees its messages once a block of them is full,
/// or it is flushed or ends. It stays on its thread, and a `Producer` cannot send beside it.
class [[nodiscard]] Batch : public detail::Sender<Batch, true> {
public:
    Batch(const Batch &) = delete;
    Batch &operator=(const Batch &) = delete;

    /// Publishes what it holds, so that the next drain takes it in.
    void flush() { detail::check(tickbus_flush(raw_sender())); }

private:
    friend detail::Sender<Batch, true>;
    friend class detail::Lane;

    explicit Batch(std::shared_ptr<tickbus_sender> producer) : producer_(std::move(producer)) {
        tickbus_sender *batch = nullptr;
        detail::check(tickbus_open_batch(producer_.get(), &batch));
        batch_.reset(batch);
    }

    tickbus_sender *raw_sender() const noexcept { return batch_.get(); }

    std::shared_ptr<tickbus_sender> producer_;
    detail::Handle<tickbus_sender> batch_;
};

namespace detail {

class Lane : public Sender<Lane, true> {
public:
    Batch batch() { return Batch(sender_); }

    /// Like `post`, but sleeps for up to `timeout` until a drain makes room.
    template <class Message> Sent post_timeout(const Letter &letter, Message &&message, Duration timeout) {
        allow_unique<Plain<Message>>();
        tickbus_timer_id timer{};
        const auto call = [&](tickbus_type type, const void *data, std::size_t size) {
            return tickbus_post_timeout(raw_sender(), &letter.raw(), type, data, size, timeout.nanos(),
                                        &timer);
        };
        const tickbus_status status = detail::hand_over(std::forward<Message>(message), call);
        return Sent(status, TimerId(timer));
    }

protected:
    friend Sender<Lane, true>;

    Lane() noexcept = default;

    Lane(tickbus_sender *parent, Redelivering redelivering, std::uint32_t flags) {
        tickbus_sender *opened = nullptr;
        check(tickbus_open_producer(parent, flags | static_cast<std::uint32_t>(redelivering), &opened));
        sender_.reset(opened, Free());
    }

    tickbus_sender *raw_sender() const noexcept { return sender_.get(); }

private:
    // Shared with a batch, so that the two can end in either order.
    std::shared_ptr<tickbus_sender> sender_;
};

} // namespace detail

/// One thread's way in, with a lane of its own. Its messages keep their order, and a drain takes
/// producers in the order of their creation.
class Producer : public detail::Lane {
public:
    Producer() noexcept = default;
    Producer(Producer &&) noexcept = default;
    Producer &operator=(Producer &&) noexcept = default;

private:
    friend class Bus;
    friend class SharedProducer;
    Producer(tickbus_sender *parent, Redelivering redelivering) : Lane(parent, redelivering, 0) {}
};

/// A producer that can be copied, and used by any number of threads at once. Each thread gets a lane,
/// and nothing orders two threads.
class SharedProducer : public detail::Lane {
public:
    SharedProducer() noexcept = default;

    /// Makes a `Producer`, from any thread.
    Producer producer(Redelivering redelivering = Redelivering::no) const {
        return {raw_sender(), redelivering};
    }

private:
    friend class Bus;
    SharedProducer(tickbus_sender *parent, Redelivering redelivering)
        : Lane(parent, redelivering, TICKBUS_SHARED) {}
};

} // namespace tickbus
