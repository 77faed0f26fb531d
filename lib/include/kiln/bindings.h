// For other languages: what spares them from copying the structs that change most.
#ifndef KILN_BINDINGS_H
#define KILN_BINDINGS_H

#include "kiln/program.h"

// The size of a struct such as "KilnArray", to check a copy of it against; 0 if it isn't known.
size_t kiln_struct_size(const char *name);

// Creates options, for the caller to free. `config` is as for kiln_config_parse, and the rest are
// the fields of those names.
KilnStatus kiln_options_create(const char *entry, const char *config, const char *schedule,
                               const char *const *shared_libraries, KilnCpu *cpu, bool map_loops,
                               KilnOptions **out_options);
void kiln_options_set_database(KilnOptions *options, const char *database);

// Lends the name of the session's device.
KilnStatus kiln_session_get_device_name(KilnSession *session, const char **out_name);

// Creates a line for each thing that the device has, such as "vulkan-f16", for the caller to free.
KilnStatus kiln_session_list_features(KilnSession *session, char **out_lines);

// Waits for all that the session's programs have enqueued.
KilnStatus kiln_session_wait(KilnSession *session);

#endif
