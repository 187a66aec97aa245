// Snapshots, files, digests and traces.

#include "test.hpp"

namespace {

enum class Side : char { left, right };

struct Hit {
    Side side;
    int damage;
};

struct Order {
    bool is_urgent;
    std::string text;
    std::vector<Hit> hits;
    std::optional<ListenerId> target;
    std::unique_ptr<Order> next;
    std::chrono::milliseconds delay;
    float place[2];
};

// It has no default value, and its own format.
struct Word {
    explicit Word(std::string_view from) : text(from) {}
    const std::string text;
};

struct Impostor {
    Side side;
    int healing;
};

} // namespace

template <> struct tickbus::Traits<Hit> {
    static constexpr const char *name = "hit";
    static constexpr auto fields = std::make_tuple(&Hit::side, &Hit::damage);
    static std::string describe(const Hit &hit) { return "hit for " + std::to_string(hit.damage); }
};

template <> struct tickbus::Traits<Order> {
    static constexpr const char *name = "order";
    static constexpr auto fields =
        std::make_tuple(&Order::is_urgent, &Order::text, &Order::hits, &Order::target, &Order::next,
                        &Order::delay, &Order::place);
};

template <> struct tickbus::Traits<Word> {
    static constexpr const char *name = "word";
    static std::string save(const Word &word) { return word.text; }
    static std::optional<Word> load(std::string_view bytes) {
        if (bytes.empty()) return std::nullopt;
        return Word(bytes);
    }
};

template <> struct tickbus::Traits<Impostor> { static constexpr const char *name = "hit"; };

template <class T> static std::string file_with(T message) {
    Bus bus;
    bus.send_after(1s, bus.add_inbox(ListenerId::fixed(1)), std::move(message));
    return bus.snapshot().save();
}

template <class T> static T message_in(const std::string &file) {
    Bus bus;
    bus.restore(Snapshot::load<T>(file).value());
    bus.drain(1s);
    return bus.take_mail(ListenerId::fixed(1))->template take<T>().value();
}

static Order an_order() {
    Order order{true, "charge", {{Side::right, 3}}, ListenerId::fixed(4), std::make_unique<Order>(),
                5ms,  {6, 7}};
    order.next->text = "retreat";
    return order;
}

TEST(a_restore_plays_move_only_messages_again) {
    Bus bus;
    int sum = 0;
    const Connection link = bus.add([&](const std::unique_ptr<int> &value) { sum += *value; });
    Snapshot saved = bus.snapshot();
    bus.send_after(1s, link.id(), std::make_unique<int>(5));
    bus.snapshot_into(saved);
    bus.drain(1s);
    bus.restore(saved);
    bus.drain_local(1s);
    CHECK(sum == 10 && bus.frame() == 1);
}

TEST(confirmed_mail_waits_for_its_frame) {
    Bus bus;
    const ListenerId sounds = bus.add_inbox();
    bus.only_confirmed(sounds);
    bus.send(sounds, 1);
    bus.drain(1s);
    CHECK(!bus.take_mail(sounds));
    bus.confirm(1);
    bus.drain(1s);
    CHECK(bus.confirmed_frame() == 1 && bus.take_mail(sounds));
}

TEST(a_file_holds_every_kind_of_field) {
    const Order order = message_in<Order>(file_with(an_order()));
    CHECK(order.is_urgent && order.text == "charge" && order.target == ListenerId::fixed(4) &&
          order.delay == 5ms);
    CHECK(order.hits.size() == 1 && order.hits[0].side == Side::right && order.hits[0].damage == 3);
    CHECK(order.next->text == "retreat" && !order.next->next && !order.next->target && order.place[1] == 7);
    CHECK(message_in<Word>(file_with(Word("own"))).text == "own");
}

TEST(files_and_digests_see_the_fields_and_not_the_padding) {
    const auto state = [](int filler, int damage) {
        Hit hit;
        std::memset(&hit, filler, sizeof hit);
        hit.side = Side::left;
        hit.damage = damage;
        Bus bus;
        bus.send(bus.add_inbox(), hit);
        return std::make_pair(bus.digest(), bus.snapshot().save());
    };
    CHECK(state(0, 1) == state(0xff, 1) && state(0, 1).first != state(0, 2).first);
}

TEST(a_digest_can_cover_what_was_delivered) {
    const auto digest = [](int damage) {
        Bus bus;
        bus.hash_deliveries();
        bus.send(bus.adopt([](const Hit &) {}), Hit{Side::left, damage});
        bus.drain(0s);
        return bus.digest();
    };
    CHECK(digest(1) == digest(1) && digest(1) != digest(2));
}

TEST(a_bad_file_gives_nothing_and_a_reason) {
    std::string file = file_with(Word("own"));
    CHECK(!Snapshot::load("") && !Snapshot::load(file.substr(0, file.size() - 1)));
    CHECK(!Snapshot::load(file_with(Word(""))) && has_text(last_error(), "word"));
}

TEST(a_message_of_an_unknown_type_is_dropped_only_on_request) {
    std::string file = file_with(Word("own"));
    file.replace(file.find("word"), 4, "ward");
    CHECK(!Snapshot::load(file) && has_text(last_error(), "ward"));
    std::vector<std::string> dropped;
    CHECK(Snapshot::load(file, &dropped) && dropped == std::vector<std::string>{"ward"});
}

TEST(bytes_that_no_value_has_are_not_loaded) {
    const auto is_read = [](const std::string &bytes) {
        Order order{};
        return detail::Decoder(bytes).read(order);
    };
    std::string bytes;
    detail::encode(an_order(), bytes);
    CHECK(is_read(bytes) && !is_read('\2' + bytes.substr(1)) && !is_read('\1' + std::string(50, '\xff')));
    for (std::size_t size = 0; size < bytes.size(); ++size) CHECK(!is_read(bytes.substr(0, size)));
    std::string endless;
    for (int nth = 0; nth < 100'000; ++nth) endless.append(18, '\0') += '\1';
    CHECK(!is_read(endless));
}

TEST(traces_and_dead_letters_name_types_and_addresses) {
    Bus bus;
    CHECK(bus.trace_text().empty());
    bus.start_trace(100);
    bus.set_name(Topic(1), "battle");
    bus.send(Topic(1), Hit{Side::left, 30});
    bus.send(ListenerId::fixed(1), Side::left);
    bus.drain(0s);
    CHECK(has_text(bus.trace_text(), "battle") && has_text(bus.trace_text(), "hit for 30") &&
          has_text(bus.trace_text(), "Side"));
    const std::optional<DeadLetter> dead = bus.take_dead_letter();
    CHECK(dead->reason == TICKBUS_NO_SUBSCRIBERS && dead->to == Topic(1) && has_text(dead->text, "battle"));
    CHECK(dead->get<Hit>()->damage == 30 && bus.take_dead_letter() && !bus.take_dead_letter());
}

#if TICKBUS_EXCEPTIONS
TEST(two_types_cannot_have_one_name) {
    Bus bus;
    bus.send(Topic(1), Hit{});
    CHECK(fails(TICKBUS_TAKEN, "\"hit\"", [&] { bus.send(Topic(1), Impostor{}); }));
}
#endif
