/* Making programs, and asking about them. */
#include "program/program.h"

#include <string.h>

#define SPIRV_MAGIC 0x07230203u
#define SPIRV_HEADER_BYTES 20

void clobj_program_clear_build(clobj_program *program) {
  while (program->source_count > 0)
    clobj_release(program->sources[--program->source_count]);
  free(program->kernel_names);
  free(program->kernels);
  free(program->source_error);
  free(program->unchecked_reason);
  clobj_release(program->checked);

  program->kernel_names = program->source_error = NULL;
  program->unchecked_reason = NULL;
  program->checked = NULL;
  program->kernels = NULL;
  program->kernel_count = 0;
  program->built = program->compiled = false;
}

static void destroy(void *object) {
  clobj_program *self = object;
  clobj_program_clear_build(self);
  if (clobj_handle(self))
    clReleaseProgram(clobj_handle(self));
  free(self->sources);
  free(self->devices);
  free(self->text);
  free(self->name);
  clobj_unit_clear(&self->unit);
  clobj_release(self->child.context);
}

clobj_status clobj_program_begin(clobj_context *context, clobj_device *const *devices, size_t count,
                                 clobj_program **program, clobj_error *error) {
  cl_device_id *handles;
  CLOBJ_TRY(clobj_context_device_handles(context, devices, &count, &handles, error));
  clobj_program *self =
      clobj_child_create(context, CLOBJ_CLASS_PROGRAM, sizeof *self, destroy, error);
  if (self)
    self->devices = clobj_allocate(count, sizeof *self->devices, error);

  clobj_status status = self && self->devices ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
  if (status == CLOBJ_OK) {
    for (size_t i = 0; i < count; i++)
      self->devices[i] = clobj_context_find_device(context, handles[i]);
    self->device_count = count;
    self->child.device = self->devices[0];
  }
  free(handles);
  return clobj_object_finish(status, self, program);
}

static clobj_status query_driver(const clobj_program *program, const clobj_device *device,
                                 cl_uint query, size_t size, void *value, size_t *needed,
                                 clobj_error *error) {
  cl_program handle = clobj_handle(program);
  if (device)
    return CLOBJ_CALL(error, clGetProgramBuildInfo, handle, clobj_handle(device), query, size,
                      value, needed);
  return CLOBJ_CALL(error, clGetProgramInfo, handle, query, size, value, needed);
}

clobj_status clobj_program_read_text(const clobj_program *program, const clobj_device *device,
                                     cl_uint query, char **text, clobj_error *error) {
  size_t size = 0;
  CLOBJ_TRY(query_driver(program, device, query, 0, NULL, &size, error));
  char *reply = clobj_allocate(size + 1, 1, error);
  if (!reply)
    return CLOBJ_ERROR_MEMORY;

  clobj_status status = CLOBJ_OK;
  if (size > 0)
    status = query_driver(program, device, query, size, reply, NULL, error);
  if (status == CLOBJ_OK)
    *text = reply;
  else
    free(reply);
  return status;
}

static clobj_status from_source(clobj_program *self, const char *text, size_t length,
                                const char *name, clobj_error *error) {
  CLOBJ_TRY(clobj_text_clean(text, length, name, &self->text, error));
  if (name) {
    self->name = clobj_copy_text(name, error);
    if (!self->name)
      return CLOBJ_ERROR_MEMORY;
  }

  /* POCL refuses a source with no characters, which is valid C all the same. */
  const char *source = self->text[0] ? self->text : "\n";
  cl_int code;
  self->child.object.handle =
      clCreateProgramWithSource(clobj_handle(self->child.context), 1, &source, NULL, &code);
  return clobj_driver_status(code, "clCreateProgramWithSource", error);
}

clobj_status clobj_program_create_with_source(clobj_context *context, const char *text,
                                              size_t length, const char *name,
                                              clobj_program **program, clobj_error *error) {
  clobj_program *self;
  CLOBJ_TRY(clobj_program_begin(context, NULL, 0, &self, error));
  return clobj_object_finish(from_source(self, text, length, name, error), self, program);
}

