// Runs every test, or those whose names contain the argument.

#include "test.h"

static struct {
    const char *name;
    void (*run)(void);
} tests[256];
static size_t test_count;
static const char *running = "";

void register_types(void);
bool is_action_pending(void);

void add_test(const char *name, void (*run)(void)) {
    CHECK(test_count < COUNT(tests));
    tests[test_count].name = name;
    tests[test_count++].run = run;
}

void check(bool holds, const char *text, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: in %s: %s\n", file, line, running, text);
        _Exit(1);
    }
}

void expect(tickbus_status wanted, tickbus_status status, const char *cause, const char *text,
            const char *file, int line) {
    if (status != wanted || (cause && !strstr(tickbus_last_error(), cause))) {
        fprintf(stderr, "got %d, not %d; the last error is \"%s\"\n", (int)status, (int)wanted,
                tickbus_last_error());
        check(false, text, file, line);
    }
}

int main(int argc, char **argv) {
    int passed = 0;
    register_types();
    for (size_t i = 0; i < test_count; i++) {
        running = tests[i].name;
        if (argc > 1 && !strstr(running, argv[1])) continue;
        new_bus(NULL);
        tests[i].run();
        free_bus();
        CHECK(live_boxes == 0);
        CHECK(!is_action_pending());
        passed++;
    }
    printf("%d tests passed\n", passed);
    return passed == 0;
}
