// The settings of a bus.

#pragma once

#include "error.hpp"

namespace tickbus {

/// On which threads handlers run. The results are the same.
enum class Dispatch : std::uint32_t {
    /// All on the thread that drains.
    serial = TICKBUS_SERIAL,
    /// In parallel when that is measured to be faster. Handlers of different listeners may then run
    /// at once, on any thread.
    automatic = TICKBUS_AUTO,
    /// In parallel whenever there are threads to help.
    parallel = TICKBUS_PARALLEL,
};

/// The engine's own threads, in place of the bus's.
class JobSystem {
public:
    /// A share of a round. It can be copied.
    struct Job {
        void (*work)(void *round);
        void *round;
        void operator()() const noexcept { work(round); }
    };

    virtual ~JobSystem() = default;

    /// How many threads could help now, besides the caller.
    virtual std::size_t threads() noexcept = 0;

    /// Calls `job` on this thread and on up to `helpers` others, and returns when every call has.
    /// Once this thread's call is over, jobs that have not started can be dropped.
    virtual void run(std::size_t helpers, Job job) noexcept = 0;
};

/// A number that is 0 takes the default in brackets.
struct Config {
    Dispatch dispatch = Dispatch::serial;
    /// It must outlive the bus.
    JobSystem *jobs = nullptr;
    /// The most rounds in a drain (16). What is left is held over.
    std::uint32_t max_rounds = 0;
    /// The most occurrences of one repeat in a drain (1000). The rest are skipped.
    std::uint32_t max_catch_up = 0;
    /// A frame that is this many behind the newest counts as confirmed (128).
    std::uint32_t max_rollback = 0;
    /// The most messages in one producer's lane (2^20). More are refused.
    std::size_t lane_capacity = 0;
    /// The most messages that wait for a round (2^22). More become dead letters.
    std::size_t max_queued = 0;
    /// The most pending timers (2^22). More become dead letters.
    std::size_t max_timers = 0;
    /// The most timers, subscriptions and the like that one round's handlers can ask for (it follows
    /// `max_queued`). More are refused, except cancels and removals.
    std::size_t max_requests = 0;
    /// The most messages in one inbox (2^22). More become dead letters.
    std::size_t max_mail = 0;
    /// The most dead letters that are kept (1024). More are only counted.
    std::size_t max_dead_letters = 0;
    /// Keeps no dead letter, and only counts them.
    bool drop_dead_letters = false;
    /// Makes a drain stop at each due time, so that a timer sees the effects of those before it.
    bool exact_timing = false;
    /// Merges an immediate letter by its key with those that a budget has held over too.
    bool merge_waiting = false;
};

namespace detail {

inline tickbus_bus *new_bus(const Config &config) {
    auto raw = sized<tickbus_config>();
    raw.dispatch = static_cast<std::uint32_t>(config.dispatch);
    raw.max_rounds = config.max_rounds;
    raw.max_catch_up = config.max_catch_up;
    raw.max_rollback = config.max_rollback;
    raw.lane_capacity = config.lane_capacity;
    raw.max_queued = config.max_queued;
    raw.max_timers = config.max_timers;
    raw.max_requests = config.max_requests;
    raw.max_mail = config.max_mail;
    raw.max_dead_letters = config.max_dead_letters;
    raw.drop_dead_letters = config.drop_dead_letters;
    raw.exact_timing = config.exact_timing;
    raw.merge_waiting = config.merge_waiting;
    if (config.jobs) {
        raw.jobs_user = config.jobs;
        raw.count_threads = [](void *jobs) { return static_cast<JobSystem *>(jobs)->threads(); };
        raw.run_jobs = [](void *jobs, std::size_t helpers, void (*work)(void *), void *round) {
            static_cast<JobSystem *>(jobs)->run(helpers, {work, round});
        };
    }
    tickbus_bus *bus = nullptr;
    check(tickbus_new(&raw, &bus));
    return bus;
}

} // namespace detail
} // namespace tickbus
