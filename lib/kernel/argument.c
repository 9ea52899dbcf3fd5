/* Setting a kernel's arguments. Drivers check little here: POCL takes an int for a float, and
 * crashes on a long for a buffer. */
#include "discovery/platform.h"
#include "kernel/kernel.h"
#include "object/image.h"
#include "object/pointer.h"
#include "source/source.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

static const clobj_parameter *parameter_at(const clobj_kernel *kernel, size_t index) {
  return &kernel->outline.signature.parameters[index];
}

static bool is_unknown(const clobj_parameter *parameter) { return !parameter->type_name[0]; }

/* Whether the type of the data that a parameter is given can be checked against its own. */
static bool has_exact_type(const clobj_parameter *parameter) {
  return parameter->type && !clobj_type_is_opaque(parameter->type);
}

/* NULL unless the parameter's type was dropped because the device did not confirm it. */
static const clobj_unknown_type *dropped_type(const clobj_kernel *kernel, size_t index) {
  if (!kernel->outline.source)
    return NULL;
  return clobj_source_find_unknown(kernel->outline.source, parameter_at(kernel, index));
}

/* An ordinal reads the same to those who count from 0 and from 1. */
void clobj_kernel_blame(const clobj_kernel *kernel, size_t index, clobj_error *error) {
  const clobj_parameter *parameter = parameter_at(kernel, index);
  size_t place = index + 1, digit = place / 10 % 10 == 1 ? 0 : place % 10;
  const char *ending = digit == 1 ? "st" : digit == 2 ? "nd" : digit == 3 ? "rd" : "th";
  if (is_unknown(parameter))
    clobj_error_prefix(error, "kernel %s, %zu%s parameter: ", kernel->name, place, ending);
  else
    clobj_error_prefix(error, "kernel %s, %zu%s parameter (%s): ", kernel->name, place, ending,
                       parameter->declaration);
}

static clobj_status blamed(const clobj_kernel *kernel, size_t index, clobj_status status,
                           clobj_error *error) {
  if (status != CLOBJ_OK)
    clobj_kernel_blame(kernel, index, error);
  return status;
}

/* Refuses `given`, or `given` of `type`, saying what the parameter takes. */
static clobj_status refuse(const clobj_kernel *kernel, size_t index, const char *given,
                           const clobj_type *type, clobj_error *error) {
  const clobj_parameter *parameter = parameter_at(kernel, index);
  static const char *const wanted[] = {
      [CLOBJ_PARAMETER_VALUE] = "a value of type ",  [CLOBJ_PARAMETER_POINTER] = "a buffer of ",
      [CLOBJ_PARAMETER_IMAGE] = "an image of type ", [CLOBJ_PARAMETER_SAMPLER] = "a ",
      [CLOBJ_PARAMETER_PIPE] = "a pipe of ",         [CLOBJ_PARAMETER_OTHER] = "a "};
  bool local = parameter->space == CLOBJ_SPACE_LOCAL;
  clobj_error_set(error, CLOBJ_ERROR_TYPE, CL_INVALID_ARG_VALUE, "needs %s%s, not %s%s%s",
                  local ? "local_memory(bytes) for its " : wanted[parameter->kind],
                  parameter->type ? clobj_type_name(parameter->type) : parameter->type_name, given,
                  type ? " of " : "", type ? clobj_type_name(type) : "");
  return blamed(kernel, index, CLOBJ_ERROR_TYPE, error);
}

void clobj_kernel_keep(clobj_kernel *kernel, size_t index, void *object) {
  clobj_slot *slot = &kernel->slots[index];
  void *previous = slot->kept;
  kernel->unset -= !slot->set;
  *slot = (clobj_slot){.set = true, .kept = object ? clobj_retain(object) : NULL};
  if (previous)
    clobj_release(previous);
}

static inline clobj_status send(clobj_kernel *kernel, size_t index, size_t size, const void *value,
                                clobj_error *error) {
  return blamed(
      kernel, index,
      CLOBJ_CALL(error, clSetKernelArg, kernel->child.object.handle, (cl_uint)index, size, value),
      error);
}

/* The bytes up to the end of a struct's last field, or all the bytes of any other type. */
static size_t unpadded_size(const clobj_type *type) {
  const clobj_layout *layout = clobj_type_layout(type);
  if (layout->kind != CLOBJ_TYPE_STRUCT || layout->count == 0)
    return layout->size;
  const clobj_field *last = &layout->fields[layout->count - 1];
  return last->offset + unpadded_size(last->type);
}

