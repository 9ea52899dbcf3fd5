/* Making kernels, and the objects for their parameters. */
#include "kernel/kernel.h"

#include <stdio.h>
#include <string.h>

void clobj_indirect_list_free(clobj_indirect_list list) {
  for (size_t i = 0; i < list.count; i++)
    clobj_release(list.pointers[i]);
  free(list.pointers);
}

static void destroy(void *object) {
  clobj_kernel *self = object;
  if (clobj_handle(self))
    clReleaseKernel(clobj_handle(self));
  if (self->checked_handle)
    clReleaseKernel(self->checked_handle);
  clobj_release(self->counted_launch);
  clobj_release(self->checked);

  if (self->slots) {
    for (size_t i = 0; i < self->interface.signature.count; i++)
      clobj_release(self->slots[i].object);
  }
  for (size_t i = 0; i < COUNT_OF(self->indirect); i++)
    clobj_indirect_list_free(self->indirect[i]);

  clobj_kernel_interface_clear(&self->interface);
  free(self->slots);
  free(self->name);
  clobj_release(self->program);
  clobj_release(self->child.context);
}

static clobj_status read_parameters(clobj_kernel *self, const char *name, clobj_error *error) {
  self->name = clobj_copy_text(name, error);
  if (!self->name)
    return CLOBJ_ERROR_MEMORY;
  CLOBJ_TRY(clobj_kernel_interface_read(self->program, clobj_handle(self), self->name,
                                        &self->interface, error));

  self->unset_count = self->interface.signature.count;
  self->slots = clobj_allocate(self->unset_count, sizeof *self->slots, error);
  return self->slots ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}

/* Takes over the reference to `handle`. */
static clobj_status create(clobj_program *program, cl_kernel handle, const char *name,
                           clobj_kernel **kernel, clobj_error *error) {
  clobj_kernel *self =
      clobj_child_create(program->child.context, CLOBJ_CLASS_KERNEL, sizeof *self, destroy, error);
  if (!self) {
    clReleaseKernel(handle);
    return CLOBJ_ERROR_MEMORY;
  }

  self->child.object.handle = handle;
  self->child.device = program->child.device;
  self->program = clobj_retain(program);
  self->checked = clobj_retain(program->checked);
  self->max_iterations = program->iteration_limit;
  return clobj_object_finish(read_parameters(self, name, error), self, kernel);
}

static void append_name(char *list, size_t size, const char *name) {
  size_t used = strlen(list);
  snprintf(list + used, size - used, "%s%s", used ? ", " : "", name);
}

static clobj_status check_name(const clobj_program *program, const char *name, clobj_error *error) {
  if (!program->built)
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_LOOKUP, CL_INVALID_PROGRAM_EXECUTABLE,
                           "the program has no kernel '%s', as it is not built; build it first",
                           name);
  for (size_t i = 0; i < program->kernel_count; i++)
    if (strcmp(program->kernels[i], name) == 0)
      return CLOBJ_OK;

  char names[sizeof error->message] = "";
  for (size_t i = 0; i < program->kernel_count; i++)
    append_name(names, sizeof names, program->kernels[i]);
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_LOOKUP, CL_INVALID_KERNEL_NAME,
                         "the program has no kernel '%s'; it has: %s", name,
                         names[0] ? names : "none");
}

clobj_status clobj_kernel_create(clobj_program *program, const char *name, clobj_kernel **kernel,
                                 clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  CLOBJ_TRY(check_name(program, name, error));

  cl_int code;
  cl_kernel handle = clCreateKernel(clobj_handle(program), name, &code);
  CLOBJ_TRY(clobj_driver_status(code, "clCreateKernel", error));
  return create(program, handle, name, kernel, error);
}

/* The program may have been built again since the original was made, and a clone must have the
 * original's parameters. */
static void copy_interface(clobj_kernel *self, const clobj_kernel *original) {
  const clobj_kernel_interface *from = &original->interface;
  clobj_kernel_interface *to = &self->interface;
  if (!from->source && !to->source)
    return;

  clobj_release(to->source);
  to->source = clobj_retain(from->source);
  to->signature.parameters = from->source ? from->signature.parameters : to->parameters;
  to->signature.name = self->name;
  to->signature.file = from->signature.file;
}

static clobj_status copy_indirect_list(clobj_indirect_list *to, const clobj_indirect_list *from,
                                       clobj_error *error) {
  to->pointers = clobj_allocate(from->count, sizeof(void *), error);
  if (!to->pointers)
    return CLOBJ_ERROR_MEMORY;

  for (size_t i = 0; i < from->count; i++)
    to->pointers[i] = clobj_retain(from->pointers[i]);
  to->count = from->count;
  return CLOBJ_OK;
}

