/* Learning a kernel's parameters: from the driver's argument info, and from the source where a
 * typedef or a struct hides the type. */
#include "program/program.h"

#include <clobj/names.h>

#include <stdio.h>
#include <string.h>

static const struct {
  const char *name;
  cl_mem_object_type kind;
} images[] = {{"image1d_t", CL_MEM_OBJECT_IMAGE1D},
              {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY},
              {"image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER},
              {"image2d_t", CL_MEM_OBJECT_IMAGE2D},
              {"image2d_depth_t", CL_MEM_OBJECT_IMAGE2D},
              {"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY},
              {"image2d_array_depth_t", CL_MEM_OBJECT_IMAGE2D_ARRAY},
              {"image3d_t", CL_MEM_OBJECT_IMAGE3D}};

static const clobj_parameter unknown = {.name = "",
                                        .type_name = "",
                                        .declaration = "",
                                        .kind = CLOBJ_PARAMETER_OTHER,
                                        .access = CL_KERNEL_ARG_ACCESS_NONE};

/* Works out the parameter's kind and type from the name of its type. */
static void classify(clobj_parameter *parameter, bool is_pipe) {
  const char *name = parameter->type_name;
  parameter->type = clobj_type_named(name);
  if (is_pipe) {
    parameter->kind = CLOBJ_PARAMETER_PIPE;
  } else if (parameter->access != CL_KERNEL_ARG_ACCESS_NONE && !parameter->type) {
    parameter->kind = CLOBJ_PARAMETER_IMAGE;
    for (size_t i = 0; i < COUNT_OF(images); i++)
      if (strcmp(name, images[i].name) == 0)
        parameter->image_type = images[i].kind;
  } else if (strcmp(name, "sampler_t") == 0) {
    parameter->kind = CLOBJ_PARAMETER_SAMPLER;
  } else if (parameter->space == CLOBJ_SPACE_PRIVATE) {
    parameter->kind = CLOBJ_PARAMETER_VALUE;
  } else {
    parameter->kind = CLOBJ_PARAMETER_POINTER;
  }
}

bool clobj_parameter_is_known(const clobj_parameter *parameter) {
  if (parameter->kind == CLOBJ_PARAMETER_IMAGE)
    return parameter->image_type != 0;
  if (parameter->kind == CLOBJ_PARAMETER_SAMPLER)
    return true;
  return parameter->type || strcmp(parameter->type_name, "void") == 0;
}

static clobj_space space_of(cl_kernel_arg_address_qualifier address) {
  switch (address) {
  case CL_KERNEL_ARG_ADDRESS_GLOBAL:
    return CLOBJ_SPACE_GLOBAL;
  case CL_KERNEL_ARG_ADDRESS_LOCAL:
    return CLOBJ_SPACE_LOCAL;
  case CL_KERNEL_ARG_ADDRESS_CONSTANT:
    return CLOBJ_SPACE_CONSTANT;
  default:
    return CLOBJ_SPACE_PRIVATE;
  }
}

/* Writes the parameter's declaration, such as "global const float * restrict a". */
static void write_declaration(const clobj_parameter *parameter, char *text, size_t size) {
  bool pointer = parameter->kind == CLOBJ_PARAMETER_POINTER;
  const char *first = "";
  if (pointer)
    first = clobj_space_name(parameter->space);
  else if (parameter->access != CL_KERNEL_ARG_ACCESS_NONE)
    first = clobj_name_of(CLOBJ_NAMES_ACCESS_QUALIFIER, parameter->access);
  if (!first)
    first = "";

  /* Drivers report a pointer to constant memory as const, even if the source does not say so. */
  bool says_const = parameter->is_const && parameter->space != CLOBJ_SPACE_CONSTANT;
  snprintf(text, size, "%s%s%s%s%s%s%s%s%s", first, first[0] ? " " : "",
           parameter->kind == CLOBJ_PARAMETER_PIPE ? "pipe " : "", says_const ? "const " : "",
           parameter->is_volatile ? "volatile " : "", parameter->type_name, pointer ? " * " : " ",
           parameter->is_restrict ? "restrict " : "", parameter->name);
}

/* Leaves the parameter unknown where the driver has no argument info. */
static clobj_status ask_driver(cl_kernel kernel, cl_uint index, clobj_kernel_interface *interface,
                               clobj_error *error) {
  cl_kernel_arg_address_qualifier address;
  cl_kernel_arg_type_qualifier qualifiers;
  clobj_parameter *parameter = &interface->parameters[index];
  size_t name_size = 0, type_size = 0;
  *parameter = unknown;

  cl_int code = clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, 0, NULL, &type_size);
  if (code == CL_KERNEL_ARG_INFO_NOT_AVAILABLE) {
    interface->complete = false;
    return CLOBJ_OK;
  }
  CLOBJ_TRY(clobj_driver_status(code, "clGetKernelArgInfo", error));

  /* SPIR-V may have types but no names. */
  if (clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, 0, NULL, &name_size) != CL_SUCCESS)
    name_size = 0;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetKernelArgInfo, &address, kernel, index,
                        CL_KERNEL_ARG_ADDRESS_QUALIFIER));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetKernelArgInfo, &parameter->access, kernel, index,
                        CL_KERNEL_ARG_ACCESS_QUALIFIER));
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetKernelArgInfo, &qualifiers, kernel, index,
                        CL_KERNEL_ARG_TYPE_QUALIFIER));

  size_t declaration_size =
      name_size + type_size + sizeof "read_write pipe const volatile * restrict";
  /* One block holds the name, the type's name and the declaration, in that order. */
  char *name = clobj_allocate(name_size + 1 + type_size + 1 + declaration_size, 1, error);
  if (!name)
    return CLOBJ_ERROR_MEMORY;
  char *type = name + name_size + 1, *declaration = type + type_size + 1;
  interface->texts[index] = name;
  if (name_size)
    CLOBJ_TRY(CLOBJ_CALL(error, clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME, name_size,
                         name, NULL));
  CLOBJ_TRY(CLOBJ_CALL(error, clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME, type_size,
                       type, NULL));

  /* The driver's name for a pointer's type ends with a star, which is removed. */
  size_t length = strlen(type);
  if (length > 0 && type[length - 1] == '*')
    type[--length] = '\0';
  while (length > 0 && type[length - 1] == ' ')
    type[--length] = '\0';

  parameter->name = name;
  parameter->type_name = type;
  parameter->declaration = declaration;
  parameter->space = space_of(address);
  parameter->is_const = qualifiers & CL_KERNEL_ARG_TYPE_CONST;
  parameter->is_restrict = qualifiers & CL_KERNEL_ARG_TYPE_RESTRICT;
  parameter->is_volatile = qualifiers & CL_KERNEL_ARG_TYPE_VOLATILE;
  classify(parameter, qualifiers & CL_KERNEL_ARG_TYPE_PIPE);
  if (!clobj_parameter_is_known(parameter))
    interface->complete = false;
  write_declaration(parameter, declaration, declaration_size);
  return CLOBJ_OK;
}

