/* Choosing a device and building the source. Reproducers carry this text, so it is plain C99. */
#ifndef CLOBJ_REPRODUCER_HOST_H
#define CLOBJ_REPRODUCER_HOST_H

#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/time.h>
#include <unistd.h>

enum { FAILED = 1, BAD_USAGE = 2, NO_DEVICE = 3 };

typedef struct job {
  const char *source, *options;
  const char *kernel;            /* NULL builds only */
  const char *platform, *device; /* used where they exist, unless -p or -d is given */
  long long timeout_us;          /* 0 is for ever */
  int profiling, debug;
  cl_uint dimensions;
  size_t global_size[3], local_size[3];
} job;

typedef struct host {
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

/* 2 for the whole name or the number, 1 for a part of the name or the vendor, in any case; or 0. */
static int fit(const char *name, const char *vendor, unsigned number, const char *text) {
  if (!text)
    return 2;
  if (text[0] >= '0' && text[0] <= '9' && !text[1])
    return (unsigned)(text[0] - '0') == number ? 2 : 0;
  return strcasecmp(name, text) == 0 ? 2 : strcasestr(name, text) || strcasestr(vendor, text);
}

/* `anything` names a platform or a device, or both as in 0:1. A GPU is better than a CPU, and a
 * simulator comes last. `list` prints the devices. */
static cl_device_id find_device(const char *platform, const char *device, const char *anything,
                                int list) {
  enum { MOST = 64, TEXT = 1024 };
  cl_platform_id platforms[MOST];
  cl_device_id devices[MOST], best = NULL;
  cl_uint platform_count = 0;
  int best_merit = 0;
  clGetPlatformIDs(MOST, platforms, &platform_count);
  for (cl_uint p = 0; p < platform_count && p < MOST; p++) {
    char owner[TEXT] = "", maker[TEXT] = "";
    cl_uint count = 0;
    clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, TEXT, owner, NULL);
    clGetPlatformInfo(platforms[p], CL_PLATFORM_VENDOR, TEXT, maker, NULL);
    clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST, devices, &count);
    for (cl_uint d = 0; d < count && d < MOST; d++) {
      char name[TEXT] = "", vendor[TEXT] = "", address[32];
      cl_device_type type = 0;
      clGetDeviceInfo(devices[d], CL_DEVICE_NAME, TEXT, name, NULL);
      clGetDeviceInfo(devices[d], CL_DEVICE_VENDOR, TEXT, vendor, NULL);
      clGetDeviceInfo(devices[d], CL_DEVICE_TYPE, sizeof type, &type, NULL);
      snprintf(address, sizeof address, "%u:%u", p, d);
      if (list)
        fprintf(stderr, "  %s  %s (%s)\n", address, name, owner);
      int kind = strstr(owner, "Oclgrind")   ? 0
                 : type & CL_DEVICE_TYPE_GPU ? 3
                 : type & CL_DEVICE_TYPE_CPU ? 2
                                             : 1;
      int merit = 4 * fit(owner, maker, p, platform) * fit(name, vendor, d, device);
      int named = fit(owner, maker, p, anything) || fit(name, vendor, MOST, anything) ||
                  strcmp(address, anything) == 0 ||
                  (kind >= 2 && strcasecmp(anything, kind == 3 ? "gpu" : "cpu") == 0);
      if (merit && named && merit + kind > best_merit) {
        best_merit = merit + kind;
        best = devices[d];
      }
    }
  }
  return best;
}

static cl_device_id choose_device(const job *job, int argc, char **argv) {
  const char *platform = NULL, *device = NULL;
  for (int i = 1; i < argc; i += 2) {
    if (i + 1 < argc && (!strcmp(argv[i], "-p") || !strcmp(argv[i], "--platform"))) {
      platform = argv[i + 1];
    } else if (i + 1 < argc && (!strcmp(argv[i], "-d") || !strcmp(argv[i], "--device"))) {
      device = argv[i + 1];
    } else {
      int asked = !strcmp(argv[i], "-h") || !strcmp(argv[i], "--help");
      fprintf(asked ? stdout : stderr, "usage: %s [-p PLATFORM] [-d DEVICE]\n", argv[0]);
      exit(asked ? 0 : BAD_USAGE);
    }
  }
  cl_device_id found = NULL;
  if (!platform && !device && (job->platform || job->device) &&
      !(found = find_device(job->platform, job->device, NULL, 0)))
    fputs("the device that this was made for is not here, so the default one is used\n", stderr);
  if (!found)
    found = find_device(platform, device, platform || device ? NULL : getenv("OPENCL_DEVICE"), 0);
  if (!found) {
    fputs("no such OpenCL device; these are known:\n", stderr);
    find_device(NULL, NULL, NULL, 1);
    exit(NO_DEVICE);
  }
  return found;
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
  char name[1024] = "";
  clGetDeviceInfo(host->device, CL_DEVICE_NAME, sizeof name, name, NULL);
  clGetProgramBuildInfo(host->program, host->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *text = allocate(size + 1, 1);
  clGetProgramBuildInfo(host->program, host->device, CL_PROGRAM_BUILD_LOG, size, text, NULL);
  fprintf(stderr, "[cldrive] build log of %s:\n%s\n", name, text);
  free(text);
}

static host build(const job *job, int argc, char **argv) {
  enlarge_stacks();
  host host = {choose_device(job, argc, argv), NULL, NULL, NULL};
  const char *source = job->source;
  set_timeout(job->timeout_us);
  CREATE(host.context, clCreateContext, NULL, 1, &host.device, NULL, NULL);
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
