// Compiles only if each struct that may grow ends with a field. Otherwise a new field could hide in
// the padding, and leave `struct_size` as it was. `check` compiles this for 32 bits too.

#include <tickbus.h>

#define ENDS_WITH(type, last) \
    typedef char \
        type##_is_full[offsetof(type, last) + sizeof(((type *)0)->last) == sizeof(type) ? 1 : -1]

ENDS_WITH(tickbus_type_info, describe);
ENDS_WITH(tickbus_config, run_jobs);
ENDS_WITH(tickbus_report, refused);
ENDS_WITH(tickbus_stats, pending_timers);
ENDS_WITH(tickbus_listener, id);
ENDS_WITH(tickbus_delivery, due);
ENDS_WITH(tickbus_letter, key);
ENDS_WITH(tickbus_change, reserved);
ENDS_WITH(tickbus_mail, reason);
ENDS_WITH(tickbus_stepper_stats, reserved);

typedef char a_message_has_32_bytes[sizeof(tickbus_message) == TICKBUS_INLINE_SIZE + 8 ? 1 : -1];
