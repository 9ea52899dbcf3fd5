/* The guard for a CPU: an access to the addresses round an argument is a fault. The handler notes
 * it and maps a scratch page there, so that the kernel goes on, shows all its overruns, and leaves
 * the process fit for the next one. */
#ifndef CLOBJ_WORKER_PAGES_H
#define CLOBJ_WORKER_PAGES_H

#include "worker/argument.h"
#include "worker/division.h"

typedef struct page_watch {
  worker_argument *arguments;
  size_t count;
  /* How long a kernel may go on after an overrun, since it may then never end. */
  double grace;
  /* Called, on any thread, where the kernel cannot be left to end: after an overrun, or with
   * `misaligned` for a fault that may come of where the data is. It returns only to let it crash.
   */
  void (*give_up)(struct page_watch *self, bool misaligned);
  division_watch division;
  /* Unless it is 0, the seconds of processor time after which `give_up` is called in any case. */
  double processor_limit;
} page_watch;

/* Put one launch between these two. The second adds to each argument's overrun. */
void pages_watch(page_watch *watch);
void pages_unwatch(void);

/* Lets a kernel stray a little way unnoticed and harm nothing, as it might in ordinary memory. */
void pages_pad(const worker_argument *argument);

#endif
