/* Choosing a device and building the source. A reproducer carries those of these definitions that
 * it uses, so they are plain C99, and each names the headers that only it needs. */
#ifndef CLOBJ_REPRODUCER_HOST_H
#define CLOBJ_REPRODUCER_HOST_H

#include <CL/cl.h>
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_int code;
static cl_device_id device;
static cl_context context;
static cl_program program;
static cl_kernel kernel;
static cl_command_queue queue;
static cl_event event;

static void check(cl_int result, const char *call) {
  if (result != CL_SUCCESS)
    errx(1, "%s failed with OpenCL error %d", call, result);
}

#define CALL(function, ...) check(function(__VA_ARGS__), #function)
#define CREATE(result, function, ...)                                                              \
  (result = function(__VA_ARGS__, &code), check(code, #function))

/* The text is one digit for the number, or any part of the description. */
static int matches(const char *text, cl_uint number, const char *description) {
  int is_digit = text[0] >= '0' && text[0] <= '9' && !text[1];
  return is_digit ? (cl_uint)(text[0] - '0') == number : strcasestr(description, text) != NULL;
}

/* Sets `device` to the best match. A whole name counts most, and then a GPU; a simulator least. */
static int find_device(const char *platform_text, const char *device_text, int print_all) {
  cl_platform_id platforms[64] = {0};
  int best = 0;
  clGetPlatformIDs(63, platforms, NULL);
  for (cl_uint p = 0; platforms[p]; p++) {
    cl_device_id devices[64] = {0};
    clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 63, devices, NULL);
    for (cl_uint d = 0; devices[d]; d++) {
      char platform[256] = "", name[256] = "", vendor[256] = "", line[600];
      cl_device_type type = 0;
      clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof platform, platform, NULL);
      clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
      clGetDeviceInfo(devices[d], CL_DEVICE_VENDOR, sizeof vendor, vendor, NULL);
      clGetDeviceInfo(devices[d], CL_DEVICE_TYPE, sizeof type, &type, NULL);
      int is_real = strcmp(platform, "Oclgrind") != 0;
      int is_gpu = is_real && type & CL_DEVICE_TYPE_GPU;
      int rank = 1 + is_real + is_gpu + 3 * !strcasecmp(name, device_text);
      snprintf(line, sizeof line, "%u:%u %s, %s, %s", p, d, name, vendor, is_gpu ? "gpu" : "cpu");
      if (print_all)
        fprintf(stderr, "  %s (%s)\n", line, platform);
      if (rank > best && matches(platform_text, p, platform) && matches(device_text, d, line))
        best = rank, device = devices[d];
    }
  }
  return best;
}

static int find_default_device(void) {
  const char *name = getenv("OPENCL_DEVICE");
  return find_device(name ? name : "", "", 0) || (name && find_device("", name, 0));
}

/* `platform` and `name` say which device to prefer where the flags name none. */
static void choose_device(int argc, char **argv, const char *platform, const char *name) {
  const char *flags[2] = {"", ""};
  for (char **word = argv + 1; *word; word += 2) {
    int is_device = !strcmp(*word, "-d") || !strcmp(*word, "--device");
    if (!word[1] || !(is_device || !strcmp(*word, "-p") || !strcmp(*word, "--platform")))
      errx(strcmp(*word, "-h") && strcmp(*word, "--help") ? 2 : 0,
           "usage: [-p PLATFORM] [-d DEVICE]");
    flags[is_device] = word[1];
  }
  if (argc < 2 && (*platform || *name) && !find_device(platform, name, 0))
    warnx("the device that this was made for is not here, so the default one is used");
  if (!device && !(argc > 1 ? find_device(flags[0], flags[1], 0) : find_default_device()))
    errx(3, "no such OpenCL device%s", find_device("", "", 1) ? "; those above are known" : "");
}

static void build(const char *text, const char *options, int print_log) {
  static char log[1 << 20];
  CREATE(context, clCreateContext, NULL, 1, &device, NULL, NULL);
  CREATE(program, clCreateProgramWithSource, context, 1, &text, NULL);
  code = clBuildProgram(program, 1, &device, options, NULL, NULL);
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
  if (code != CL_SUCCESS || print_log)
    fprintf(stderr, "[cldrive] build log:\n%s\n", log);
  check(code, "clBuildProgram");
}

#include <unistd.h>
static void on_timeout(int signal_number) {
  static const char message[] = "TIMEOUT: building and running took too long\n";
  (void)signal_number, (void)!write(STDERR_FILENO, message, sizeof message - 1);
  _exit(1);
}

#include <signal.h>
#include <sys/time.h>
static void set_timeout(long long microseconds) {
  struct itimerval timer = {{0, 0}, {microseconds / 1000000, microseconds % 1000000}};
  signal(SIGALRM, on_timeout);
  setitimer(ITIMER_REAL, &timer, NULL);
}

#include <pthread.h>
/* On a CPU, the private arrays of a whole work-group are on one thread's stack. */
static void enlarge_stacks(void) {
#if __GLIBC__ * 100 + __GLIBC_MINOR__ >= 234
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, (size_t)256 << 20);
  pthread_setattr_default_np(&attributes);
#endif
}

#endif
