#include "layer/kernels.h"
#include "layer/programs.h"
#include "layer/table.h"

enum { MAX_DEVICE_NAME_BYTES = 1024 };

/* How many entries have been freed. After that, a handle may stand for another kernel. */
static counter freed_count;

/* ---- Creating ---- */

static void clear_entry(void *data) {
  kernel_entry *entry = data;
  freed_count++;
  for (cl_uint i = 0; i < entry->argument_count; i++)
    free(entry->arguments[i].bytes);
  for (kernel_identity *identity = entry->identities, *next; identity; identity = next) {
    next = identity->next;
    free(identity);
  }
  programs_drop(entry->program);
  free(entry->arguments);
  free(entry->name);
}

static char *read_name(cl_kernel kernel) {
  size_t size = 0;
  driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
  char *name = clobj_allocate(size + 1, 1, NULL);
  if (name && size > 0)
    driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
  return name;
}

/* `name` is the one that the application used, or NULL. POCL reports another for a kernel that is
 * named like a built-in function. */
static kernel_entry *note_kernel(cl_kernel kernel, cl_program program, const char *name) {
  kernel_entry *entry = table_add(HANDLE_KERNEL, kernel, sizeof *entry);
  if (!entry)
    return NULL;
  entry->program = program;
  programs_hold(program);

  cl_uint count = 0;
  entry->name = name ? clobj_copy_text(name, NULL) : read_name(kernel);
  if (entry->name && QUERY(clGetKernelInfo, &count, kernel, CL_KERNEL_NUM_ARGS))
    entry->arguments = clobj_allocate((size_t)count + 1, sizeof *entry->arguments, NULL);
  if (!entry->arguments) {
    table_release(HANDLE_KERNEL, kernel, clear_entry);
    return NULL;
  }

  entry->argument_count = count;
  entry->is_wanted = store_wants_kernel(entry->name);
  return entry;
}

/* A launch and its arguments all ask for one kernel, so the latest answer saves taking the lock. */
kernel_entry *kernels_find(cl_kernel kernel) {
  static _Thread_local struct {
    cl_kernel handle;
    kernel_entry *entry;
    uint64_t freed_count;
  } latest;

  if (!latest.entry || latest.handle != kernel || latest.freed_count != freed_count) {
    latest.freed_count = freed_count;
    latest.handle = kernel;
    latest.entry = table_find(HANDLE_KERNEL, kernel);
  }
  return latest.entry;
}

static cl_kernel CL_API_CALL create_kernel(cl_program program, const char *name, cl_int *code) {
  cl_kernel kernel = driver.clCreateKernel(program, name, code);
  note_kernel(kernel, program, name);
  return kernel;
}

static cl_int CL_API_CALL create_kernels(cl_program program, cl_uint room, cl_kernel *kernels,
                                         cl_uint *count_ret) {
  cl_uint count = 0;
  cl_int code = driver.clCreateKernelsInProgram(program, room, kernels, &count);
  if (code != CL_SUCCESS)
    return code;

  for (cl_uint i = 0; kernels && i < count && i < room; i++)
    note_kernel(kernels[i], program, NULL);
  if (count_ret)
    *count_ret = count;
  return code;
}

static cl_int CL_API_CALL retain_kernel(cl_kernel kernel) {
  table_retain(HANDLE_KERNEL, kernel);
  return driver.clRetainKernel(kernel);
}

static cl_int CL_API_CALL release_kernel(cl_kernel kernel) {
  table_release(HANDLE_KERNEL, kernel, clear_entry);
  return driver.clReleaseKernel(kernel);
}

const kernel_identity *kernels_identity(kernel_entry *kernel, cl_device_id device) {
  for (const kernel_identity *known = kernel->identities; known; known = known->next)
    if (known->device == device)
      return known;

  /* The key must be the same in every process, so it has the device's name and not its handle. */
  char build[CLOBJ_DIGEST_TEXT], device_name[MAX_DEVICE_NAME_BYTES] = "";
  programs_digest(kernel->program, device, build);
  driver.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof device_name - 1, device_name, NULL);
  char *text = clobj_format_text(NULL, "%s %s %s", build, kernel->name, device_name);
  kernel_identity *identity = text ? calloc(1, sizeof *identity) : NULL;

  if (identity) {
    identity->device = device;
    clobj_digest(text, strlen(text), identity->key);
    identity->counters = store_counters(identity->key, kernel->name);

    pthread_mutex_lock(&layer_mutex);
    identity->next = kernel->identities;
    kernel->identities = identity;
    pthread_mutex_unlock(&layer_mutex);
  }
  free(text);
  return identity;
}

/* ---- Arguments ---- */

static kernel_argument *find_argument(cl_kernel kernel, cl_uint index) {
  kernel_entry *entry = kernels_find(kernel);
  return entry && index < entry->argument_count ? &entry->arguments[index] : NULL;
}

