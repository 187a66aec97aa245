// Handlers, connections and exceptions.

#include "test.hpp"

namespace {

struct Orc {
    int health = 100;
    void hurt(const int &damage, Context &) noexcept { health -= damage; }
    bool hear(const std::string &text) const { return text == "hello"; }
};

bool is_even(int value) { return value % 2 == 0; }

} // namespace

TEST(a_handler_may_be_a_member_a_function_or_a_lambda) {
    Bus bus;
    Orc orc;
    const Connection members = bus.add<&Orc::hurt, &Orc::hear>(orc, ListenerId::fixed(3));
    CHECK(members.id() == ListenerId::fixed(3) && bus.send_now(members.id(), 30) && orc.health == 70);
    CHECK(bus.send_now(members.id(), std::string("hello")) && !bus.send_now(members.id(), std::string()));

    const Connection function = bus.add(is_even);
    CHECK(bus.send_now(function.id(), 2) && !bus.send_now(function.id(), 3));

    const Connection generic = bus.add<int, char>(
        [calls = std::make_unique<int>()](const auto &, Context &) mutable { return ++*calls == 2; });
    CHECK(!bus.send_now(generic.id(), 1) && !bus.send_now(generic.id(), 1.0) &&
          bus.send_now(generic.id(), 'c'));
}

TEST(a_context_knows_the_sender_the_address_and_the_time) {
    Bus bus;
    Log asker(bus);
    constexpr Topic news = Topic::named("news");
    CHECK(news.bits() == tickbus_hash_name("news") &&
          Key::named("\xc3\xa9").bits() == tickbus_hash_name("\xc3\xa9"));
    const Connection link = bus.add(
        [&](int value, Context &cx) {
            CHECK(cx.me() == ListenerId::fixed(1) && cx.from() == asker.id && cx.to().topic() == news &&
                  !cx.to().id());
            CHECK(cx.frame() == 1 && cx.now() == 16ms && cx.due() == 10ms);
            cx.reply(value + 1);
        },
        ListenerId::fixed(1));
    bus.subscribe(link.id(), news);
    bus.post(Letter(news).from(asker.id).after(10ms), 1);
    bus.drain(16ms);
    CHECK(asker.take() == Ints{2} && bus.frame() == 1 && bus.listener_count() == 2);
}

TEST(a_connection_moves_and_removes_its_listener_when_it_ends) {
    Bus bus;
    Connection first = bus.add([](int) {}), second = bus.add([](int) {});
    const ListenerId kept = first.id(), replaced = second.id();
    second = std::move(first);
    CHECK(!first && !first.id() && second.id() == kept && !bus.contains(replaced));
    Connection &same = second;
    second = std::move(same);
    CHECK(bus.contains(kept));
    second = {};
    CHECK(!bus.contains(kept) && !bus.remove(kept));
}

TEST(an_object_that_another_handler_destroys_is_never_called) {
    Bus bus;
    std::unique_ptr<Log> victim;
    const Connection killer = bus.add([&](int) { victim.reset(); });
    victim = std::make_unique<Log>(bus);
    for (ListenerId id : {killer.id(), victim->id}) bus.subscribe(id, Topic(1));
    bus.send(Topic(1), 1);
    bus.send(victim->id, 2);
    CHECK(bus.drain(0s).unhandled == 2 && bus.listener_count() == 1);
}

TEST(a_lambda_that_ends_its_own_connection_lives_until_it_returns) {
    Bus bus;
    auto calls = std::make_shared<int>(0);
    Connection link;
    link = bus.add([&link, calls](int) {
        link.disconnect();
        ++*calls;
    });
    for (int value : {1, 2}) bus.send(link.id(), value);
    bus.drain(0s);
    CHECK(*calls == 1 && calls.use_count() == 1);
}

TEST(a_connection_may_end_in_the_destructor_of_a_message_or_a_handler) {
    Bus bus;
    Log a(bus), b(bus), c(bus);
    Connection holder = bus.add([held = std::move(a.link)](const Connection &) {});
    bus.send(holder.id(), std::move(b.link));
    bus.drain(0s);
    CHECK(bus.contains(a.id) && !bus.contains(b.id));
    holder.disconnect();
    CHECK(!bus.contains(a.id));
    bus.send_after(1h, c.id, std::move(c.link));
}

