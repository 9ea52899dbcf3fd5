/* An ordinary OpenCL program for the specs of `cldrive capture`. It uses nothing of the product.
 * usage: application SCENE [STATUS] */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COUNT = 8, THREADS = 4, LAUNCHES_PER_THREAD = 5, MANY_LAUNCHES = 2000, MAX_FORMATS = 256 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int code;

static void require(int holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "application: %s failed (%d)\n", what, code);
    exit(EXIT_FAILURE);
  }
}

#define CHECK(call) require((call) == CL_SUCCESS, #call)
#define SET(kernel, index, value) CHECK(clSetKernelArg(kernel, index, sizeof(value), &(value)))
#define SET_MEMORY(kernel, index, memory)                                                          \
  CHECK(clSetKernelArg(kernel, index, sizeof(cl_mem), &(memory)))

static const char ADD[] = "kernel void add(global int *a, int n) {\n"
                          "  a[get_global_id(0)] += n;\n"
                          "}\n";

static cl_program from_source(const char *source) {
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
  require(program != NULL, "clCreateProgramWithSource");
  return program;
}

/* Releases the program, as many applications do once they have its kernel. */
static cl_kernel kernel_of(cl_program program, const char *name) {
  cl_kernel kernel = clCreateKernel(program, name, &code);
  require(kernel != NULL, "clCreateKernel");
  clReleaseProgram(program);
  return kernel;
}

static cl_kernel build(const char *source, const char *options, const char *name) {
  cl_program program = from_source(source);
  CHECK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
  return kernel_of(program, name);
}

/* A buffer of the ints 0, 1, 2 and so on. */
static cl_mem counting(size_t count, cl_mem_flags flags) {
  int *values = calloc(count, sizeof *values);
  for (size_t i = 0; values && i < count; i++)
    values[i] = (int)i;
  cl_mem buffer =
      clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, count * sizeof *values, values, &code);
  require(buffer != NULL, "clCreateBuffer");
  free(values);
  return buffer;
}

static void launch(cl_kernel kernel, size_t global) {
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, NULL));
}

static void print(cl_mem buffer) {
  int values[COUNT];
  CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  for (int i = 0; i < COUNT; i++)
    printf("%d%c", values[i], i + 1 < COUNT ? ' ' : '\n');
}

static cl_kernel adding(cl_kernel kernel, cl_mem buffer, int n) {
  SET_MEMORY(kernel, 0, buffer);
  SET(kernel, 1, n);
  return kernel;
}

static void write_file(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  require(file && fputs(text, file) >= 0 && fclose(file) == 0, path);
}

/* Three launches of one build and one of another. Before them comes one that the driver refuses. */
static void repeated(void) {
  cl_mem buffer = counting(COUNT, 0);
  cl_kernel kernel = adding(build(ADD, "", "add"), buffer, 0);
  size_t global = COUNT, too_large = 1 << 20;
  code = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &too_large, 0, NULL, NULL);
  require(code != CL_SUCCESS, "refusing a launch");

  for (int n = 1; n <= 3; n++)
    launch(adding(kernel, buffer, n), COUNT);
  launch(adding(build(ADD, "-DOTHER", "add"), counting(COUNT, 0), 9), COUNT);
  print(buffer);

  cl_command_queue_properties properties;
  CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
  printf("properties %d\n", (int)properties);
}

/* Its headers are gone by the time that it ends. */
static void includes(void) {
  mkdir("inc", 0777);
  mkdir("inc/deep", 0777);
  write_file("inc/deep/first.h", "#include \"../second.h\"\n#define FIRST (SECOND + 1)\n");
  write_file("inc/second.h", "#define SECOND 10 /* caf\xe9 */\n");
  write_file("third.h", "typedef int number;\n");

  char folder[1024], source[2048];
  require(getcwd(folder, sizeof folder) != NULL, "getcwd");
  snprintf(source, sizeof source,
           "#include <first.h>\n#include \"%s/third.h\"\n"
           "kernel void scale(global number *a) {\n  a[get_global_id(0)] *= FIRST + EXTRA;\n}\n",
           folder);
  cl_kernel kernel = build(source, "-I inc/deep -D EXTRA=100", "scale");
  require(remove("inc/deep/first.h") == 0 && remove("inc/second.h") == 0 && remove("third.h") == 0,
          "remove");

  cl_mem buffer = counting(COUNT, 0);
  SET_MEMORY(kernel, 0, buffer);
  launch(kernel, COUNT);
  print(buffer);
}

