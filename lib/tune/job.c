#include "tune/job.h"

#include "support/files.h"
#include "support/integers.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static KilnStatus no_memory(void) {
  return kiln_error("cannot share the problem with the workers: %s", strerror(errno));
}

static KilnStatus write_at(int file, const char *data, size_t size, size_t place) {
  return kiln_write_at(file, data, size, place) ? KILN_OK : no_memory();
}

KilnStatus kiln_job_append(int file, KilnJobHeader *header, const void *data, size_t size,
                           size_t *out_place) {
  *out_place = (size_t)kiln_round_up((int64_t)header->end, getpagesize());
  header->end = *out_place + size;
  return write_at(file, data, size, *out_place);
}

KilnStatus kiln_job_write_header(int file, const KilnJobHeader *header) {
  KILN_TRY(write_at(file, (const char *)header, sizeof *header, 0));
  return ftruncate(file, (off_t)header->end) == 0 ? KILN_OK : no_memory();
}

static KilnStatus append_text(int file, KilnJobHeader *header, const char *text,
                              size_t *out_place) {
  return text ? kiln_job_append(file, header, text, strlen(text) + 1, out_place) : KILN_OK;
}

static KilnStatus append_list(int file, KilnJobHeader *header, const char *const *texts, int limit,
                              size_t *out_places) {
  for (int i = 0; texts && texts[i]; i++) {
    if (i == limit)
      return kiln_error("the tuner takes at most %d inputs and %d libraries", KILN_JOB_ARRAYS,
                        KILN_JOB_LIBRARIES);
    KILN_TRY(append_text(file, header, texts[i], &out_places[i]));
  }
  return KILN_OK;
}

static KilnStatus fill(int file, const KilnTuneOptions *options, const KilnTask *task,
                       KilnJobHeader *header) {
  KILN_TRY(append_text(file, header, options->device, &header->device));
  KILN_TRY(append_text(file, header, options->cpu_features, &header->cpu_features));
  KILN_TRY(append_text(file, header, task->source, &header->source));
  KILN_TRY(append_text(file, header, task->entry, &header->entry));
  KILN_TRY(append_text(file, header, options->schedule, &header->schedule));
  KILN_TRY(append_list(file, header, task->is_schedule ? options->inputs : nullptr, KILN_JOB_ARRAYS,
                       header->inputs));
  KILN_TRY(
      append_list(file, header, options->shared_libraries, KILN_JOB_LIBRARIES, header->libraries));
  header->text_end = header->end;
  return kiln_job_write_header(file, header);
}

KilnStatus kiln_job_write(int file, const KilnTuneOptions *options, const KilnTask *task) {
  KilnJobHeader *header = KILN_NEW(KilnJobHeader, 1);
  header->on_cpu = options->on_cpu;
  header->is_schedule = task->is_schedule;
  header->threads = (int)options->threads;
  header->slack = task->slack;
  header->end = sizeof *header;
  KilnStatus status = fill(file, options, task, header);
  free(header);
  return status;
}

KilnStatus kiln_job_map(int file, KilnJob *out_job) {
  struct stat about;
  void *mapped = fstat(file, &about) == 0
                     ? mmap(nullptr, (size_t)about.st_size, PROT_READ, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  if (mapped == MAP_FAILED)
    return no_memory();
  *out_job = (KilnJob){mapped, (size_t)about.st_size};
  for (int i = 0; i < KILN_JOB_LIBRARIES; i++)
    out_job->libraries[i] = kiln_job_at(out_job, out_job->header->libraries[i]);
  return KILN_OK;
}

void kiln_job_unmap(KilnJob *job) {
  if (job->header)
    munmap((void *)job->header, job->size);
  job->header = nullptr;
}
