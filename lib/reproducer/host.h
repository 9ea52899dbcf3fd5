/* Choosing a device and building the source. Reproducers carry this text, so it is plain C99. */
#ifndef CLOBJ_REPRODUCER_HOST_H
#define CLOBJ_REPRODUCER_HOST_H

#include "discovery/selection.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

/* The program's exit statuses. */
enum { FAILED = 1, BAD_USAGE = 2, NO_DEVICE = 3 };

/* What to build and how to launch it. The generated part of a reproducer fills this in. */
typedef struct job {
  const char *source, *options;
  const char *kernel;    /* NULL means that the source is only built */
  clobj_selector wanted; /* used where it exists, unless -p or -d is given */
  long long timeout_us;  /* 0 means no timeout */
  int profiling, debug;
  cl_uint dimensions;
  size_t global_size[3], local_size[3];
} job;

typedef struct host {
  cl_platform_id platform;
  cl_device_id device;
  cl_context context;
  cl_program program;
  cl_kernel kernel;
} host;

static void check(cl_int code, const char *call) {
  if (code != CL_SUCCESS) {
    fprintf(stderr, "%s failed with OpenCL error %d\n", call, code);
    exit(FAILED);
  }
}

/* These call an OpenCL function, and exit with a message if it fails. */
#define CALL(function, ...) check(function(__VA_ARGS__), #function)
#define CREATE(result, function, ...)                                                              \
  do {                                                                                             \
    cl_int code;                                                                                   \
    (result) = function(__VA_ARGS__, &code);                                                       \
    check(code, #function);                                                                        \
  } while (0)

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory) {
    fputs("out of host memory\n", stderr);
    exit(FAILED);
  }
  return memory;
}

enum { MAX_DEVICES = 256, MAX_TEXT = 1024 };

typedef struct device_list {
  size_t count;
  cl_platform_id platforms[MAX_DEVICES];
  cl_device_id handles[MAX_DEVICES];
  clobj_description known[MAX_DEVICES];
  char texts[MAX_DEVICES][4][MAX_TEXT]; /* the names and vendors that `known` points to */
} device_list;

static void add_devices(device_list *list, cl_platform_id platform, size_t platform_number) {
  cl_uint count = 0, room = (cl_uint)(MAX_DEVICES - list->count);
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, list->handles + list->count, &count))
    return;
  for (size_t number = 0; number < count && number < room; number++, list->count++) {
    cl_device_id device = list->handles[list->count];
    char(*text)[MAX_TEXT] = list->texts[list->count];
    cl_device_type type = 0;
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, MAX_TEXT, text[0], NULL);
    clGetPlatformInfo(platform, CL_PLATFORM_VENDOR, MAX_TEXT, text[1], NULL);
    clGetDeviceInfo(device, CL_DEVICE_NAME, MAX_TEXT, text[2], NULL);
    clGetDeviceInfo(device, CL_DEVICE_VENDOR, MAX_TEXT, text[3], NULL);
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);

    bool simulator = strcmp(text[0], "Oclgrind") == 0;
    list->platforms[list->count] = platform;
    list->known[list->count] = (clobj_description){text[0],         text[1], text[2], text[3],
                                                   platform_number, number,  type,    simulator};
  }
}

static const device_list *list_devices(void) {
  static device_list list;
  cl_platform_id platforms[MAX_DEVICES];
  cl_uint count = 0;
  if (clGetPlatformIDs(MAX_DEVICES, platforms, &count) == CL_SUCCESS)
    for (size_t number = 0; number < count && number < MAX_DEVICES; number++)
      add_devices(&list, platforms[number], number);
  return &list;
}

/* Returns the index of the best match, or list->count if there is none. */
static size_t find_device(const device_list *list, const clobj_selector *selector) {
  clobj_selector used = with_default(selector, list->known, list->count);
  return best_match(&used, list->known, list->count);
}

