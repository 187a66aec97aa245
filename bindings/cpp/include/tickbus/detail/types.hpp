// Describes each C++ type to the C library, on its first use, and hands values over.

#pragma once

#include <atomic>
#include <mutex>
#include <new>
#include <utility>
#include <variant>

#include "codec.hpp"

#if defined(__GNUC__) && !defined(_WIN32)
#define TICKBUS_PER_LIBRARY __attribute__((visibility("hidden")))
#else
#define TICKBUS_PER_LIBRARY
#endif

namespace tickbus::detail {

template <class T> using Plain = std::remove_cv_t<std::remove_reference_t<T>>;

/// The C library needs a move that cannot fail. A type without one travels behind a pointer.
template <class T>
inline constexpr bool is_direct = std::is_trivially_copyable_v<T> || std::is_nothrow_move_constructible_v<T>;
template <class T> using Stored = std::conditional_t<is_direct<T>, T, std::unique_ptr<T>>;

template <class T> const T &value_at(const void *data) noexcept {
    if constexpr (is_direct<T>) {
        return *static_cast<const T *>(data);
    } else {
        return **static_cast<const Stored<T> *>(data);
    }
}

template <class T> using Equality = decltype(bool(std::declval<const T &>() == std::declval<const T &>()));
template <class T> using Item = typename T::value_type;

template <class T> constexpr bool has_equality();
template <template <class...> class Template, class... Parts>
constexpr bool parts_have_equality(const Template<Parts...> *) {
    return (has_equality<Plain<Parts>>() && ...);
}

/// The standard containers declare `==` even when their items have none.
template <class T> constexpr bool has_equality() {
    if constexpr (!has<Equality, T>) {
        return false;
    } else if constexpr (is_a<T, std::pair> || is_a<T, std::tuple> || is_a<T, std::variant>) {
        return detail::parts_have_equality(static_cast<const T *>(nullptr));
    } else if constexpr (has<Item, T>) {
        if constexpr (!std::is_same_v<Item<T>, T>) return has_equality<Plain<Item<T>>>();
    }
    return true;
}

/// Set by `allow_unique`, so that a type which is never posted never has its `==` compiled.
template <class T> inline std::atomic<bool (*)(const T &, const T &)> equality{nullptr};

template <class T> void allow_unique() noexcept {
    if constexpr (has_equality<T>()) {
        if (!equality<T>.load(std::memory_order_relaxed)) {
            equality<T> = +[](const T &a, const T &b) { return bool(a == b); };
        }
    }
}

/// For people only: compilers spell a type differently, and give different types one spelling.
template <class T> std::string_view spelling() noexcept {
#if defined(_MSC_VER) && !defined(__clang__)
    const std::string_view all = __FUNCSIG__;
    const std::size_t start = all.find("spelling<") + 9, end = all.rfind(">(");
#else
    const std::string_view all = __PRETTY_FUNCTION__;
    const std::size_t start = all.find("T = ") + 4, stop = all.find(';', start);
    const std::size_t end = stop == all.npos ? all.size() - 1 : stop;
#endif
    return all.substr(start, end - start);
}

inline bool write_bytes(tickbus_writer *writer, std::string_view bytes) noexcept {
    return tickbus_write(writer, bytes.data(), bytes.size()) == TICKBUS_OK;
}

template <class T> struct Functions {
    static void move(void *, void *to, void *from) noexcept {
        ::new (to) Stored<T>(std::move(*static_cast<Stored<T> *>(from)));
    }

    static void destroy(void *, void *value) noexcept { std::destroy_at(static_cast<Stored<T> *>(value)); }

    static bool equal(void *, const void *a, const void *b) noexcept {
        if constexpr (has_equality<T>()) {
            const auto same = equality<T>.load();
            return same && guarded([&] { return same(value_at<T>(a), value_at<T>(b)); });
        } else {
            return std::memcmp(a, b, sizeof(T)) == 0;
        }
    }

    static bool save(void *, const void *data, tickbus_writer *writer) noexcept {
        return guarded([&] {
            if constexpr (has<Save, T>) {
                return detail::write_bytes(writer, Traits<T>::save(value_at<T>(data)));
            } else {
                std::string bytes;
                detail::encode(value_at<T>(data), bytes);
                return write_bytes(writer, bytes);
            }
        });
    }

    static bool load(void *, void *to, const std::uint8_t *bytes, std::size_t size) noexcept {
        const std::string_view saved(reinterpret_cast<const char *>(bytes), size);
        return guarded([&] {
            if constexpr (has<Save, T>) {
                std::optional<T> value = Traits<T>::load(saved);
                return value && place(to, *value);
            } else {
                T value{};
                Decoder decoder(saved);
                return decoder.read(value) && decoder.is_done() && place(to, value);
            }
        });
    }

    static bool place(void *to, T &value) {
        if constexpr (is_direct<T>) {
            ::new (to) T(std::move(value));
        } else {
            ::new (to) Stored<T>(new T(std::move(value)));
        }
        return true;
    }

    static void describe(void *, [[maybe_unused]] const void *data, tickbus_writer *writer) noexcept {
        if constexpr (has<Describe, T>) {
            const auto write = [&] { return write_bytes(writer, Traits<T>::describe(value_at<T>(data))); };
            if (guarded(write)) return;
        }
        if constexpr (has<Name, T>) {
            write_bytes(writer, Traits<T>::name);
        } else {
            write_bytes(writer, spelling<T>());
        }
    }
};

/// The C library takes two types with one name for the same. Within one library that is a mistake.
TICKBUS_PER_LIBRARY inline tickbus_type register_type(const tickbus_type_info &info) {
    // With no destructor, so that a type can first be used while the program exits.
    struct Taken {
        std::string name;
        const Taken *next;
    };
    static const Taken *taken = nullptr;
    static auto *const mutex = new std::mutex;

    const std::lock_guard<std::mutex> lock(*mutex);
    for (const Taken *old = taken; old && info.name; old = old->next) {
        if (old->name == info.name) fail(TICKBUS_TAKEN, "two types have the name \"" + old->name + '"');
    }
    tickbus_type type{};
    check(tickbus_register(&info, &type));
    if (info.name) taken = new Taken{info.name, taken};
    return type;
}

template <class T> TICKBUS_COLD tickbus_type describe_type() {
    static_assert(std::is_object_v<T> && !std::is_array_v<T> && std::is_move_constructible_v<T>,
                  "tickbus: a message must be movable, and no array or string literal");
    constexpr bool is_empty = std::is_empty_v<T> && std::is_default_constructible_v<T>;
    constexpr bool has_value = has<Fields, T> || has<Save, T> || is_empty;
    auto info = sized<tickbus_type_info>();
    info.size = sizeof(Stored<T>);
    info.align = alignof(Stored<T>);
    info.describe = Functions<T>::describe;
    if constexpr (has<Name, T>) {
        info.name = Traits<T>::name;
        // Another library may post it, and find these functions.
        allow_unique<T>();
    }
    if constexpr (!std::is_trivially_copyable_v<T>) {
        info.move = Functions<T>::move;
        info.destroy = Functions<T>::destroy;
    }
    if constexpr (has_value) {
        info.save = Functions<T>::save;
        info.load = Functions<T>::load;
    }
    if constexpr (has_equality<T>() || (!has_value && std::has_unique_object_representations_v<T>)) {
        info.equal = Functions<T>::equal;
    }
    return register_type(info);
}

/// The language gives each type its own static, so no name or RTTI is needed to tell them apart.
template <class T> tickbus_type type_of() {
    static const tickbus_type type = describe_type<T>();
    return type;
}

template <class T> void rebuild(T &place, T &value) noexcept {
    std::destroy_at(std::addressof(place));
    ::new (static_cast<void *>(std::addressof(place))) T(std::move(value));
}

/// Returns `send(type, data, size)`. An rvalue is moved from only if the message is accepted.
template <class Value, class Send> inline tickbus_status hand_over(Value &&value, Send &&send) {
    using T = Plain<Value>;
    constexpr bool may_move = std::is_same_v<Value, T>;
    static_assert(may_move || std::is_array_v<T> || std::is_constructible_v<T, Value>,
                  "tickbus: this message cannot be copied. Pass it with std::move");
    const tickbus_type type = type_of<T>();
    if constexpr (std::is_trivially_copyable_v<T> || (is_direct<T> && may_move)) {
        return send(type, std::addressof(value), sizeof(T));
    } else if constexpr (is_direct<T>) {
        T copy(value);
        return send(type, std::addressof(copy), sizeof(T));
    } else {
        Stored<T> held(new T(std::forward<Value>(value)));
        const tickbus_status status = send(type, std::addressof(held), sizeof(held));
        if constexpr (may_move && std::is_move_assignable_v<T>) {
            if (held) value = std::move(*held);
        } else if constexpr (may_move) {
            if (held) detail::rebuild(value, *held);
        }
        return status;
    }
}

} // namespace tickbus::detail
