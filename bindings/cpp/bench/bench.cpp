// tickbus against EnTT's dispatcher and std::priority_queue. README.md has the method.
//
// bench [TURNS [PART OF A ROW'S NAME]]

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <queue>
#include <random>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

#include <entt/entity/storage.hpp>
#include <entt/signal/dispatcher.hpp>
#include <tickbus/tickbus.hpp>

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

namespace {

constexpr std::size_t objects = 10'000, messages = 100'000, threads = 2;
constexpr nanoseconds frame = 16ms, horizon = 60s;

struct Payload {
    std::uint64_t a, b, c;
};

struct Object {
    std::uint64_t sum = 0;
    void on(const Payload &payload) { sum += payload.a + payload.b + payload.c; }
};

Payload payload(std::size_t nth) { return {nth, nth * 3, 7}; }

// What both sides send.
struct Plan {
    std::vector<std::size_t> targets;
    std::vector<nanoseconds> delays;

    Plan() {
        std::mt19937_64 random(1);
        for (std::size_t nth = 0; nth < messages; ++nth) {
            targets.push_back(random() % objects);
            delays.emplace_back(1 + random() % horizon.count());
        }
    }
};
const Plan plan;

template <class Objects> std::uint64_t checksum_of(const Objects &all) {
    std::uint64_t sum = 0;
    for (const Object &object : all) sum = sum * 31 + object.sum;
    return sum;
}

// Threads that are started once. Each sends its half of the plan, at the same time as the other.
class Workers {
public:
    Workers() {
        for (std::size_t nth = 0; nth < threads; ++nth) threads_.emplace_back([this, nth] { work(nth); });
    }

    ~Workers() {
        run(nullptr);
        for (std::thread &thread : threads_) thread.join();
    }

    void run(std::function<void(std::size_t thread, std::size_t from, std::size_t to)> job) {
        std::unique_lock lock(mutex_);
        job_ = std::move(job);
        busy_ = threads;
        ++turn_;
        started_.notify_all();
        finished_.wait(lock, [&] { return busy_ == 0; });
    }

private:
    // Left alone, the system may run both on one core, and then no two sends ever meet.
    static void take_core([[maybe_unused]] std::size_t nth) {
#ifdef __linux__
        cpu_set_t allowed, one;
        if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
        CPU_ZERO(&one);
        for (int core = 0; core < CPU_SETSIZE; ++core) {
            if (CPU_ISSET(core, &allowed) && nth-- == 0) CPU_SET(core, &one);
        }
        sched_setaffinity(0, sizeof one, &one);
#endif
    }

    void work(std::size_t nth) {
        take_core(nth);
        for (std::size_t turn = 1;; ++turn) {
            std::unique_lock lock(mutex_);
            started_.wait(lock, [&] { return turn_ == turn; });
            lock.unlock();
            if (job_) job_(nth, nth * messages / threads, (nth + 1) * messages / threads);
            lock.lock();
            if (--busy_ == 0) finished_.notify_one();
            if (!job_) return;
        }
    }

    std::mutex mutex_;
    std::condition_variable started_, finished_;
    std::function<void(std::size_t, std::size_t, std::size_t)> job_;
    std::size_t turn_ = 0, busy_ = 0;
    std::vector<std::thread> threads_;
};

class Ours {
public:
    Ours() : objects_(objects) {
        for (Object &object : objects_) links_.push_back(bus_.add<Payload>(object));
        for (std::size_t target : plan.targets) to_.push_back(links_[target].id());
        for (std::size_t nth = 0; nth < threads; ++nth) producers_.push_back(bus_.producer());
    }

    void one_thread(Workers &) {
        send(bus_, 0, messages);
        bus_.drain(frame);
    }

    void single_sends(Workers &workers) {
        workers.run([&](auto thread, auto from, auto to) { send(producers_[thread], from, to); });
        bus_.drain(frame);
    }

    void batches(Workers &workers) {
        workers.run([&](auto thread, auto from, auto to) {
            tickbus::Batch batch = producers_[thread].batch();
            send(batch, from, to);
        });
        bus_.drain(frame);
    }

    void timers(Workers &) {
        for (std::size_t nth = 0; nth < messages; ++nth)
            bus_.send_after(plan.delays[nth], to_[nth], payload(nth));
        for (nanoseconds time = 0s; time < horizon; time += frame)
            frames_ = frames_ * 31 + bus_.drain(frame).delivered;
    }

    std::uint64_t checksum() const { return checksum_of(objects_) ^ frames_; }

private:
    template <class Sender> void send(Sender &sender, std::size_t from, std::size_t to) {
        for (std::size_t nth = from; nth < to; ++nth) sender.send(to_[nth], payload(nth));
    }

    tickbus::Bus bus_;
    std::vector<Object> objects_;
    std::vector<tickbus::Connection> links_;
    std::vector<tickbus::ListenerId> to_;
    std::vector<tickbus::Producer> producers_;
    std::uint64_t frames_ = 0;
};

// A dispatcher has no addresses, so the event names its entity, and one listener looks that up.
class Entt {
public:
    Entt() : buffers_(threads) {
        for (std::size_t nth = 0; nth < objects; ++nth) storage_.emplace(entt::entity(nth));
        for (std::size_t target : plan.targets) to_.push_back(entt::entity(target));
        dispatcher_.sink<Event>().connect<&Entt::receive>(*this);
    }

