// Prints what a tuning database holds. `pattern` is null, or text that a problem's name must have.
#ifndef KILN_TOOLS_RECORDS_H
#define KILN_TOOLS_RECORDS_H

#include "common/report.h"
#include "kiln/tune.h"

// Creates an object with the record's fields. A number that wasn't measured is null.
json_t *kiln_record_to_json(const KilnTuningRecord *record);

KilnStatus kiln_check_export_format(const char *format);
KilnStatus kiln_export_results(KilnDatabase *database, const char *pattern, const char *format);

KilnStatus kiln_print_winners(KilnDatabase *database, const char *pattern, bool as_json);
KilnStatus kiln_print_replays(KilnDatabase *database, const char *pattern, int64_t workers,
                              bool as_json);

#endif
