// What a type of message can declare.

#pragma once

#include <string>
#include <string_view>
#include <tuple>

namespace tickbus {

/// Sending needs no declaration. To be saved or hashed, a message needs a name and its value:
///
///     template <> struct tickbus::Traits<Hit> {
///         static constexpr const char *name = "hit";
///         static constexpr auto fields = std::make_tuple(&Hit::damage, &Hit::weapon);
///     };
///
/// Put that beside the type, so that every use sees it. Each member is optional.
///
/// - `name` stands for the type in files and digests, and makes it one type in all the shared
///   libraries of a process. No two types may have the same.
/// - `fields` may be numbers, enums, ids, topics, keys, timers, clocks, durations, strings, types with
///   `fields`, and arrays, vectors, optionals and `unique_ptr`s of those. Loading starts from `T{}`.
///   An empty type needs none.
/// - `static std::string save(const T &)` with `static std::optional<T> load(std::string_view)` takes
///   the place of `fields`.
/// - `static std::string describe(const T &)` gives the text for the trace and for dead letters.
template <class T> struct Traits {};

} // namespace tickbus
