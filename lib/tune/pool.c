#include "tune/pool.h"

#include "support/clock.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOMENT_MS = 100 };

typedef struct {
  pid_t process; // 0 if there is none.
  int socket, log;
  enum { IDLE, WORKING, WAITING, ON_DEVICE } state;
  bool is_used; // By an earlier candidate.
  double since, timeout;
  KilnRequest request;
  KilnProgress progress;
} Slot;

struct KilnPool {
  int job, size;
  bool shares_cores;
  char *program;
  double pace;
  Slot slots[];
};

static KilnStatus cannot(const char *action, int error) {
  return kiln_error("cannot %s: %s", action, strerror(error));
}

// Above the numbers that a worker's own files get.
static int move_up(int file) {
  int moved = file < 0 ? file : fcntl(file, F_DUPFD_CLOEXEC, KILN_WORKER_JOB + 1);
  if (file >= 0)
    close(file);
  return moved;
}

KilnStatus kiln_pool_create(int size, bool shares_cores, KilnPool **out_pool) {
  Dl_info library;
  const char *slash =
      dladdr(kiln_knobs[0].name, &library) ? strrchr(library.dli_fname, '/') : nullptr;
  int job = move_up(memfd_create("kiln-job", MFD_CLOEXEC));
  if (job < 0)
    return cannot("share memory with the workers", errno);
  KilnPool *pool = *out_pool = kiln_allocate(1, sizeof *pool + (size_t)size * sizeof(Slot));
  *pool = (KilnPool){job, size, shares_cores,
                     kiln_format("%.*skiln-tune-worker",
                                 slash ? (int)(slash + 1 - library.dli_fname) : 0,
                                 slash ? library.dli_fname : "")};
  return KILN_OK;
}

// Gives the process's wait status.
static int stop(Slot *slot) {
  int status = 0;
  if (slot->process) {
    kill(slot->process, SIGKILL);
    while (waitpid(slot->process, &status, 0) < 0 && errno == EINTR) {
    }
    close(slot->socket);
    close(slot->log);
  }
  slot->process = 0;
  slot->state = IDLE;
  return status;
}

void kiln_pool_cancel(KilnPool *pool) {
  // Each takes a while to let go of the device, so all are killed before any is awaited.
  for (Slot *slot = pool->slots; slot < pool->slots + pool->size; slot++)
    if (slot->state != IDLE)
      kill(slot->process, SIGKILL);
  for (Slot *slot = pool->slots; slot < pool->slots + pool->size; slot++)
    if (slot->state != IDLE)
      stop(slot);
}

void kiln_pool_destroy(KilnPool *pool) {
  if (!pool)
    return;
  for (Slot *slot = pool->slots; slot < pool->slots + pool->size; slot++)
    slot->state = slot->process ? WORKING : IDLE;
  kiln_pool_cancel(pool);
  close(pool->job);
  free(pool->program);
  free(pool);
}

int kiln_pool_job_file(const KilnPool *pool) {
  return pool->job;
}

static int count(const KilnPool *pool, unsigned state) {
  int found = 0;
  for (int i = 0; i < pool->size; i++)
    found += pool->slots[i].state == state;
  return found;
}

int kiln_pool_running(const KilnPool *pool) {
  return pool->size - count(pool, IDLE);
}

bool kiln_pool_has_room(const KilnPool *pool) {
  return count(pool, IDLE) &&
         !(pool->shares_cores && count(pool, WAITING) + count(pool, ON_DEVICE));
}

// A worker has a process group of its own, or Ctrl-C would look like its candidate's crash.
static KilnStatus spawn(const KilnPool *pool, Slot *slot) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
    return cannot("connect to a worker", errno);
  int theirs = move_up(ends[1]), log = move_up(memfd_create("kiln-worker-log", MFD_CLOEXEC));
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&files, theirs, KILN_WORKER_SOCKET);
  posix_spawn_file_actions_adddup2(&files, pool->job, KILN_WORKER_JOB);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  int error = theirs < 0 || log < 0
                  ? EMFILE
                  : posix_spawn(&slot->process, pool->program, &files, &attributes,
                                (char *[]){pool->program, nullptr}, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (theirs >= 0)
    close(theirs);
  slot->socket = ends[0];
  slot->log = log;
  slot->is_used = false;
  if (!error)
    return KILN_OK;
  slot->process = 0;
  close(ends[0]);
  if (log >= 0)
    close(log);
  return kiln_error("cannot start '%s': %s", pool->program, strerror(error));
}

static void enter(Slot *slot, unsigned state) {
  double now = kiln_now();
  if (slot->state == WORKING || slot->state == ON_DEVICE) {
    slot->progress.longest_step = fmax(slot->progress.longest_step, now - slot->since);
    slot->progress.busy_seconds += now - slot->since;
  }
  slot->state = state;
  slot->since = now;
}