static clobj_status copy_state(clobj_kernel *self, const clobj_kernel *original,
                               clobj_error *error) {
  copy_interface(self, original);

  self->unset_count = original->unset_count;
  self->shared = original->shared;
  self->marked = original->marked;
  for (size_t i = 0; i < self->interface.signature.count; i++) {
    self->slots[i] = original->slots[i];
    clobj_retain(self->slots[i].object);
  }

  for (size_t i = 0; i < COUNT_OF(self->indirect); i++)
    CLOBJ_TRY(copy_indirect_list(&self->indirect[i], &original->indirect[i], error));
  self->has_indirect_access = original->has_indirect_access;
  return clobj_kernel_clone_checked(self, original, error);
}

clobj_status clobj_kernel_clone(clobj_kernel *kernel, clobj_kernel **copy, clobj_error *error) {
  CLOBJ_TRY(clobj_context_require(kernel->child.context, 210, NULL, "cloning a kernel", error));

  cl_int code;
  cl_kernel handle = clCloneKernel(clobj_handle(kernel), &code);
  CLOBJ_TRY(clobj_driver_status(code, "clCloneKernel", error));

  clobj_kernel *self;
  CLOBJ_TRY(create(kernel->program, handle, kernel->name, &self, error));
  return clobj_object_finish(copy_state(self, kernel, error), self, copy);
}

/* `name` has room for the kernel's name, which takes `size` bytes. */
static clobj_status wrap_handle(clobj_program *program, cl_kernel handle, char *name, size_t size,
                                clobj_kernel **kernel, clobj_error *error) {
  CLOBJ_TRY(CLOBJ_CALL(error, clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME, size, name, NULL));
  CLOBJ_TRY(CLOBJ_CALL(error, clRetainKernel, handle));
  CLOBJ_TRY(create(program, handle, name, kernel, error));
  clobj_kernel_share(*kernel);
  return CLOBJ_OK;
}

clobj_status clobj_kernel_wrap(clobj_owner *owner, cl_kernel handle, clobj_kernel **kernel,
                               clobj_error *error) {
  cl_program program_handle;
  clobj_program *program;
  size_t size;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetKernelInfo, &program_handle, handle, CL_KERNEL_PROGRAM));
  CLOBJ_TRY(CLOBJ_CALL(error, clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size));
  CLOBJ_TRY(clobj_program_wrap(owner, program_handle, &program, error));

  char *name = clobj_allocate(size + 1, 1, error);
  clobj_status status =
      name ? wrap_handle(program, handle, name, size, kernel, error) : CLOBJ_ERROR_MEMORY;
  free(name);
  clobj_release(program);
  return status;
}

void clobj_kernel_share(clobj_kernel *kernel) { kernel->shared = true; }
clobj_program *clobj_kernel_program(const clobj_kernel *kernel) { return kernel->program; }

const clobj_signature *clobj_kernel_signature(const clobj_kernel *kernel) {
  return &kernel->interface.signature;
}

clobj_status clobj_kernel_find_arg(const clobj_kernel *kernel, const char *name, size_t *index,
                                   clobj_error *error) {
  const clobj_signature *signature = &kernel->interface.signature;

  /* A parameter whose name is not known has the name "", which must not be found. */
  if (name[0]) {
    for (*index = 0; *index < signature->count; ++*index)
      if (strcmp(signature->parameters[*index].name, name) == 0)
        return CLOBJ_OK;
  }

  char names[sizeof error->message] = "";
  for (size_t i = 0; i < signature->count; i++)
    append_name(names, sizeof names, signature->parameters[i].name);
  return CLOBJ_FAIL(error, CLOBJ_ERROR_LOOKUP, "kernel %s has no parameter '%s'; it has: %s",
                    kernel->name, name, names[0] ? names : "none with a name");
}

clobj_status clobj_kernel_check_index(const clobj_kernel *kernel, size_t index,
                                      clobj_error *error) {
  size_t count = kernel->interface.signature.count;
  if (index < count)
    return CLOBJ_OK;
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_ARG_INDEX,
                         "kernel %s has only %zu parameters", kernel->name, count);
}

struct clobj_arg {
  clobj_child child;
  clobj_kernel *kernel;
  size_t index;
};

static void destroy_arg(void *object) {
  clobj_arg *self = object;
  clobj_release(self->kernel);
  clobj_release(self->child.context);
}

clobj_status clobj_arg_create(clobj_kernel *kernel, size_t index, clobj_arg **arg,
                              clobj_error *error) {
  CLOBJ_TRY(clobj_kernel_check_index(kernel, index, error));
  clobj_arg *self =
      clobj_child_create(kernel->child.context, CLOBJ_CLASS_ARG, sizeof *self, destroy_arg, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;

  self->kernel = clobj_retain(kernel);
  self->index = index;
  *arg = self;
  return CLOBJ_OK;
}

clobj_kernel *clobj_arg_kernel(const clobj_arg *arg) { return arg->kernel; }
size_t clobj_arg_index(const clobj_arg *arg) { return arg->index; }
