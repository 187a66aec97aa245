// The owner's side of a bus.

#pragma once

#include "config.hpp"
#include "detail/handlers.hpp"
#include "mail.hpp"
#include "producer.hpp"
#include "snapshot.hpp"

namespace tickbus {

/// The counts of one drain: `delivered`, `unhandled`, `dead`, `failed` and more.
using Report = tickbus_report;

/// A message bus, owned by the thread that runs the frame. It has the verbs of sender.hpp.
///
/// A handler uses its `Context`. A call on the bus from there, or from a destructor that the bus
/// runs, fails with `TICKBUS_BUSY`.
class Bus : public detail::TimedSender<Bus> {
public:
    Bus() : Bus(Config()) {}
    explicit Bus(const Config &config)
        : handle_(detail::new_bus(config)), sender_(tickbus_bus_sender(handle())) {}

    Bus(Bus &&other) noexcept { swap(other); }

    Bus &operator=(Bus &&other) noexcept {
        Bus(std::move(other)).swap(*this);
        return *this;
    }

    // Listeners

    /// Adds a listener for `Messages`. Any other type is unhandled. `handler` is one of:
    ///
    /// - An object with `on(const M &, Context &)` for each. It must stay where it is until the
    ///   connection ends.
    /// - A lambda or other callable with those parameters, which is copied or moved into the bus.
    ///   Unless it is generic, the types need not be named.
    ///
    /// The context may be left out. A handler returns void, or bool for whether it handled the message.
    /// `id` may be one from `ListenerId::fixed`, or that of a listener which a restore has left without a
    /// handler.
    template <class... Messages, class Handler>
    [[nodiscard]] Connection add(Handler &&handler, ListenerId id = {}) {
        using Heard = typename detail::Messages<std::decay_t<Handler>, Messages...>::type;
        if constexpr (detail::has_on<std::remove_reference_t<Handler>>(Heard())) {
            static_assert(std::is_lvalue_reference_v<Handler>,
                          "tickbus: this object would end before its connection. Use `adopt`");
            return connect(detail::listener(handler, id, detail::routes<detail::On>(Heard())));
        } else {
            Connection link;
            link.id_ = detail::add_owned<Heard>(handle(), std::forward<Handler>(handler), id, &link.handle_);
            return link;
        }
    }

    /// The same, for member functions of any name: `bus.add<&Orc::hurt, &Orc::hear>(orc)`.
    template <auto First, auto... Rest, class Object>
    [[nodiscard]] Connection add(Object &&object, ListenerId id = {}) {
        static_assert(std::is_lvalue_reference_v<Object>,
                      "tickbus: this object would end before its connection");
        using Routes = detail::List<detail::MemberRoute<First>, detail::MemberRoute<Rest>...>;
        return connect(detail::listener(object, id, Routes()));
    }

    /// Like `add`, but the bus owns the object or callable until it is removed, so there is no connection.
    template <class... Messages, class Handler> ListenerId adopt(Handler &&handler, ListenerId id = {}) {
        using Heard = typename detail::Messages<std::decay_t<Handler>, Messages...>::type;
        return detail::add_owned<Heard>(handle(), std::forward<Handler>(handler), id, nullptr);
    }

    /// Removes a listener or an inbox, with its subscriptions and the timers that it owns. Returns
    /// whether there was one.
    bool remove(ListenerId id) {
        const tickbus_status status = id ? tickbus_remove(handle(), {id.bits()}) : TICKBUS_STALE;
        return status != TICKBUS_STALE && detail::check(status);
    }

    /// Whether a listener, an inbox or a receiver has this id.
    bool contains(ListenerId id) const { return detail::check(tickbus_contains(handle(), {id.bits()})); }

    // Delivery. A handler's exception costs one delivery: the call finishes, and rethrows the first.

    /// Runs one frame: takes in what producers have sent, adds `dt` to the time, and delivers in rounds.
    /// What the handlers of one round send is the next. It never waits for a producer.
    Report drain(Duration dt) { return deliver(tickbus_drain, dt); }
    /// Like `drain`, but leaves the lanes alone: for simulating a frame again after a restore.
    Report drain_local(Duration dt) { return deliver(tickbus_drain_local, dt); }
    /// Lets time pass with a drain now, at each due time on the way, and at the end.
    Report run_for(Duration span) { return deliver(tickbus_run_for, span); }
    /// The counts of the last of those, even if it threw.
    Report last_report() const noexcept { return report_; }

    /// Calls a listener at once, ahead of the queue. Returns whether it handled the message.
    template <class Value> bool send_now(ListenerId to, Value &&message) {
        const auto call = [&](tickbus_type type, const void *data, std::size_t size) {
            return tickbus_send_now(handle(), {to.bits()}, type, data, size);
        };
        return detail::check_delivery(handle(), detail::hand_over(std::forward<Value>(message), call));
    }

