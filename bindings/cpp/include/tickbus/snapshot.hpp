// The state of a bus, and its files.

#pragma once

#include "detail/types.hpp"

namespace tickbus {

/// A bus at one moment: its time, timers, queued mail, inboxes, subscriptions, dead letters and the ids
/// of its listeners. It shares its messages with the bus, so they need not be copyable. It does not
/// hold the game's objects, what is still in a lane, receivers, or the settings.
class Snapshot {
public:
    /// An empty one, for `Bus::snapshot_into`.
    Snapshot() noexcept = default;

    /// The bytes of a file that later versions will open. Every message needs `Traits`. That includes
    /// dead letters, so take those first.
    std::string save() const {
        tickbus_bytes file{};
        detail::check(tickbus_snapshot_save(handle_.get(), &file));
        return detail::take_bytes(file);
    }

    /// Checks a file in full. If it is bad, this gives nothing, and `last_error` says why.
    ///
    /// Name in `Types` any type of message that the program has not yet sent or listened for. A message
    /// of an unknown type makes the file bad, unless there is a list for the names of those `dropped`.
    template <class... Types>
    [[nodiscard]] static std::optional<Snapshot> load(std::string_view file,
                                                      std::vector<std::string> *dropped = nullptr) {
        (static_cast<void>(detail::type_of<Types>()), ...);
        const auto note = dropped ? note_dropped : nullptr;
        tickbus_snapshot *loaded = nullptr;
        if (tickbus_snapshot_load(file.data(), file.size(), note, dropped, &loaded) != TICKBUS_OK) return {};
        Snapshot snapshot;
        snapshot.handle_.reset(loaded);
        return snapshot;
    }

private:
    friend class Bus;

    static void note_dropped(void *names, const char *name) {
        detail::guarded([&] {
            static_cast<std::vector<std::string> *>(names)->emplace_back(name);
            return true;
        });
    }

    detail::Handle<tickbus_snapshot> handle_;
};

} // namespace tickbus
