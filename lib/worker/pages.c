#include "worker/pages.h"
#include "worker/fatal.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Each scratch page may take two of the 65,530 mappings that Linux allows a process. */
enum { MAX_SCRATCH = 8192, SLOTS = 2 * MAX_SCRATCH + 1, PADDING = 1 << 20 };

typedef struct scratch {
  worker_argument *argument;
  char *page;
  char *read, *written; /* the first access of each kind; `written` may be NULL */
  size_t slot;
} scratch;

typedef struct page_timer {
  timer_t id;
  bool exists;
} page_timer;

static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE};

/* The handlers run inside a kernel's code, which holds no lock, so they may take this one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static page_watch *watched;
static unsigned launches;
static scratch scratches[MAX_SCRATCH], *slots[SLOTS];
static size_t scratch_count, page_size;
static struct sigaction earlier[COUNT_OF(SIGNALS)];
static page_timer grace_timer, processor_timer;

void pages_pad(const worker_argument *argument) {
  mprotect(argument->pages - PADDING, PADDING, PROT_READ | PROT_WRITE);
  mprotect(argument->pages + clobj_pages(argument->nbytes), PADDING, PROT_READ | PROT_WRITE);
}

static worker_argument *argument_around(const char *address) {
  for (worker_argument *it = watched->arguments; it < watched->arguments + watched->count; it++)
    if (argument_is_memory(it) && (uintptr_t)address - (uintptr_t)(it->pages - it->reserve) <
                                      2 * it->reserve + clobj_pages(it->nbytes))
      return it;
  return NULL;
}

/* Bytes between the data and the guard after it. Only a need for alignment leaves any there. */
static size_t gap_after(const worker_argument *it) {
  return it->data == it->pages ? 0 : clobj_pages(it->nbytes) - it->nbytes - (it->data - it->pages);
}

static void note_scratch(const scratch *it, overrun *found) {
  const char *data = it->argument->data;
  int64_t access = (it->written ? it->written : it->read) - data, start = it->page - data;
  overrun_note(found, it->written, access, access);
  if (it->written)
    overrun_scan(found, it->page, page_size, overrun_canary(it->argument->index), start);
  else
    overrun_note(found, false, start, start + (int64_t)page_size - 1);
}

/* Only the end of the data that touches its guard is exact, so only that replaces what is known. */
static void collect(worker_argument *it) {
  overrun found = {0};
  overrun_scan(&found, it->data + it->nbytes, gap_after(it), overrun_canary(it->index),
               (int64_t)it->nbytes);
  for (size_t i = 0; i < scratch_count; i++)
    if (scratches[i].argument == it)
      note_scratch(&scratches[i], &found);
  bool exact[] = {it->data == it->pages,
                  it->data != it->pages || clobj_pages(it->nbytes) == it->nbytes};
  for (side end = SIDE_BEFORE; end <= SIDE_AFTER; end++)
    if (found.sides[end].seen && (exact[end] || !it->overrun.sides[end].seen))
      it->overrun.sides[end] = found.sides[end];
}

static void collect_all(void) {
  for (size_t i = 0; i < watched->count; i++)
    if (argument_is_memory(&watched->arguments[i]))
      collect(&watched->arguments[i]);
}

static void set_timer(const page_timer *timer, double seconds) {
  time_t whole = (time_t)seconds;
  struct itimerspec when = {.it_value = {whole, (long)((seconds - (double)whole) * 1e9)}};
  if (timer->exists)
    timer_settime(timer->id, 0, &when, NULL);
}

static void on_timer(union sigval unused) {
  (void)unused;
  pthread_mutex_lock(&lock);
  if (watched && (scratch_count > 0 || watched->processor_limit > 0)) {
    collect_all();
    watched->give_up(watched, false);
  }
  pthread_mutex_unlock(&lock);
}

