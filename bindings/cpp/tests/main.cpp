#include "test.hpp"

namespace {

struct Test {
    const char *name;
    void (*body)();
};

std::vector<Test> &tests() {
    static std::vector<Test> all;
    return all;
}

const char *running = "";

// It has the spelling and the layout of a type in messages.cpp.
struct Private {
    int value;
};

} // namespace

void send_another_files_private(Bus &bus, ListenerId to) { bus.send(to, Private{1}); }

bool add_test(const char *name, void (*body)()) {
    tests().push_back({name, body});
    return true;
}

void expect(bool holds, const char *condition, const char *file, int line) {
    if (holds) return;
    std::printf("%s:%d: %s: failed: %s\n", file, line, running, condition);
    std::fflush(stdout);
    std::_Exit(1);
}

int main(int argc, char **argv) {
    const std::string filter = argc > 1 ? argv[1] : "";
    if (filter == "--misuse") {
        Bus bus;
        bus.add_inbox(ListenerId::fixed(1));
        bus.add_inbox(ListenerId::fixed(1));
        return 0;
    }
    int passed = 0;
    for (const Test &test : tests()) {
        if (!has_text(test.name, filter.c_str())) continue;
        running = test.name;
        test.body();
        ++passed;
    }
    std::printf("%d tests passed\n", passed);
    return passed == 0;
}
