// The file in memory through which workers get a task: its text from the tuner, and then the random
// arguments and their expected results from one worker.
#ifndef KILN_TUNE_JOB_H
#define KILN_TUNE_JOB_H

#include "tune/task.h"

enum { KILN_JOB_ARRAYS = 256, KILN_JOB_LIBRARIES = 64 };

// Every place is an offset in the file; 0 is none.
typedef struct {
  KilnArray array;      // Its `data` is unused.
  size_t first_element; // From the start of the region, in bytes.
  size_t size;          // Of the region: the array, and a guard on each side.
  size_t before, after; // The region around a call. They are equal if the call only reads it.
} KilnJobArray;

typedef struct {
  bool on_cpu, is_schedule;
  int threads;
  double slack;
  size_t device, cpu_features, source, entry, schedule;
  size_t inputs[KILN_JOB_ARRAYS + 1], libraries[KILN_JOB_LIBRARIES + 1];
  size_t text_end, end;
  int argument_count, result_count;
  KilnJobArray arrays[KILN_JOB_ARRAYS];
} KilnJobHeader;

KilnStatus kiln_job_write(int file, const KilnTuneOptions *options, const KilnTask *task);

// A worker's view of the file.
typedef struct {
  const KilnJobHeader *header;
  size_t size;
  const char *libraries[KILN_JOB_LIBRARIES + 1];
} KilnJob;

KilnStatus kiln_job_map(int file, KilnJob *out_job);
void kiln_job_unmap(KilnJob *job);

static inline const char *kiln_job_at(const KilnJob *job, size_t place) {
  return place ? (const char *)job->header + place : nullptr;
}

// Adds bytes at `header->end`, on a page of their own, and gives their place.
KilnStatus kiln_job_append(int file, KilnJobHeader *header, const void *data, size_t size,
                           size_t *out_place);
KilnStatus kiln_job_write_header(int file, const KilnJobHeader *header);

// Draws the arguments, runs the task as written on the CPU, and stores both in the file.
KilnStatus kiln_job_draw_data(int file, const KilnJob *job, KilnSession *session, uint64_t seed);

#endif
