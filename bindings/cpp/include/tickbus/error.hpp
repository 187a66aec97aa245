// How a call fails.

#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>

#include <tickbus.h>

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define TICKBUS_EXCEPTIONS 1
#else
#define TICKBUS_EXCEPTIONS 0
#endif

#ifdef _MSC_VER
#define TICKBUS_COLD __declspec(noinline)
#else
#define TICKBUS_COLD __attribute__((noinline, cold))
#endif

namespace tickbus {

/// A misuse, such as an id that is taken, or a call on the bus from one of its handlers.
/// Without exceptions, the cause is printed and the program aborts.
class Error : public std::runtime_error {
public:
    Error(tickbus_status status, const std::string &cause) : runtime_error(cause), status_(status) {}

    tickbus_status status() const noexcept { return status_; }

private:
    tickbus_status status_;
};

/// Why this thread's last send was refused, or its last file was not loaded.
inline std::string last_error() { return tickbus_last_error(); }

namespace detail {

[[noreturn]] inline void abort_with(const char *cause) noexcept {
    std::fprintf(stderr, "tickbus: %s\n", cause);
    std::abort();
}

[[noreturn]] TICKBUS_COLD inline void fail([[maybe_unused]] tickbus_status status, const std::string &cause) {
#if TICKBUS_EXCEPTIONS
    throw Error(status, cause);
#else
    abort_with(cause.c_str());
#endif
}

[[noreturn]] TICKBUS_COLD inline void fail(tickbus_status status) {
    std::string cause = last_error();
    if (status == TICKBUS_NULL) cause += ": the object is empty, or has been moved from";
    if (status == TICKBUS_UNSUPPORTED) cause += ": see tickbus::Traits";
    fail(status, cause);
}

/// Returns false if there was nothing to do.
inline bool check(tickbus_status status) {
    if (status != TICKBUS_OK && status != TICKBUS_NONE) fail(status);
    return status == TICKBUS_OK;
}

/// Runs the game's code for the C library, which no exception may enter. One counts as false.
template <class Work> bool guarded(Work &&work) noexcept {
#if TICKBUS_EXCEPTIONS
    try {
        return work();
    } catch (...) {
        return false;
    }
#else
    return work();
#endif
}

inline const char *c_text(const std::string &text) {
    if (text.find('\0') != text.npos) fail(TICKBUS_INVALID, "a name cannot contain a zero");
    return text.c_str();
}

/// Freeing fails only inside a call on the same handle, which would then return to a dead object.
struct Free {
    void operator()(tickbus_bus *bus) const noexcept {
        if (tickbus_free(bus) == TICKBUS_BUSY) abort_with("a bus was destroyed inside its own call");
    }
    void operator()(tickbus_sender *sender) const noexcept {
        if (tickbus_close(sender) != TICKBUS_OK) abort_with(tickbus_last_error());
    }
    void operator()(tickbus_receiver *receiver) const noexcept {
        if (tickbus_receiver_free(receiver) != TICKBUS_OK) abort_with(tickbus_last_error());
    }
    void operator()(tickbus_snapshot *snapshot) const noexcept { tickbus_snapshot_free(snapshot); }
    void operator()(tickbus_stepper *stepper) const noexcept { tickbus_stepper_free(stepper); }
    void operator()(tickbus_bytes *bytes) const noexcept { tickbus_bytes_free(bytes); }
};

template <class T> using Handle = std::unique_ptr<T, Free>;

inline std::string take_bytes(tickbus_bytes &bytes) {
    const Handle<tickbus_bytes> owner(&bytes);
    return bytes.data ? std::string(reinterpret_cast<char *>(bytes.data), bytes.size) : "";
}

template <class Struct> constexpr Struct sized() noexcept {
    Struct value{};
    value.struct_size = sizeof(Struct);
    return value;
}

} // namespace detail
} // namespace tickbus
