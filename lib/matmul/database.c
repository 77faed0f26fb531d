#include "kiln/tuning_database.h"

#include "support/arguments.h"
#include "support/files.h"
#include "support/memory.h"

#include <math.h>
#include <sqlite3.h>

#define APPLICATION_ID "1263094862" // "KILN"
#define FORMAT_VERSION "1"

// A run waits only briefly for a tuner, but a tuner must not lose a result to another.
enum { READER_PATIENCE_MS = 2000, WRITER_PATIENCE_MS = 60000 };

#define KEY "problem, device, driver, generator"
#define FIELDS                                                                                     \
  KEY ", config, outcome, message, measured_at, seconds, error, compile_seconds, "                 \
      "estimated_seconds, default_seconds"
#define COLUMNS                                                                                    \
  "problem TEXT NOT NULL, device TEXT NOT NULL, driver TEXT NOT NULL, generator TEXT NOT NULL, "   \
  "config TEXT NOT NULL, outcome TEXT NOT NULL, message TEXT NOT NULL, measured_at TEXT NOT "      \
  "NULL, "                                                                                         \
  "seconds REAL, error REAL, compile_seconds REAL, estimated_seconds REAL, default_seconds REAL"

enum { TEXTS = 8, NUMBERS = 5 };

static const char schema[] =
    "CREATE TABLE IF NOT EXISTS results (" COLUMNS ", UNIQUE (" KEY ", config));"
    "CREATE TABLE IF NOT EXISTS winners (" COLUMNS ", UNIQUE (" KEY "));"
    "PRAGMA application_id = " APPLICATION_ID "; PRAGMA user_version = " FORMAT_VERSION ";";

struct KilnDatabase {
  sqlite3 *connection;
  char *path;
  bool is_blank; // Its tables are not made yet.
};

char *kiln_database_path(const char *name) {
  name = name ? name : getenv("KILN_DB");
  if (!name || !*name)
    return kiln_cache_path("tuning.db");
  return strcmp(name, KILN_NO_DATABASE) == 0 ? nullptr : kiln_format("%s", name);
}

static KilnStatus check(const KilnDatabase *database, int code) {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
    return KILN_OK;
  return kiln_error("the tuning database '%s': %s", database->path,
                    sqlite3_errmsg(database->connection));
}

static KilnStatus execute(KilnDatabase *database, const char *sql) {
  return check(database, sqlite3_exec(database->connection, sql, nullptr, nullptr, nullptr));
}

// Commits, or rolls back after a failure.
static KilnStatus end_transaction(KilnDatabase *database, KilnStatus status) {
  status = status ? status : execute(database, "COMMIT");
  if (status)
    kiln_status_destroy(execute(database, "ROLLBACK"));
  return status;
}

static KilnStatus ask(KilnDatabase *database, const char *sql, int *out_answer) {
  sqlite3_stmt *query;
  KILN_TRY(check(database, sqlite3_prepare_v2(database->connection, sql, -1, &query, nullptr)));
  KilnStatus status = check(database, sqlite3_step(query));
  *out_answer = sqlite3_column_int(query, 0);
  sqlite3_finalize(query);
  return status;
}

static KilnStatus identify(KilnDatabase *database, bool check_whole) {
  enum { BLANK, OURS, NEWER, FOREIGN };
  int kind, is_sound = true;
  KILN_TRY(ask(database,
               "SELECT CASE WHEN application_id = " APPLICATION_ID
               " THEN 1 + (user_version > " FORMAT_VERSION ") "
               "WHEN application_id = 0 AND NOT EXISTS (SELECT 1 FROM sqlite_master) THEN 0 "
               "ELSE 3 END FROM pragma_application_id, pragma_user_version",
               &kind));
  if (kind == OURS && check_whole)
    KILN_TRY(ask(database, "SELECT quick_check = 'ok' FROM pragma_quick_check", &is_sound));
  database->is_blank = kind == BLANK;
  if (kind <= OURS && is_sound)
    return KILN_OK;
  return kiln_error("the tuning database '%s' %s", database->path,
                    !is_sound       ? "is damaged"
                    : kind == NEWER ? "is from a newer Kiln"
                                    : "belongs to another program");
}

