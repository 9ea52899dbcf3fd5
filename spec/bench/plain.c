/* The benchmark's work in plain C, on the device that BENCH_DEVICE names. product.lua and peer.py
 * take the same words. A timed task prints the seconds that one operation took. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ITEMS = 64, GROUP = 32, BURST = 1000, MOST_FILE_BYTES = 1 << 22 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem y, x;
static cl_int code;

static void require(bool holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "plain: %s failed (%d)\n", what, code);
    exit(EXIT_FAILURE);
  }
}

#define CHECK(call) require((code = (call)) == CL_SUCCESS, #call)

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *allocate(size_t bytes) {
  void *memory = malloc(bytes);
  require(memory, "malloc");
  return memory;
}

static cl_device_id find_device(const char *wanted) {
  cl_platform_id platforms[16];
  cl_uint platform_count, count;
  CHECK(clGetPlatformIDs(16, platforms, &platform_count));
  for (cl_uint p = 0; p < platform_count && p < 16; p++) {
    cl_device_id devices[16];
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 16, devices, &count) != CL_SUCCESS)
      continue;
    for (cl_uint d = 0; d < count && d < 16; d++) {
      char name[1024];
      CHECK(clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL));
      if (!wanted || strstr(name, wanted))
        return devices[d];
    }
  }
  return NULL;
}

static void start(void) {
  require((device = find_device(getenv("BENCH_DEVICE"))), "finding the device");
  require((context = clCreateContext(NULL, 1, &device, NULL, NULL, &code)), "clCreateContext");
  require((queue = clCreateCommandQueue(context, device, 0, &code)), "clCreateCommandQueue");
}

/* A path that does not end in .cl holds a binary. */
static cl_program build(const char *path) {
  static unsigned char content[MOST_FILE_BYTES];
  FILE *file = fopen(path, "rb");
  require(file, path);
  size_t size = fread(content, 1, sizeof content, file);
  fclose(file);
  const unsigned char *binary = content;
  const char *source = (const char *)content, *suffix = strrchr(path, '.');
  cl_program program =
      suffix && strcmp(suffix, ".cl") == 0
          ? clCreateProgramWithSource(context, 1, &source, &size, &code)
          : clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &code);
  require(program, "making the program");
  CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  require((kernel = clCreateKernel(program, "saxpy", &code)), "clCreateKernel");
  return program;
}

static cl_mem make_buffer(cl_mem_flags flags, size_t bytes, void *data) {
  cl_mem buffer = clCreateBuffer(context, flags, bytes, data, &code);
  require(buffer, "clCreateBuffer");
  return buffer;
}

/* Fills y and x with 0, 1, 2 and so on, and returns the host's array. */
static float *make_inputs(size_t count) {
  float *values = allocate(count * sizeof *values);
  for (size_t i = 0; i < count; i++)
    values[i] = (float)i;
  y = make_buffer(CL_MEM_COPY_HOST_PTR, count * sizeof *values, values);
  x = make_buffer(CL_MEM_COPY_HOST_PTR, count * sizeof *values, values);
  return values;
}

static void set_args(float a, int n) {
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &y));
  CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &x));
  CHECK(clSetKernelArg(kernel, 2, sizeof a, &a));
  CHECK(clSetKernelArg(kernel, 3, sizeof n, &n));
}

static void enqueue(size_t global, const size_t *local, bool with_event) {
  cl_event event;
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local, 0, NULL,
                               with_event ? &event : NULL));
  if (with_event)
    clReleaseEvent(event);
}

static void prepare_launches(const char *path) {
  start();
  build(path);
  free(make_inputs(ITEMS));
  set_args(0, ITEMS);
}

/* The first burst warms up. */
static void time_launches(size_t count, const char *path, bool with_events, bool all_args) {
  prepare_launches(path);
  double began = 0;
  for (size_t burst = 0; burst <= count / BURST; burst++) {
    for (int i = 1; i <= BURST; i++) {
      float a = (float)i + 0.5f;
      if (all_args)
        set_args(a, ITEMS);
      else
        CHECK(clSetKernelArg(kernel, 2, sizeof a, &a));
      enqueue(ITEMS, NULL, with_events);
    }
    CHECK(clFinish(queue));
    began = burst == 0 ? now() : began;
  }
  printf("%g\n", (now() - began) / (double)count);
}

static void time_set_args(size_t count, const char *path) {
  prepare_launches(path);
  double began = now();
  for (size_t i = 1; i <= count; i++)
    set_args((float)i + 0.5f, ITEMS);
  printf("%g\n", (now() - began) / (double)count);
}

