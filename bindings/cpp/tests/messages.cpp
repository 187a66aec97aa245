// Types of messages, and the lives of their values.

#include <deque>

#include "test.hpp"

void send_another_files_private(Bus &bus, ListenerId to);

namespace {

struct Private {
    int value;
};

// It notices being moved bytewise, and counts its instances.
template <bool MoveIsSafe> struct Tracked {
    static inline int alive = 0;
    const Tracked *self = this;
    int value;

    explicit Tracked(int number) : value(number) { ++alive; }
    Tracked(const Tracked &other) : Tracked(other.value) {}
    Tracked(Tracked &&other) noexcept(MoveIsSafe) : Tracked(std::exchange(other.value, 0)) {}
    ~Tracked() {
        CHECK(self == this);
        --alive;
    }
};

template <class T> void check_each_value_is_destroyed_once() {
    {
        Bus bus;
        Ints seen;
        const Connection link = bus.add([&](const T &message) { seen.push_back(message.value); });
        const Topic all(1);
        bus.subscribe(link.id(), all);
        bus.subscribe(bus.add_inbox(), all);
        T lvalue(1);
        const T constant(2);
        bus.send(link.id(), lvalue);
        bus.send(link.id(), std::move(constant));
        bus.send(all, T(3));
        bus.post(Letter(link.id()).every(1s).times(2), T(4));
        bus.cancel(bus.send_after(1s, link.id(), T(5)));
        bus.send(ListenerId::fixed(9), T(6));
        bus.send_after(1h, link.id(), T(7));
        const Snapshot snapshot = bus.snapshot();
        bus.drain(5s);
        bus.producer().send(link.id(), T(8));
        CHECK(seen == Ints{1, 2, 3, 4, 4} && lvalue.value == 1 && constant.value == 2);
    }
    CHECK(T::alive == 0);
}

template <class T, class Read> void check_a_refusal_leaves(T value, Read read) {
    Producer producer;
    {
        Bus bus = bus_with_lanes_of(1);
        producer = bus.producer();
        const ListenerId to = bus.add_inbox();
        CHECK(producer.send(to, 1));
        CHECK(producer.send(to, std::move(value)).is_full() && read(value) == 7);
        CHECK(producer.send_after(1s, to, std::move(value)).is_full() && read(value) == 7);
        CHECK(producer.post_timeout(Letter(to), std::move(value), 1us).is_full() && read(value) == 7);
        CHECK(!producer.batch().post(Letter(to), std::move(value)) && read(value) == 7);
    }
    CHECK(producer.send(Topic(1), std::move(value)).is_closed() && read(value) == 7);
}

struct NoEquality {
    float x;
};

template <class T> struct Wrapper {
    T value;
    bool operator==(const Wrapper &other) const { return value == other.value; }
};

template <class T> std::uint64_t duplicates_among(T a, T same, T other) {
    Bus bus;
    const Letter letter = Letter(bus.add_inbox()).after(1s).unique();
    for (const T &value : {a, same, other}) bus.post(letter, value);
    return bus.drain(1s).merged;
}

} // namespace

TEST(types_with_one_spelling_are_not_confused) {
    Bus bus;
    const Connection link = bus.add([](const Private &) {});
    send_another_files_private(bus, link.id());
    CHECK(bus.drain(0s).unhandled == 1 && bus.send_now(link.id(), Private{1}));

    Connection local;
    {
        struct Local {};
        local = bus.add([](const Local &) {});
        CHECK(bus.send_now(local.id(), Local{}));
    }
    struct Local {};
    CHECK(!bus.send_now(local.id(), Local{}));

    const auto one = [] { return 1; };
    const auto two = [] { return 2; };
    const Connection lambda = bus.add([](const decltype(one) &message) { return message() == 1; });
    CHECK(bus.send_now(lambda.id(), one) && !bus.send_now(lambda.id(), two));
}

TEST(each_value_is_destroyed_once_and_never_moved_bytewise) {
    check_each_value_is_destroyed_once<Tracked<true>>();
    check_each_value_is_destroyed_once<Tracked<false>>();
}

TEST(any_size_and_alignment_arrives_intact) {
    struct alignas(256) Wide {
        char last[1000];
    };
    struct alignas(64) Owning {
        std::string text;
    };
    using Odd = std::array<char, 19>;
    const auto is_aligned = [](const auto &message) {
        return reinterpret_cast<std::uintptr_t>(&message) % alignof(decltype(message)) == 0;
    };
    Bus bus;
    Wide wide{};
    Odd odd{};
    wide.last[999] = odd[18] = 'x';
    const Connection link = bus.add(Overloaded{
        [&](const Wide &message) { return is_aligned(message) && message.last[999] == 'x'; },
        [&](const Owning &message) { return is_aligned(message) && message.text == "short"; },
        [&](const Odd &message) { return message == odd; },
        [&](long double message) { return message == 1.5L; },
    });
    bus.send(link.id(), wide);
    bus.send(link.id(), Owning{"short"});
    bus.send(link.id(), odd);
    bus.send(link.id(), 1.5L);
    const Report report = bus.drain(0s);
    CHECK(report.delivered == 4 && report.unhandled == 0);
}

