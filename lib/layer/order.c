#include "layer/order.h"

/* Longer than a captured launch ever waits for the device with the lock. */
enum { MAX_WAIT_SECONDS = 10 };

/* By default, a steady stream of other threads' commands would keep a capture waiting. */
#define UNLOCKED PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP

static pthread_rwlock_t lock = UNLOCKED;
static _Thread_local bool is_held_here;
static _Atomic uint64_t timeouts;

static bool note_outcome(int code) {
  is_held_here = code == 0;
  if (!is_held_here)
    timeouts++;
  return is_held_here;
}

uint64_t order_timeouts(void) { return timeouts; }

bool order_share(void) {
  if (is_held_here)
    return false;
  if (pthread_rwlock_tryrdlock(&lock) == 0)
    return is_held_here = true;

  struct timespec deadline = layer_deadline(MAX_WAIT_SECONDS);
  return note_outcome(pthread_rwlock_timedrdlock(&lock, &deadline));
}

bool order_own(void) {
  if (is_held_here)
    return false;

  struct timespec deadline = layer_deadline(MAX_WAIT_SECONDS);
  return note_outcome(pthread_rwlock_timedwrlock(&lock, &deadline));
}

void order_end(bool is_held) {
  if (!is_held)
    return;
  is_held_here = false;
  pthread_rwlock_unlock(&lock);
}

void order_forget(void) { lock = (pthread_rwlock_t)UNLOCKED; }