static KilnStatus connect(KilnDatabase *database, bool to_write) {
  // SQLite would read "file:" and ":memory:" as more than names.
  char *plain = kiln_format("%s%s", *database->path == '/' ? "" : "./", database->path);
  // A reader asks to write too, so that it can roll back what a killed tuner left half done.
  int code = sqlite3_open_v2(plain, &database->connection,
                             SQLITE_OPEN_READWRITE | (to_write ? SQLITE_OPEN_CREATE : 0), nullptr);
  free(plain);
  KILN_TRY(check(database, code));
  sqlite3_busy_timeout(database->connection, to_write ? WRITER_PATIENCE_MS : READER_PATIENCE_MS);
  KILN_TRY(identify(database, to_write));
  if (!to_write || !database->is_blank)
    return KILN_OK;
  database->is_blank = false;
  KILN_TRY(execute(database, "BEGIN IMMEDIATE"));
  return end_transaction(database, execute(database, schema));
}

KilnStatus kiln_database_open(const char *path, bool to_write, KilnDatabase **out_database) {
  KILN_REFUSE_NULL(path);
  KILN_REFUSE_NULL(out_database);
  KilnDatabase *database = KILN_NEW(KilnDatabase, 1);
  database->path = kiln_format("%s", path);
  KilnStatus status = connect(database, to_write);
  if (status)
    kiln_database_close(database);
  *out_database = status ? nullptr : database;
  return status;
}

void kiln_database_close(KilnDatabase *database) {
  if (!database)
    return;
  sqlite3_close(database->connection);
  free(database->path);
  free(database);
}

// The record's fields in the order of FIELDS.
typedef struct {
  const char **texts[TEXTS];
  double *numbers[NUMBERS];
} Fields;

static Fields fields_of(KilnTuningRecord *r) {
  return (Fields){
      {&r->key.problem, &r->key.device, &r->key.driver, &r->key.generator, &r->config, &r->outcome,
       &r->message, &r->measured_at},
      {&r->seconds, &r->error, &r->compile_seconds, &r->estimated_seconds, &r->default_seconds}};
}

// Parameter N of the statement is field N. SQLite binds a NaN as NULL.
static KilnStatus prepare(KilnDatabase *database, char *owned_sql, KilnTuningRecord record,
                          sqlite3_stmt **out_statement) {
  int code = sqlite3_prepare_v2(database->connection, owned_sql, -1, out_statement, nullptr);
  free(owned_sql);
  KILN_TRY(check(database, code));
  Fields fields = fields_of(&record);
  for (int i = 0; i < sqlite3_bind_parameter_count(*out_statement); i++) {
    if (i < TEXTS)
      sqlite3_bind_text(*out_statement, 1 + i, *fields.texts[i], -1, SQLITE_STATIC);
    else
      sqlite3_bind_double(*out_statement, 1 + i, *fields.numbers[i - TEXTS]);
  }
  return KILN_OK;
}

static KilnTuningRecord read_record(sqlite3_stmt *query) {
  KilnTuningRecord record;
  Fields fields = fields_of(&record);
  for (int i = 0; i < TEXTS; i++) {
    const char *text = (const char *)sqlite3_column_text(query, i);
    *fields.texts[i] = text ? text : "";
  }
  for (int i = TEXTS; i < TEXTS + NUMBERS; i++)
    *fields.numbers[i - TEXTS] =
        sqlite3_column_type(query, i) == SQLITE_NULL ? NAN : sqlite3_column_double(query, i);
  return record;
}