    /// Calls a topic's listeners at once, highest priority first, until one handles the message.
    /// Returns that one, or nobody.
    template <class Value> ListenerId offer(Topic topic, Value &&message) {
        tickbus_listener_id taker{};
        const auto call = [&](tickbus_type type, const void *data, std::size_t size) {
            return tickbus_offer(handle(), {topic.bits()}, type, data, size, &taker);
        };
        detail::check_delivery(handle(), detail::hand_over(std::forward<Value>(message), call));
        return ListenerId(taker.bits);
    }

    /// Limits how many messages each drain delivers. The rest are held over, in order. 0 is no limit.
    void set_budget(std::size_t messages) { detail::check(tickbus_set_budget(handle(), messages)); }

    /// The number of drains so far.
    std::uint64_t frame() const { return stats().frame; }
    std::uint64_t listener_count() const { return stats().listeners; }

    // Topics

    /// Subscribers get a topic's messages in the order that they subscribed: only `offer` heeds
    /// `priority`. Returns false if it was subscribed already, and only has the new priority.
    bool subscribe(ListenerId id, Topic topic, std::int32_t priority = 0) {
        return detail::check(tickbus_subscribe(handle(), {id.bits()}, {topic.bits()}, priority));
    }

    bool unsubscribe(ListenerId id, Topic topic) {
        return detail::check(tickbus_unsubscribe(handle(), {id.bits()}, {topic.bits()}));
    }

    /// Makes a topic keep the last message that was delivered to it, and give it to each new subscriber.
    void keep_last(Topic topic, bool keep = true) {
        detail::check(tickbus_keep_last(handle(), {topic.bits()}, keep));
    }

    std::optional<Message> last(Topic topic) const {
        tickbus_message message{};
        if (!detail::check(tickbus_last(handle(), {topic.bits()}, &message))) return std::nullopt;
        return Message(message);
    }

    // Timers and clocks

    /// Adds a clock, which reads 0 and moves only by `advance`: turns, or time that no pause stops.
    Clock add_clock() {
        tickbus_clock clock{};
        detail::check(tickbus_add_clock(handle(), &clock));
        return Clock(clock);
    }

    /// Moves a clock on. The next drain delivers the timers that it has reached.
    void advance(Clock clock, std::uint64_t units) {
        detail::check(tickbus_advance(handle(), clock.raw(), units));
    }

    /// The earliest due time, which may be in the past.
    std::optional<std::chrono::nanoseconds> next_due() const {
        const std::optional<std::uint64_t> due = next_due_on(Clock());
        return due ? Clock().units(*due).as_duration() : std::nullopt;
    }

    std::optional<std::uint64_t> next_due_on(Clock clock) const {
        std::uint64_t due = 0;
        if (!detail::check(tickbus_next_due(handle(), clock.raw(), &due))) return std::nullopt;
        return due;
    }

    /// Cancels the timers that `owner` owns, and ends its pause or speed. Returns whether it had any.
    bool cancel_owned(ListenerId owner) {
        return detail::check(tickbus_cancel_owned(handle(), {owner.bits()}));
    }
    /// Without those that are still in a lane.
    std::uint64_t pending_timers() const { return stats().pending_timers; }
    /// Makes room for `count` timers in all, of which any may be `like` this letter, so that no later
    /// frame pays for growing or indexing them. Call it again after loading a save.
    void reserve_timers(std::size_t count, const Letter &like) {
        detail::check(tickbus_reserve_timers(handle(), count, &like.raw()));
    }

    // Other threads

    Producer producer(Redelivering redelivering = Redelivering::no) { return {sender_, redelivering}; }
    SharedProducer shared_producer(Redelivering redelivering = Redelivering::no) {
        return {sender_, redelivering};
    }

    /// Adds a receiver under an id from `ListenerId::local`, with room for 1 to 2^24 messages.
    [[nodiscard]] Receiver add_receiver(ListenerId id, std::size_t capacity,
                                        Redelivering replies = Redelivering::no) {
        tickbus_receiver *receiver = nullptr;
        const auto flags = static_cast<std::uint32_t>(replies);
        detail::check(tickbus_add_receiver(handle(), {id.bits()}, capacity, flags, &receiver));
        return {receiver, id};
    }

    /// Takes in what producers have sent, now, so that the owner's later sends come after it.
    void take_in() { detail::check(tickbus_take_in(handle())); }

    /// Sets what a producer calls, on its own thread, to wake the owner. It must not throw.
    template <class Waker> void set_waker(Waker waker) {
        auto owned = std::make_unique<Waker>(std::move(waker));
        const auto wake = [](void *user) noexcept { (*static_cast<Waker *>(user))(); };
        detail::check(tickbus_set_waker(handle(), wake, owned.get(), detail::release<Waker>));
        static_cast<void>(owned.release());
    }