/* Builds kernel.cl with the options in the file "options", and launches its kernel `k`. */
static void from_files(void) {
  char texts[2][1024] = {{0}};
  const char *paths[] = {"kernel.cl", "options"};
  for (int i = 0; i < 2; i++) {
    FILE *file = fopen(paths[i], "r");
    require(file && fread(texts[i], 1, sizeof texts[i] - 1, file) > 0, paths[i]);
    fclose(file);
  }

  cl_mem buffer = counting(COUNT, 0);
  launch(adding(build(texts[0], texts[1], "k"), buffer, 1), COUNT);
  print(buffer);
}

static void arguments(void) {
  cl_kernel kernel = build(
      "typedef struct { char tag; float weight; } item;\n"
      "kernel void blend(global int *a, global int *again, global int *part, global int *none,\n"
      "    local int *shared, item one, global item *items, global float3 *points, float odd) {\n"
      "  int i = get_global_id(0);\n"
      "  shared[get_local_id(0)] = i;\n"
      "  barrier(CLK_LOCAL_MEM_FENCE);\n"
      "  a[i] = shared[1 - get_local_id(0)] + (none == 0) + one.tag + as_int(odd) % 16;\n"
      "  again[i] += a[i];\n"
      "  part[i] = -a[1024 + i];\n"
      "  items[i].weight = one.weight;\n"
      "  points[i].x = ((global float *)points)[4 * i + 3];\n"
      "}\n",
      "", "blend");

  cl_mem whole = counting(2048, 0), none = NULL;
  cl_mem items = counting(2 * (size_t)COUNT, 0),
         points = counting(4 * (size_t)COUNT, CL_MEM_HOST_NO_ACCESS);
  cl_buffer_region region = {1024 * sizeof(int), COUNT * sizeof(int)};
  cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
  struct {
    cl_char tag;
    cl_float weight;
  } one;
  memset(&one, 0, sizeof one);
  one.tag = 3;
  one.weight = 0.5f;
  cl_uint nan_with_payload = 0x7fc00005;

  SET_MEMORY(kernel, 0, whole);
  SET_MEMORY(kernel, 1, whole);
  SET_MEMORY(kernel, 2, part);
  SET_MEMORY(kernel, 3, none);
  CHECK(clSetKernelArg(kernel, 4, 2 * sizeof(int), NULL));
  SET(kernel, 5, one);
  SET_MEMORY(kernel, 6, items);
  SET_MEMORY(kernel, 7, points);
  SET(kernel, 8, nan_with_payload);
  size_t offset = 2, global = 4, local = 2;
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &local, 0, NULL, NULL));
  print(whole);
}

