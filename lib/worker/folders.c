#include "worker/folders.h"
#include "core/object.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* POCL spreads its programs over 256 folders. */
enum { PROGRAMS_PER_FOLDER = 8, OPEN_FOLDERS = 16 };
/* More than the files of a large program take. */
enum { ROOM_BYTES = 4 << 20 };

/* Each is empty where there is no such folder. */
static char scratch[PATH_MAX], cache[PATH_MAX], driver[PATH_MAX];
static int driver_lock = -1;

bool folders_join(char path[PATH_MAX], const char *folder, const char *name) {
  return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

const char *folders_cache(void) { return *cache ? cache : NULL; }

static int remove_one(const char *path, const struct stat *about, int type, struct FTW *walk) {
  (void)about, (void)type, (void)walk;
  remove(path);
  return 0;
}

static void remove_tree(const char *path) {
  nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static bool make_writable(const char *folder) {
  char path[PATH_MAX];
  if (access(folder, F_OK) != 0 && folders_join(path, folder, ""))
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
      *slash = '\0';
      mkdir(path, 0700);
    }
  struct stat about;
  return stat(folder, &about) == 0 && S_ISDIR(about.st_mode) && access(folder, W_OK | X_OK) == 0;
}

static bool make_scratch(const char *folder) {
  char real[PATH_MAX];
  return folder && realpath(folder, real) && folders_join(scratch, real, "clobj-XXXXXX") &&
         mkdtemp(scratch);
}

/* What is in the cache gets executed, so it must be this user's own. */
static bool make_cache(void) {
  const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  struct stat about;
  bool named = base && *base == '/'
                   ? folders_join(cache, base, "clobj")
                   : home && *home == '/' && folders_join(cache, home, ".cache/clobj");
  return named && make_writable(cache) && stat(cache, &about) == 0 && about.st_uid == geteuid() &&
         !(about.st_mode & S_IWOTH) && folders_join(driver, cache, "driver") &&
         make_writable(driver);
}

void folders_open(bool wants_cache) {
  if (make_scratch(getenv("TMPDIR")) || make_scratch("/tmp") || make_scratch("/dev/shm"))
    setenv("TMPDIR", scratch, 1);
  else
    *scratch = '\0';
  if (wants_cache && make_cache()) {
    driver_lock = open(driver, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(driver_lock, LOCK_SH);
  } else {
    *cache = '\0';
  }
  /* POCL offers no device unless it has a folder to write to. */
  const char *chosen = getenv("POCL_CACHE_DIR");
  if (!(wants_cache && chosen && *chosen == '/' && make_writable(chosen)) && (*cache || *scratch))
    setenv("POCL_CACHE_DIR", *cache ? driver : scratch, 1);
  if (!wants_cache) {
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  }
}

/* Only writing shows a quota, and on a network file system only closing. Returns an errno value. */
static int try_writing(const char *folder) {
  static char zeros[ROOM_BYTES];
  char path[PATH_MAX];
  int fd = folders_join(path, folder, "tempfile_XXXXXX") ? mkostemp(path, O_CLOEXEC) : -1;
  if (fd < 0)
    return errno;
  unlink(path);
  ssize_t written = 0;
  for (size_t left = sizeof zeros; left > 0 && (written = write(fd, zeros, left)) > 0;)
    left -= (size_t)written;
  int code = written < 0 ? errno : 0;
  return close(fd) != 0 && !code ? errno : code;
}

bool folders_are_full(clobj_error *error) {
  const char *folder = getenv("POCL_CACHE_DIR");
  int code = folder ? try_writing(folder) : 0;
  if (code != ENOSPC && code != EDQUOT)
    return false;
  clobj_error_clear(error);
  clobj_error_set(error, CLOBJ_ERROR_IO, 0,
                  "the driver cannot write to %s: %s; make room there, or name another place in %s",
                  folder, strerror(code),
                  strcmp(folder, driver) == 0    ? "XDG_CACHE_HOME"
                  : strcmp(folder, scratch) == 0 ? "TMPDIR"
                                                 : "POCL_CACHE_DIR");
  return true;
}

typedef struct entry {
  char name[NAME_MAX + 1];
  struct timespec changed;
  size_t size;
} entry;

static int newest_first(const void *left, const void *right) {
  struct timespec a = ((const entry *)left)->changed, b = ((const entry *)right)->changed;
  if (a.tv_sec != b.tv_sec)
    return a.tv_sec > b.tv_sec ? -1 : 1;
  return (int)(b.tv_nsec - a.tv_nsec);
}

/* The caller frees the list. */
static size_t list_folder(const char *folder, entry **entries) {
  size_t count = 0, capacity = 0;
  *entries = NULL;
  DIR *listing = opendir(folder);
  if (!listing)
    return 0;
  for (struct dirent *item; (item = readdir(listing));) {
    struct stat about;
    if (item->d_name[0] == '.' ||
        fstatat(dirfd(listing), item->d_name, &about, AT_SYMLINK_NOFOLLOW) != 0 ||
        clobj_reserve(entries, &capacity, count + 1, sizeof **entries, NULL) != CLOBJ_OK)
      continue;
    entry *added = &(*entries)[count++];
    *added = (entry){.changed = about.st_mtim, .size = (size_t)about.st_blocks * 512};
    snprintf(added->name, sizeof added->name, "%s", item->d_name);
  }
  closedir(listing);
  return count;
}

void folders_prune(const char *folder, size_t count, size_t bytes) {
  entry *entries;
  size_t found = list_folder(folder, &entries), total = 0;
  if (found > 0)
    qsort(entries, found, sizeof *entries, newest_first);
  for (size_t i = 0; i < found; i++) {
    char path[PATH_MAX];
    total += entries[i].size;
    if ((i >= count || total > bytes) && folders_join(path, folder, entries[i].name))
      remove_tree(path);
  }
  free(entries);
}

/* POCL leaves temporary files even when it ends well, and never removes a program. */
static void tidy_driver_folder(void) {
  char stamp[PATH_MAX], path[PATH_MAX];
  struct stat tidied = {0};
  if (!folders_join(stamp, cache, "tidied"))
    return;
  stat(stamp, &tidied);
  entry *entries;
  for (size_t i = list_folder(driver, &entries); i-- > 0;) {
    if (!folders_join(path, driver, entries[i].name))
      continue;
    if (strlen(entries[i].name) != 2)
      remove_tree(path);
    else if (entries[i].changed.tv_sec >= tidied.st_mtime)
      folders_prune(path, PROGRAMS_PER_FOLDER, SIZE_MAX);
  }
  free(entries);
  close(open(stamp, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
}

void folders_close(void) {
  if (*scratch)
    remove_tree(scratch);
  /* Letting go first means that of two who leave together, one gets the lock. */
  if (*cache && flock(driver_lock, LOCK_UN) == 0 && flock(driver_lock, LOCK_EX | LOCK_NB) == 0)
    tidy_driver_folder();
}
