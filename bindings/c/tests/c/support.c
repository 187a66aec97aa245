#include "test.h"

tickbus_bus *bus;
tickbus_sender *owner;
tickbus_listener_id inbox;

void new_bus(const tickbus_config *config) {
    free_bus();
    OK(tickbus_new(config, &bus));
    owner = tickbus_bus_sender(bus);
    OK(tickbus_add_inbox(bus, NOBODY, &inbox));
}

void free_bus(void) {
    OK(tickbus_free(bus));
    bus = NULL;
    owner = NULL;
}

tickbus_type registered(const tickbus_type_info *info) {
    tickbus_type type;
    OK(tickbus_register(info, &type));
    return type;
}

tickbus_report drain(uint64_t dt) {
    tickbus_report report = TICKBUS_INIT(tickbus_report);
    OK(tickbus_drain(bus, dt, &report));
    return report;
}

tickbus_stats stats(void) {
    tickbus_stats result = TICKBUS_INIT(tickbus_stats);
    OK(tickbus_get_stats(bus, &result));
    return result;
}

uint64_t digest(void) {
    uint64_t sum;
    OK(tickbus_digest(bus, &sum));
    return sum;
}

tickbus_listener_id add(tickbus_handler handler, void *user) {
    tickbus_listener listener = {sizeof listener, handler, user, NULL, NOBODY};
    tickbus_listener_id id;
    OK(tickbus_add(bus, &listener, &id, NULL));
    return id;
}

tickbus_sender *producer_with(uint32_t flags) {
    tickbus_sender *producer;
    OK(tickbus_open_producer(owner, flags, &producer));
    return producer;
}

tickbus_receiver *receiver_named(const char *name, size_t capacity) {
    tickbus_receiver *receiver;
    OK(tickbus_add_receiver(bus, tickbus_local_id(name), capacity, 0, &receiver));
    return receiver;
}

tickbus_letter letter_to(tickbus_listener_id id, uint32_t flags) {
    tickbus_letter letter = TICKBUS_INIT(tickbus_letter);
    letter.to = tickbus_to(id);
    letter.flags = flags;
    return letter;
}

tickbus_status send_number(tickbus_sender *sender, tickbus_listener_id to, int32_t number) {
    return tickbus_send(sender, tickbus_to(to), NUMBER, &number, sizeof number);
}

tickbus_timer_id send_later(tickbus_sender *sender, uint64_t delay, tickbus_listener_id to,
                            int32_t number) {
    tickbus_timer_id timer;
    OK(tickbus_send_after(sender, delay, tickbus_to(to), NUMBER, &number, sizeof number, &timer));
    return timer;
}

tickbus_timer_id post_number(tickbus_sender *sender, tickbus_letter letter, int32_t number) {
    tickbus_timer_id timer;
    OK(tickbus_post(sender, &letter, NUMBER, &number, sizeof number, &timer));
    return timer;
}

void publish(int32_t number) {
    OK(tickbus_send(owner, tickbus_to_topic(NEWS), NUMBER, &number, sizeof number));
}

int32_t number_of(tickbus_message *message) {
    const void *data = tickbus_message_data(message);
    bool is_box = message->type.number != NUMBER.number;
    int32_t number = is_box ? **(int32_t *const *)data : *(const int32_t *)data;
    tickbus_message_release(message);
    return number;
}

bool mail_is(const char *numbers) {
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    char text[256] = "";
    while (tickbus_take_mail(bus, inbox, &mail) == TICKBUS_OK) {
        size_t end = strlen(text);
        snprintf(text + end, sizeof text - end, "%s%d", end ? " " : "",
                 (int)number_of(&mail.message));
    }
    if (strcmp(text, numbers) != 0) fprintf(stderr, "the mail is \"%s\"\n", text);
    return strcmp(text, numbers) == 0;
}

uint32_t dead_reason(void) {
    tickbus_mail mail = TICKBUS_INIT(tickbus_mail);
    CHECK(tickbus_take_dead_letter(bus, &mail, NULL) <= TICKBUS_NONE);
    tickbus_message_release(&mail.message);
    return mail.reason;
}

bool add_up(void *user, tickbus_type type, const void *data, tickbus_context *context) {
    (void)context;
    CHECK(type.number == NUMBER.number);
    *(int32_t *)user += *(const int32_t *)data;
    return *(const int32_t *)data != 0;
}

void count_call(void *user) { ++*(int *)user; }