static void keep_value(kernel_argument *argument, size_t size, const void *value) {
  argument->size = size;
  argument->kind = ARGUMENT_SIZE_ONLY;
  if (!value || size == 0)
    return;

  if (size > argument->capacity) {
    free(argument->bytes);
    argument->bytes = malloc(size);
    argument->capacity = argument->bytes ? size : 0;
  }
  argument->kind = argument->bytes ? ARGUMENT_BYTES : ARGUMENT_UNKNOWN;
  if (argument->bytes)
    memcpy(argument->bytes, value, size);
}

static cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, size_t size,
                                       const void *value) {
  cl_int code = driver.clSetKernelArg(kernel, index, size, value);
  kernel_argument *argument = code == CL_SUCCESS ? find_argument(kernel, index) : NULL;
  if (argument)
    keep_value(argument, size, value);
  return code;
}

/* Takes the driver's code, and returns it. */
static cl_int keep_pointer(cl_kernel kernel, cl_uint index, const void *pointer, cl_int code) {
  kernel_argument *argument = code == CL_SUCCESS ? find_argument(kernel, index) : NULL;
  if (argument) {
    argument->kind = pointer ? ARGUMENT_SHARED_POINTER : ARGUMENT_SIZE_ONLY;
    argument->size = sizeof(cl_mem);
  }
  return code;
}

static cl_int CL_API_CALL set_svm_pointer(cl_kernel kernel, cl_uint index, const void *pointer) {
  return keep_pointer(kernel, index, pointer,
                      driver.clSetKernelArgSVMPointer(kernel, index, pointer));
}

static cl_int CL_API_CALL set_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size,
                                        const void *value) {
  cl_int code = driver.clSetKernelExecInfo(kernel, name, size, value);
  kernel_entry *entry = code == CL_SUCCESS ? kernels_find(kernel) : NULL;
  if (entry && (name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL))
    entry->uses_shared_pointers = size > 0;
  return code;
}

static cl_kernel CL_API_CALL clone_kernel(cl_kernel original, cl_int *code) {
  cl_kernel kernel = driver.clCloneKernel(original, code);
  const kernel_entry *from = kernels_find(original);
  kernel_entry *to = from ? note_kernel(kernel, from->program, from->name) : NULL;
  if (!to)
    return kernel;

  to->uses_shared_pointers = from->uses_shared_pointers;
  for (cl_uint i = 0; i < to->argument_count && i < from->argument_count; i++) {
    const kernel_argument *argument = &from->arguments[i];
    if (argument->kind == ARGUMENT_BYTES)
      keep_value(&to->arguments[i], argument->size, argument->bytes);
    else
      to->arguments[i] = (kernel_argument){.kind = argument->kind, .size = argument->size};
  }
  return kernel;
}

/* ---- Extensions, whose functions the application calls without the loader ---- */

typedef cl_int(CL_API_CALL *pointer_setter)(cl_kernel, cl_uint, const void *);
static const char SET_USM_POINTER[] = "clSetKernelArgMemPointerINTEL";

/* The platform of a kernel, or NULL. */
static cl_platform_id platform_of(cl_kernel kernel) {
  cl_context context;
  size_t size = 0;
  if (driver.clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), &context, NULL) ==
      CL_SUCCESS)
    driver.clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &size);

  cl_platform_id platform = NULL;
  cl_device_id *devices = size > 0 ? malloc(size) : NULL;
  if (devices &&
      driver.clGetContextInfo(context, CL_CONTEXT_DEVICES, size, devices, NULL) == CL_SUCCESS)
    driver.clGetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  free(devices);
  return platform;
}

static cl_int CL_API_CALL set_usm_pointer(cl_kernel kernel, cl_uint index, const void *pointer) {
  cl_platform_id platform = platform_of(kernel);
  pointer_setter set = NULL;
  if (platform)
    set =
        (pointer_setter)driver.clGetExtensionFunctionAddressForPlatform(platform, SET_USM_POINTER);
  return set ? keep_pointer(kernel, index, pointer, set(kernel, index, pointer))
             : CL_INVALID_KERNEL;
}

static void *CL_API_CALL find_extension_function(cl_platform_id platform, const char *name) {
  void *function = driver.clGetExtensionFunctionAddressForPlatform(platform, name);
  if (function && strcmp(name, SET_USM_POINTER) == 0)
    return (void *)set_usm_pointer;

  if (function && strcmp(name, "clCommandNDRangeKernelKHR") == 0) {
    json_object *entry = json_object_new_object();
    clobj_put_text(entry, "event", "command_buffers");
    store_entry(entry);
  }
  return function;
}

void kernels_install(cl_icd_dispatch *functions) {
  functions->clCreateKernel = create_kernel;
  functions->clCreateKernelsInProgram = create_kernels;
  functions->clCloneKernel = clone_kernel;
  functions->clRetainKernel = retain_kernel;
  functions->clReleaseKernel = release_kernel;
  functions->clSetKernelArg = set_argument;
  functions->clSetKernelArgSVMPointer = set_svm_pointer;
  functions->clSetKernelExecInfo = set_exec_info;
  functions->clGetExtensionFunctionAddressForPlatform = find_extension_function;
}