/* POCL has a macro for each built-in function, which renames whatever else has that name too. */
bool clobj_same_name(const char *driver_name, const char *source_name) {
  size_t prefix = strlen("_cl_");
  if (strncmp(driver_name, "_cl_", prefix) == 0 && strcmp(driver_name + prefix, source_name) == 0)
    return true;
  return strcmp(driver_name, source_name) == 0;
}

static bool parameters_agree(const clobj_parameter *parsed, const clobj_parameter *listed) {
  /* Without argument info the driver says nothing. */
  if (listed->kind == CLOBJ_PARAMETER_OTHER)
    return true;
  if (listed->name[0] && parsed->name[0] && !clobj_same_name(listed->name, parsed->name))
    return false;
  if (listed->type && !(parsed->type && clobj_type_equal(parsed->type, listed->type)))
    return false;
  if (listed->image_type &&
      (parsed->image_type != listed->image_type || parsed->access != listed->access))
    return false;

  /* A typedef of a sampler, and a queue_t, look like values of an unknown type to the driver. */
  if (parsed->kind == CLOBJ_PARAMETER_SAMPLER || parsed->kind == CLOBJ_PARAMETER_OTHER)
    return !clobj_parameter_is_known(listed) || listed->kind == parsed->kind;
  if (parsed->kind == CLOBJ_PARAMETER_POINTER && parsed->space != listed->space)
    return false;
  return parsed->kind == listed->kind;
}

