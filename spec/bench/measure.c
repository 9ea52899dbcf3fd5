/* usage: measure time|memory OUTPUT COMMAND...
 * Runs a command with its stdout in OUTPUT, and prints its seconds, or the most bytes that it and
 * all its descendants held at once. */
#include <dirent.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The number after `label` in a file of /proc; 0 where there is none. */
static long field(const char *path, const char *label) {
  char text[8192];
  int file = open(path, O_RDONLY);
  if (file < 0)
    return 0;
  ssize_t length = read(file, text, sizeof text - 1);
  close(file);
  text[length > 0 ? length : 0] = '\0';
  const char *found = strstr(text, label);
  return found ? strtol(found + strlen(label), NULL, 10) : 0;
}

static long process_field(long process, const char *label) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%ld/status", process);
  return field(path, label);
}

static bool is_descendant(long process) {
  while (process > 1 && process != getpid())
    process = process_field(process, "\nPPid:");
  return process > 1;
}

/* Shared memory is counted for the whole machine: once, and whether or not it is mapped. */
static long shared_kilobytes(void) { return field("/proc/meminfo", "\nShmem:"); }

static long private_kilobytes(void) {
  long total = 0;
  DIR *processes = opendir("/proc");
  for (struct dirent *entry; processes && (entry = readdir(processes));) {
    long process = strtol(entry->d_name, NULL, 10);
    if (process != getpid() && is_descendant(process))
      total += process_field(process, "\nRssAnon:") + process_field(process, "\nRssFile:");
  }
  if (processes)
    closedir(processes);
  return total;
}

static double watch_memory(pid_t child, long shared_before, int *status) {
  long peak = 0;
  while (waitpid(child, status, WNOHANG) == 0) {
    long held = private_kilobytes() + shared_kilobytes() - shared_before;
    peak = held > peak ? held : peak;
    usleep(2000);
  }
  return (double)peak * 1024;
}

static double watch_time(pid_t child, struct timespec began, int *status) {
  struct timespec ended;
  waitpid(child, status, 0);
  clock_gettime(CLOCK_MONOTONIC, &ended);
  return (double)(ended.tv_sec - began.tv_sec) + (double)(ended.tv_nsec - began.tv_nsec) / 1e9;
}

int main(int argc, char **argv) {
  if (argc < 4)
    return EXIT_FAILURE;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, argv[2], O_WRONLY | O_CREAT | O_TRUNC,
                                   0666);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  long shared = shared_kilobytes();
  struct timespec began;
  clock_gettime(CLOCK_MONOTONIC, &began);
  pid_t child;
  int status = posix_spawnp(&child, argv[3], &actions, NULL, argv + 3, environ);
  if (status != 0) {
    fprintf(stderr, "measure: %s: %s\n", argv[3], strerror(status));
    return EXIT_FAILURE;
  }
  printf("%g\n", strcmp(argv[1], "memory") == 0 ? watch_memory(child, shared, &status)
                                                : watch_time(child, began, &status));
  /* What the command leaves behind must not slow the next one. */
  while (wait(NULL) > 0)
    continue;
  return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
