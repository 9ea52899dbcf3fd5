/* The signal handlers and the scratch pages of the guard for a CPU. */
#include "worker/guard_pages.h"
#include "worker/crash_report.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Each scratch page may take two of the 65,530 mappings that Linux allows a process. */
enum { MAX_SCRATCH = 8192 };
/* `slots` is a hash table from a page's address to its scratch_page, with linear probing. */
enum { SLOTS = 2 * MAX_SCRATCH + 1, HASH_MULTIPLIER = 7 };
enum { PADDING = 1 << 20 };

/* A page outside an argument that the kernel has accessed. */
typedef struct scratch_page {
  worker_argument *argument;
  char *page;
  char *read, *written; /* the first access of each kind; `written` may be NULL */
  size_t slot;          /* its index in `slots` */
} scratch_page;

typedef struct page_timer {
  timer_t id;
  bool exists;
} page_timer;

static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE};

/* The handlers run inside a kernel's code, which holds no lock, so they may take this one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static page_watch *watched; /* NULL between launches */
static unsigned launches;
static scratch_page scratches[MAX_SCRATCH], *slots[SLOTS];
static size_t scratch_count, page_size;
static struct sigaction previous_actions[COUNT_OF(SIGNALS)];
static page_timer grace_timer, processor_timer;

void pages_pad(const worker_argument *argument) {
  mprotect(argument->pages - PADDING, PADDING, PROT_READ | PROT_WRITE);
  mprotect(argument->pages + clobj_pages(argument->nbytes), PADDING, PROT_READ | PROT_WRITE);
}

static worker_argument *argument_around(const char *address) {
  for (worker_argument *item = watched->arguments; item < watched->arguments + watched->count;
       item++)
    if (argument_is_memory(item) && (uintptr_t)address - (uintptr_t)(item->pages - item->reserve) <
                                        2 * item->reserve + clobj_pages(item->nbytes))
      return item;
  return NULL;
}

/* Bytes between the data and the guard after it. There are some only if the data must be aligned.
 */
static size_t gap_after(const worker_argument *item) {
  return item->data == item->pages
             ? 0
             : clobj_pages(item->nbytes) - item->nbytes - (item->data - item->pages);
}

static void note_scratch(const scratch_page *item, overrun *found) {
  const char *data = item->argument->data;
  int64_t access = (item->written ? item->written : item->read) - data, start = item->page - data;
  overrun_note(found, item->written, access, access);
  if (item->written)
    overrun_scan(found, item->page, page_size, overrun_canary(item->argument->index), start);
  else
    overrun_note(found, false, start, start + (int64_t)page_size - 1);
}

/* Updates an argument's overrun from this launch. Offsets are exact only at the end of the data
 * that touches the guard, so at the other end the result of an earlier launch is kept. */
static void collect(worker_argument *item) {
  overrun found = {0};
  overrun_scan(&found, item->data + item->nbytes, gap_after(item), overrun_canary(item->index),
               (int64_t)item->nbytes);
  for (size_t i = 0; i < scratch_count; i++)
    if (scratches[i].argument == item)
      note_scratch(&scratches[i], &found);

  bool exact[] = {item->data == item->pages,
                  item->data != item->pages || clobj_pages(item->nbytes) == item->nbytes};
  for (side end = SIDE_BEFORE; end <= SIDE_AFTER; end++)
    if (found.sides[end].seen && (exact[end] || !item->overrun.sides[end].seen))
      item->overrun.sides[end] = found.sides[end];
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

/* Finds the scratch page that holds `address`, or makes a read-only one. Returns NULL if no more
 * can be made. */
static scratch_page *scratch_for(worker_argument *argument, char *address) {
  char *page = address - (uintptr_t)address % page_size;
  size_t slot = (uintptr_t)page / page_size * HASH_MULTIPLIER % SLOTS;
  while (slots[slot] && slots[slot]->page != page)
    slot = (slot + 1) % SLOTS;
  if (slots[slot])
    return slots[slot];

  if (scratch_count == MAX_SCRATCH || mprotect(page, page_size, PROT_READ) != 0)
    return NULL;
  if (scratch_count == 0)
    set_timer(&grace_timer, watched->grace);
  scratches[scratch_count] = (scratch_page){argument, page, address, NULL, slot};
  slots[slot] = &scratches[scratch_count++];
  return slots[slot];
}

/* Returns whether the kernel can continue. A page is first made readable, and holds zeros. If the
 * same access faults again, it must be a write. This test works on any processor, whatever other
 * threads do meanwhile. */
static bool handle_access(char *address) {
  static _Thread_local const char *last_address;
  static _Thread_local unsigned last_launch;
  bool again = address == last_address && last_launch == launches;
  last_address = address;
  last_launch = launches;

  worker_argument *argument = argument_around(address);
  if (!argument)
    return false;
  scratch_page *item = scratch_for(argument, address);
  if (!item)
    return false;
  if (!again || item->written)
    return true;
  if (mprotect(item->page, page_size, PROT_READ | PROT_WRITE) != 0)
    return false;
  memset(item->page, overrun_canary(argument->index), page_size);
  item->written = address;
  return true;
}

static void on_fault(int number, siginfo_t *fault, void *context) {
  int saved = errno;
  pthread_mutex_lock(&lock);
  bool handled = watched && number == SIGSEGV && fault->si_code == SEGV_ACCERR &&
                 handle_access(fault->si_addr);
  if (!handled) {
    if (watched) {
      collect_all();
      /* On x86, a vector instruction on misaligned memory raises SIGSEGV with SI_KERNEL. */
      watched->give_up(watched, fault->si_code == (number == SIGBUS ? BUS_ADRALN : SI_KERNEL));
    }
    crash_report_on_signal(number, fault, context);
  }
  pthread_mutex_unlock(&lock);
  errno = saved;
}

static void on_division(int number, siginfo_t *fault, void *context) {
  pthread_mutex_lock(&lock);
  bool skipped = watched && fault->si_code == FPE_INTDIV && !crash_report_is_compiling(false) &&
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

  /* A write between the data and the guard does not fault, so it is found by a canary. */
  for (worker_argument *item = watch->arguments; item < watch->arguments + watch->count; item++)
    if (argument_is_memory(item))
      memset(item->data + item->nbytes, overrun_canary(item->index), gap_after(item));

  pthread_mutex_lock(&lock);
  watched = watch;
  launches++;
  if (watch->processor_limit > 0)
    set_timer(&processor_timer, watch->processor_limit);
  pthread_mutex_unlock(&lock);

  for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
    struct sigaction action = {.sa_sigaction = SIGNALS[i] == SIGFPE ? on_division : on_fault,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGNALS[i], &action, &previous_actions[i]);
  }
}

static void make_inaccessible(char *start, size_t size) {
  mprotect(start, size, PROT_NONE);
  madvise(start, size, MADV_DONTNEED);
}

void pages_unwatch(void) {
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
    sigaction(SIGNALS[i], &previous_actions[i], NULL);
  collect_all();
  for (worker_argument *item = watched->arguments; item < watched->arguments + watched->count;
       item++)
    if (scratch_count > 0 && overrun_seen(&item->overrun)) {
      make_inaccessible(item->pages - item->reserve, item->reserve);
      make_inaccessible(item->pages + clobj_pages(item->nbytes), item->reserve);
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