static clobj_status from_binaries(clobj_program *self, const clobj_binary *binaries,
                                  clobj_error *error) {
  size_t count = self->device_count;
  for (size_t i = 0; i < count; i++)
    if (binaries[i].size == 0)
      return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_BINARY, "a binary is empty");

  cl_device_id *devices;
  CLOBJ_TRY(
      clobj_context_device_handles(self->child.context, self->devices, &count, &devices, error));

  const unsigned char **data = clobj_allocate(count, sizeof *data, error);
  size_t *sizes = clobj_allocate(count, sizeof *sizes, error);
  cl_int code = CL_OUT_OF_HOST_MEMORY;
  if (data && sizes) {
    for (size_t i = 0; i < count; i++) {
      data[i] = binaries[i].data;
      sizes[i] = binaries[i].size;
    }
    self->child.object.handle = clCreateProgramWithBinary(
        clobj_handle(self->child.context), (cl_uint)count, devices, sizes, data, NULL, &code);
  }
  free(devices);
  free(data);
  free(sizes);
  return clobj_driver_status(code, "clCreateProgramWithBinary", error);
}

clobj_status clobj_program_create_with_binary(clobj_context *context, clobj_device *const *devices,
                                              const clobj_binary *binaries, size_t count,
                                              clobj_program **program, clobj_error *error) {
  if (count == 0)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "no binary was given; give one for each device");

  clobj_program *self;
  CLOBJ_TRY(clobj_program_begin(context, devices, count, &self, error));
  return clobj_object_finish(from_binaries(self, binaries, error), self, program);
}

/* Under OpenCL 3.0 a device that takes no SPIR-V has an empty list of versions. */
static clobj_status require_il(const clobj_context *context, clobj_error *error) {
  CLOBJ_TRY(clobj_context_require(context, 210, NULL, "a program from SPIR-V", error));
  for (size_t i = 0; i < context->device_count; i++) {
    size_t size = 0;
    clGetDeviceInfo(clobj_handle(context->devices[i]), CL_DEVICE_IL_VERSION, 0, NULL, &size);
    if (size <= 1)
      return clobj_device_require(context->devices[i], 0, "cl_khr_il_program",
                                  "a program from SPIR-V", error);
  }
  return CLOBJ_OK;
}

static bool is_spirv(const void *il, size_t size) {
  uint32_t magic;
  if (size < SPIRV_HEADER_BYTES || size % sizeof magic)
    return false;
  memcpy(&magic, il, sizeof magic);
  return magic == SPIRV_MAGIC || magic == __builtin_bswap32(SPIRV_MAGIC);
}

clobj_status clobj_program_create_with_il(clobj_context *context, const void *il, size_t size,
                                          clobj_program **program, clobj_error *error) {
  CLOBJ_TRY(require_il(context, error));
  if (!is_spirv(il, size))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "these bytes are not SPIR-V");

  clobj_program *self;
  CLOBJ_TRY(clobj_program_begin(context, NULL, 0, &self, error));
  cl_int code;
  self->child.object.handle = clCreateProgramWithIL(clobj_handle(context), il, size, &code);
  self->from_il = true;
  return clobj_object_finish(clobj_driver_status(code, "clCreateProgramWithIL", error), self,
                             program);
}

clobj_status clobj_program_set_specialization_constant(clobj_program *program, cl_uint id,
                                                       const void *value, size_t size,
                                                       clobj_error *error) {
  CLOBJ_TRY(
      clobj_context_require(program->child.context, 220, NULL, "a specialization constant", error));
  if (!program->from_il)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_PROGRAM,
                           "only a program from SPIR-V has specialization constants");
  return CLOBJ_CALL(error, clSetProgramSpecializationConstant, clobj_handle(program), id, size,
                    value);
}