static clobj_selector read_flags(int argc, char **argv) {
  clobj_selector selector = {.name = NULL};
  for (int i = 1; i < argc; i += 2) {
    if (i + 1 < argc && (!strcmp(argv[i], "-p") || !strcmp(argv[i], "--platform"))) {
      selector.platform = argv[i + 1];
    } else if (i + 1 < argc && (!strcmp(argv[i], "-d") || !strcmp(argv[i], "--device"))) {
      selector.device = argv[i + 1];
    } else {
      int asked = !strcmp(argv[i], "-h") || !strcmp(argv[i], "--help");
      fprintf(asked ? stdout : stderr, "usage: %s [-p PLATFORM] [-d DEVICE]\n", argv[0]);
      exit(asked ? 0 : BAD_USAGE);
    }
  }
  return selector;
}

static host choose_device(const job *job, clobj_selector flags) {
  const device_list *list = list_devices();
  size_t found = find_device(list, has_text(&flags) ? &flags : &job->wanted);
  if (found == list->count && !has_text(&flags)) {
    found = find_device(list, &flags);
    if (found < list->count)
      fputs("the device that this was made for is not here, so the default one is used\n", stderr);
  }
  if (found < list->count)
    return (host){.platform = list->platforms[found], .device = list->handles[found]};

  fputs("no such OpenCL device; these are known:\n", stderr);
  for (const clobj_description *it = list->known; it < list->known + list->count; it++)
    fprintf(stderr, "  %zu:%zu  %s (%s)\n", it->platform_number, it->number, it->name,
            it->platform);
  exit(NO_DEVICE);
}

static void on_timeout(int signal_number) {
  static const char message[] = "TIMEOUT: building and running took too long\n";
  (void)signal_number;
  (void)!write(STDERR_FILENO, message, sizeof message - 1);
  _exit(FAILED);
}

static void set_timeout(long long microseconds) {
  struct itimerval timer = {{0, 0}, {microseconds / 1000000, microseconds % 1000000}};
  signal(SIGALRM, on_timeout);
  setitimer(ITIMER_REAL, &timer, NULL);
}

/* On a CPU, the private arrays of a whole work-group are on one thread's stack. */
static void enlarge_stacks(void) {
#if __GLIBC__ * 100 + __GLIBC_MINOR__ >= 234
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, (size_t)256 << 20);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
#endif
}

static void print_log(const host *host) {
  size_t size = 0;
  char name[MAX_TEXT] = "";
  clGetDeviceInfo(host->device, CL_DEVICE_NAME, sizeof name, name, NULL);
  clGetProgramBuildInfo(host->program, host->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *text = allocate(size + 1, 1);
  clGetProgramBuildInfo(host->program, host->device, CL_PROGRAM_BUILD_LOG, size, text, NULL);
  fprintf(stderr, "[cldrive] build log of %s:\n%s\n", name, text);
  free(text);
}

static host build(const job *job, int argc, char **argv) {
  enlarge_stacks();
  host host = choose_device(job, read_flags(argc, argv));
  cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)host.platform,
                                        0};

  const char *source = job->source;
  set_timeout(job->timeout_us);
  CREATE(host.context, clCreateContext, properties, 1, &host.device, NULL, NULL);
  CREATE(host.program, clCreateProgramWithSource, host.context, 1, &source, NULL);

  cl_int built = clBuildProgram(host.program, 1, &host.device, job->options, NULL, NULL);
  if (built != CL_SUCCESS || job->debug)
    print_log(&host);
  check(built, "clBuildProgram");
  if (job->kernel)
    CREATE(host.kernel, clCreateKernel, host.program, job->kernel);
  return host;
}

/* Returns the exit status. */
static int finish(host host) {
  if (host.kernel)
    clReleaseKernel(host.kernel);
  clReleaseProgram(host.program);
  clReleaseContext(host.context);

  if (fflush(stdout) == 0 && !ferror(stdout))
    return 0;
  perror("cannot write the outputs");
  return FAILED;
}

#endif