static scratch *scratch_for(worker_argument *argument, char *address) {
  char *page = address - (uintptr_t)address % page_size;
  size_t slot = (uintptr_t)page / page_size * 7 % SLOTS;
  while (slots[slot] && slots[slot]->page != page)
    slot = (slot + 1) % SLOTS;
  if (slots[slot] || scratch_count == MAX_SCRATCH || mprotect(page, page_size, PROT_READ) != 0)
    return slots[slot];
  if (scratch_count == 0)
    set_timer(&grace_timer, watched->grace);
  scratches[scratch_count] = (scratch){argument, page, address, NULL, slot};
  return slots[slot] = &scratches[scratch_count++];
}

/* A page is first made readable, and holds zeros. An access that faults again is a write: that
 * holds on any processor, and whatever other threads do meanwhile. */
static bool recover(char *address) {
  static _Thread_local const char *last_address;
  static _Thread_local unsigned last_launch;
  bool again = address == last_address && last_launch == launches;
  last_address = address;
  last_launch = launches;
  worker_argument *argument = argument_around(address);
  scratch *it = argument ? scratch_for(argument, address) : NULL;
  if (!it || !again || it->written)
    return it != NULL;
  if (mprotect(it->page, page_size, PROT_READ | PROT_WRITE) != 0)
    return false;
  memset(it->page, overrun_canary(argument->index), page_size);
  it->written = address;
  return true;
}

static void on_fault(int number, siginfo_t *fault, void *context) {
  int saved = errno;
  pthread_mutex_lock(&lock);
  if (!(watched && number == SIGSEGV && fault->si_code == SEGV_ACCERR && recover(fault->si_addr))) {
    if (watched) {
      collect_all();
      /* x86 gives no address for an aligned instruction on memory that is not. */
      watched->give_up(watched, fault->si_code == (number == SIGBUS ? BUS_ADRALN : SI_KERNEL));
    }
    fatal_signal(number, fault, context);
  }
  pthread_mutex_unlock(&lock);
  errno = saved;
}

static void on_division(int number, siginfo_t *fault, void *context) {
  pthread_mutex_lock(&lock);
  bool skipped = watched && fault->si_code == FPE_INTDIV && !fatal_is_compiling(false) &&
                 division_skip(&watched->division, context);
  pthread_mutex_unlock(&lock);
  if (!skipped)
    on_fault(number, fault, context);
}

static void create_timer(page_timer *timer, clockid_t clock) {
  struct sigevent expiry = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer};
  timer->exists = timer_create(clock, &expiry, &timer->id) == 0;
}

void pages_watch(page_watch *watch) {
  if (!page_size) {
    page_size = clobj_pages(1);
    create_timer(&grace_timer, CLOCK_MONOTONIC);
    create_timer(&processor_timer, CLOCK_PROCESS_CPUTIME_ID);
  }
  for (worker_argument *it = watch->arguments; it < watch->arguments + watch->count; it++)
    if (argument_is_memory(it))
      memset(it->data + it->nbytes, overrun_canary(it->index), gap_after(it));
  pthread_mutex_lock(&lock);
  watched = watch;
  launches++;
  if (watch->processor_limit > 0)
    set_timer(&processor_timer, watch->processor_limit);
  pthread_mutex_unlock(&lock);
  for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
    struct sigaction action = {.sa_sigaction = SIGNALS[i] == SIGFPE ? on_division : on_fault,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGNALS[i], &action, &earlier[i]);
  }
}

static void wipe(char *start, size_t size) {
  mprotect(start, size, PROT_NONE);
  madvise(start, size, MADV_DONTNEED);
}

void pages_unwatch(void) {
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
    sigaction(SIGNALS[i], &earlier[i], NULL);
  collect_all();
  for (worker_argument *it = watched->arguments; it < watched->arguments + watched->count; it++)
    if (scratch_count > 0 && overrun_seen(&it->overrun)) {
      wipe(it->pages - it->reserve, it->reserve);
      wipe(it->pages + clobj_pages(it->nbytes), it->reserve);
    }
  if (scratch_count > 0)
    set_timer(&grace_timer, 0);
  if (watched->processor_limit > 0)
    set_timer(&processor_timer, 0);
  while (scratch_count > 0)
    slots[scratches[--scratch_count].slot] = NULL;
  watched = NULL;
  pthread_mutex_unlock(&lock);
}
