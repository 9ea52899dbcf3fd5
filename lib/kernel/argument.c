/* Setting a kernel's arguments. The library checks their types because drivers check little: POCL
 * accepts an int for a float, and crashes if it is given a long for a buffer. */
#include "discovery/platform.h"
#include "kernel/kernel.h"
#include "object/image.h"
#include "object/pointer.h"
#include "source/source.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/* Room for a phrase such as "an object of class CommandQueue". */
#define MAX_NOUN_BYTES 64

static const clobj_parameter *parameter_at(const clobj_kernel *kernel, size_t index) {
  return &kernel->interface.signature.parameters[index];
}

/* Whether neither the driver nor the source says anything about the parameter. */
static bool is_unknown(const clobj_parameter *parameter) { return !parameter->type_name[0]; }

/* Whether the type of the data that a parameter is given can be checked against its own. */
static bool has_exact_type(const clobj_parameter *parameter) {
  return parameter->type && !clobj_type_is_opaque(parameter->type);
}

/* NULL unless the parameter's type was dropped because the device did not confirm it. */
static const clobj_unknown_type *dropped_type(const clobj_kernel *kernel, size_t index) {
  if (!kernel->interface.source)
    return NULL;
  return clobj_source_find_unknown(kernel->interface.source, parameter_at(kernel, index));
}

/* The "st" of "1st", and so on. */
static const char *ordinal_suffix(size_t number) {
  if (number % 100 >= 11 && number % 100 <= 13)
    return "th";

  switch (number % 10) {
  case 1:
    return "st";
  case 2:
    return "nd";
  case 3:
    return "rd";
  default:
    return "th";
  }
}

/* Messages say "2nd parameter", which is clear whether the reader counts from 0 or from 1. */
void clobj_kernel_blame(const clobj_kernel *kernel, size_t index, clobj_error *error) {
  const clobj_parameter *parameter = parameter_at(kernel, index);
  size_t place = index + 1;
  const char *ending = ordinal_suffix(place);

  if (is_unknown(parameter))
    clobj_error_prefix(error, "kernel %s, %zu%s parameter: ", kernel->name, place, ending);
  else
    clobj_error_prefix(error, "kernel %s, %zu%s parameter (%s): ", kernel->name, place, ending,
                       parameter->declaration);
}

/* Returns `status`. If that is a failure, it puts the kernel and the parameter before the
 * message. */
static clobj_status name_parameter(const clobj_kernel *kernel, size_t index, clobj_status status,
                                   clobj_error *error) {
  if (status != CLOBJ_OK)
    clobj_kernel_blame(kernel, index, error);
  return status;
}

/* Fails with a message that says what the parameter needs, and that it was given `given`, such as
 * "a buffer". `type`, unless NULL, is the type of what was given. */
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
  return name_parameter(kernel, index, CLOBJ_ERROR_TYPE, error);
}

void clobj_kernel_record_argument(clobj_kernel *kernel, size_t index, void *object) {
  clobj_slot *slot = &kernel->slots[index];
  void *previous = slot->object;
  if (!slot->set)
    kernel->unset_count--;

  *slot = (clobj_slot){.set = true, .object = object ? clobj_retain(object) : NULL};
  if (previous)
    clobj_release(previous);
}

static inline clobj_status set_in_driver(clobj_kernel *kernel, size_t index, size_t size,
                                         const void *value, clobj_error *error) {
  if (kernel->checked)
    CLOBJ_TRY(clobj_kernel_prepare_checked(kernel, error));

  clobj_status status =
      CLOBJ_CALL(error, clSetKernelArg, kernel->child.object.handle, (cl_uint)index, size, value);
  if (kernel->checked_handle && status == CLOBJ_OK)
    status = CLOBJ_CALL(error, clSetKernelArg, kernel->checked_handle, (cl_uint)index, size, value);
  return name_parameter(kernel, index, status, error);
}

/* The bytes up to the end of a struct's last field, or all the bytes of any other type. */
static size_t unpadded_size(const clobj_type *type) {
  const clobj_layout *layout = clobj_type_layout(type);
  if (layout->kind != CLOBJ_TYPE_STRUCT || layout->count == 0)
    return layout->size;
  const clobj_field *last = &layout->fields[layout->count - 1];
  return last->offset + unpadded_size(last->type);
}

/* rusticl 22 accepts a struct only without the padding at its end. Returns whether that worked. */
static bool retry_unpadded(clobj_kernel *kernel, size_t index, const void *value, size_t size) {
  const clobj_type *type = parameter_at(kernel, index)->type;
  if (!kernel->child.device->platform->is_rusticl || !type || unpadded_size(type) >= size)
    return false;
  return set_in_driver(kernel, index, unpadded_size(type), value, NULL) == CLOBJ_OK;
}