static clobj_status from_built_ins(clobj_program *self, const char *names, clobj_error *error) {
  size_t count = self->device_count;
  for (size_t i = 0; i < count; i++) {
    size_t size = 0;
    clGetDeviceInfo(clobj_handle(self->devices[i]), CL_DEVICE_BUILT_IN_KERNELS, 0, NULL, &size);
    if (size <= 1)
      return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "%s has no built-in kernels",
                        clobj_device_facts_of(self->devices[i])->name);
  }
  if (!names[strspn(names, "; ")])
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "no kernel is named; give one or more of the device's built_in_kernels");

  cl_device_id *devices;
  CLOBJ_TRY(
      clobj_context_device_handles(self->child.context, self->devices, &count, &devices, error));
  cl_int code;
  self->child.object.handle = clCreateProgramWithBuiltInKernels(
      clobj_handle(self->child.context), (cl_uint)count, devices, names, &code);
  free(devices);
  self->built_in = true;
  CLOBJ_TRY(clobj_driver_status(code, "clCreateProgramWithBuiltInKernels", error));

  /* Built-in kernels need no build, but POCL knows their names only after one. */
  if (clobj_program_list_kernels(self, NULL) == CLOBJ_OK)
    return CLOBJ_OK;
  code = clBuildProgram(clobj_handle(self), 0, NULL, NULL, NULL, NULL);
  if (code == CL_BUILD_PROGRAM_FAILURE)
    return CLOBJ_FAIL_CODE(
        error, CLOBJ_ERROR_UNSUPPORTED, code,
        "the driver lists these built-in kernels, but was installed without them");
  CLOBJ_TRY(clobj_driver_status(code, "clBuildProgram", error));
  return clobj_program_list_kernels(self, error);
}

clobj_status clobj_program_create_with_built_in_kernels(clobj_context *context,
                                                        clobj_device *const *devices, size_t count,
                                                        const char *names, clobj_program **program,
                                                        clobj_error *error) {
  clobj_program *self;
  CLOBJ_TRY(clobj_program_begin(context, devices, count, &self, error));
  return clobj_object_finish(from_built_ins(self, names, error), self, program);
}

/* For a program that the host has built. It may lack argument info, so its source may be needed. */
static clobj_status inspect_host_build(clobj_program *self, clobj_error *error) {
  bool needs;
  CLOBJ_TRY(clobj_program_list_kernels(self, error));
  CLOBJ_TRY(clobj_program_needs_source(self, &needs, error));
  if (!self->text)
    return CLOBJ_OK;

  char *options;
  clobj_error reason;
  CLOBJ_TRY(
      clobj_program_read_text(self, self->child.device, CL_PROGRAM_BUILD_OPTIONS, &options, error));
  clobj_status status = clobj_unit_prepare(self->text, strlen(self->text), NULL, options, NULL, 0,
                                           &self->unit, &reason);
  free(options);
  if (status == CLOBJ_OK)
    return needs ? clobj_program_read_source(self, NULL, error) : CLOBJ_OK;
  if (status == CLOBJ_ERROR_MEMORY)
    return CLOBJ_FAIL(error, status, "%s", reason.message);

  /* The host has built it, so a source that is past one of our limits is no reason to refuse it. */
  self->source_error = clobj_copy_text(reason.message, error);
  return self->source_error ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}

static clobj_status wrap_handle(clobj_program *self, cl_program handle, clobj_error *error) {
  CLOBJ_TRY(CLOBJ_CALL(error, clRetainProgram, handle));
  self->child.object.handle = handle;
  CLOBJ_TRY(clobj_program_read_text(self, NULL, CL_PROGRAM_SOURCE, &self->text, error));
  if (!self->text[0]) {
    free(self->text);
    self->text = NULL;
  }
  for (size_t i = 0; i < self->device_count; i++) {
    cl_program_binary_type type;
    clobj_status asked = CLOBJ_QUERY(NULL, clGetProgramBuildInfo, &type, handle,
                                     clobj_handle(self->devices[i]), CL_PROGRAM_BINARY_TYPE);
    if (asked == CLOBJ_OK && type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
      self->child.device = self->devices[i];
      return inspect_host_build(self, error);
    }
  }
  return CLOBJ_OK;
}

