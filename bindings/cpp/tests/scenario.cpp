// The twin of bindings/c/examples/scenario.rs, which must print the same lines: scenario SEED.

#include <algorithm>
#include <array>
#include <iostream>

#include <tickbus/tickbus.hpp>

using namespace std::chrono_literals;
using namespace tickbus;
using Millis = std::chrono::milliseconds;

namespace {

struct Small {
    std::uint32_t value;
};

struct Large {
    std::array<std::uint64_t, 5> words;
};

// Calls `send` with the message for a value.
template <class Send> auto with(std::uint32_t value, Send send) {
    return value % 3 == 0 ? send(Large{{1, 2, 3, 4, value}}) : send(Small{value});
}

std::uint32_t value_of(const Small &small) { return small.value; }
std::uint32_t value_of(const Large &large) { return static_cast<std::uint32_t>(large.words[4]); }
std::uint32_t value_in(const Message &any) {
    return any.get<Small>() ? value_of(*any.get<Small>()) : value_of(*any.get<Large>());
}

template <class... Values> void print(const char *kind, Values... values) {
    std::cout << kind;
    ((std::cout << ' ' << values), ...) << '\n';
}

struct Random {
    std::uint64_t state;

    std::uint32_t below(std::uint32_t bound) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        return static_cast<std::uint32_t>(state >> 33) % bound;
    }
};

struct Actor {
    template <class M> bool on(const M &message, Context &cx) const {
        const std::uint32_t value = value_of(message);
        print("call", cx.frame(), cx.me().bits(), cx.from().bits(), cx.to().raw().bits, cx.due().count(),
              value);
        if (value >= 16) with(value / 16, [&](auto next) { act(value, next, cx); });
        return value % 7 != 0;
    }

    template <class M> static void act(std::uint32_t value, M next, Context &cx) {
        const Topic topic(value / 16 % 2);
        switch (value % 16) {
        case 0:
        case 1: cx.reply(next); break;
        case 2: cx.send(topic, next); break;
        case 3: cx.send_after(Millis(value % 50), cx.me(), next); break;
        case 4: cx.post(Letter(cx.me()).after(20ms).keep_latest(Key(1)), next); break;
        case 5: cx.cancel_key(cx.me(), Key(1)); break;
        case 6: cx.subscribe(topic, static_cast<int>(value % 5)); break;
        case 7: cx.unsubscribe(topic); break;
        case 8: cx.send(ListenerId::local("worker"), next); break;
        case 9:
            if (value % 100 == 1) cx.remove(cx.me());
        }
    }
};

// It may also change the value.
Letter letter(Random &random, Address to, std::uint32_t &value, ListenerId other, Clock clock) {
    const std::uint32_t span = random.below(60);
    const Key key(random.below(3));
    const Millis time(span);
    switch (random.below(12)) {
    case 0: return Letter(to).from(other).urgent();
    case 1: return Letter(to).after(time).keep_first(key);
    case 2: return Letter(to).keep_latest(key);
    case 3: return Letter(to).every(time).times(3).refresh(key);
    case 4: return Letter(to).after(time).stack(key);
    case 5: return Letter(to).cooldown(key, time);
    case 6: value %= 4; return Letter(to).after(time).unique();
    case 7: value %= 4; return Letter(to).after(time).unique_within(10ms);
    case 8: return Letter(to).after(clock.units(span % 4)).harmless();
    case 9: return Letter(to).at(time * 80).expires_after(8ms);
    case 10: return Letter(to).every(time).times(5).owned_by(other);
    default: return Letter(to).from(other);
    }
}

struct Game {
    Random random;
    Bus bus;
    std::vector<ListenerId> ids;
    ListenerId inbox;
    Clock clock;
    Producer producer;
    Receiver worker;
    std::array<TimerId, 4> timers;

    Game(std::uint64_t seed, const Config &config) : random{seed}, bus(config) {
        for (int nth = 0; nth < 7; ++nth)
            ids.push_back(bus.adopt<Small, Large>(Actor(), nth == 6 ? ListenerId::fixed(7) : ListenerId()));
        ids.push_back(inbox = bus.add_inbox());
        bus.subscribe(inbox, Topic(0));
        bus.keep_last(Topic(1));
        clock = bus.add_clock();
        producer = bus.producer();
        worker = bus.add_receiver(ListenerId::local("worker"), 1000);
    }

    void play_and_undo() {
        const Snapshot saved = bus.snapshot();
        for (int nth = 0; nth < 10; ++nth) {
            bus.send(ids[0], Small{1});
            bus.drain_local(16ms);
        }
        bus.restore(saved);
    }

    void act() {
        const std::uint32_t target = random.below(10);
        const Address to = target < 8 ? Address(ids[target]) : Topic(target % 2);
        std::uint32_t value = random.below(100'000);
        const ListenerId other = ids[random.below(8)];
        const std::uint32_t slot = random.below(4);
        TimerId &timer = timers[slot];
        const std::uint32_t choice = random.below(16);
        if (choice <= 1) {
            with(value, [&](auto message) { bus.send(to, message); });
        } else if (choice == 2) {
            timer =
                with(value, [&](auto message) { return bus.send_after(Millis(value % 200), to, message); });
        } else if (choice <= 7) {
            const Letter options = letter(random, to, value, other, clock);
            timer = with(value, [&](auto message) {
                return choice == 7 ? producer.post(options, message).timer() : bus.post(options, message);
            });
        } else if (choice == 8) {
            Batch batch = producer.batch();
            for (unsigned nth = 0; nth < 3; ++nth)
                with(value + nth, [&](auto message) { batch.send(to, message); });
        } else if (choice == 9) {
            print("cancel", bus.cancel(timer));
        } else if (choice == 10) {
            bus.retime(timer, Change::extend(30ms));
        } else if (choice == 11) {
            bus.retime(Select::owned_by(other), Change::speed((1 + value % 4) / 2.0));
        } else if (choice == 12) {
            print("offer",
                  with(value, [&](auto message) { return bus.offer(Topic(slot % 2), message); }).bits());
        } else if (choice == 13) {
            print("now", with(value, [&](auto message) { return bus.send_now(other, message); }));
        } else if (choice == 14) {
            bus.advance(clock, 1);
        } else if (bus.contains(other)) {
            bus.set_budget(slot == 0 ? 12 : 0);
        } else {
            std::replace(ids.begin(), ids.end(), other, bus.adopt<Small, Large>(Actor()));
        }
    }

    void end_frame() {
        const Report report = bus.drain(16ms);
        print("report", report.delivered, report.unhandled, report.inboxed, report.dead, report.cancelled,
              report.merged, report.held_over);
        while (const auto mail = bus.take_mail(inbox)) {
            print("mail", mail->frame, mail->from.bits(), mail->to.raw().bits, value_in(*mail));
        }
        while (const auto dead = bus.take_dead_letter()) print("dead", dead->to.raw().bits, value_in(*dead));
        while (const auto mail = worker.recv_timeout(0s)) {
            with(value_in(*mail) + 1, [&](auto message) { worker.reply(*mail, message); });
        }
    }
};

} // namespace

int main(int argc, char **argv) {
    if (argc != 2) {
        std::cerr << "usage: scenario SEED\n";
        return 2;
    }
    Config config;
    config.max_rounds = 4;
    Game game(std::stoull(argv[1]), config);
    for (int turn = 0; turn < 300; ++turn) {
        if (turn == 100) game.play_and_undo();
        for (int nth = 0; nth < 8; ++nth) game.act();
        game.end_frame();
    }
}
