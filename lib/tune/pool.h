// Worker processes, started when needed, and replaced when a candidate may have harmed one.
#ifndef KILN_TUNE_POOL_H
#define KILN_TUNE_POOL_H

#include "tune/worker.h"

typedef struct KilnPool KilnPool;

// With `shares_cores`, a worker has the device only while the others rest.
KilnStatus kiln_pool_create(int size, bool shares_cores, KilnPool **out_pool);
void kiln_pool_destroy(KilnPool *pool);

// The job's file, to be written only while no request is running.
int kiln_pool_job_file(const KilnPool *pool);

int kiln_pool_running(const KilnPool *pool);
bool kiln_pool_has_room(const KilnPool *pool);

// Starts a request, for which there must be room. It hangs if one step takes `timeout` seconds.
KilnStatus kiln_pool_start(KilnPool *pool, const KilnRequest *request, size_t ticket,
                           double timeout);

typedef struct {
  bool is_done;
  size_t ticket;
  KilnReply reply;
  double longest_step, busy_seconds;
} KilnProgress;

// Waits a moment for a request to finish.
KilnStatus kiln_pool_wait(KilnPool *pool, KilnProgress *out_progress);

// Drops the requests that are running.
void kiln_pool_cancel(KilnPool *pool);

#endif