/* Sets an argument that is passed by value. If the value is unchanged, the driver is not called. */
static inline clobj_status set_value_in_driver(clobj_kernel *kernel, size_t index,
                                               const void *value, size_t size, clobj_error *error) {
  clobj_slot *slot = &kernel->slots[index];
  bool small = size <= sizeof slot->value;

  /* The usual size has a branch of its own, because a memcpy of a constant size needs no call. */
  uint64_t bits = 0;
  if (size == sizeof(uint32_t))
    memcpy(&bits, value, sizeof(uint32_t));
  else if (small)
    memcpy(&bits, value, size);
  if (small && slot->size == size && slot->value == bits && !kernel->shared)
    return CLOBJ_OK;

  clobj_status status = set_in_driver(kernel, index, size, value, error);
  if (status != CLOBJ_OK && !retry_unpadded(kernel, index, value, size))
    return status;

  clobj_kernel_record_argument(kernel, index, NULL);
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
    return name_parameter(
        kernel, index,
        CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_TYPE, CL_INVALID_ARG_VALUE, "%s", dropped->reason),
        error);

  const char *reason = kernel->program->source_error;
  clobj_error_set(error, CLOBJ_ERROR_TYPE, CL_INVALID_ARG_VALUE,
                  "its type is not known, so %s cannot be converted; give a typed value, such as "
                  "value(\"float\", 2.5)%s%s",
                  given, reason ? ". The source was not read: " : "", reason ? reason : "");
  return name_parameter(kernel, index, CLOBJ_ERROR_TYPE, error);
}

/* Whether the kernel has such a parameter, and its slot is known to match the driver's state. */
static bool slot_is_current(const clobj_kernel *kernel, size_t index) {
  return index < kernel->interface.signature.count && !kernel->shared;
}

/* Kept out of line, so that an unchanged argument costs a few comparisons. */
__attribute__((noinline)) static clobj_status
change_number(clobj_kernel *kernel, size_t index, clobj_number number, clobj_error *error) {
  const clobj_layout *layout = slot_is_current(kernel, index) ? kernel->slots[index].layout : NULL;
  if (!layout) {
    const clobj_type *type;
    CLOBJ_TRY(clobj_kernel_value_type(kernel, index, "a number", &type, error));
    layout = clobj_type_layout(type);
    if (layout->kind != CLOBJ_TYPE_SCALAR)
      return refuse(kernel, index, "a single number", NULL, error);
  }

  uint64_t value;
  CLOBJ_TRY(name_parameter(kernel, index, clobj_number_store(number, layout->scalar, &value, error),
                           error));
  CLOBJ_TRY(set_value_in_driver(kernel, index, &value, layout->size, error));
  kernel->slots[index].layout = layout;
  kernel->slots[index].number = number;
  return CLOBJ_OK;
}

clobj_status clobj_kernel_set_number(clobj_kernel *kernel, size_t index, clobj_number number,
                                     clobj_error *error) {
  bool unchanged = slot_is_current(kernel, index) && kernel->slots[index].layout &&
                   kernel->slots[index].number.kind == number.kind &&
                   kernel->slots[index].number.as_unsigned == number.as_unsigned;
  return unchanged ? CLOBJ_OK : change_number(kernel, index, number, error);
}

/* Finds out whether an unknown parameter is a pointer, by setting it to null: the driver accepts
 * that only for a pointer. If it does, the earlier argument is gone, so the slot becomes unset. */
static bool takes_pointer(clobj_kernel *kernel, size_t index) {
  if (CLOBJ_CALL(NULL, clSetKernelArg, clobj_handle(kernel), (cl_uint)index, sizeof(cl_mem),
                 NULL) != CLOBJ_OK)
    return false;
  clobj_kernel_record_argument(kernel, index, NULL);
  kernel->slots[index].set = false;
  kernel->unset_count++;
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

  /* Without a type, any size but 0 is accepted. */
  size_t wanted = size;
  if (parameter->type)
    wanted = clobj_type_size(parameter->type);
  else if (size == 0)
    wanted = 1;
  if (size != wanted)
    return name_parameter(kernel, index,
                          CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_ARG_SIZE,
                                          "takes %zu bytes, not %zu", wanted, size),
                          error);

  if (is_unknown(parameter) && size == sizeof(cl_mem) && takes_pointer(kernel, index))
    return name_parameter(kernel, index,
                          CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_TYPE, CL_INVALID_ARG_VALUE,
                                          "is a pointer, and cannot take %s", given),
                          error);
  return set_value_in_driver(kernel, index, value, size, error);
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

  /* If the device lays the type out differently from libclang, a typed buffer is refused. Its type
   * was most likely written to match libclang's layout. */
  const clobj_unknown_type *dropped = parameter->type ? NULL : dropped_type(kernel, index);
  if (global && type && dropped && dropped->differs)
    return name_parameter(kernel, index,
                          CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_TYPE, CL_INVALID_ARG_VALUE,
                                          "%s, or give a %s of raw bytes", dropped->reason, noun),
                          error);

  if (is_unknown(parameter) || (global && (!type || !has_exact_type(parameter))))
    return CLOBJ_OK;

  /* The scalars are the same. But packed numbers must not be given for a vector of three, which has
   * the size of four: the kernel would run past the end of the buffer. */
  if (global && clobj_type_serves(type, parameter->type))
    return name_parameter(kernel, index, clobj_check_elements(parameter->type, type, error), error);

  char given[MAX_NOUN_BYTES];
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
  return name_parameter(kernel, index, CLOBJ_ERROR_UNSUPPORTED, error);
}

