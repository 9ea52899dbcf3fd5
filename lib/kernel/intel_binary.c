/* The binaries of single kernels, which only Intel's GPU driver gives. */
#include "kernel/kernel.h"
#include "program/binary.h"

#define VENDOR_INTEL 0x8086

static cl_int query_kernel(void *handle, cl_uint name, size_t size, void *value) {
  return clGetKernelInfo(handle, name, size, value, NULL);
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
  static const clobj_binary_queries list = {query_kernel, "clGetKernelInfo",
                                            CL_KERNEL_BINARY_SIZES_INTEL, CL_KERNEL_BINARIES_INTEL};
  CLOBJ_TRY(require_intel(kernel, &device, error));
  return clobj_binary_fetch(&list, clobj_handle(kernel), kernel->program, device, binary, size,
                            error);
}

/* Versions of the driver differ in which routine takes the query. */
static cl_int query_binary_program(cl_kernel kernel, cl_device_id device, size_t size, void *value,
                                   size_t *needed) {
  cl_int code =
      clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_BINARY_PROGRAM_INTEL, size, value, needed);
  if (code == CL_SUCCESS)
    return code;
  return clGetKernelInfo(kernel, CL_KERNEL_BINARY_PROGRAM_INTEL, size, value, needed);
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
