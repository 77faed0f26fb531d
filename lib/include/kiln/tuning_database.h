// The file that tuning results are kept in. Several processes may use it at once.
#ifndef KILN_TUNING_DATABASE_H
#define KILN_TUNING_DATABASE_H

#include "kiln/status.h"

#include <stddef.h>

// In place of a path: use no database.
#define KILN_NO_DATABASE "none"

typedef struct KilnDatabase KilnDatabase;

// Timings can be compared only if all four are equal.
typedef struct {
  const char *problem, *device, *driver, *generator;
} KilnTuningKey;

// A candidate's result, or a winner. A number that wasn't measured is NaN.
typedef struct {
  KilnTuningKey key;
  const char *config;
  const char *outcome;     // "ok", or the cause of its failure. See docs/tuning.md.
  const char *message;     // About the failure.
  const char *measured_at; // In UTC, as ISO 8601. It is set when the record is stored.
  double seconds;
  double error; // The largest, relative to the element and the result's root mean square.
  double compile_seconds, estimated_seconds;
  double default_seconds; // Of a winner: the default's, timed in turns with it.
} KilnTuningRecord;

// Creates the path that `name` means as KilnOptions' `database`, for the caller to free. It gives
// NULL for none.
char *kiln_database_path(const char *name);

// Opens a file. With `to_write` it is created if missing, and checked whole. A file that is
// damaged, or isn't a tuning database of a version that this Kiln knows, is refused and left as it
// is.
KilnStatus kiln_database_open(const char *path, bool to_write, KilnDatabase **out_database);
void kiln_database_close(KilnDatabase *database);

// Visits the results or the winners in the order that they were stored, until the visitor fails.
// A NULL in `filter` matches anything. A record lives until its visit ends.
typedef KilnStatus KilnRecordVisitor(void *user, const KilnTuningRecord *record);
KilnStatus kiln_database_visit(KilnDatabase *database, bool winners, KilnTuningKey filter,
                               KilnRecordVisitor *visit, void *user);

// Stores a result or a winner in place of an earlier one. It is on disk when this returns.
KilnStatus kiln_database_store(KilnDatabase *database, bool as_winner,
                               const KilnTuningRecord *record);

// Adds all of `source`, or nothing if this fails. Where both have a record, a failure is kept over
// a success, and the faster winner over the slower.
KilnStatus kiln_database_merge(KilnDatabase *database, KilnDatabase *source);
KilnStatus kiln_database_merge_records(KilnDatabase *database, const KilnTuningRecord *results,
                                       size_t result_count, const KilnTuningRecord *winners,
                                       size_t winner_count);

#endif