/* rusticl 22 takes a struct only without the padding at its end. */
static bool resend_unpadded(clobj_kernel *kernel, size_t index, const void *value, size_t size) {
  const clobj_type *type = parameter_at(kernel, index)->type;
  if (!kernel->child.device->platform->is_rusticl || !type || unpadded_size(type) >= size)
    return false;
  return send(kernel, index, unpadded_size(type), value, NULL) == CLOBJ_OK;
}

/* A value that has not changed needs no call to the driver. */
static inline clobj_status send_value(clobj_kernel *kernel, size_t index, const void *value,
                                      size_t size, clobj_error *error) {
  clobj_slot *slot = &kernel->slots[index];
  bool small = size <= sizeof slot->value;
  uint64_t bits = 0;
  if (size == sizeof(uint32_t))
    memcpy(&bits, value, sizeof(uint32_t));
  else if (small)
    memcpy(&bits, value, size);
  if (small && slot->size == size && slot->value == bits && !kernel->shared)
    return CLOBJ_OK;
  clobj_status status = send(kernel, index, size, value, error);
  if (status != CLOBJ_OK && !resend_unpadded(kernel, index, value, size))
    return status;
  clobj_kernel_keep(kernel, index, NULL);
  slot->size = size;
  slot->value = bits;
  return CLOBJ_OK;
}

clobj_status clobj_kernel_value_type(const clobj_kernel *kernel, size_t index, const char *given,
                                     const clobj_type **type, clobj_error *error) {
  CLOBJ_TRY(clobj_kernel_check_index(kernel, index, error));
  const clobj_parameter *parameter = parameter_at(kernel, index);
  *type = parameter->type;
  if (parameter->kind != CLOBJ_PARAMETER_VALUE && !is_unknown(parameter))
    return refuse(kernel, index, given, NULL, error);
  if (*type)
    return CLOBJ_OK;

  const clobj_unknown_type *dropped = dropped_type(kernel, index);
  if (dropped)
    return blamed(
        kernel, index,
        CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_TYPE, CL_INVALID_ARG_VALUE, "%s", dropped->reason),
        error);
  const char *reason = kernel->program->unread;
  clobj_error_set(error, CLOBJ_ERROR_TYPE, CL_INVALID_ARG_VALUE,
                  "its type is not known, so %s cannot be converted; give a typed value, such as "
                  "value(\"float\", 2.5)%s%s",
                  given, reason ? ". The source was not read: " : "", reason ? reason : "");
  return blamed(kernel, index, CLOBJ_ERROR_TYPE, error);
}

/* Whether there is such a slot, and it tells what the driver holds. */
static bool is_tracked(const clobj_kernel *kernel, size_t index) {
  return index < kernel->outline.signature.count && !kernel->shared;
}

/* Kept out of line, so that an unchanged argument costs a few comparisons. */
__attribute__((noinline)) static clobj_status
change_number(clobj_kernel *kernel, size_t index, clobj_number number, clobj_error *error) {
  const clobj_layout *layout = is_tracked(kernel, index) ? kernel->slots[index].layout : NULL;
  if (!layout) {
    const clobj_type *type;
    CLOBJ_TRY(clobj_kernel_value_type(kernel, index, "a number", &type, error));
    layout = clobj_type_layout(type);
    if (layout->kind != CLOBJ_TYPE_SCALAR)
      return refuse(kernel, index, "a single number", NULL, error);
  }
  uint64_t value;
  CLOBJ_TRY(
      blamed(kernel, index, clobj_number_store(number, layout->scalar, &value, error), error));
  CLOBJ_TRY(send_value(kernel, index, &value, layout->size, error));
  kernel->slots[index].layout = layout;
  kernel->slots[index].number = number;
  return CLOBJ_OK;
}

clobj_status clobj_kernel_set_number(clobj_kernel *kernel, size_t index, clobj_number number,
                                     clobj_error *error) {
  bool unchanged = is_tracked(kernel, index) && kernel->slots[index].layout &&
                   kernel->slots[index].number.kind == number.kind &&
                   kernel->slots[index].number.as_unsigned == number.as_unsigned;
  return unchanged ? CLOBJ_OK : change_number(kernel, index, number, error);
}

/* Only a pointer takes a null value, which is how one shows when nothing else is known. */
static bool takes_pointer(clobj_kernel *kernel, size_t index) {
  if (CLOBJ_CALL(NULL, clSetKernelArg, clobj_handle(kernel), (cl_uint)index, sizeof(cl_mem),
                 NULL) != CLOBJ_OK)
    return false;
  clobj_kernel_keep(kernel, index, NULL);
  kernel->slots[index].set = false;
  kernel->unset++;
  return true;
}

