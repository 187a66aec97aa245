// Ids and addresses: small values that can be copied, compared and saved.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "error.hpp"

namespace tickbus {
namespace detail {

template <class Self> class Number {
public:
    constexpr Number() noexcept = default;
    constexpr explicit Number(std::uint64_t bits) noexcept : bits_(bits) {}

    /// The same on every machine. The constructor takes them back.
    constexpr std::uint64_t bits() const noexcept { return bits_; }

    friend constexpr bool operator==(Self a, Self b) noexcept { return a.bits() == b.bits(); }
    friend constexpr bool operator!=(Self a, Self b) noexcept { return a.bits() != b.bits(); }
    friend constexpr bool operator<(Self a, Self b) noexcept { return a.bits() < b.bits(); }

private:
    std::uint64_t bits_ = 0;
};

/// `tickbus_hash_name`, for constants.
constexpr std::uint64_t hash_name(std::string_view name) noexcept {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (char letter : name) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
    return hash;
}

struct HashBits {
    template <class T> std::size_t operator()(T value) const noexcept {
        return std::hash<std::uint64_t>()(value.bits());
    }
};

} // namespace detail

/// Names a listener, an inbox or a receiver on one bus. The default is nobody.
class ListenerId : public detail::Number<ListenerId> {
public:
    using Number::Number;

    /// An id of the game's choice. It never equals one that a bus issues.
    static ListenerId fixed(std::uint32_t number) noexcept {
        return ListenerId(tickbus_fixed_id(number).bits);
    }

    /// The id for a receiver with this name.
    static ListenerId local(const std::string &name) {
        const ListenerId id(tickbus_local_id(detail::c_text(name)).bits);
        if (!id) detail::fail(TICKBUS_INVALID, "a receiver's name must be UTF-8");
        return id;
    }

    constexpr explicit operator bool() const noexcept { return bits() != 0; }
};

/// An address that any number of listeners subscribe to.
class Topic : public detail::Number<Topic> {
public:
    using Number::Number;

    static constexpr Topic named(std::string_view name) noexcept { return Topic(detail::hash_name(name)); }
};

/// Tells apart the letters to one address, so that one can replace or hold off another.
class Key : public detail::Number<Key> {
public:
    using Number::Number;

    static constexpr Key named(std::string_view name) noexcept { return Key(detail::hash_name(name)); }
};

/// Where a message goes: an id or a topic.
class Address {
public:
    constexpr Address(ListenerId id) noexcept : raw_{id.bits(), TICKBUS_TO_ID} {}
    constexpr Address(Topic topic) noexcept : raw_{topic.bits(), TICKBUS_TO_TOPIC} {}
    constexpr explicit Address(tickbus_address raw) noexcept : raw_(raw) {}

    /// Nobody, if it is a topic.
    constexpr ListenerId id() const noexcept {
        return raw_.kind == TICKBUS_TO_ID ? ListenerId(raw_.bits) : ListenerId();
    }

    constexpr std::optional<Topic> topic() const noexcept {
        if (raw_.kind != TICKBUS_TO_TOPIC) return std::nullopt;
        return Topic(raw_.bits);
    }

    constexpr tickbus_address raw() const noexcept { return raw_; }

    friend constexpr bool operator==(Address a, Address b) noexcept {
        return a.raw_.bits == b.raw_.bits && a.raw_.kind == b.raw_.kind;
    }
    friend constexpr bool operator!=(Address a, Address b) noexcept { return !(a == b); }

private:
    tickbus_address raw_;
};

/// Names a delayed or repeating message, and never a later one. The default is no timer.
class TimerId {
public:
    constexpr TimerId() noexcept = default;
    constexpr explicit TimerId(tickbus_timer_id raw) noexcept : raw_(raw) {}

    constexpr explicit operator bool() const noexcept { return raw_.high != 0; }
    constexpr tickbus_timer_id raw() const noexcept { return raw_; }

    friend constexpr bool operator==(TimerId a, TimerId b) noexcept {
        return a.raw_.low == b.raw_.low && a.raw_.high == b.raw_.high;
    }
    friend constexpr bool operator!=(TimerId a, TimerId b) noexcept { return !(a == b); }

private:
    tickbus_timer_id raw_{};
};

} // namespace tickbus

namespace std {
template <> struct hash<tickbus::ListenerId> : tickbus::detail::HashBits {};
template <> struct hash<tickbus::Topic> : tickbus::detail::HashBits {};
template <> struct hash<tickbus::Key> : tickbus::detail::HashBits {};
} // namespace std