/* The kind of parameter that takes an object of this class; CLOBJ_PARAMETER_OTHER if none does. */
static clobj_parameter_kind parameter_kind_for(clobj_class id) {
  switch (id) {
  case CLOBJ_CLASS_BUFFER:
    return CLOBJ_PARAMETER_POINTER;
  case CLOBJ_CLASS_IMAGE:
    return CLOBJ_PARAMETER_IMAGE;
  case CLOBJ_CLASS_SAMPLER:
    return CLOBJ_PARAMETER_SAMPLER;
  case CLOBJ_CLASS_PIPE:
    return CLOBJ_PARAMETER_PIPE;
  default:
    return CLOBJ_PARAMETER_OTHER;
  }
}

/* Fails unless the parameter takes an object of this class and type. */
static clobj_status check_object_type(const clobj_kernel *kernel, size_t index, const void *object,
                                      clobj_error *error) {
  const clobj_parameter *parameter = parameter_at(kernel, index);
  const clobj_memory *memory = object;
  clobj_parameter_kind kind = parameter_kind_for(clobj_class_of(object));
  if (kind == CLOBJ_PARAMETER_POINTER)
    return clobj_kernel_check_pointer(kernel, index, memory->type, "buffer", error);

  if (kind == CLOBJ_PARAMETER_OTHER || (kind != parameter->kind && !is_unknown(parameter))) {
    char given[MAX_NOUN_BYTES];
    snprintf(given, sizeof given, "an object of class %s",
             clobj_class_name(clobj_class_of(object)));
    return refuse(kernel, index, given, NULL, error);
  }

  if (parameter->kind == CLOBJ_PARAMETER_SAMPLER)
    return check_type_name(kernel, index, error);
  if (parameter->kind == CLOBJ_PARAMETER_IMAGE) {
    CLOBJ_TRY(check_type_name(kernel, index, error));
    return check_image(kernel, index, memory, error);
  }

  bool is_typed_pipe = parameter->kind == CLOBJ_PARAMETER_PIPE && has_exact_type(parameter);
  if (is_typed_pipe && memory->type && !clobj_type_equal(parameter->type, memory->type))
    return refuse(kernel, index, "a pipe", memory->type, error);
  return CLOBJ_OK;
}

static clobj_status check_object(const clobj_kernel *kernel, size_t index, const void *object,
                                 clobj_error *error) {
  CLOBJ_TRY(check_object_type(kernel, index, object, error));
  clobj_status status =
      clobj_child_check(kernel->child.context, object, clobj_class_of(object), error);
  return name_parameter(kernel, index, status, error);
}

__attribute__((noinline)) static clobj_status change_object(clobj_kernel *kernel, size_t index,
                                                            void *object, clobj_error *error) {
  if (object && clobj_class_of(object) == CLOBJ_CLASS_POINTER)
    return clobj_kernel_set_pointer(kernel, index, object, error);
  CLOBJ_TRY(clobj_kernel_check_index(kernel, index, error));
  if (object)
    CLOBJ_TRY(check_object(kernel, index, object, error));
  else
    CLOBJ_TRY(clobj_kernel_check_pointer(kernel, index, NULL, "null pointer", error));

  void *handle = object ? clobj_handle(object) : NULL;
  CLOBJ_TRY(set_in_driver(kernel, index, sizeof handle, &handle, error));
  clobj_kernel_record_argument(kernel, index, object);
  return CLOBJ_OK;
}

clobj_status clobj_kernel_set_object(clobj_kernel *kernel, size_t index, void *object,
                                     clobj_error *error) {
  bool unchanged = slot_is_current(kernel, index) && object &&
                   kernel->slots[index].object == object &&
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
  if (bytes && slot->local_bytes == bytes && !kernel->shared)
    return CLOBJ_OK;

  cl_ulong max_bytes = 0;
  for (size_t i = 0; i < kernel->program->device_count; i++) {
    cl_ulong offered = clobj_device_facts_of(kernel->program->devices[i])->local_memory;
    if (offered > max_bytes)
      max_bytes = offered;
  }

  /* A size below that of one element is probably a count of elements, given by mistake. */
  size_t min_bytes = parameter->type ? clobj_type_size(parameter->type) : 1;
  if (bytes == 0 || bytes < min_bytes || bytes > max_bytes)
    return name_parameter(
        kernel, index,
        CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_ARG_SIZE,
                        "local memory can have %zu to %llu bytes on this device, not %zu",
                        min_bytes, (unsigned long long)max_bytes, bytes),
        error);

  CLOBJ_TRY(set_in_driver(kernel, index, bytes, NULL, error));
  clobj_kernel_record_argument(kernel, index, NULL);
  slot->local_bytes = bytes;
  kernel->limits_device = NULL;
  return CLOBJ_OK;
}