static void print_floats(FILE *file, const float *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    fprintf(file, i ? " %.9g" : "[%.9g", values[i]);
  fputs("]\n", file);
}

/* What `cldrive FILE -s COUNT -g COUNT` does; `raw` stands for its -b. */
static cl_program drive(size_t count, const char *path, bool raw) {
  start();
  cl_program program = build(path);
  float *values = make_inputs(count);
  set_args((float)count, (int)count);
  enqueue(count, &(size_t){GROUP}, false);
  for (int i = 0; i < 2; i++) {
    CHECK(clEnqueueReadBuffer(queue, i ? x : y, CL_TRUE, 0, count * sizeof *values, values, 0, NULL,
                              NULL));
    if (raw) {
      fwrite(values, sizeof *values, count, stdout);
    } else {
      fputs(i ? "x: " : "y: ", stdout);
      print_floats(stdout, values, count);
    }
  }
  if (!raw)
    printf("a: [%zu]\nn: [%zu]\n", count, count);
  free(values);
  return program;
}

/* After a launch, so that POCL's binary has the code for that launch in it. */
static void save_binary(size_t count, const char *path, const char *target) {
  static unsigned char binary[MOST_FILE_BYTES];
  cl_program program = drive(count, path, false);
  size_t size;
  CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  require(size <= sizeof binary, "holding the binary");
  CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(void *), &(void *){binary}, NULL));
  FILE *file = fopen(target, "wb");
  require(file && fwrite(binary, 1, size, file) == size && fclose(file) == 0, target);
}

static void time_transfers(size_t bytes, bool writes, bool pinned) {
  enum { REPEATS = 5 };
  start();
  cl_mem buffer = make_buffer(0, bytes, NULL);
  void *host =
      pinned ? clEnqueueMapBuffer(queue, make_buffer(CL_MEM_ALLOC_HOST_PTR, bytes, NULL), CL_TRUE,
                                  CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &code)
             : allocate(bytes);
  require(host, "clEnqueueMapBuffer");
  memset(host, 1, bytes);
  double began = 0;
  for (int i = 0; i <= REPEATS; i++) {
    if (writes || i == 0)
      CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, host, 0, NULL, NULL));
    else
      CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, host, 0, NULL, NULL));
    CHECK(clFinish(queue));
    began = i == 0 ? now() : began;
  }
  printf("%g\n", (now() - began) / REPEATS);
  if (!pinned)
    free(host);
}

/* Marsaglia's xorshift. */
static float *random_floats(size_t count) {
  float *values = allocate(count * sizeof *values);
  uint64_t bits = 88172645463325252u;
  for (size_t i = 0; i < count; i++) {
    bits ^= bits << 13;
    bits ^= bits >> 7;
    bits ^= bits << 17;
    values[i] = (float)(int32_t)(bits >> 40) * 0x1p-24f;
  }
  return values;
}

static void time_random(size_t count) {
  double began = now();
  float *values = random_floats(count);
  printf("%g\n", now() - began);
  require(((volatile float *)values)[count / 2] < 1, "drawing");
  free(values);
}

static void time_printing(size_t count) {
  float *values = random_floats(count);
  FILE *sink = fopen("/dev/null", "w");
  require(sink, "fopen");
  double began = now();
  print_floats(sink, values, count);
  fclose(sink);
  printf("%g\n", now() - began);
  free(values);
}

int main(int argc, char **argv) {
  require(argc >= 4, "reading TASK STYLE COUNT [FILE [BINARY]]");
  const char *task = argv[1], *style = argv[2], *path = argc > 4 ? argv[4] : "";
  size_t count = strtoul(argv[3], NULL, 10);
  require(count > 0, "reading COUNT");
  if (strcmp(task, "launch") == 0)
    time_launches(count, path, strcmp(style, "no-event") != 0, strcmp(style, "one-arg") != 0);
  else if (strcmp(task, "set_args") == 0)
    time_set_args(count, path);
  else if (strcmp(task, "drive") == 0)
    drive(count, path, strcmp(style, "raw") == 0);
  else if (strcmp(task, "binary") == 0 && argc > 5)
    save_binary(count, path, argv[5]);
  else if (strcmp(task, "write") == 0 || strcmp(task, "read") == 0)
    time_transfers(count, task[0] == 'w', strcmp(style, "pinned") == 0);
  else if (strcmp(task, "random") == 0)
    time_random(count);
  else if (strcmp(task, "print") == 0)
    time_printing(count);
  else
    require(false, "knowing the task");
  return EXIT_SUCCESS;
}