KilnStatus kiln_database_visit(KilnDatabase *database, bool winners, KilnTuningKey filter,
                               KilnRecordVisitor *visit, void *user) {
  KILN_REFUSE_NULL(database);
  KILN_REFUSE_NULL(visit);
  if (database->is_blank)
    return KILN_OK;
  // A config that failed later, or on another machine, is no winner.
  static const char sound_winners[] =
      "winners WHERE NOT EXISTS (SELECT 1 FROM results WHERE outcome != 'ok' AND (" KEY
      ", config) = (winners.problem, winners.device, winners.driver, winners.generator, "
      "winners.config)) AND";
  sqlite3_stmt *query;
  KILN_TRY(prepare(database,
                   kiln_format("SELECT " FIELDS " FROM %s %s AND device = ifnull(?2, device) AND "
                               "driver = ifnull(?3, driver) AND generator = ifnull(?4, generator) "
                               "ORDER BY rowid",
                               winners ? sound_winners : "results WHERE",
                               filter.problem ? "problem = ?1" : "?1 IS NULL"),
                   (KilnTuningRecord){filter}, &query));
  KilnStatus status = KILN_OK;
  int code = SQLITE_DONE;
  while (!status && (code = sqlite3_step(query)) == SQLITE_ROW) {
    KilnTuningRecord record = read_record(query);
    status = visit(user, &record);
  }
  status = status ? status : check(database, code);
  sqlite3_finalize(query);
  return status;
}

// `rival` says which stored record, if any, is to stay instead.
static KilnStatus insert(KilnDatabase *database, const char *table, const char *rival,
                         const KilnTuningRecord *record) {
  sqlite3_stmt *statement;
  KILN_TRY(
      prepare(database,
              kiln_format("INSERT OR REPLACE INTO %s (" FIELDS ") SELECT ?1, ?2, ?3, ?4, ?5, "
                          "?6, ifnull(?7, ''), ifnull(?8, strftime('%%Y-%%m-%%dT%%H:%%M:%%SZ')),"
                          " ?9, ?10, ?11, ?12, ?13 WHERE NOT EXISTS (SELECT 1 FROM %s WHERE (" KEY
                          ") = (?1, ?2, ?3, ?4) AND %s)",
                          table, table, rival),
              *record, &statement));
  KilnStatus status = check(database, sqlite3_step(statement));
  sqlite3_finalize(statement);
  return status;
}

KilnStatus kiln_database_store(KilnDatabase *database, bool as_winner,
                               const KilnTuningRecord *record) {
  KILN_REFUSE_NULL(database);
  KILN_REFUSE_NULL(record);
  return insert(database, as_winner ? "winners" : "results", "FALSE", record);
}

static KilnStatus merge_result(void *database, const KilnTuningRecord *record) {
  return insert(database, "results", "config = ?5 AND (outcome != 'ok' OR ?6 = 'ok')", record);
}

static KilnStatus merge_winner(void *database, const KilnTuningRecord *record) {
  return insert(database, "winners",
                "seconds <= ?9 AND config NOT IN (SELECT config FROM results WHERE outcome != 'ok' "
                "AND (" KEY ") = (?1, ?2, ?3, ?4))",
                record);
}

KilnStatus kiln_database_merge(KilnDatabase *database, KilnDatabase *source) {
  KILN_REFUSE_NULL(database);
  KILN_REFUSE_NULL(source);
  KILN_TRY(identify(source, true));
  KILN_TRY(execute(database, "BEGIN IMMEDIATE"));
  KilnTuningKey all = {};
  KilnStatus status = kiln_database_visit(source, false, all, merge_result, database);
  if (!status)
    status = kiln_database_visit(source, true, all, merge_winner, database);
  return end_transaction(database, status);
}

KilnStatus kiln_database_merge_records(KilnDatabase *database, const KilnTuningRecord *results,
                                       size_t result_count, const KilnTuningRecord *winners,
                                       size_t winner_count) {
  KILN_REFUSE_NULL(database);
  if (result_count)
    KILN_REFUSE_NULL(results);
  if (winner_count)
    KILN_REFUSE_NULL(winners);
  KILN_TRY(execute(database, "BEGIN IMMEDIATE"));
  KilnStatus status = KILN_OK;
  for (size_t i = 0; !status && i < result_count; i++)
    status = merge_result(database, &results[i]);
  for (size_t i = 0; !status && i < winner_count; i++)
    status = merge_winner(database, &winners[i]);
  return end_transaction(database, status);
}
