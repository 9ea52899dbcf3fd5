/* Creates, fills and checks the margins around a buffer. */
#include "worker/guard_margins.h"

#include <clobj/buffer.h>

#include <string.h>

/* A multiple of any device's alignment for a sub-buffer. */
enum { MARGIN = 64 << 10, BOTH_MARGINS = 2 * MARGIN };

bool margins_fit(const worker_argument *self, const worker_session *session) {
  return self->parameter->space == CLOBJ_SPACE_GLOBAL &&
         self->nbytes + BOTH_MARGINS <= session->facts->max_allocation;
}

/* With `fill`, writes the canary to both margins. Otherwise reads them, and notes what has changed.
 * */
static clobj_status transfer_margins(worker_argument *self, worker_session *session, bool fill,
                                     clobj_error *error) {
  static unsigned char bytes[MARGIN];
  unsigned char canary = overrun_canary(self->index);
  clobj_array *array;
  CLOBJ_TRY(clobj_array_wrap(clobj_type_builtin(CLOBJ_UCHAR, 1), MARGIN, bytes, NULL, NULL, &array,
                             error));
  memset(bytes, canary, MARGIN);

  const size_t offsets[] = {0, MARGIN + self->nbytes};
  clobj_status status = CLOBJ_OK;
  for (size_t i = 0; i < COUNT_OF(offsets) && status == CLOBJ_OK; i++) {
    if (fill) {
      status = clobj_queue_write_buffer(session->queue, self->with_margins, offsets[i], MARGIN,
                                        array, NULL, error);
    } else {
      status = clobj_queue_read_buffer(session->queue, self->with_margins, offsets[i], MARGIN,
                                       array, NULL, error);
      overrun_scan(&self->overrun, bytes, MARGIN, canary, (int64_t)offsets[i] - MARGIN);
    }
  }
  clobj_release(array);
  return status;
}

clobj_status margins_create(worker_argument *self, worker_session *session, clobj_error *error) {
  CLOBJ_TRY(clobj_buffer_create(session->context, NULL, self->nbytes + BOTH_MARGINS,
                                CL_MEM_READ_WRITE, &self->with_margins, error));
  CLOBJ_TRY(transfer_margins(self, session, true, error));

  clobj_memory *middle;
  CLOBJ_TRY(clobj_buffer_create_sub(self->with_margins, MARGIN, self->nbytes, CL_MEM_READ_WRITE,
                                    &middle, error));
  clobj_status status = clobj_buffer_as(middle, self->type, &self->memory, error);
  clobj_release(middle);
  return status;
}

clobj_status margins_check(worker_argument *self, worker_session *session, clobj_error *error) {
  return self->with_margins ? transfer_margins(self, session, false, error) : CLOBJ_OK;
}