TEST(a_connection_may_outlive_the_bus_or_follow_it_through_a_move) {
    auto token = std::make_shared<int>();
    Connection link;
    {
        Bus first, second;
        link = first.add([token](int) {});
        second = std::move(first);
        CHECK(second.send_now(link.id(), 1));
    }
    link.disconnect();
    CHECK(token.use_count() == 1);
}

TEST(an_adopted_object_is_destroyed_when_it_is_removed) {
    struct Mayfly {
        std::shared_ptr<int> token;
        void on(int, Context &cx) { cx.remove(cx.me()); }
    };
    Bus bus;
    auto token = std::make_shared<int>();
    const ListenerId first = bus.adopt<int>(Mayfly{token}), second = bus.adopt<int>(Mayfly{token});
    bus.send(first, 1);
    bus.drain(0s);
    CHECK(token.use_count() == 2 && bus.remove(second) && token.use_count() == 1);
}

TEST(an_offer_goes_down_by_priority_until_one_handles_it) {
    Bus bus;
    Log world(bus);
    const Topic input(1);
    const ListenerId menu = bus.adopt(is_even);
    bus.subscribe(world.id, input);
    CHECK(bus.subscribe(menu, input, 10) && bus.offer(input, 2) == menu && bus.offer(input, 3) == world.id);
    CHECK(bus.unsubscribe(world.id, input) && !bus.offer(input, 5));
}

TEST(a_topic_keeps_its_last_value_for_new_subscribers) {
    Bus bus;
    Log late(bus);
    const Topic weather(1);
    bus.keep_last(weather);
    CHECK(!bus.last(weather));
    bus.send(weather, 7);
    bus.drain(0s);
    const std::optional<Message> last = bus.last(weather);
    bus.subscribe(late.id, weather);
    bus.drain(0s);
    CHECK(*last->get<int>() == 7 && late.take() == Ints{7});
}

#if TICKBUS_EXCEPTIONS
TEST(an_exception_costs_one_delivery_and_the_first_is_rethrown) {
    Bus bus;
    Log log(bus);
    const Connection link = bus.add([&](int value, Context &cx) {
        cx.send(log.id, value);
        if (value != 2) throw value;
    });
    for (int value : {1, 2, 3}) bus.send(link.id(), value);
    CHECK(thrown([&] { bus.drain(1s); }) == 1);
    CHECK(log.take() == Ints{1, 2, 3} && bus.last_report().failed == 2 && bus.now() == 1s);
    CHECK(bus.drain(0s).failed == 0);
    bus.subscribe(link.id(), Topic(1));
    CHECK(thrown([&] { bus.send_now(link.id(), 4); }) == 4 && thrown([&] { bus.offer(Topic(1), 5); }) == 5);
    bus.send_after(1s, link.id(), 6);
    CHECK(thrown([&] { bus.run_for(2s); }) == 6);
}

TEST(a_call_on_the_bus_from_a_handler_is_an_error_that_the_drain_reports) {
    Bus bus;
    bus.send(bus.adopt([&](int) { bus.drain(0s); }), 1);
    CHECK(fails(TICKBUS_BUSY, "context", [&] { bus.drain(0s); }));
}

TEST(a_listener_that_is_not_added_is_destroyed) {
    Bus bus;
    auto token = std::make_shared<int>();
    const ListenerId taken = bus.add_inbox(ListenerId::fixed(1));
    CHECK(fails(TICKBUS_TAKEN, "taken", [&] { bus.adopt([token](int) {}, taken); }) &&
          token.use_count() == 1);
    CHECK(fails(TICKBUS_INVALID, "empty", [&] { bus.adopt(std::function<void(int)>()); }));
}

TEST(the_use_of_a_moved_from_object_is_an_error) {
    Bus bus;
    Producer producer = bus.producer();
    const Producer moved_producer = std::move(producer);
    CHECK(fails(TICKBUS_NULL, "moved from", [&] { producer.send(Topic(1), 1); }));
    CHECK(fails(TICKBUS_NULL, "empty", [&] { bus.restore(Snapshot()); }));
    CHECK(fails(TICKBUS_NULL, "empty", [&] { Receiver().recv(); }));
    const Bus moved_bus = std::move(bus);
    CHECK(fails(TICKBUS_NULL, "moved from", [&] { bus.send(Topic(1), 1); }));
    CHECK(fails(TICKBUS_NULL, "moved from", [&] { bus.drain(0s); }));
}
#endif
