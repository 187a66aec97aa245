// A fixed-step loop. An orc is hit once, and then poisoned until it dies.

#include <stdio.h>
#include <stdlib.h>
#include <tickbus.h>

#define MS UINT64_C(1000000)

typedef struct {
    int damage;
} hit;

static tickbus_type hit_type;

static void must(tickbus_status status) {
    if (status != TICKBUS_OK) {
        fprintf(stderr, "tickbus: %s\n", tickbus_last_error());
        exit(1);
    }
}

static bool on_message(void *user, tickbus_type type, const void *data, tickbus_context *context) {
    int *health = user;
    tickbus_delivery delivery = TICKBUS_INIT(tickbus_delivery);
    if (type.number != hit_type.number) return false;
    *health -= ((const hit *)data)->damage;
    must(tickbus_get_delivery(context, &delivery));
    printf("%4d ms: health %d\n", (int)(delivery.due / MS), *health);
    if (*health <= 0) must(tickbus_context_remove(context, delivery.me));
    return true;
}

int main(void) {
    tickbus_type_info info = TICKBUS_INIT(tickbus_type_info);
    info.size = sizeof(hit);
    info.align = sizeof(int);
    must(tickbus_register(&info, &hit_type));

    tickbus_bus *bus;
    must(tickbus_new(NULL, &bus));
    tickbus_sender *sender = tickbus_bus_sender(bus);

    int health = 100;
    tickbus_listener_id orc;
    tickbus_listener listener = TICKBUS_INIT(tickbus_listener);
    listener.handler = on_message;
    listener.user = &health;
    must(tickbus_add(bus, &listener, &orc, NULL));

    const hit sword = {40}, poison = {20};
    must(tickbus_send(sender, tickbus_to(orc), hit_type, &sword, sizeof sword));

    // The poison repeats, and ends with the orc.
    tickbus_letter letter = TICKBUS_INIT(tickbus_letter);
    letter.to = tickbus_to(orc);
    letter.owner = orc;
    letter.flags = TICKBUS_EVERY;
    letter.period = 500 * MS;
    must(tickbus_post(sender, &letter, hit_type, &poison, sizeof poison, NULL));

    tickbus_stepper *stepper;
    must(tickbus_stepper_new(60, &stepper));
    while (tickbus_contains(bus, orc) == TICKBUS_OK) {
        // A game passes the real time since its last frame, and renders after the steps.
        must(tickbus_stepper_advance(stepper, 7 * MS));
        uint64_t dt;
        while (tickbus_stepper_step(stepper, &dt) == TICKBUS_OK) must(tickbus_drain(bus, dt, NULL));
    }
    puts("the orc is dead");

    tickbus_stepper_free(stepper);
    must(tickbus_free(bus));
    return 0;
}