/* Reads an image of each format that the device has, and prints how many there are. */
static void images(void) {
  cl_program program = from_source(
      "#define READ(name, call) kernel void name(read_only image2d_t in, sampler_t how, "
      "global uint4 *out) { out[get_global_id(0)] = as_uint4(call(in, how, "
      "(int2)(get_global_id(0), 1))); }\n"
      "READ(floats, read_imagef) READ(ints, read_imagei) READ(uints, read_imageui)\n"
      "#ifdef cl_khr_depth_images\n"
      "kernel void depths(read_only image2d_depth_t in, sampler_t how, global float *out) {\n"
      "  out[get_global_id(0)] = read_imagef(in, how, (int2)(get_global_id(0), 1));\n}\n"
      "#endif\n");
  CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  cl_sampler sampler =
      clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, &code);

  cl_image_format formats[MAX_FORMATS];
  cl_uint count;
  CHECK(clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, MAX_FORMATS,
                                   formats, &count));
  unsigned char pixels[3 * 2 * 16];
  for (size_t i = 0; i < sizeof pixels; i++)
    pixels[i] = (unsigned char)(i % 59 + 1);

  cl_uint launched = 0;
  for (cl_uint i = 0; i < count && i < MAX_FORMATS; i++) {
    cl_channel_type type = formats[i].image_channel_data_type;
    cl_channel_order order = formats[i].image_channel_order;
    if (order == CL_DEPTH_STENCIL)
      continue;
    const char *name = "floats";
    if (type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32)
      name = type <= CL_SIGNED_INT32 ? "ints" : "uints";

    if (order == CL_DEPTH)
      name = "depths";

    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = 3, .image_height = 2};
    cl_mem image = clCreateImage(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &formats[i],
                                 &shape, pixels, &code);
    cl_mem out = counting(16, 0);
    cl_kernel kernel = clCreateKernel(program, name, &code);
    if (!kernel && order == CL_DEPTH)
      continue;
    SET_MEMORY(kernel, 0, image);
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_sampler), &sampler));
    SET_MEMORY(kernel, 2, out);
    launch(kernel, 4);
    CHECK(clFinish(queue));
    CHECK(clReleaseKernel(kernel));
    launched++;
  }
  printf("%u\n", launched);
}

/* A 3-D image and an array of 1-D images go into a 2-D one. */
static void image_shapes(void) {
  cl_kernel kernel = build(
      "kernel void gather(read_only image3d_t cube, read_only image1d_array_t rows,\n"
      "    write_only image2d_t out) {\n"
      "  int x = get_global_id(0);\n"
      "  uint4 sum = read_imageui(cube, (int4)(x, 2, 1, 0)) + read_imageui(rows, (int2)(x, 1));\n"
      "  write_imageui(out, (int2)(x, 0), sum);\n}\n",
      "", "gather");
  const cl_image_desc shapes[] = {
      {CL_MEM_OBJECT_IMAGE3D, .image_width = 4, .image_height = 3, .image_depth = 2},
      {CL_MEM_OBJECT_IMAGE1D_ARRAY, .image_width = 4, .image_array_size = 2},
      {CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 1}};
  cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  unsigned char pixels[4 * 3 * 2 * 4];
  for (size_t i = 0; i < sizeof pixels; i++)
    pixels[i] = (unsigned char)i;

  for (cl_uint i = 0; i < 3; i++) {
    cl_mem image = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shapes[i], pixels, &code);
    SET_MEMORY(kernel, i, image);
  }
  launch(kernel, 4);
}

/* Only the sub-buffer keeps its parent alive. */
static void released_parent(void) {
  cl_mem whole = counting(2048, 0);
  cl_buffer_region region = {1024 * sizeof(int), COUNT * sizeof(int)};
  cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
  CHECK(clReleaseMemObject(whole));
  launch(adding(build(ADD, "", "add"), part, 1), COUNT);
  print(part);
}

/* Two queues take turns at one buffer, and neither is flushed until the end. */
static void two_queues(void) {
  cl_command_queue queues[] = {queue, clCreateCommandQueue(context, device, 0, &code)};
  cl_mem buffer = counting(COUNT, 0);
  cl_kernel kernel = build(ADD, "", "add");
  size_t global = COUNT;
  cl_event previous, next;
  for (int n = 1; n <= 4; n++, previous = next)
    CHECK(clEnqueueNDRangeKernel(queues[n % 2], adding(kernel, buffer, n), 1, NULL, &global, NULL,
                                 n > 1, n > 1 ? &previous : NULL, &next));
  CHECK(clFlush(queues[1]));
  print(buffer);
}

static struct {
  cl_kernel kernel;
  atomic_bool has_launched;
} handed_over;

static void CL_CALLBACK launch_later(cl_event event, cl_int status, void *unused) {
  (void)event, (void)status, (void)unused;
  launch(handed_over.kernel, COUNT);
  handed_over.has_launched = true;
}