bool clobj_signatures_agree(const clobj_signature *parsed, const clobj_signature *listed) {
  if (parsed->count != listed->count)
    return false;
  for (size_t i = 0; i < listed->count; i++)
    if (!parameters_agree(&parsed->parameters[i], &listed->parameters[i]))
      return false;
  return true;
}

clobj_status clobj_kernel_interface_from_driver(cl_kernel handle, const char *name,
                                                clobj_kernel_interface *interface,
                                                clobj_error *error) {
  cl_uint count;
  *interface = (clobj_kernel_interface){.signature = {.name = name, .file = ""}, .complete = true};
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetKernelInfo, &count, handle, CL_KERNEL_NUM_ARGS));
  interface->parameters = clobj_allocate(count, sizeof *interface->parameters, error);
  interface->texts = clobj_allocate(count, sizeof *interface->texts, error);
  if (!interface->parameters || !interface->texts)
    return CLOBJ_ERROR_MEMORY;

  interface->signature.count = count;
  interface->signature.parameters = interface->parameters;
  for (cl_uint i = 0; i < count; i++)
    CLOBJ_TRY(ask_driver(handle, i, interface, error));
  return CLOBJ_OK;
}

clobj_status clobj_kernel_interface_read(const clobj_program *program, cl_kernel handle,
                                         const char *name, clobj_kernel_interface *interface,
                                         clobj_error *error) {
  CLOBJ_TRY(clobj_kernel_interface_from_driver(handle, name, interface, error));
  for (size_t i = 0; i < program->source_count; i++) {
    const clobj_signature *read = clobj_source_find(program->sources[i], name);
    if (read && clobj_signatures_agree(read, &interface->signature)) {
      interface->signature = *read;
      interface->source = clobj_retain(program->sources[i]);
      interface->complete = true;
      break;
    }
  }
  return CLOBJ_OK;
}

void clobj_kernel_interface_clear(clobj_kernel_interface *interface) {
  for (size_t i = 0; i < interface->signature.count; i++)
    free(interface->texts[i]);
  free(interface->texts);
  free(interface->parameters);
  clobj_release(interface->source);
}

clobj_status clobj_program_needs_source(const clobj_program *program, bool *needs,
                                        clobj_error *error) {
  *needs = false;
  for (size_t i = 0; i < program->kernel_count && !*needs; i++) {
    cl_int code;
    cl_kernel kernel = clCreateKernel(clobj_handle(program), program->kernels[i], &code);
    /* A kernel that the driver cannot make fails when it is used, and leaves the others usable. */
    if (code == CL_INVALID_KERNEL_NAME)
      continue;
    CLOBJ_TRY(clobj_driver_status(code, "clCreateKernel", error));

    clobj_kernel_interface interface;
    clobj_status status =
        clobj_kernel_interface_from_driver(kernel, program->kernels[i], &interface, error);
    *needs = !interface.complete;
    clobj_kernel_interface_clear(&interface);
    clReleaseKernel(kernel);
    CLOBJ_TRY(status);
  }
  return CLOBJ_OK;
}

clobj_status clobj_program_add_source(clobj_program *program, const clobj_source *source,
                                      clobj_error *error) {
  CLOBJ_TRY(clobj_reserve(&program->sources, &program->source_capacity, program->source_count + 1,
                          sizeof *program->sources, error));
  program->sources[program->source_count++] = clobj_retain(source);
  return CLOBJ_OK;
}

clobj_status clobj_program_read_source(clobj_program *program, const clobj_source *given,
                                       clobj_error *error) {
  clobj_source *source;
  clobj_error reason;
  clobj_status status =
      clobj_program_read_signatures(program, &program->unit, given, &source, &reason);
  if (status == CLOBJ_OK) {
    status = clobj_program_add_source(program, source, error);
    clobj_release(source);
    return status;
  }

  clobj_error_clear(&reason);
  if (status != CLOBJ_ERROR_UNSUPPORTED)
    return CLOBJ_FAIL_CODE(error, status, reason.code, "%s", reason.message);
  program->source_error = clobj_copy_text(reason.message, error);
  return program->source_error ? CLOBJ_OK : CLOBJ_ERROR_MEMORY;
}
