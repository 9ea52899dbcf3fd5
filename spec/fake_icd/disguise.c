/* An OpenCL 2.1 platform with four devices. The first is an Intel GPU with pipes, timers, a
 * built-in kernel and kernels' own binaries. The others, two GPUs and a CPU, only answer queries.
 */
#include "fake.h"

#include <stdlib.h>
#include <string.h>

enum { INTEL, NVIDIA, AMD, CPU, DEVICE_COUNT, EVERY };
enum { BINARY_PROGRAM_INTEL = 0x407D, BINARIES_INTEL = 0x4102, BINARY_SIZES_INTEL = 0x4103 };

static cl_icd_dispatch real;
static cl_icd_dispatch *stand_ins[DEVICE_COUNT]; /* a handle points to its dispatch table */
static cl_device_id devices[DEVICE_COUNT];

/* clang-format off */
#define TEXT(text) text, sizeof(text)
#define VALUE(type, ...) (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__})

static const struct {
  int device;
  cl_uint query;
  const void *value;
  size_t size;
} answers[] = {
  {EVERY, CL_PLATFORM_NAME, TEXT("Fake Platform")},
  {EVERY, CL_PLATFORM_VENDOR, TEXT("Nobody")},
  {EVERY, CL_PLATFORM_VERSION, TEXT("OpenCL 2.1 fake")},
  {EVERY, CL_PLATFORM_EXTENSIONS, TEXT("cl_khr_icd cl_khr_semaphore")},
  {EVERY, CL_PLATFORM_HOST_TIMER_RESOLUTION, VALUE(cl_ulong, 1)},

  {INTEL, CL_DEVICE_NAME, TEXT("Fake Iris")},
  {INTEL, CL_DEVICE_VENDOR, TEXT("Intel(R) Corporation")},
  {INTEL, CL_DEVICE_VENDOR_ID, VALUE(cl_uint, 0x8086)},
  {INTEL, CL_DEVICE_VERSION, TEXT("OpenCL 2.1 fake")},
  {INTEL, CL_DEVICE_BUILT_IN_KERNELS, TEXT("fake_negate")},
  {INTEL, CL_DEVICE_SVM_CAPABILITIES, VALUE(cl_bitfield, 0)},
  {INTEL, CL_DEVICE_MAX_NUM_SUB_GROUPS, VALUE(cl_uint, 0)},
  {INTEL, CL_DEVICE_PIPE_MAX_PACKET_SIZE, VALUE(cl_uint, 1024)},

  {NVIDIA, CL_DEVICE_NAME, TEXT("Fake GeForce Ti")},
  {NVIDIA, CL_DEVICE_VENDOR, TEXT("NVIDIA Corporation")},
  {NVIDIA, CL_DEVICE_EXTENSIONS, TEXT("cl_nv_device_attribute_query cl_khr_device_uuid "
   "cl_khr_pci_bus_info cl_khr_external_memory")},
  {NVIDIA, CL_DEVICE_LUID_KHR, VALUE(cl_uchar, 0, 1, 2, 3, 4, 5, 6, 255)},
  {NVIDIA, CL_DEVICE_PCI_BUS_INFO_KHR, VALUE(cl_device_pci_bus_info_khr, {1, 193, 2, 3})},
  {NVIDIA, CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR,
   VALUE(cl_uint, CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, 7)},
  {NVIDIA, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, VALUE(cl_uint, 9)},
  {NVIDIA, CL_DEVICE_WARP_SIZE_NV, VALUE(cl_uint, 32)},
  {NVIDIA, CL_DEVICE_GPU_OVERLAP_NV, VALUE(cl_bool, CL_TRUE)},
  {NVIDIA, CL_DEVICE_UUID_KHR,
   VALUE(cl_uchar, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 255)},

  {AMD, CL_DEVICE_NAME, TEXT("gfx90a:xnack-")},
  {AMD, CL_DEVICE_VENDOR, TEXT("Advanced Micro Devices, Inc.")},
  {AMD, CL_DEVICE_EXTENSIONS, TEXT("cl_amd_device_attribute_query")},
  {AMD, CL_DEVICE_BOARD_NAME_AMD, TEXT("Fake Instinct")},
  {AMD, CL_DEVICE_WAVEFRONT_WIDTH_AMD, VALUE(cl_uint, 64)},
  {AMD, CL_DEVICE_GLOBAL_FREE_MEMORY_AMD, VALUE(size_t, 2048, 1024)},
  {AMD, CL_DEVICE_TOPOLOGY_AMD, VALUE(cl_device_topology_amd,
    {.pcie = {.type = CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD, .bus = -63, .device = 2, .function = 1}})},

  {CPU, CL_DEVICE_NAME, TEXT("Fake GeForce")},
  {CPU, CL_DEVICE_VENDOR, TEXT("Nobody")},
  {CPU, CL_DEVICE_EXTENSIONS, TEXT("cl_khr_integer_dot_product cl_ext_float_atomics "
   "cl_intel_device_attribute_query cl_intel_command_queue_families")},
  {CPU, CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR, VALUE(cl_bitfield, 3)},
  {CPU, CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR,
   VALUE(cl_bool, CL_FALSE, CL_TRUE, CL_FALSE, CL_FALSE, CL_FALSE, CL_TRUE)},
  {CPU, CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT, VALUE(cl_bitfield, 1 << 1 | 1 << 18)},
  {CPU, CL_DEVICE_NUM_SLICES_INTEL, VALUE(cl_uint, 2)},
  {CPU, CL_DEVICE_FEATURE_CAPABILITIES_INTEL, VALUE(cl_bitfield, 2)},
  {CPU, CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL, VALUE(cl_queue_family_properties_intel,
    {0, 0, 4, "ccs"}, {CL_QUEUE_PROFILING_ENABLE, 256, 1, "bcs"})},
  {CPU, CL_DEVICE_TYPE, VALUE(cl_device_type, CL_DEVICE_TYPE_CPU)},
  {EVERY, CL_DEVICE_TYPE, VALUE(cl_device_type, CL_DEVICE_TYPE_GPU)},
};
/* clang-format on */

