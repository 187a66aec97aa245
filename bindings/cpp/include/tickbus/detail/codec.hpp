// A value as bytes, field by field, so that no padding or pointer is ever read.

#pragma once

#include <array>
#include <cstring>
#include <vector>

#include "../ids.hpp"
#include "../time.hpp"
#include "../traits.hpp"

namespace tickbus::detail {

template <class Void, template <class...> class Probe, class... Args> struct Detect : std::false_type {};
template <template <class...> class Probe, class... Args>
struct Detect<std::void_t<Probe<Args...>>, Probe, Args...> : std::true_type {};

/// Whether `Probe<Args...>` compiles.
template <template <class...> class Probe, class... Args>
inline constexpr bool has = Detect<void, Probe, Args...>::value;

template <class T> using Name = decltype(Traits<T>::name);
template <class T> using Fields = decltype(Traits<T>::fields);
template <class T> using Save = decltype(Traits<T>::save(std::declval<const T &>()));
template <class T> using Describe = decltype(Traits<T>::describe(std::declval<const T &>()));

template <class T, template <class...> class Template> inline constexpr bool is_a = false;
template <class... Args, template <class...> class Template>
inline constexpr bool is_a<Template<Args...>, Template> = true;

template <class T> inline constexpr bool is_array = std::is_array_v<T>;
template <class T, std::size_t N> inline constexpr bool is_array<std::array<T, N>> = true;

/// Every byte of these counts. A `long double` has padding.
template <class T>
inline constexpr bool is_all_value =
    std::is_integral_v<T> || std::is_enum_v<T> || std::is_same_v<T, float> || std::is_same_v<T, double> ||
    std::is_base_of_v<Number<T>, T> || std::is_same_v<T, TimerId> || std::is_same_v<T, Clock>;

template <class T> inline constexpr bool is_list = is_a<T, std::vector> || is_a<T, std::basic_string>;
template <class T> inline constexpr bool is_maybe = is_a<T, std::optional> || is_a<T, std::unique_ptr>;

template <class T> void encode(const T &value, std::string &out) {
    if constexpr (has<Fields, T>) {
        std::apply([&](auto... field) { (detail::encode(value.*field, out), ...); }, Traits<T>::fields);
    } else if constexpr (is_all_value<T>) {
        out.append(reinterpret_cast<const char *>(std::addressof(value)), sizeof(T));
    } else if constexpr (is_a<T, std::chrono::duration>) {
        detail::encode(value.count(), out);
    } else if constexpr (is_array<T>) {
        for (const auto &item : value) detail::encode(item, out);
    } else if constexpr (is_list<T>) {
        detail::encode<std::uint64_t>(value.size(), out);
        for (const auto &item : value) {
            const std::size_t before = out.size();
            detail::encode<typename T::value_type>(item, out);
            // Every item takes a byte, so that a short file cannot ask for a long list.
            if (out.size() == before) out += '\0';
        }
    } else if constexpr (is_maybe<T>) {
        detail::encode(static_cast<bool>(value), out);
        if (value) detail::encode(*value, out);
    } else {
        static_assert(std::is_empty_v<T>, "tickbus: a field of this type cannot be saved. Give it "
                                          "Traits with `fields`, or give the message `save` and `load`");
    }
}

class Decoder {
public:
    explicit Decoder(std::string_view bytes) noexcept : rest_(bytes) {}

    bool is_done() const noexcept { return rest_.empty(); }

    template <class T> bool read(T &value) {
        if constexpr (has<Fields, T>) {
            // A type that contains itself must not let a file overflow the stack.
            if (++depth_ > max_depth) return false;
            const auto read_all = [&](auto... field) { return (this->read(value.*field) && ...); };
            const bool is_read = std::apply(read_all, Traits<T>::fields);
            --depth_;
            return is_read;
        } else if constexpr (std::is_same_v<T, bool>) {
            unsigned char byte = 0;
            if (!read(byte)) return false;
            value = byte == 1;
            return byte <= 1;
        } else if constexpr (is_all_value<T>) {
            if (rest_.size() < sizeof(T)) return false;
            std::memcpy(static_cast<void *>(std::addressof(value)), rest_.data(), sizeof(T));
            rest_.remove_prefix(sizeof(T));
            return true;
        } else if constexpr (is_a<T, std::chrono::duration>) {
            typename T::rep count{};
            if (!read(count)) return false;
            value = T(count);
            return true;
        } else if constexpr (is_array<T>) {
            for (auto &item : value) {
                if (!read(item)) return false;
            }
            return true;
        } else if constexpr (is_list<T>) {
            return read_list(value);
        } else if constexpr (is_maybe<T>) {
            return read_maybe(value);
        } else {
            return true;
        }
    }

private:
    static constexpr int max_depth = 1000;

    template <class List> bool read_list(List &list) {
        std::uint64_t count = 0;
        if (!read(count) || count > rest_.size()) return false;
        for (list.clear(); count > 0; --count) {
            const std::size_t before = rest_.size();
            typename List::value_type item{};
            char filler = 0;
            if (!read(item) || (rest_.size() == before && !read(filler))) return false;
            list.push_back(std::move(item));
        }
        return true;
    }

    template <class Maybe> bool read_maybe(Maybe &maybe) {
        bool is_there = false;
        maybe.reset();
        if (!read(is_there)) return false;
        if (!is_there) return true;
        if constexpr (is_a<Maybe, std::optional>) {
            maybe.emplace();
        } else {
            using Item = typename Maybe::element_type;
            static_assert(!std::is_polymorphic_v<Item>, "tickbus: this would save only the base class");
            maybe = std::make_unique<Item>();
        }
        return read(*maybe);
    }

    std::string_view rest_;
    int depth_ = 0;
};

} // namespace tickbus::detail
