/* The lock of a device is a POSIX record lock on one byte of an empty file. */
#include "worker/timing_lock.h"

#include <clobj/compare.h>

#include <CL/cl_ext.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* So many hexadecimal digits of a digest give an offset that fits any off_t. */
enum { OFFSET_DIGITS = 7 };

static int lock_file = -1; /* open only while the lock is wanted */

/* The offset of the device's byte. An id such as 0:0 is the last resort, because cluster jobs on
 * one machine may each see a different GPU under that id, and may have different cores. */
static off_t byte_for(const worker_session *session) {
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

  digest[OFFSET_DIGITS] = '\0';
  return strtol(digest, NULL, 16);
}

/* The file is not in TMPDIR, which may differ between jobs, nor in the cache, which several
 * machines may share. */
static int open_in(const char *folder) {
  char path[64];
  snprintf(path, sizeof path, "%s/clobj-timing-%u", folder, geteuid());
  return open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
}

static bool lock(const worker_session *session) {
  struct flock byte = {.l_type = F_WRLCK, .l_start = byte_for(session), .l_len = 1};
  if (fcntl(lock_file, F_SETLK, &byte) == 0)
    return true;

  job_progress("waiting", session->description);
  if (TEMP_FAILURE_RETRY(fcntl(lock_file, F_SETLKW, &byte)) != 0)
    return false;
  job_progress("running", session->description);
  return true;
}

clobj_status timing_lock(const worker_session *session, clobj_error *error) {
  lock_file = open_in("/dev/shm");
  if (lock_file < 0)
    lock_file = open_in("/tmp");

  if (lock_file >= 0 && lock(session))
    return CLOBJ_OK;
  return CLOBJ_FAIL(error, CLOBJ_ERROR_IO, "timed runs need a lock in /dev/shm or /tmp: %s",
                    strerror(errno));
}

bool timing_unlock(void) {
  bool was_held = lock_file >= 0;
  if (was_held)
    close(lock_file);
  lock_file = -1;
  return was_held;
}
