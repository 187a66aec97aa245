// Four card players, who know only what messages tell them. Three of a rank win.
//
// A discard is announced to all. Whoever holds a pair of it claims it, and if nobody does, the next
// player draws after 2 s. A worker thread chooses the discards. Pass --real-time to watch.

#include <algorithm>
#include <array>
#include <cstdio>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <tickbus/tickbus.hpp>

using namespace std::chrono_literals;
using tickbus::Context;
using tickbus::Letter;
using tickbus::ListenerId;

using Hand = std::vector<int>;

struct Deal {
    Hand hand;
};
struct Draw {
    int seat;
};
struct Card {
    int rank;
};
struct Think {
    Hand hand;
};
struct Advice {
    int rank;
};
struct Discard {
    int seat, rank;
};
struct GameOver {
    std::string result;
};

constexpr int seats = 4;
constexpr auto table = tickbus::Topic::named("table");

ListenerId player_at(int seat) { return ListenerId::fixed(static_cast<std::uint32_t>(seat)); }
ListenerId dealer_id() { return ListenerId::fixed(seats); }
ListenerId adviser_id() { return ListenerId::local("adviser"); }

auto count(const Hand &hand, int rank) { return std::count(hand.begin(), hand.end(), rank); }
double seconds(const Context &cx) { return std::chrono::duration<double>(cx.now()).count(); }

class Player {
public:
    Player(tickbus::Bus &bus, int seat)
        : seat_(seat), link_(bus.add<Deal, Card, Advice, Discard>(*this, player_at(seat))) {
        bus.subscribe(link_.id(), table);
    }
    Player(Player &&) = delete; // The bus has its address.

    void on(const Deal &deal) { hand_ = deal.hand; }

    void on(const Card &card, Context &cx) {
        std::printf("%5.1f s  player %d draws\n", seconds(cx), seat_);
        hand_.push_back(card.rank);
        if (count(hand_, card.rank) >= 3) return win(card.rank, cx);
        cx.send(adviser_id(), Think{hand_});
    }

    void on(const Advice &advice, Context &cx) {
        std::printf("%5.1f s  player %d discards a %d\n", seconds(cx), seat_, advice.rank);
        hand_.erase(std::find(hand_.begin(), hand_.end(), advice.rank));
        cx.send(table, Discard{seat_, advice.rank});
    }

    void on(const Discard &discard, Context &cx) {
        if (discard.seat == seat_) return;
        if (count(hand_, discard.rank) >= 2) return win(discard.rank, cx);
        // Everyone who passes calls for the next draw, in the dealer's name. The bus keeps one.
        const Letter letter = Letter(dealer_id()).from(dealer_id()).after(2s).unique();
        cx.post(letter, Draw{(discard.seat + 1) % seats});
    }

private:
    void win(int rank, Context &cx) const {
        cx.send(table,
                GameOver{"player " + std::to_string(seat_) + " wins with " + std::to_string(rank) + "s"});
    }

    int seat_;
    Hand hand_;
    tickbus::Connection link_; // Last, so that it ends first.
};

struct Dealer {
    Hand deck;

    Dealer() {
        // std::shuffle differs between standard libraries.
        std::minstd_rand random(7);
        for (int card = 0; card < 52; ++card) {
            deck.push_back(1 + card / 4);
            std::swap(deck.back(), deck[random() % deck.size()]);
        }
    }

    int top() {
        const int rank = deck.back();
        deck.pop_back();
        return rank;
    }

    void on(const Draw &draw, Context &cx) {
        if (deck.empty()) return cx.send(table, GameOver{"the deck is empty"});
        cx.send(player_at(draw.seat), Card{top()});
    }
};

// The worker thread. It ends when the bus does.
void advise(tickbus::Receiver requests) {
    while (const auto mail = requests.recv()) {
        if (const Think *think = mail->get<Think>()) {
            const Hand &hand = think->hand;
            const auto is_rarer = [&](int a, int b) { return count(hand, a) < count(hand, b); };
            requests.reply(*mail, Advice{*std::min_element(hand.begin(), hand.end(), is_rarer)});
        }
    }
}

int main(int argc, char **argv) {
    const auto pause = argc > 1 && std::string(argv[1]) == "--real-time" ? 100ms : 1ms;
    std::thread worker;
    {
        tickbus::Bus bus;
        worker = std::thread(advise, bus.add_receiver(adviser_id(), 16));

        Dealer dealer;
        const tickbus::Connection dealing = bus.add<Draw>(dealer, dealer_id());
        std::array<Player, seats> players{{{bus, 0}, {bus, 1}, {bus, 2}, {bus, 3}}};

        std::string result;
        const tickbus::Connection watching = bus.add([&](const GameOver &over) { result = over.result; });
        bus.subscribe(watching.id(), table);

        for (int seat = 0; seat < seats; ++seat) {
            bus.send(player_at(seat), Deal{{dealer.top(), dealer.top(), dealer.top()}});
        }
        bus.send(dealer_id(), Draw{0});

        unsigned long long duplicates = 0;
        while (result.empty()) {
            duplicates += bus.drain(100ms).merged;
            std::this_thread::sleep_for(pause);
        }
        std::printf("%s, and %llu duplicate draws were suppressed\n", result.c_str(), duplicates);
    }
    worker.join();
}
