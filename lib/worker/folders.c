/* Creates, checks and cleans up the scratch folder and the cache's folders. */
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

/* POCL spreads its programs over 256 folders, whose names have two letters. */
enum { PROGRAMS_PER_FOLDER = 8, POCL_FOLDER_NAME_LENGTH = 2 };
enum { MAX_OPEN_FOLDERS = 16, STAT_BLOCK_BYTES = 512 };
/* A folder counts as full if a file of this size does not fit. A large program's files take less.
 * */
enum { TEST_FILE_BYTES = 4 << 20 };

/* `driver` is POCL's folder within the cache. A path is empty if there is no such folder. */
static char scratch[PATH_MAX], cache[PATH_MAX], driver[PATH_MAX];
/* Each worker holds a shared lock on `driver`, so that it is cleaned up only when none uses it. */
static int driver_lock = -1;

bool folders_join(char path[PATH_MAX], const char *folder, const char *name) {
  return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

const char *folders_cache(void) { return *cache ? cache : NULL; }

static int remove_one(const char *path, const struct stat *info, int type, struct FTW *walk) {
  (void)info;
  (void)type;
  (void)walk;
  remove(path);
  return 0;
}

static void remove_tree(const char *path) {
  nftw(path, remove_one, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* Does what `mkdir -p` does. */
static void make_with_parents(const char *folder) {
  char path[PATH_MAX];
  if (!folders_join(path, folder, ""))
    return;

  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
}

/* Creates the folder if it is missing, and returns whether files can be made in it. */
static bool make_writable(const char *folder) {
  if (access(folder, F_OK) != 0)
    make_with_parents(folder);

  struct stat info;
  return stat(folder, &info) == 0 && S_ISDIR(info.st_mode) && access(folder, W_OK | X_OK) == 0;
}

static bool make_scratch(const char *folder) {
  char real[PATH_MAX];
  return folder && realpath(folder, real) && folders_join(scratch, real, "clobj-XXXXXX") &&
         mkdtemp(scratch);
}

/* Whether a variable's value is an absolute path. Any other value is ignored. */
static bool is_absolute(const char *path) { return path && *path == '/'; }

static bool choose_cache_path(void) {
  const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  if (is_absolute(base))
    return folders_join(cache, base, "clobj");
  return is_absolute(home) && folders_join(cache, home, ".cache/clobj");
}

static bool make_cache(void) {
  if (!choose_cache_path() || !make_writable(cache))
    return false;

  /* The cache holds code that will be executed, so it must belong to this user. */
  struct stat info;
  if (stat(cache, &info) != 0 || info.st_uid != geteuid() || info.st_mode & S_IWOTH)
    return false;

  return folders_join(driver, cache, "driver") && make_writable(driver);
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
  bool keep_chosen = wants_cache && is_absolute(chosen) && make_writable(chosen);
  if (!keep_chosen && (*cache || *scratch))
    setenv("POCL_CACHE_DIR", *cache ? driver : scratch, 1);

  if (!wants_cache) {
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  }
}

int folders_enter_scratch(void) {
  int previous = open(".", O_PATH | O_CLOEXEC);
  if (previous < 0 || chdir(scratch) == 0)
    return previous;

  close(previous);
  return -1;
}

void folders_leave_scratch(int previous) {
  if (previous < 0)
    return;

  /* A failure does no harm, since each build enters the host's folder by its name. */
  int failed = fchdir(previous);
  (void)failed;
  close(previous);
}

/* Writes a test file, and returns 0 or an errno value. An exceeded quota shows only in writing, and
 * on a network file system only in closing. */
static int try_writing(const char *folder) {
  static char zeros[TEST_FILE_BYTES];
  char path[PATH_MAX];
  if (!folders_join(path, folder, "tempfile_XXXXXX"))
    return ENAMETOOLONG;
  int fd = mkostemp(path, O_CLOEXEC);
  if (fd < 0)
    return errno;
  unlink(path);

  int code = 0;
  size_t left = sizeof zeros;
  while (left > 0) {
    ssize_t written = write(fd, zeros, left);
    if (written < 0)
      code = errno;
    if (written <= 0)
      break;
    left -= (size_t)written;
  }

  if (close(fd) != 0 && code == 0)
    code = errno;
  return code;
}

/* The environment variable with which a user moves the driver's folder. */
static const char *variable_for(const char *folder) {
  if (strcmp(folder, driver) == 0)
    return "XDG_CACHE_HOME";
  if (strcmp(folder, scratch) == 0)
    return "TMPDIR";
  return "POCL_CACHE_DIR";
}

bool folders_are_full(clobj_error *error) {
  const char *folder = getenv("POCL_CACHE_DIR");
  int code = folder ? try_writing(folder) : 0;
  if (code != ENOSPC && code != EDQUOT)
    return false;

  clobj_error_clear(error);
  clobj_error_set(error, CLOBJ_ERROR_IO, 0,
                  "the driver cannot write to %s: %s; make room there, or name another place in %s",
                  folder, strerror(code), variable_for(folder));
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
    struct stat info;
    if (item->d_name[0] == '.' ||
        fstatat(dirfd(listing), item->d_name, &info, AT_SYMLINK_NOFOLLOW) != 0 ||
        clobj_reserve(entries, &capacity, count + 1, sizeof **entries, NULL) != CLOBJ_OK)
      continue;
    entry *added = &(*entries)[count++];
    *added = (entry){.changed = info.st_mtim, .size = (size_t)info.st_blocks * STAT_BLOCK_BYTES};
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

/* Removes POCL's temporary files, which it leaves even after a success, and its oldest programs,
 * which it never removes. The time of the file "tidied" says which folders have changed since. */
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
    if (strlen(entries[i].name) != POCL_FOLDER_NAME_LENGTH)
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

  /* The shared lock is released first, so that if two workers end together, one gets the exclusive
   * lock. */
  if (*cache && flock(driver_lock, LOCK_UN) == 0 && flock(driver_lock, LOCK_EX | LOCK_NB) == 0)
    tidy_driver_folder();
}