TEST(types_that_only_claim_to_be_copyable_or_comparable_can_be_sent) {
    Bus bus;
    const ListenerId inbox = bus.add_inbox();
    std::deque<std::unique_ptr<int>> queue;
    queue.push_back(std::make_unique<int>(5));
    bus.send(inbox, std::move(queue));
    bus.post(Letter(inbox), std::vector<std::pair<int, NoEquality>>(2));
    bus.send(inbox, Wrapper<NoEquality>{});
    CHECK(bus.drain(0s).inboxed == 3);
    CHECK(*bus.take_mail(inbox)->take<decltype(queue)>()->front() == 5);
}

TEST(a_refused_send_leaves_the_value_with_the_caller) {
    check_a_refusal_leaves(std::make_unique<int>(7), [](auto &pointer) { return pointer ? *pointer : 0; });
    check_a_refusal_leaves(std::deque<int>(7), [](auto &queue) { return static_cast<int>(queue.size()); });
    check_a_refusal_leaves(Tracked<false>(7), [](auto &tracked) { return tracked.value; });
    CHECK(Tracked<false>::alive == 0);
}

TEST(a_value_can_be_taken_only_when_nothing_shares_it) {
    using Pointer = std::unique_ptr<int>;
    std::optional<Mail> first, second;
    {
        Bus bus;
        const ListenerId a = bus.add_inbox(), b = bus.add_inbox();
        for (ListenerId inbox : {a, b}) bus.subscribe(inbox, Topic(1));
        bus.send(Topic(1), std::make_unique<int>(3));
        bus.drain(5ms);
        first = bus.take_mail(a);
        second = bus.take_mail(b);
        CHECK(!bus.take_mail(a));
    }
    CHECK(first->to == Topic(1) && !first->from && first->frame == 1 && first->due == 5ms);
    CHECK(!first->get<int>() && !first->take<Pointer>() && **first->get<Pointer>() == 3);
    *first = std::move(*second);
    CHECK(!second->get<Pointer>() && **first->take<Pointer>() == 3 && !first->get<Pointer>());
}

TEST(unique_letters_are_compared_by_equality_or_by_bytes_without_padding) {
    CHECK(duplicates_among<std::string>("a", "a", "b") == 1);
    CHECK(duplicates_among<double>(0.0, -0.0, 1.0) == 1);
    CHECK(duplicates_among<Private>({1}, {1}, {2}) == 1);
}

#if TICKBUS_EXCEPTIONS
TEST(padding_is_never_compared_hashed_or_saved) {
    struct Padded {
        char small;
        int large;
    };
    Bus bus;
    const Letter letter = Letter(bus.add_inbox()).after(1s);
    CHECK(fails(TICKBUS_UNSUPPORTED, "Traits", [&] { bus.post(Letter(letter).unique(), Padded{}); }));
    bus.post(letter, Padded{});
    CHECK(fails(TICKBUS_UNSUPPORTED, "Traits", [&] { bus.digest(); }));
    CHECK(fails(TICKBUS_UNSUPPORTED, "Traits", [&] { bus.snapshot().save(); }));
}

TEST(a_copy_or_move_that_throws_reaches_the_caller_and_sends_nothing) {
    struct Fragile {
        Fragile() = default;
        Fragile(const Fragile &) { throw 1; }
        Fragile(Fragile &&) { throw 2; }
    };
    Bus bus;
    const ListenerId inbox = bus.add_inbox();
    Fragile fragile;
    CHECK(thrown([&] { bus.send(inbox, fragile); }) == 1);
    CHECK(thrown([&] { bus.send(inbox, std::move(fragile)); }) == 2);
    CHECK(bus.drain(0s).inboxed == 0);
}

TEST(a_send_that_is_an_error_leaves_the_value_too) {
    Bus bus;
    auto pointer = std::make_unique<int>(1);
    std::deque<int> queue(3);
    CHECK(fails(TICKBUS_INVALID, "id", [&] { bus.send(ListenerId(), std::move(pointer)); }) && pointer);
    CHECK(fails(TICKBUS_INVALID, "id", [&] { bus.send(ListenerId(), std::move(queue)); }) &&
          queue.size() == 3);
}
#endif