static clobj_status set_sized(clobj_kernel *kernel, size_t index, const char *given,
                              const clobj_type *type, const void *value, size_t size,
                              clobj_error *error) {
  CLOBJ_TRY(clobj_kernel_check_index(kernel, index, error));
  const clobj_parameter *parameter = parameter_at(kernel, index);
  if (parameter->kind != CLOBJ_PARAMETER_VALUE && !is_unknown(parameter))
    return refuse(kernel, index, given, type, error);
  if (type && has_exact_type(parameter) && !clobj_type_equal(type, parameter->type))
    return refuse(kernel, index, given, type, error);
  size_t wanted = parameter->type ? clobj_type_size(parameter->type) : size ? size : 1;
  if (size != wanted)
    return blamed(kernel, index,
                  CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_ARG_SIZE,
                                  "takes %zu bytes, not %zu", wanted, size),
                  error);
  if (is_unknown(parameter) && size == sizeof(cl_mem) && takes_pointer(kernel, index))
    return blamed(kernel, index,
                  CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_TYPE, CL_INVALID_ARG_VALUE,
                                  "is a pointer, and cannot take %s", given),
                  error);
  return send_value(kernel, index, value, size, error);
}

clobj_status clobj_kernel_set_value(clobj_kernel *kernel, size_t index, const clobj_type *type,
                                    const void *value, clobj_error *error) {
  return set_sized(kernel, index, "a value", type, value, clobj_type_size(type), error);
}

clobj_status clobj_kernel_set_bytes(clobj_kernel *kernel, size_t index, const void *value,
                                    size_t size, clobj_error *error) {
  return set_sized(kernel, index, "bytes", NULL, value, size, error);
}

clobj_status clobj_kernel_check_pointer(const clobj_kernel *kernel, size_t index,
                                        const clobj_type *type, const char *noun,
                                        clobj_error *error) {
  CLOBJ_TRY(clobj_kernel_check_index(kernel, index, error));
  const clobj_parameter *parameter = parameter_at(kernel, index);
  bool global = parameter->kind == CLOBJ_PARAMETER_POINTER && parameter->space != CLOBJ_SPACE_LOCAL;

  /* The caller's type was most likely made to match libclang's reading, which is known to be wrong.
   */
  const clobj_unknown_type *dropped = parameter->type ? NULL : dropped_type(kernel, index);
  if (global && type && dropped && dropped->differs)
    return blamed(kernel, index,
                  CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_TYPE, CL_INVALID_ARG_VALUE,
                                  "%s, or give a %s of raw bytes", dropped->reason, noun),
                  error);

  if (is_unknown(parameter) || (global && (!type || !has_exact_type(parameter))))
    return CLOBJ_OK;
  /* Of types that serve, this refuses packed x, y and z, with which a kernel overruns its buffer.
   */
  if (global && clobj_type_serves(type, parameter->type))
    return blamed(kernel, index, clobj_check_elements(parameter->type, type, error), error);
  char given[64];
  snprintf(given, sizeof given, "a %s", noun);
  return refuse(kernel, index, given, type, error);
}

static clobj_status check_image(const clobj_kernel *kernel, size_t index, const clobj_memory *image,
                                clobj_error *error) {
  const clobj_parameter *parameter = parameter_at(kernel, index);
  if (parameter->image_type && parameter->image_type != image->kind)
    return refuse(kernel, index, "an image of another type", NULL, error);
  bool reads = parameter->access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
  bool writes = parameter->access != CL_KERNEL_ARG_ACCESS_READ_ONLY;
  if (reads && image->flags & CL_MEM_WRITE_ONLY)
    return refuse(kernel, index, "one that was made write_only", NULL, error);
  if (writes && image->flags & CL_MEM_READ_ONLY)
    return refuse(kernel, index, "one that was made read_only", NULL, error);
  return clobj_image_check_kernel(image, clobj_kernel_signature(kernel), error);
}

/* POCL recognizes an image or a sampler by the name of its type. Behind a typedef it takes one for
 * a buffer, and the kernel then reads garbage or crashes. */
static clobj_status check_type_name(const clobj_kernel *kernel, size_t index, clobj_error *error) {
  const clobj_parameter *parameter = parameter_at(kernel, index);
  if (!kernel->child.device->platform->is_pocl || strcmp(parameter->type_name, "sampler_t") == 0 ||
      fnmatch("image[123]d*_t", parameter->type_name, 0) == 0)
    return CLOBJ_OK;
  const char *noun = parameter->kind == CLOBJ_PARAMETER_IMAGE ? "an image" : "a sampler";
  clobj_error_set(
      error, CLOBJ_ERROR_UNSUPPORTED, 0,
      "POCL cannot pass %s whose type is a typedef; write the type itself in place of %s", noun,
      parameter->type_name);
  return blamed(kernel, index, CLOBJ_ERROR_UNSUPPORTED, error);
}