/* The launch comes from a callback, which holds up one of the driver's own threads. */
static void callback(void) {
  cl_mem buffer = counting(COUNT, 0);
  handed_over.kernel = adding(build(ADD, "", "add"), buffer, 2);
  cl_event start = clCreateUserEvent(context, &code), marked;
  CHECK(clEnqueueMarkerWithWaitList(queue, 1, &start, &marked));
  CHECK(clSetEventCallback(marked, CL_COMPLETE, launch_later, NULL));
  CHECK(clSetUserEventStatus(start, CL_COMPLETE));
  CHECK(clFinish(queue));

  while (!handed_over.has_launched)
    usleep(1000);
  print(buffer);
}

/* So many short launches that only a sample of them is timed. */
static void many(void) {
  cl_mem buffer = counting(COUNT, 0);
  cl_kernel kernel = adding(build(ADD, "", "add"), buffer, 1);
  for (int i = 1; i <= MANY_LAUNCHES; i++) {
    launch(kernel, 1);
    if (i % 100 == 0)
      CHECK(clFinish(queue));
  }
  print(buffer);
}

static void *add_repeatedly(void *kernel) {
  for (int i = 0; i < LAUNCHES_PER_THREAD; i++)
    launch(kernel, COUNT);
  return NULL;
}

/* The threads share the queue and the buffer. */
static void threads(void) {
  cl_mem buffer = counting(COUNT, 0);
  cl_program program = from_source(ADD);
  CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));

  pthread_t running[THREADS];
  for (int i = 0; i < THREADS; i++) {
    cl_kernel kernel = adding(clCreateKernel(program, "add", NULL), buffer, i + 1);
    require(pthread_create(&running[i], NULL, add_repeatedly, kernel) == 0, "pthread_create");
  }
  for (int i = 0; i < THREADS; i++)
    pthread_join(running[i], NULL);
  print(buffer);
}

