/* The guard for a CPU. The addresses around an argument are inaccessible, so an access there
 * faults. The handler notes it and makes that one page accessible, as a scratch page. The kernel
 * then continues and shows all its overruns, and the process can be used again. */
#ifndef CLOBJ_WORKER_GUARD_PAGES_H
#define CLOBJ_WORKER_GUARD_PAGES_H

#include "worker/argument.h"
#include "worker/division.h"

/* What is watched during a launch. */
typedef struct page_watch {
  worker_argument *arguments;
  size_t count;
  /* The seconds for which a kernel may continue after its first overrun. It reads wrong data from
   * then on, so it may never end. */
  double grace;
  /* Called, on any thread, when the kernel cannot be left to finish: its time is up, or it has
   * caused a fault from which it cannot continue. `misaligned` says that the fault may come from
   * the alignment of a buffer. If this returns after a fault, the process crashes. */
  void (*give_up)(struct page_watch *self, bool misaligned);
  division_watch division;
  /* Unless it is 0, the seconds of processor time after which `give_up` is called in any case. */
  double processor_limit;
} page_watch;

/* Call these before and after one launch. pages_unwatch adds what was seen to each argument's
 * overrun. */
void pages_watch(page_watch *watch);
void pages_unwatch(void);

/* For a run without the guard: makes 1 MiB on each side accessible, so that a small overrun is
 * harmless and unnoticed, as it often is in ordinary memory. */
void pages_pad(const worker_argument *argument);

#endif
