/* The binaries of programs, and Intel's of single kernels. */
#include "kernel/kernel.h"

#define VENDOR_INTEL 0x8086

/* A pair of queries that give a size and a binary for each of a program's devices. */
typedef struct binary_list {
  cl_int (*query)(void *handle, cl_uint name, size_t size, void *value);
  const char *routine;
  cl_uint sizes, binaries;
} binary_list;

static cl_int query_program(void *handle, cl_uint name, size_t size, void *value) {
  return clGetProgramInfo(handle, name, size, value, NULL);
}

static cl_int query_kernel(void *handle, cl_uint name, size_t size, void *value) {
  return clGetKernelInfo(handle, name, size, value, NULL);
}

/* Some drivers do not skip a NULL in the list of binaries, so memory is allocated for every device.
 */
static cl_int fetch_all(const binary_list *list, void *handle, size_t count, size_t *sizes,
                        void **binaries) {
  cl_int code = list->query(handle, list->sizes, count * sizeof *sizes, sizes);
  for (size_t i = 0; i < count && code == CL_SUCCESS; i++) {
    binaries[i] = clobj_allocate(sizes[i], 1, NULL);
    code = binaries[i] ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
  }
  return code ? code : list->query(handle, list->binaries, count * sizeof *binaries, binaries);
}

static clobj_status fetch(const binary_list *list, void *handle, const clobj_program *program,
                          const clobj_device *device, void **binary, size_t *size,
                          clobj_error *error) {
  size_t slot, count;
  CLOBJ_TRY(clobj_program_device_slot(program, device, &slot, &count, error));
  size_t *sizes = clobj_allocate(count + 1, sizeof *sizes, error);
  void **binaries = clobj_allocate(count + 1, sizeof *binaries, error);
  cl_int code =
      sizes && binaries ? fetch_all(list, handle, count, sizes, binaries) : CL_OUT_OF_HOST_MEMORY;
  if (code == CL_SUCCESS) {
    *binary = binaries[slot];
    *size = sizes[slot];
    binaries[slot] = NULL;
  }
  for (size_t i = 0; binaries && i < count; i++)
    free(binaries[i]);
  free(binaries);
  free(sizes);
  return clobj_driver_status(code, list->routine, error);
}

clobj_status clobj_program_binary(clobj_program *program, const clobj_device *device, void **binary,
                                  size_t *size, clobj_error *error) {
  static const binary_list list = {query_program, "clGetProgramInfo", CL_PROGRAM_BINARY_SIZES,
                                   CL_PROGRAM_BINARIES};
  CLOBJ_TRY(clobj_program_choose_device(program, &device, error));
  *binary = NULL;
  *size = 0;
  if (program->built_in || (program->text && !program->built && !program->compiled))
    return CLOBJ_OK;
  cl_program_binary_type type;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetProgramBuildInfo, &type, clobj_handle(program),
                        clobj_handle(device), CL_PROGRAM_BINARY_TYPE));
  if (type == CL_PROGRAM_BINARY_TYPE_NONE)
    return CLOBJ_OK;
  return fetch(&list, clobj_handle(program), program, device, binary, size, error);
}

static clobj_status require_intel(const clobj_kernel *kernel, const clobj_device **device,
                                  clobj_error *error) {
  cl_uint vendor;
  CLOBJ_TRY(clobj_program_choose_device(kernel->program, device, error));
  CLOBJ_TRY(
      CLOBJ_QUERY(error, clGetDeviceInfo, &vendor, clobj_handle(*device), CL_DEVICE_VENDOR_ID));
  const clobj_device_facts *facts = clobj_device_facts_of(*device);
  /* POCL reports Intel as the vendor of an Intel CPU, so the device must be a GPU too. */
  if (vendor == VENDOR_INTEL && facts->type & CL_DEVICE_TYPE_GPU)
    return CLOBJ_OK;
  return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                    "a kernel's own binary needs Intel's GPU driver, which %s does not use",
                    facts->name);
}

clobj_status clobj_kernel_binary_intel(clobj_kernel *kernel, const clobj_device *device,
                                       void **binary, size_t *size, clobj_error *error) {
  static const binary_list list = {query_kernel, "clGetKernelInfo", CL_KERNEL_BINARY_SIZES_INTEL,
                                   CL_KERNEL_BINARIES_INTEL};
  CLOBJ_TRY(require_intel(kernel, &device, error));
  return fetch(&list, clobj_handle(kernel), kernel->program, device, binary, size, error);
}

/* Versions of the driver differ in which routine takes the query. */
static cl_int query_binary_program(cl_kernel kernel, cl_device_id device, size_t size, void *value,
                                   size_t *needed) {
  cl_int code =
      clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_BINARY_PROGRAM_INTEL, size, value, needed);
  return code ? clGetKernelInfo(kernel, CL_KERNEL_BINARY_PROGRAM_INTEL, size, value, needed) : code;
}

clobj_status clobj_kernel_binary_program_intel(clobj_kernel *kernel, const clobj_device *device,
                                               void **binary, size_t *size, clobj_error *error) {
  CLOBJ_TRY(require_intel(kernel, &device, error));
  cl_int code = query_binary_program(clobj_handle(kernel), clobj_handle(device), 0, NULL, size);
  CLOBJ_TRY(clobj_driver_status(code, "clGetKernelInfo", error));
  void *bytes = clobj_allocate(*size, 1, error);
  if (!bytes)
    return CLOBJ_ERROR_MEMORY;
  code = query_binary_program(clobj_handle(kernel), clobj_handle(device), *size, bytes, NULL);
  if (code == CL_SUCCESS)
    *binary = bytes;
  else
    free(bytes);
  return clobj_driver_status(code, "clGetKernelInfo", error);
}
