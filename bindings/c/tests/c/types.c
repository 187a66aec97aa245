// The types of message that most tests use. A box of -1 cannot be copied, one of -2 cannot be
// saved, and one of -3 cannot be loaded.

#include "test.h"

tickbus_type NUMBER, BOX[3];
int live_boxes;

static const char *awaited;
static void (*pending)(void);

void inside(const char *function, void (*action)(void)) {
    check(!pending, awaited, __FILE__, __LINE__);
    awaited = function;
    pending = action;
}

void entered(const char *function) {
    void (*action)(void) = pending;
    if (action && strcmp(function, awaited) == 0) {
        pending = NULL;
        action();
    }
}

bool is_action_pending(void) { return pending != NULL; }

int32_t *new_box(int32_t number) {
    int32_t *box = malloc(sizeof *box);
    *box = number;
    __atomic_add_fetch(&live_boxes, 1, __ATOMIC_RELAXED);
    return box;
}

void free_box(int32_t *box) {
    if (box) __atomic_sub_fetch(&live_boxes, 1, __ATOMIC_RELAXED);
    free(box);
}

tickbus_status send_box(tickbus_sender *sender, tickbus_listener_id to, box_kind kind,
                        int32_t number) {
    int32_t *box = new_box(number);
    tickbus_status status = tickbus_send(sender, tickbus_to(to), BOX[kind], &box, sizeof box);
    if (status != TICKBUS_OK || kind == COPIES) {
        CHECK(box && *box == number);
        free_box(box);
    }
    return status;
}

static int32_t content(const void *value) { return **(int32_t *const *)value; }

static bool copy(void *user, void *to, const void *from) {
    entered("copy");
    CHECK(user == &live_boxes);
    if (content(from) == -1) return false;
    *(int32_t **)to = new_box(content(from));
    return true;
}

static void move(void *user, void *to, void *from) {
    entered("move");
    CHECK(user == &live_boxes);
    *(int32_t **)to = *(int32_t **)from;
    *(int32_t **)from = NULL;
}

static void destroy(void *user, void *value) {
    entered("destroy");
    CHECK(user == &live_boxes);
    free_box(*(int32_t **)value);
}

static bool equal(void *user, const void *a, const void *b) {
    entered("equal");
    CHECK(user == &live_boxes);
    return content(a) % 100 == content(b) % 100;
}

static uint64_t hash(void *user, const void *value) {
    entered("hash");
    CHECK(user == &live_boxes);
    return (uint64_t)(content(value) % 100);
}

static bool save(void *user, const void *value, tickbus_writer *writer) {
    int32_t number = content(value);
    entered("save");
    CHECK(user == &live_boxes);
    OK(tickbus_write(writer, &number, sizeof number));
    return number != -2;
}

static bool load(void *user, void *to, const uint8_t *bytes, size_t size) {
    int32_t number = -3;
    entered("load");
    CHECK(user == &live_boxes);
    if (size == sizeof number) memcpy(&number, bytes, size);
    if (number != -3) *(int32_t **)to = new_box(number);
    return number != -3;
}

static void describe(void *user, const void *value, tickbus_writer *writer) {
    char text[32];
    entered("describe");
    CHECK(user == &live_boxes);
    OK(tickbus_write(writer, text, (size_t)sprintf(text, "box of %d", (int)content(value))));
}

void register_types(void) {
    const tickbus_field whole = {0, sizeof(int32_t)};
    tickbus_type_info number = TICKBUS_INIT(tickbus_type_info), box = number;
    number.name = "number";
    number.size = number.align = sizeof(int32_t);
    number.fields = &whole;
    number.field_count = 1;
    NUMBER = registered(&number);

    box.size = box.align = sizeof(int32_t *);
    box.user = &live_boxes;
    box.destroy = destroy;
    box.save = save;
    box.load = load;
    box.describe = describe;
    box.name = "taken box";
    BOX[TAKES_BYTES] = registered(&box);
    box.name = "moved box";
    box.move = move;
    BOX[MOVES] = registered(&box);
    box.name = "copied box";
    box.move = NULL;
    box.copy = copy;
    box.equal = equal;
    box.hash = hash;
    BOX[COPIES] = registered(&box);
}