static clobj_status check_object(const clobj_kernel *kernel, size_t index, const void *object,
                                 clobj_error *error) {
  const clobj_parameter *parameter = parameter_at(kernel, index);
  const clobj_memory *memory = object;
  clobj_class id = clobj_class_of(object);
  clobj_parameter_kind kind = id == CLOBJ_CLASS_IMAGE     ? CLOBJ_PARAMETER_IMAGE
                              : id == CLOBJ_CLASS_SAMPLER ? CLOBJ_PARAMETER_SAMPLER
                              : id == CLOBJ_CLASS_PIPE    ? CLOBJ_PARAMETER_PIPE
                                                          : CLOBJ_PARAMETER_OTHER;
  if (id == CLOBJ_CLASS_BUFFER) {
    CLOBJ_TRY(clobj_kernel_check_pointer(kernel, index, memory->type, "buffer", error));
  } else if (kind == CLOBJ_PARAMETER_OTHER || (kind != parameter->kind && !is_unknown(parameter))) {
    char given[64];
    snprintf(given, sizeof given, "an object of class %s", clobj_class_name(id));
    return refuse(kernel, index, given, NULL, error);
  } else if (parameter->kind == CLOBJ_PARAMETER_SAMPLER) {
    CLOBJ_TRY(check_type_name(kernel, index, error));
  } else if (parameter->kind == CLOBJ_PARAMETER_IMAGE) {
    CLOBJ_TRY(check_type_name(kernel, index, error));
    CLOBJ_TRY(check_image(kernel, index, memory, error));
  } else if (parameter->kind == CLOBJ_PARAMETER_PIPE && has_exact_type(parameter) && memory->type &&
             !clobj_type_equal(parameter->type, memory->type)) {
    return refuse(kernel, index, "a pipe", memory->type, error);
  }
  return blamed(kernel, index, clobj_child_check(kernel->child.context, object, id, error), error);
}

__attribute__((noinline)) static clobj_status change_object(clobj_kernel *kernel, size_t index,
                                                            void *object, clobj_error *error) {
  if (object && clobj_class_of(object) == CLOBJ_CLASS_POINTER)
    return clobj_kernel_set_pointer(kernel, index, object, error);
  CLOBJ_TRY(clobj_kernel_check_index(kernel, index, error));
  CLOBJ_TRY(object ? check_object(kernel, index, object, error)
                   : clobj_kernel_check_pointer(kernel, index, NULL, "null pointer", error));
  void *handle = object ? clobj_handle(object) : NULL;
  CLOBJ_TRY(send(kernel, index, sizeof handle, &handle, error));
  clobj_kernel_keep(kernel, index, object);
  return CLOBJ_OK;
}

clobj_status clobj_kernel_set_object(clobj_kernel *kernel, size_t index, void *object,
                                     clobj_error *error) {
  bool unchanged = is_tracked(kernel, index) && object && kernel->slots[index].kept == object &&
                   ((const clobj_object *)object)->id != CLOBJ_CLASS_POINTER;
  return unchanged ? CLOBJ_OK : change_object(kernel, index, object, error);
}

clobj_status clobj_kernel_set_local(clobj_kernel *kernel, size_t index, size_t bytes,
                                    clobj_error *error) {
  CLOBJ_TRY(clobj_kernel_check_index(kernel, index, error));
  const clobj_parameter *parameter = parameter_at(kernel, index);
  clobj_slot *slot = &kernel->slots[index];
  if (parameter->space != CLOBJ_SPACE_LOCAL && !is_unknown(parameter))
    return refuse(kernel, index, "local memory", NULL, error);
  if (bytes && slot->local == bytes && !kernel->shared)
    return CLOBJ_OK;
  cl_ulong most = 0;
  for (size_t i = 0; i < kernel->program->device_count; i++) {
    cl_ulong offered = clobj_device_facts_of(kernel->program->devices[i])->local_memory;
    most = offered > most ? offered : most;
  }
  /* Less than one element is a count, given where bytes are meant. */
  size_t least = parameter->type ? clobj_type_size(parameter->type) : 1;
  if (bytes == 0 || bytes < least || bytes > most)
    return blamed(kernel, index,
                  CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_ARG_SIZE,
                                  "local memory can have %zu to %llu bytes on this device, not %zu",
                                  least, (unsigned long long)most, bytes),
                  error);
  CLOBJ_TRY(send(kernel, index, bytes, NULL, error));
  clobj_kernel_keep(kernel, index, NULL);
  slot->local = bytes;
  kernel->checked_device = NULL;
  return CLOBJ_OK;
}