static cl_int reply(const void *answer, size_t needed, size_t room, void *value, size_t *size) {
  if (value && room < needed)
    return CL_INVALID_VALUE;
  if (value)
    memcpy(value, answer, needed);
  if (size)
    *size = needed;
  return CL_SUCCESS;
}

static size_t find_answer(cl_device_id device, cl_uint query) {
  size_t i = 0;
  while (i < COUNT_OF(answers) &&
         (answers[i].query != query ||
          (answers[i].device != EVERY && devices[answers[i].device] != device)))
    i++;
  return i;
}

static bool is_broken(cl_uint query) {
  const char *broken = getenv("FAKE_ICD_BROKEN");
  return broken && strtoul(broken, NULL, 10) == query;
}

static cl_int platform_info(cl_platform_id platform, cl_uint query, size_t room, void *value,
                            size_t *size) {
  if (is_broken(query))
    return CL_OUT_OF_HOST_MEMORY;
  size_t i = find_answer(NULL, query);
  return i < COUNT_OF(answers) ? reply(answers[i].value, answers[i].size, room, value, size)
                               : real.clGetPlatformInfo(platform, query, room, value, size);
}

static cl_int device_info(cl_device_id device, cl_uint query, size_t room, void *value,
                          size_t *size) {
  if (device == devices[INTEL] && is_broken(query))
    return CL_OUT_OF_RESOURCES;
  size_t i = find_answer(device, query);
  return i < COUNT_OF(answers) ? reply(answers[i].value, answers[i].size, room, value, size)
                               : real.clGetDeviceInfo(devices[INTEL], query, room, value, size);
}

static cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
                           cl_device_id *list, cl_uint *count) {
  (void)platform;
  cl_uint found = 0;
  for (int i = 0; i < DEVICE_COUNT; i++)
    if (type & (i == CPU ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU) && found++ < room)
      list[found - 1] = devices[i];
  if (count)
    *count = found;
  return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int host_timer(cl_device_id device, cl_ulong *host_time) {
  (void)device;
  *host_time = 2000;
  return CL_SUCCESS;
}

static cl_int both_timers(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time) {
  *device_time = 1000;
  return host_timer(device, host_time);
}

/* A pipe is a buffer of its packets, remembered until the buffer goes. */
static struct pipe {
  cl_mem buffer;
  cl_uint packet_size, max_packets;
} pipes[64];

static struct pipe *find_pipe(cl_mem buffer) {
  for (size_t i = 0; i < COUNT_OF(pipes); i++)
    if (pipes[i].buffer == buffer)
      return &pipes[i];
  return NULL;
}

static void forget_pipe(cl_mem buffer, void *pipe) {
  (void)buffer;
  ((struct pipe *)pipe)->buffer = NULL;
}

static cl_mem create_pipe(cl_context context, cl_mem_flags flags, cl_uint packet_size,
                          cl_uint max_packets, const cl_pipe_properties *properties, cl_int *code) {
  struct pipe *pipe = find_pipe(NULL);
  *code = properties ? CL_INVALID_VALUE : CL_OUT_OF_RESOURCES;
  if (!pipe || properties)
    return NULL;
  cl_mem buffer =
      real.clCreateBuffer(context, flags, (size_t)packet_size * max_packets, NULL, code);
  *pipe = (struct pipe){buffer, packet_size, max_packets};
  if (buffer)
    real.clSetMemObjectDestructorCallback(buffer, forget_pipe, pipe);
  return buffer;
}

static cl_int pipe_info(cl_mem buffer, cl_uint query, size_t room, void *value, size_t *size) {
  const struct pipe *pipe = find_pipe(buffer);
  if (!pipe || (query != CL_PIPE_PACKET_SIZE && query != CL_PIPE_MAX_PACKETS))
    return pipe ? CL_INVALID_VALUE : CL_INVALID_MEM_OBJECT;
  return reply(query == CL_PIPE_PACKET_SIZE ? &pipe->packet_size : &pipe->max_packets,
               sizeof(cl_uint), room, value, size);
}

static cl_int memory_info(cl_mem memory, cl_uint query, size_t room, void *value, size_t *size) {
  if (query == CL_MEM_TYPE && find_pipe(memory))
    return reply(VALUE(cl_mem_object_type, CL_MEM_OBJECT_PIPE), room, value, size);
  return real.clGetMemObjectInfo(memory, query, room, value, size);
}

static cl_int kernel_info(cl_kernel kernel, cl_uint query, size_t room, void *value, size_t *size) {
  static const char binary[] = "kernel\0binary", program[] = "program\0binary";
  if (query == BINARY_PROGRAM_INTEL)
    return reply(program, sizeof program - 1, room, value, size);
  if (query == BINARY_SIZES_INTEL)
    return reply(VALUE(size_t, sizeof binary - 1), room, value, size);
  if (query == BINARIES_INTEL && value && room >= sizeof(void *))
    return reply(binary, sizeof binary - 1, sizeof binary, *(void **)value, NULL);
  return real.clGetKernelInfo(kernel, query, room, value, size);
}

/* Oclgrind shows a pipe parameter as one in global memory whose type has no star. */
static cl_int arg_info(cl_kernel kernel, cl_uint index, cl_uint query, size_t room, void *value,
                       size_t *size) {
  char type[256] = "";
  cl_uint space = 0;
  real.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL);
  real.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                          NULL);
  if (query == CL_KERNEL_ARG_TYPE_QUALIFIER && space == CL_KERNEL_ARG_ADDRESS_GLOBAL &&
      !strchr(type, '*') && !strstr(type, "image"))
    return reply(VALUE(cl_bitfield, CL_KERNEL_ARG_TYPE_PIPE), room, value, size);
  return real.clGetKernelArgInfo(kernel, index, query, room, value, size);
}

static cl_program create_built_in(cl_context context, cl_uint count, const cl_device_id *list,
                                  const char *names, cl_int *code) {
  const char *source = "kernel void fake_negate(global int *a) { a[get_global_id(0)] *= -1; }";
  *code = CL_INVALID_VALUE;
  cl_program program = strcmp(names, "fake_negate") == 0
                           ? real.clCreateProgramWithSource(context, 1, &source, NULL, code)
                           : NULL;
  if (program)
    real.clBuildProgram(program, count, list, "-cl-kernel-arg-info", NULL, NULL);
  return program;
}

/* As NVIDIA's driver does, these two refuse the later layers of a 1D array. */
static bool passes_first_layer(cl_mem image, const size_t *origin, const size_t *region) {
  cl_mem_object_type type;
  real.clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof type, &type, NULL);
  return type == CL_MEM_OBJECT_IMAGE1D_ARRAY && origin[1] + region[1] > 1;
}

static cl_int image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                              const size_t *origin, const size_t *region, size_t offset,
                              cl_uint count, const cl_event *list, cl_event *event) {
  return passes_first_layer(image, origin, region)
             ? CL_INVALID_VALUE
             : real.clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, offset, count,
                                               list, event);
}

static cl_int buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                              const size_t *origin, const size_t *region, cl_uint count,
                              const cl_event *list, cl_event *event) {
  return passes_first_layer(image, origin, region)
             ? CL_INVALID_VALUE
             : real.clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin, region, count,
                                               list, event);
}

void fake_disguise(cl_icd_dispatch *table, cl_platform_id platform) {
  real = *table;
  real.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &devices[INTEL], NULL);
  for (int i = INTEL + 1; i < DEVICE_COUNT; i++) {
    stand_ins[i] = table;
    devices[i] = (cl_device_id)&stand_ins[i];
  }
  table->clGetPlatformInfo = platform_info;
  table->clGetDeviceIDs = list_devices;
  table->clGetDeviceInfo = device_info;
  table->clGetHostTimer = host_timer;
  table->clGetDeviceAndHostTimer = both_timers;
  table->clCreatePipe = create_pipe;
  table->clCreateProgramWithBuiltInKernels = create_built_in;
  table->clEnqueueCopyImageToBuffer = image_to_buffer;
  table->clEnqueueCopyBufferToImage = buffer_to_image;
  table->clGetPipeInfo = pipe_info;
  table->clGetMemObjectInfo = memory_info;
  table->clGetKernelInfo = kernel_info;
  table->clGetKernelArgInfo = arg_info;
}