/* A write, the launch and another write all wait for a user event, which is set last. */
static void held(cl_int status, const char *source) {
  cl_command_queue_properties offered;
  CHECK(clGetDeviceInfo(device, CL_DEVICE_QUEUE_PROPERTIES, sizeof offered, &offered, NULL));
  offered &= CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
  cl_command_queue unordered = clCreateCommandQueue(context, device, offered, &code);

  static const int before[COUNT] = {50, 50, 50, 50, 50, 50, 50, 50}, after[2] = {-1, -1};
  cl_mem buffer = counting(COUNT, 0);
  cl_kernel kernel = adding(build(source, "", "add"), buffer, 1);
  cl_event start = clCreateUserEvent(context, &code), written, launched, overwritten;
  size_t global = COUNT;
  CHECK(clEnqueueWriteBuffer(unordered, buffer, CL_FALSE, 0, sizeof before, before, 1, &start,
                             &written));
  CHECK(clEnqueueNDRangeKernel(unordered, kernel, 1, NULL, &global, NULL, 1, &written, &launched));
  CHECK(clEnqueueWriteBuffer(unordered, buffer, CL_FALSE, 0, sizeof after, after, 1, &launched,
                             &overwritten));

  CHECK(clSetUserEventStatus(start, status));
  if (clWaitForEvents(1, &overwritten) != CL_SUCCESS) {
    /* After a pause in which the layer can look at the commands, it leaves without the clean-up in
     * which Intel's runtime would abort. */
    puts("failed");
    fflush(stdout);
    usleep(200 * 1000);
    _exit(EXIT_SUCCESS);
  }

  cl_command_type type;
  cl_ulong end;
  CHECK(clGetEventInfo(launched, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
  CHECK(clGetEventProfilingInfo(launched, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
  require(type == CL_COMMAND_NDRANGE_KERNEL, "the type of the launch's event");
  print(buffer);
}

static const char CRASHING[] = "kernel void add(global int *a, int n) {\n"
                               "  a[(long)n << 44] = 1;\n"
                               "}\n";

static void user_event(void) { held(CL_COMPLETE, ADD); }
static void failed_event(void) { held(-1, ADD); }
static void held_crash(void) { held(CL_COMPLETE, CRASHING); }

/* The first launch is harmless. */
static void crash(void) {
  cl_mem buffer = counting(COUNT, 0);
  cl_kernel kernel = build(CRASHING, "", "add");
  for (int n = 0; n <= 1; n++) {
    launch(adding(kernel, buffer, n), 1);
    CHECK(clFinish(queue));
  }
}

/* The two units have a header in common, and each has a macro and a static function of its own. */
static void link_with(const char *link_options) {
  const char *header_name = "pair.h";
  cl_program header =
      from_source("#ifndef PAIR_H\n#define PAIR_H\n"
                  "typedef struct { int x, y; } pair;\nint total(pair p);\n#endif\n");
  cl_program units[] = {
      from_source("#include \"pair.h\"\nstatic int own(void) { return N; }\n"
                  "int total(pair p) { return p.x + p.y + own(); }\n"),
      from_source("#include \"pair.h\"\nstatic int own(void) { return 2 * N; }\n"
                  "kernel void sum(global int *a) {\n"
                  "  a[get_global_id(0)] = total((pair){a[get_global_id(0)], own()});\n}\n")};
  CHECK(clCompileProgram(units[0], 0, NULL, "-DN=100", 1, &header, &header_name, NULL, NULL));
  CHECK(clCompileProgram(units[1], 0, NULL, "-DN=5", 1, &header, &header_name, NULL, NULL));
  cl_program program = clLinkProgram(context, 0, NULL, link_options, 2, units, NULL, NULL, &code);
  require(code == CL_SUCCESS, "clLinkProgram");

  cl_mem buffer = counting(COUNT, 0);
  cl_kernel kernel = kernel_of(program, "sum");
  SET_MEMORY(kernel, 0, buffer);
  launch(kernel, COUNT);
  print(buffer);
}

static void linked(void) { link_with(""); }
static void linked_with_options(void) { link_with("-cl-denorms-are-zero"); }

static void binary(void) {
  cl_program first = from_source(ADD);
  size_t size;
  CHECK(clBuildProgram(first, 0, NULL, "", NULL, NULL));
  CHECK(clGetProgramInfo(first, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  unsigned char *bytes = malloc(size);
  CHECK(clGetProgramInfo(first, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));

  cl_program program = clCreateProgramWithBinary(context, 1, &device, &size,
                                                 (const unsigned char **)&bytes, NULL, &code);
  free(bytes);
  CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  cl_mem buffer = counting(COUNT, 0);
  launch(adding(kernel_of(program, "add"), buffer, 7), COUNT);
  print(buffer);
}

/* Its program is the file store.spv. */
static void spirv(void) {
  unsigned char module[1024];
  FILE *file = fopen("store.spv", "rb");
  require(file != NULL, "opening store.spv");
  size_t size = fread(module, 1, sizeof module, file);
  fclose(file);

  cl_program program = clCreateProgramWithIL(context, module, size, &code);
  CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  cl_kernel kernel = kernel_of(program, "store");
  cl_mem buffer = counting(COUNT, 0);
  SET_MEMORY(kernel, 0, buffer);
  launch(kernel, 1);
  print(buffer);
}

static void with_pipe(void) {
  cl_kernel kernel =
      build("kernel void send(write_only pipe int out) { int n = 1; write_pipe(out, &n); }",
            "-cl-std=CL2.0", "send");
  cl_mem pipe = clCreatePipe(context, 0, sizeof(int), COUNT, NULL, &code);
  SET_MEMORY(kernel, 0, pipe);
  launch(kernel, 1);
}

static void shared_pointer(void) {
  int *pointer = clSVMAlloc(context, CL_MEM_READ_WRITE, COUNT * sizeof *pointer, 0), n = 1;
  cl_kernel kernel = build(ADD, "", "add");
  CHECK(clSetKernelArgSVMPointer(kernel, 0, pointer));
  SET(kernel, 1, n);
  launch(kernel, COUNT);
  CHECK(clFinish(queue));
}

/* Moves numbers about with 16 transfers, of every kind. No two of a call's offsets are alike. */
static void transfers(void) {
  enum { ROW = 4 * sizeof(int), ROWS = 4 };
  static const size_t origin[] = {4, 1, 0}, other[] = {8, 2, 0}, block[] = {8, 2, 1};
  static const size_t corner[] = {1, 0, 0}, beside[] = {0, 1, 0}, pixel[] = {1, 1, 1};
  int host[4 * ROWS] = {0}, filling[] = {-7, -8, -9, -10};
  cl_mem a = counting(4 * (size_t)ROWS, 0), b = counting(4 * (size_t)ROWS, 0);
  cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
  cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 2};
  cl_mem image = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, host, &code);

  CHECK(clEnqueueFillBuffer(queue, a, filling, sizeof(int), 8, 12, 0, NULL, NULL));
  CHECK(clEnqueueWriteBuffer(queue, a, CL_TRUE, 24, 8, filling, 0, NULL, NULL));
  CHECK(clEnqueueCopyBuffer(queue, a, b, 4, 8, 16, 0, NULL, NULL));
  CHECK(clEnqueueCopyBufferRect(queue, b, a, origin, other, block, ROW, 0, ROW, 0, 0, NULL, NULL));
  CHECK(clEnqueueReadBufferRect(queue, a, CL_TRUE, other, origin, block, ROW, 0, ROW, 0, host, 0,
                                NULL, NULL));
  CHECK(clEnqueueWriteBufferRect(queue, b, CL_TRUE, other, origin, block, ROW, 0, ROW, 0, host, 0,
                                 NULL, NULL));

  CHECK(clEnqueueFillImage(queue, image, filling, corner, pixel, 0, NULL, NULL));
  CHECK(clEnqueueCopyImage(queue, image, image, corner, beside, pixel, 0, NULL, NULL));
  CHECK(clEnqueueCopyBufferToImage(queue, b, image, 32, corner, pixel, 0, NULL, NULL));
  CHECK(clEnqueueReadImage(queue, image, CL_TRUE, corner, pixel, 0, 0, host, 0, NULL, NULL));
  CHECK(clEnqueueCopyImageToBuffer(queue, image, a, beside, pixel, 16, 0, NULL, NULL));
  CHECK(clEnqueueWriteImage(queue, image, CL_TRUE, beside, pixel, 0, 0, host, 0, NULL, NULL));

  size_t pitch;
  int *from = clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, beside, pixel, &pitch, NULL, 0,
                                NULL, NULL, &code);
  int *to = clEnqueueMapBuffer(queue, a, CL_TRUE, CL_MAP_WRITE, 4, 8, 0, NULL, NULL, &code);
  require(from && to, "mapping");
  memcpy(to, from + 2, 8);
  CHECK(clEnqueueUnmapMemObject(queue, image, from, 0, NULL, NULL));
  CHECK(clEnqueueUnmapMemObject(queue, a, to, 0, NULL, NULL));
  print(a);
}

/* Each launch has 256 KiB of its own. */
static void large(void) {
  cl_mem buffer = counting(1 << 16, 0);
  cl_kernel kernel = build(ADD, "", "add");
  for (int n = 1; n <= COUNT; n++)
    launch(adding(kernel, buffer, n), COUNT);
  print(buffer);
}

static const struct {
  const char *name;
  void (*run)(void);
} scenes[] = {{"repeated", repeated},
              {"includes", includes},
              {"from_files", from_files},
              {"arguments", arguments},
              {"images", images},
              {"image_shapes", image_shapes},
              {"released_parent", released_parent},
              {"two_queues", two_queues},
              {"callback", callback},
              {"many", many},
              {"threads", threads},
              {"user_event", user_event},
              {"failed_event", failed_event},
              {"held_crash", held_crash},
              {"crash", crash},
              {"linked", linked},
              {"linked_with_options", linked_with_options},
              {"binary", binary},
              {"spirv", spirv},
              {"pipe", with_pipe},
              {"shared_pointer", shared_pointer},
              {"transfers", transfers},
              {"large", large}};

int main(int argc, char **argv) {
  cl_platform_id platform;
  CHECK(clGetPlatformIDs(1, &platform, NULL));
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
  queue = clCreateCommandQueue(context, device, 0, &code);
  require(queue != NULL, "clCreateCommandQueue");

  for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
    if (strcmp(argv[1], scenes[i].name) == 0)
      scenes[i].run();
  CHECK(clFinish(queue));

  return argc > 2 ? (int)strtol(argv[2], NULL, 10) : EXIT_SUCCESS;
}
