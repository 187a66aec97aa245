// Producers, receivers and parallel drains.

#include <numeric>
#include <thread>

#include "test.hpp"

namespace {

struct OneHelper final : JobSystem {
    int rounds = 0;

    std::size_t threads() noexcept override { return 1; }

    void run(std::size_t, Job job) noexcept override {
        ++rounds;
        std::thread helper(job);
        job();
        helper.join();
    }
};

Bus parallel_bus(JobSystem &jobs) {
    Config config;
    config.dispatch = Dispatch::parallel;
    config.jobs = &jobs;
    return Bus(config);
}

} // namespace

TEST(a_producer_that_waits_for_room_loses_nothing_and_keeps_its_order) {
    Bus bus = bus_with_lanes_of(16);
    Log log(bus);
    Ints all(100);
    std::iota(all.begin(), all.end(), 0);
    std::thread thread([&, producer = bus.producer()]() mutable {
        for (int value : all) CHECK(producer.post_timeout(Letter(log.id), value, std::chrono::hours::max()));
    });
    for (; log.seen.size() < all.size(); std::this_thread::yield()) bus.drain(0s);
    thread.join();
    CHECK(log.seen == all);
}

TEST(a_shared_producer_serves_many_threads) {
    Bus bus;
    Log log(bus);
    SharedProducer shared = bus.shared_producer();
    std::thread first([&] { shared.send(log.id, 1); });
    std::thread second([&, copy = shared]() mutable { copy.batch().send(log.id, 1); });
    Producer own = shared.producer();
    CHECK(own.cancel(own.send_after(1s, log.id, 2).timer()));
    first.join();
    second.join();
    CHECK(bus.drain(1s).cancelled == 1 && log.take() == Ints{1, 1});
}

TEST(a_batch_is_seen_once_it_is_flushed_and_may_outlive_its_producer) {
    Bus bus;
    Log log(bus);
    Batch batch = bus.producer().batch();
    batch.send(log.id, 1);
    CHECK(bus.drain(0s).delivered == 0);
    batch.flush();
    bus.take_in();
    bus.send(log.id, 2);
    bus.drain(0s);
    CHECK(log.take() == Ints{1, 2});
}

TEST(the_first_send_wakes_a_sleeping_owner) {
    Bus bus;
    int wakes = 0;
    bus.set_waker([&] { ++wakes; });
    Producer producer = bus.producer();
    CHECK(bus.prepare_to_sleep());
    for (int value : {1, 2}) producer.send(Topic(1), value);
    CHECK(wakes == 1 && !bus.prepare_to_sleep());
}

TEST(a_receiver_replies_counts_what_it_drops_and_outlives_the_bus) {
    Receiver receiver;
    {
        Bus bus;
        Log log(bus);
        receiver = bus.add_receiver(ListenerId::local("audio"), 1);
        CHECK(receiver.subscribe(Topic(1)) && !receiver.recv_timeout(0s) && !receiver.is_closed());
        for (int value : {1, 2}) bus.post(Letter(Topic(1)).from(log.id), value);
        bus.drain(0s);
        const std::optional<Mail> mail = receiver.recv();
        CHECK(receiver.reply(*mail, *mail->get<int>() + 10) && receiver.missed() == 1);
        CHECK(receiver.unsubscribe(Topic(1)));
        bus.send(Topic(1), 3);
        bus.send(receiver.id(), 4);
        bus.drain(0s);
        CHECK(log.take() == Ints{11});
    }
    CHECK(receiver.recv()->take<int>() == 4 && !receiver.recv() && receiver.is_closed());
}

TEST(handlers_on_the_games_job_system_may_end_their_own_connections) {
    OneHelper jobs;
    Bus bus = parallel_bus(jobs);
    Log log(bus);
    Ints expected;
    std::vector<Connection> links(64);
    for (Connection &link : links) {
        link = bus.add([&](int value, Context &cx) {
            cx.send(log.id, value);
            link.disconnect();
        });
        expected.push_back(static_cast<int>(expected.size()));
        for (int value : {expected.back(), -1}) bus.send(link.id(), value);
    }
    bus.drain(0s);
    CHECK(jobs.rounds > 0 && log.take() == expected && bus.listener_count() == 1);
}

#if TICKBUS_EXCEPTIONS
TEST(a_parallel_drain_rethrows_what_one_thread_would_have_met_first) {
    OneHelper jobs;
    Bus bus = parallel_bus(jobs);
    std::vector<ListenerId> ids;
    for (int nth = 1; nth <= 16; ++nth) ids.push_back(bus.adopt([nth](int) { throw nth; }));
    for (auto id = ids.rbegin(); id != ids.rend(); ++id) bus.send(*id, 0);
    CHECK(thrown([&] { bus.drain(0s); }) == 16 && bus.last_report().failed == 16 && jobs.rounds > 0);
}

TEST(ending_anothers_connection_in_a_parallel_round_is_an_error) {
    OneHelper jobs;
    Bus bus = parallel_bus(jobs);
    Log victim(bus);
    bus.send(bus.adopt([&](int) { victim.link.disconnect(); }), 1);
    CHECK(fails(TICKBUS_RACE, "another", [&] { bus.drain(0s); }) && !bus.contains(victim.id));
}
#endif
