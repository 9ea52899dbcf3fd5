/* Reading a program's binaries. */
#include "program/binary.h"

static cl_int query_program(void *handle, cl_uint name, size_t size, void *value) {
  return clGetProgramInfo(handle, name, size, value, NULL);
}

/* Some drivers do not skip a NULL in the list of binaries, so every device is given memory. */
static cl_int fetch_all(const clobj_binary_queries *list, void *handle, size_t count, size_t *sizes,
                        void **binaries) {
  cl_int code = list->query(handle, list->sizes, count * sizeof *sizes, sizes);
  if (code != CL_SUCCESS)
    return code;

  for (size_t i = 0; i < count; i++) {
    binaries[i] = clobj_allocate(sizes[i], 1, NULL);
    if (!binaries[i])
      return CL_OUT_OF_HOST_MEMORY;
  }
  return list->query(handle, list->binaries, count * sizeof *binaries, binaries);
}

clobj_status clobj_binary_fetch(const clobj_binary_queries *list, void *handle,
                                const clobj_program *program, const clobj_device *device,
                                void **binary, size_t *size, clobj_error *error) {
  size_t index, count;
  CLOBJ_TRY(clobj_program_device_index(program, device, &index, &count, error));

  /* The index is `count` for a device that the driver does not list. It gets the extra, empty
   * item. */
  size_t *sizes = clobj_allocate(count + 1, sizeof *sizes, error);
  void **binaries = clobj_allocate(count + 1, sizeof *binaries, error);
  cl_int code =
      sizes && binaries ? fetch_all(list, handle, count, sizes, binaries) : CL_OUT_OF_HOST_MEMORY;

  if (code == CL_SUCCESS) {
    *binary = binaries[index];
    *size = sizes[index];
    binaries[index] = NULL;
  }

  for (size_t i = 0; binaries && i < count; i++)
    free(binaries[i]);
  free(binaries);
  free(sizes);
  return clobj_driver_status(code, list->routine, error);
}

clobj_status clobj_program_binary(clobj_program *program, const clobj_device *device, void **binary,
                                  size_t *size, clobj_error *error) {
  static const clobj_binary_queries list = {query_program, "clGetProgramInfo",
                                            CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BINARIES};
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
  return clobj_binary_fetch(&list, clobj_handle(program), program, device, binary, size, error);
}
