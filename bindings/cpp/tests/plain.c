// The target tickbus::c is enough for a program in C.

#include <tickbus.h>

int main(void) {
    tickbus_bus *bus = NULL;
    return tickbus_new(NULL, &bus) != TICKBUS_OK || tickbus_drain(bus, 1, NULL) != TICKBUS_OK ||
           tickbus_free(bus) != TICKBUS_OK || tickbus_version() != TICKBUS_VERSION;
}