// If the worker has died, the next wait finds out.
static void tell(Slot *slot, const KilnRequest *request, unsigned state) {
  send(slot->socket, request, sizeof *request, MSG_NOSIGNAL);
  enter(slot, state);
}

static KilnStatus begin(const KilnPool *pool, Slot *slot) {
  if (!slot->process)
    KILN_TRY(spawn(pool, slot));
  if (ftruncate(slot->log, 0) == 0)
    lseek(slot->log, 0, SEEK_SET);
  tell(slot, &slot->request, WORKING);
  return KILN_OK;
}

KilnStatus kiln_pool_start(KilnPool *pool, const KilnRequest *request, size_t ticket,
                           double timeout) {
  Slot *chosen = nullptr;
  for (Slot *slot = pool->slots; slot < pool->slots + pool->size; slot++)
    if (slot->state == IDLE && (!chosen || (slot->process && !chosen->process)))
      chosen = slot;
  if (!chosen)
    return kiln_error("no worker is free");
  chosen->request = *request;
  chosen->timeout = timeout;
  chosen->progress = (KilnProgress){.ticket = ticket};
  return begin(pool, chosen);
}

static void grant_device(KilnPool *pool) {
  Slot *first = nullptr;
  for (Slot *slot = pool->slots; slot < pool->slots + pool->size; slot++)
    if (slot->state == WAITING && (!first || slot->since < first->since))
      first = slot;
  if (first && !count(pool, ON_DEVICE) && !(pool->shares_cores && count(pool, WORKING)))
    tell(first, &(KilnRequest){KILN_TAKE_DEVICE, .pace = pool->pace}, ON_DEVICE);
}

static void bury(Slot *slot, KilnReply *reply) {
  char said[256] = "";
  if (pread(slot->log, said, sizeof said - 1, 0) > 0)
    said[strcspn(said, "\n")] = '\0';
  siginfo_t end = {};
  waitid(P_PID, (id_t)slot->process, &end, WEXITED | WNOWAIT);
  stop(slot);
  kiln_reply_fail(reply, KILN_OUTCOME_CRASH, "%s%s%s",
                  end.si_code == CLD_EXITED ? "the worker exited" : strsignal(end.si_status),
                  *said ? ": " : "", said);
}

// Takes a worker's next packet, death or timeout. True if that ends its request.
static bool attend(KilnPool *pool, Slot *slot, bool has_news) {
  KilnReply *reply = &slot->progress.reply;
  if (has_news && recv(slot->socket, reply, sizeof *reply, 0) == sizeof *reply) {
    enter(slot, reply->kind == KILN_WANTS_DEVICE ? WAITING
                : reply->kind == KILN_DONE       ? IDLE
                                                 : WORKING);
    pool->pace = reply->kind == KILN_LEAVES_DEVICE ? reply->pace : pool->pace;
    return reply->kind == KILN_DONE;
  }
  if (!has_news && (slot->state == WAITING || kiln_now() - slot->since < slot->timeout))
    return false;
  *reply = (KilnReply){.error = NAN, NAN};
  if (has_news) {
    bury(slot, reply);
  } else {
    stop(slot);
    kiln_reply_fail(reply, KILN_OUTCOME_HANG, "no answer in %.3g s", slot->timeout);
  }
  return true;
}

KilnStatus kiln_pool_wait(KilnPool *pool, KilnProgress *out_progress) {
  *out_progress = (KilnProgress){};
  grant_device(pool);
  struct pollfd *watched = KILN_NEW(struct pollfd, pool->size);
  for (int i = 0; i < pool->size; i++)
    watched[i] = (struct pollfd){pool->slots[i].state == IDLE ? -1 : pool->slots[i].socket, POLLIN};
  KilnStatus status = KILN_OK;
  bool has_polled = poll(watched, (nfds_t)pool->size, MOMENT_MS) >= 0;
  for (int i = 0; has_polled && i < pool->size && !out_progress->is_done && !status; i++) {
    Slot *slot = &pool->slots[i];
    if (slot->state == IDLE || !attend(pool, slot, watched[i].revents))
      continue;
    KilnOutcome outcome = slot->progress.reply.outcome;
    bool may_be_innocent = slot->is_used && outcome >= KILN_OUTCOME_CRASH;
    slot->is_used |= slot->request.kind == KILN_EVALUATE;
    if (outcome > KILN_OUTCOME_COMPILE)
      stop(slot);
    if (may_be_innocent) {
      status = begin(pool, slot);
    } else {
      *out_progress = slot->progress;
      out_progress->is_done = true;
    }
  }
  free(watched);
  grant_device(pool);
  return status;
}