    void one_thread(Workers &) {
        for (std::size_t nth = 0; nth < messages; ++nth) dispatcher_.enqueue<Event>(to_[nth], payload(nth));
        dispatcher_.update();
    }

    void single_sends(Workers &workers) {
        workers.run([&](auto, auto from, auto to) {
            for (std::size_t nth = from; nth < to; ++nth) {
                const std::lock_guard lock(mutex_);
                dispatcher_.enqueue<Event>(to_[nth], payload(nth));
            }
        });
        update_with_lock();
    }

    // The batch that a game would write by hand: a vector for each thread, and one lock for all of it.
    void batches(Workers &workers) {
        workers.run([&](auto thread, auto from, auto to) {
            std::vector<Event> buffer = std::move(buffers_[thread]);
            for (std::size_t nth = from; nth < to; ++nth) buffer.push_back({to_[nth], payload(nth)});
            const std::lock_guard lock(mutex_);
            for (const Event &event : buffer) dispatcher_.enqueue(event);
            buffer.clear();
            buffers_[thread] = std::move(buffer);
        });
        update_with_lock();
    }

    std::uint64_t checksum() const {
        return checksum_of(std::vector<Object>(storage_.rbegin(), storage_.rend()));
    }

private:
    struct Event {
        entt::entity to;
        Payload payload;
    };

    // The object may be gone by now, which a bus checks too.
    void receive(const Event &event) {
        if (storage_.contains(event.to)) storage_.get(event.to).on(event.payload);
    }

    void update_with_lock() {
        const std::lock_guard lock(mutex_);
        dispatcher_.update();
    }

    entt::dispatcher dispatcher_;
    entt::storage<Object> storage_;
    std::vector<entt::entity> to_;
    std::vector<std::vector<Event>> buffers_;
    std::mutex mutex_;
};

class Heap {
public:
    void timers(Workers &) {
        for (std::size_t nth = 0; nth < messages; ++nth) {
            heap_.push({now_ + plan.delays[nth], sent_++, plan.targets[nth], payload(nth)});
        }
        for (nanoseconds time = 0s; time < horizon; time += frame) {
            std::uint64_t delivered = 0;
            for (now_ += frame; !heap_.empty() && heap_.top().due <= now_; heap_.pop(), ++delivered) {
                objects_[heap_.top().to].on(heap_.top().payload);
            }
            frames_ = frames_ * 31 + delivered;
        }
    }

    std::uint64_t checksum() const { return checksum_of(objects_) ^ frames_; }

private:
    // Ties keep the order of sending, as on a bus.
    struct Timer {
        nanoseconds due;
        std::uint64_t order;
        std::size_t to;
        Payload payload;
        bool operator>(const Timer &other) const {
            return std::tie(due, order) > std::tie(other.due, other.order);
        }
    };

    std::priority_queue<Timer, std::vector<Timer>, std::greater<>> heap_;
    std::vector<Object> objects_ = std::vector<Object>(objects);
    nanoseconds now_ = 0s;
    std::uint64_t sent_ = 0, frames_ = 0;
};

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

struct Comparison {
    int turns;
    std::string_view filter;
    Workers workers;

    template <class Side> double time(Side &side, void (Side::*work)(Workers &)) {
        const auto start = std::chrono::steady_clock::now();
        (side.*work)(workers);
        return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() /
               messages;
    }

    template <class Theirs>
    void row(const char *name, const char *against, void (Ours::*our_work)(Workers &),
             void (Theirs::*their_work)(Workers &)) {
        if (std::string_view(name).find(filter) == filter.npos) return;
        Ours ours;
        Theirs theirs;
        std::vector<double> our_times, their_times, ratios;
        constexpr int warm_up = 5;
        for (int turn = -warm_up; turn < turns; ++turn) {
            const double our_time = time(ours, our_work), their_time = time(theirs, their_work);
            if (turn < 0) continue;
            our_times.push_back(our_time);
            their_times.push_back(their_time);
            ratios.push_back(their_time / our_time);
        }
        if (ours.checksum() != theirs.checksum()) {
            std::fprintf(stderr, "%s: the two sides did different work\n", name);
            std::exit(1);
        }
        std::printf("| %s | %s | %.1f ns | %.1f ns | %.2f |\n", name, against, median(our_times),
                    median(their_times), median(ratios));
    }
};

} // namespace

int main(int argc, char **argv) {
    Comparison all{argc > 1 ? std::atoi(argv[1]) : 101, argc > 2 ? argv[2] : "", {}};
    if (all.turns < 1) {
        std::fputs("usage: bench [TURNS [PART OF A ROW'S NAME]]\n", stderr);
        return 2;
    }
    std::puts("| Work | Against | Ours | Theirs | Ratio |\n|---|---|---|---|---|");
    all.row("One thread", "EnTT", &Ours::one_thread, &Entt::one_thread);
    all.row("Two threads, single sends", "EnTT, a lock for each send", &Ours::single_sends,
            &Entt::single_sends);
    all.row("Two threads, `Batch`", "EnTT, a lock for each send", &Ours::batches, &Entt::single_sends);
    all.row("Two threads, `Batch`", "EnTT, batched by hand", &Ours::batches, &Entt::batches);
    all.row("Timers", "`std::priority_queue`", &Ours::timers, &Heap::timers);
}
