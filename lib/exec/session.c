#include "exec/exec.h"

#include "support/arguments.h"
#include "support/blocks.h"
#include "support/clock.h"

KilnSession *kiln_session_create(const char *device) {
  KilnSession *session = KILN_NEW(KilnSession, 1);
  *session = (KilnSession){kiln_ir_create(), device ? kiln_format("%s", device) : nullptr,
                           .memory = kiln_memory_create()};
  return session;
}

static void *open_device(void *device) {
  return kiln_device_open(device);
}

static KilnStatus finish_opening(KilnSession *session) {
  void *status = nullptr;
  if (!session->opening)
    return KILN_OK;
  pthread_join(session->opener, &status);
  if (status)
    kiln_device_destroy(session->opening);
  else
    session->device = session->opening;
  session->opening = nullptr;
  return status;
}

void kiln_session_destroy(KilnSession *session) {
  if (!session)
    return;
  kiln_status_destroy(finish_opening(session));
  kiln_pacer_destroy(session);
  kiln_map_clear(&session->kept, nullptr);
  kiln_memory_destroy(session->memory);
  kiln_device_destroy(session->device);
  kiln_ir_destroy(session->ir);
  KILN_EACH (verdict, session->fragment_order)
    free(verdict->name);
  free(session->fragment_order.items);
  free(session->selector);
  free(session);
  kiln_blocks_release();
}

KilnStatus kiln_session_describe_device(KilnSession *session, const KilnDeviceInfo **out_info) {
  if (!session->device && !session->opening) {
    KilnDevice *found;
    KILN_TRY(kiln_device_find(session->selector, &found));
    int error = pthread_create(&session->opener, nullptr, open_device, found);
    if (error) {
      kiln_device_destroy(found);
      return kiln_error("cannot start a thread: %s", strerror(error));
    }
    session->opening = found;
  }
  *out_info = kiln_session_device_info(session);
  return KILN_OK;
}

KilnStatus kiln_session_get_device(KilnSession *session, KilnDevice **out_device) {
  KILN_REFUSE_NULL(session);
  KILN_REFUSE_NULL(out_device);
  if (!session->device) {
    const KilnDeviceInfo *info;
    KILN_TRY(kiln_session_describe_device(session, &info));
    KILN_TRY(finish_opening(session));
    session->opened_at = kiln_now();
    kiln_memory_attach(session->memory, session->device);
    if (session->prints_launch_times)
      KILN_TRY(kiln_device_set_timing(session->device, KILN_TIMING_PRINT));
  }
  *out_device = session->device;
  return KILN_OK;
}

void kiln_session_set_notes(KilnSession *session, FILE *file) {
  session->ir->notes = file;
}

void kiln_session_print_launch_times(KilnSession *session) {
  session->prints_launch_times = true;
}

void kiln_array_range(const KilnArray *array, char **out_begin, size_t *out_size) {
  int64_t begin, end, bytes = kiln_element_bytes(array->element);
  kiln_array_extent(array, &begin, &end);
  *out_begin = (char *)array->data + begin * bytes;
  *out_size = (size_t)((end - begin) * bytes);
}

KilnStatus kiln_session_keep(KilnSession *session, const KilnArray *array) {
  KILN_REFUSE_NULL(session);
  KILN_TRY(kiln_array_check(array));
  char *begin;
  size_t size;
  kiln_array_range(array, &begin, &size);
  KILN_TRY(kiln_memory_track(session->memory, begin, size, true));
  kiln_map_set(&session->kept, array->data, array->data);
  if (!session->device || !size)
    return KILN_OK;
  const KilnBinding *unused;
  KILN_TRY(kiln_memory_acquire(
      session->memory, &(KilnHostBinding){begin, 0, (int64_t)size, KILN_ACCESS_READ}, 1, &unused));
  return kiln_memory_release(session->memory);
}

KilnStatus kiln_session_fetch(KilnSession *session, const KilnArray *array) {
  KILN_REFUSE_NULL(session);
  KILN_TRY(kiln_array_check(array));
  return kiln_array_count(array)
             ? kiln_memory_access(session->memory, array->data, KILN_ACCESS_READ)
             : KILN_OK;
}

void kiln_session_release(KilnSession *session, const KilnArray *array) {
  if (kiln_array_count(array))
    kiln_memory_forget(session->memory, array->data);
  kiln_map_remove(&session->kept, array->data);
}
