// A small test runner, which needs neither exceptions nor RTTI.

#pragma once

#include <atomic>
#include <cstdio>
#include <string>
#include <vector>

#include <tickbus/tickbus.hpp>

using namespace std::chrono_literals;
using namespace tickbus;

bool add_test(const char *name, void (*body)());
void expect(bool holds, const char *condition, const char *file, int line);

#define TEST(name)                                                                                           \
    static void name();                                                                                      \
    [[maybe_unused]] static const bool name##_added = add_test(#name, name);                                 \
    static void name()

#define CHECK(...) expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

inline bool has_text(const std::string &text, const char *part) { return text.find(part) != text.npos; }

#if TICKBUS_EXCEPTIONS
/// Whether `work` throws an `Error` with this status, and `part` in its cause.
template <class Work> bool fails(tickbus_status status, const char *part, Work work) {
    try {
        work();
    } catch (const Error &error) {
        if (error.status() == status && has_text(error.what(), part)) return true;
        std::printf("status %d: %s\n", static_cast<int>(error.status()), error.what());
    }
    return false;
}

/// The `int` that `work` throws, or 0.
template <class Work> int thrown(Work work) {
    try {
        work();
    } catch (int value) {
        return value;
    }
    return 0;
}
#endif

using Ints = std::vector<int>;

/// A listener that notes the numbers that it gets.
struct Log {
    Ints seen;
    Connection link;
    ListenerId id;

    explicit Log(Bus &bus) : link(bus.add<int>(*this)), id(link.id()) {}
    void on(int value) { seen.push_back(value); }
    Ints take() { return std::exchange(seen, {}); }
};

inline Bus bus_with_lanes_of(std::size_t capacity) {
    Config config;
    config.lane_capacity = capacity;
    return Bus(config);
}