    /// If this is true the owner may sleep until `next_due`, and the first send calls the waker.
    [[nodiscard]] bool prepare_to_sleep() { return detail::check(tickbus_prepare_to_sleep(handle())); }

    // Mail that the owner takes

    /// Adds an address without a handler. `id` may be one from `ListenerId::fixed`.
    ListenerId add_inbox(ListenerId id = {}) {
        tickbus_listener_id added{};
        detail::check(tickbus_add_inbox(handle(), {id.bits()}, &added));
        return ListenerId(added.bits);
    }

    std::optional<Mail> take_mail(ListenerId inbox) {
        auto mail = detail::sized<tickbus_mail>();
        if (!detail::check(tickbus_take_mail(handle(), {inbox.bits()}, &mail))) return std::nullopt;
        return Mail(mail);
    }

    std::optional<DeadLetter> take_dead_letter() {
        auto mail = detail::sized<tickbus_mail>();
        tickbus_bytes text{};
        if (!detail::check(tickbus_take_dead_letter(handle(), &mail, &text))) return std::nullopt;
        return DeadLetter(mail, text);
    }

    // Rollback and saves

    [[nodiscard]] Snapshot snapshot() const {
        Snapshot taken;
        snapshot_into(taken);
        return taken;
    }

    /// Reuses the buffers of an earlier snapshot.
    void snapshot_into(Snapshot &earlier) const {
        tickbus_snapshot *taken = earlier.handle_.get();
        detail::check(tickbus_take_snapshot(handle(), &taken));
        if (!earlier.handle_) earlier.handle_.reset(taken);
    }

    /// Rewinds the bus. A listener keeps its handler if the snapshot has its id, and is removed if not.
    /// Any other listener of the snapshot has no handler until `add` gives it one under its id.
    void restore(const Snapshot &saved) { detail::check(tickbus_restore(handle(), saved.handle_.get())); }

    /// Hashes the state, to find where two machines drift apart. Its messages need `Traits`.
    std::uint64_t digest() const {
        std::uint64_t sum = 0;
        detail::check(tickbus_digest(handle(), &sum));
        return sum;
    }

    /// Makes the digest also cover every message that is delivered from now on.
    void hash_deliveries() { detail::check(tickbus_hash_deliveries(handle())); }
    /// Makes an inbox or a receiver get each frame's mail only when that frame is confirmed.
    void only_confirmed(ListenerId id) { detail::check(tickbus_only_confirmed(handle(), {id.bits()})); }
    /// Says that no rollback will go back to before the end of frame `last`.
    void confirm(std::uint64_t last) { detail::check(tickbus_confirm(handle(), last)); }
    std::uint64_t confirmed_frame() const { return stats().confirmed_frame; }

    // Tracing

    /// Starts a trace that keeps the latest `capacity` events. 0 stops tracing.
    void start_trace(std::size_t capacity) { detail::check(tickbus_start_trace(handle(), capacity)); }

    /// One event a line. It is empty if no trace is under way.
    std::string trace_text() const {
        tickbus_bytes text{};
        detail::check(tickbus_trace_text(handle(), &text));
        return detail::take_bytes(text);
    }

    /// Sets what the trace and dead letters show for an id, a topic or a key. "" removes a name.
    void set_name(Address address, const std::string &text) {
        detail::check(tickbus_set_name(handle(), address.raw(), detail::c_text(text)));
    }

    void set_name(Key key, const std::string &text) {
        detail::check(tickbus_set_key_name(handle(), {key.bits()}, detail::c_text(text)));
    }

    /// For the C library. A handler that is added there must give `tickbus_fail` a null `error`.
    tickbus_bus *handle() const noexcept { return handle_.get(); }

private:
    friend detail::Sender<Bus, false>;

    tickbus_sender *raw_sender() const noexcept { return sender_; }

    void swap(Bus &other) noexcept {
        std::swap(handle_, other.handle_);
        std::swap(sender_, other.sender_);
        std::swap(report_, other.report_);
    }

    Connection connect(const tickbus_listener &listener) {
        Connection link;
        tickbus_listener_id id{};
        detail::check(tickbus_add(handle(), &listener, &id, &link.handle_));
        link.id_ = ListenerId(id.bits);
        return link;
    }

    Report deliver(decltype(tickbus_drain) *run, Duration time) {
        detail::check_delivery(handle(), run(handle(), time.nanos(), &report_));
        return report_;
    }

    tickbus_stats stats() const {
        auto raw = detail::sized<tickbus_stats>();
        detail::check(tickbus_get_stats(handle(), &raw));
        return raw;
    }

    detail::Handle<tickbus_bus> handle_;
    tickbus_sender *sender_ = nullptr;
    Report report_ = detail::sized<Report>();
};

} // namespace tickbus