clobj_status clobj_program_wrap(clobj_owner *owner, cl_program handle, clobj_program **program,
                                clobj_error *error) {
  cl_context context_handle;
  clobj_context *context;

  clobj_program *self;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetProgramInfo, &context_handle, handle, CL_PROGRAM_CONTEXT));
  CLOBJ_TRY(clobj_context_wrap(owner, context_handle, &context, error));
  clobj_status status = clobj_program_begin(context, NULL, 0, &self, error);
  clobj_release(context);
  CLOBJ_TRY(status);
  return clobj_object_finish(wrap_handle(self, handle, error), self, program);
}

size_t clobj_program_device_count(const clobj_program *program) { return program->device_count; }
size_t clobj_program_kernel_count(const clobj_program *program) { return program->kernel_count; }
const char *clobj_program_text(const clobj_program *program) { return program->text; }

clobj_device *clobj_program_device(const clobj_program *program, size_t index) {
  return index < program->device_count ? program->devices[index] : NULL;
}

const char *clobj_program_kernel_name(const clobj_program *program, size_t index) {
  return index < program->kernel_count ? program->kernels[index] : NULL;
}

clobj_status clobj_program_choose_device(const clobj_program *program, const clobj_device **device,
                                         clobj_error *error) {
  if (!*device)
    *device = program->child.device;

  for (size_t i = 0; i < program->device_count; i++)
    if (clobj_handle(program->devices[i]) == clobj_handle(*device))
      return CLOBJ_OK;
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_DEVICE,
                         "%s is not one of this program's devices",
                         clobj_device_facts_of(*device)->name);
}

clobj_status clobj_program_list_kernels(clobj_program *program, clobj_error *error) {
  size_t count;
  CLOBJ_TRY(
      CLOBJ_QUERY(error, clGetProgramInfo, &count, clobj_handle(program), CL_PROGRAM_NUM_KERNELS));
  /* NVIDIA's driver crashes on being asked for the names of no kernels. */
  program->built = count == 0;
  if (count == 0)
    return CLOBJ_OK;
  CLOBJ_TRY(clobj_program_read_text(program, NULL, CL_PROGRAM_KERNEL_NAMES, &program->kernel_names,
                                    error));

  char *rest = program->kernel_names;
  size_t max_names = strlen(rest) / 2 + 1; /* a name and a semicolon take two bytes or more */
  program->kernels = clobj_allocate(max_names, sizeof *program->kernels, error);
  if (!program->kernels)
    return CLOBJ_ERROR_MEMORY;

  while (rest) {
    const char *name = strsep(&rest, ";");
    if (name[0])
      program->kernels[program->kernel_count++] = name;
  }
  program->built = true;
  return CLOBJ_OK;
}

/* Returns `count` if the handle is not in the list. */
static size_t find_handle(const cl_device_id *devices, size_t count, cl_device_id sought) {
  size_t index = 0;
  while (index < count && devices[index] != sought)
    index++;
  return index;
}

/* POCL lists a sub-device's root in its place, so the device's parents are tried too. */
clobj_status clobj_program_device_index(const clobj_program *program, const clobj_device *device,
                                        size_t *index, size_t *count, clobj_error *error) {
  CLOBJ_TRY(clobj_program_choose_device(program, &device, error));
  cl_uint listed;
  CLOBJ_TRY(
      CLOBJ_QUERY(error, clGetProgramInfo, &listed, clobj_handle(program), CL_PROGRAM_NUM_DEVICES));

  cl_device_id *devices = clobj_allocate(listed, sizeof *devices, error);
  if (!devices)
    return CLOBJ_ERROR_MEMORY;
  clobj_status status = CLOBJ_CALL(error, clGetProgramInfo, clobj_handle(program),
                                   CL_PROGRAM_DEVICES, listed * sizeof *devices, devices, NULL);
  *count = listed;
  *index = listed;

  cl_device_id sought = clobj_handle(device);
  while (sought && status == CLOBJ_OK) {
    *index = find_handle(devices, listed, sought);
    if (*index < listed)
      break;
    status = CLOBJ_QUERY(error, clGetDeviceInfo, &sought, sought, CL_DEVICE_PARENT_DEVICE);
  }
  free(devices);
  return status;
}
