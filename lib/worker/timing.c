/* Each device stands for one byte of an empty file, and its turn is a lock on that byte. */
#include "worker/timing.h"

#include <clobj/compare.h>

#include <CL/cl_ext.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int held = -1;

/* Jobs of a cluster that share a machine may each see another GPU as 0:0, and have other cores. */
static off_t place_of(const worker_session *session) {
  char digest[CLOBJ_DIGEST_TEXT];
  cl_uchar uuid[CL_UUID_SIZE_KHR];
  cpu_set_t cores;
  const char *id = clobj_member_text(session->description, "id");
  if (session->facts->type & CL_DEVICE_TYPE_CPU && sched_getaffinity(0, sizeof cores, &cores) == 0)
    clobj_digest(&cores, sizeof cores, digest);
  else if (clGetDeviceInfo(clobj_handle(session->device), CL_DEVICE_UUID_KHR, sizeof uuid, uuid,
                           NULL) == CL_SUCCESS)
    clobj_digest(uuid, sizeof uuid, digest);
  else
    clobj_digest(id, strlen(id), digest);
  digest[7] = '\0';
  return strtol(digest, NULL, 16);
}

/* Not in TMPDIR or the cache: one may differ between jobs, and the other be shared by machines. */
static int open_in(const char *folder) {
  char path[64];
  snprintf(path, sizeof path, "%s/clobj-timing-%u", folder, geteuid());
  return open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
}

static bool lock(const worker_session *session) {
  struct flock byte = {.l_type = F_WRLCK, .l_start = place_of(session), .l_len = 1};
  if (fcntl(held, F_SETLK, &byte) == 0)
    return true;
  job_progress("waiting", session->description);
  if (TEMP_FAILURE_RETRY(fcntl(held, F_SETLKW, &byte)) != 0)
    return false;
  job_progress("running", session->description);
  return true;
}

clobj_status timing_begin(const worker_session *session, clobj_error *error) {
  if (((held = open_in("/dev/shm")) >= 0 || (held = open_in("/tmp")) >= 0) && lock(session))
    return CLOBJ_OK;
  return CLOBJ_FAIL(error, CLOBJ_ERROR_IO, "timed runs need a lock in /dev/shm or /tmp: %s",
                    strerror(errno));
}

bool timing_end(void) {
  bool was_held = held >= 0;
  if (was_held)
    close(held);
  held = -1;
  return was_held;
}
