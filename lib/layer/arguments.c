#include "layer/arguments.h"
#include "layer/table.h"

#include <clobj/names.h>

#include <stdio.h>

enum { MAX_NAME_BYTES = 1024 };

static const char OUT_OF_MEMORY[] = "the host ran out of memory";

/* A memory object that is an argument. */
typedef struct memory_use {
  cl_mem memory; /* NULL if the argument is none */
  cl_mem_object_type type;
  cl_mem root; /* the object that owns its memory, which may be itself */
  size_t offset, size;
  size_t first; /* the lowest index among the arguments that share its region */
  size_t region;
} memory_use;

/* An argument's bytes as a handle, if the application has one of that kind with these bytes. */
static void *as_handle(const kernel_argument *argument, handle_kind kind) {
  void *handle;
  if (argument->kind != ARGUMENT_BYTES || argument->size != sizeof handle)
    return NULL;
  memcpy(&handle, argument->bytes, sizeof handle);
  return table_find(kind, handle) ? handle : NULL;
}

static void put_name(json_object *object, const char *key, clobj_names group, cl_ulong value) {
  const char *name = clobj_name_of(group, value);
  clobj_put_text(object, key, name ? name : "unknown");
}

static void put_bytes(json_object *object, const kernel_argument *argument) {
  char *digits = clobj_allocate(argument->size + 1, 2, NULL);
  for (size_t i = 0; digits && i < argument->size; i++)
    snprintf(digits + 2 * i, sizeof "ff", "%02x", argument->bytes[i]);
  if (digits)
    clobj_put_text(object, "bytes", digits);
  free(digits);
}

static void put_sampler(json_object *object, cl_sampler sampler) {
  cl_bool normalized;
  cl_addressing_mode addressing;
  cl_filter_mode filter;
  if (!QUERY(clGetSamplerInfo, &normalized, sampler, CL_SAMPLER_NORMALIZED_COORDS) ||
      !QUERY(clGetSamplerInfo, &addressing, sampler, CL_SAMPLER_ADDRESSING_MODE) ||
      !QUERY(clGetSamplerInfo, &filter, sampler, CL_SAMPLER_FILTER_MODE))
    return;

  json_object *description = clobj_put(object, "sampler", json_object_new_object());
  clobj_put_flag(description, "normalized", normalized);
  put_name(description, "addressing", CLOBJ_NAMES_ADDRESSING_MODE, addressing);
  put_name(description, "filter", CLOBJ_NAMES_FILTER_MODE, filter);
}

static cl_mem parent_of(cl_mem memory) {
  cl_mem parent = NULL;
  driver.clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
  return parent;
}

static bool is_buffer(const memory_use *use) { return use->type == CL_MEM_OBJECT_BUFFER; }

/* Finds where a memory object lies in the one that owns its memory. */
static const char *locate(memory_use *use) {
  if (!QUERY(clGetMemObjectInfo, &use->type, use->memory, CL_MEM_TYPE) ||
      !QUERY(clGetMemObjectInfo, &use->size, use->memory, CL_MEM_SIZE))
    return "the driver does not describe one of its memory objects";
  if (use->type == CL_MEM_OBJECT_PIPE)
    return "it takes a pipe, whose contents the host cannot read";

  use->root = use->memory;
  for (cl_mem parent; (parent = parent_of(use->root)) && parent != use->root; use->root = parent) {
    size_t offset = 0;
    if (QUERY(clGetMemObjectInfo, &offset, use->root, CL_MEM_OFFSET))
      use->offset += offset;
  }
  return NULL;
}

static bool overlap(const memory_use *a, const memory_use *b) {
  if (!a->memory || !b->memory || a->root != b->root)
    return false;
  return a->memory == b->memory ||
         (a->offset < b->offset + b->size && b->offset < a->offset + a->size);
}

/* Gives all the uses that overlap, also by way of others, the same `first`. */
static const char *group_uses(memory_use *uses, size_t count) {
  for (size_t i = 0; i < count; i++) {
    uses[i].first = i;
    for (size_t j = 0; j < i; j++) {
      if (!overlap(&uses[i], &uses[j]))
        continue;
      if (uses[i].memory != uses[j].memory && !(is_buffer(&uses[i]) && is_buffer(&uses[j])))
        return "one of its images shares memory with another argument";

      size_t lower = uses[i].first < uses[j].first ? uses[i].first : uses[j].first;
      size_t higher = uses[i].first + uses[j].first - lower;
      for (size_t k = 0; k <= i; k++)
        if (uses[k].first == higher)
          uses[k].first = lower;
    }
  }
  return NULL;
}

static bool is_readable(cl_mem memory) {
  cl_mem_flags flags = 0;
  return QUERY(clGetMemObjectInfo, &flags, memory, CL_MEM_FLAGS) &&
         !(flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY));
}

/* The queries for an image's sides, in the order of its coordinates. Returns how many there are. */
static size_t side_queries(cl_mem_object_type type, cl_image_info queries[3]) {
  size_t rank = 0;
  queries[rank++] = CL_IMAGE_WIDTH;
  if (type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
      type == CL_MEM_OBJECT_IMAGE3D)
    queries[rank++] = CL_IMAGE_HEIGHT;
  if (type == CL_MEM_OBJECT_IMAGE3D)
    queries[rank++] = CL_IMAGE_DEPTH;
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
    queries[rank++] = CL_IMAGE_ARRAY_SIZE;
  return rank;
}

static const char *make_image_region(const memory_use *use, memory_region *region,
                                     json_object *description) {
  static const char no_answer[] = "the driver does not describe one of its images";
  *region = (memory_region){use->memory, .extent = {1, 1, 1}, is_readable(use->memory)};
  cl_image_format format;
  if (!QUERY(clGetImageInfo, &format, use->memory, CL_IMAGE_FORMAT) ||
      !QUERY(clGetImageInfo, &region->size, use->memory, CL_IMAGE_ELEMENT_SIZE))
    return no_answer;

  json_object *image = clobj_put(description, "image", json_object_new_object());
  put_name(image, "kind", CLOBJ_NAMES_MEM_TYPE, use->type);
  put_name(image, "order", CLOBJ_NAMES_CHANNEL_ORDER, format.image_channel_order);
  put_name(image, "type", CLOBJ_NAMES_CHANNEL_TYPE, format.image_channel_data_type);

  cl_image_info queries[3];
  size_t rank = side_queries(use->type, queries);
  json_object *shape = clobj_put(image, "shape", json_object_new_array());
  for (size_t axis = 0; axis < rank; axis++) {
    if (!QUERY(clGetImageInfo, &region->extent[axis], use->memory, queries[axis]))
      return no_answer;
    region->size *= region->extent[axis];
    clobj_put_integer(shape, NULL, (int64_t)region->extent[axis]);
  }
  return region->size > 0 ? NULL : no_answer;
}

/* The range that covers all the uses in the group of uses[first]. */
static memory_region make_buffer_region(const memory_use *uses, size_t count, size_t first) {
  size_t start = uses[first].offset, end = start;
  for (const memory_use *use = uses; use < uses + count; use++) {
    if (use->first == first && use->offset < start)
      start = use->offset;
    if (use->first == first && use->offset + use->size > end)
      end = use->offset + use->size;
  }

  /* The application may have released the root, and Intel's runtime then refuses its handle. */
  for (const memory_use *use = uses; use < uses + count; use++)
    if (use->first == first && use->size == end - start)
      return (memory_region){use->memory, 0, use->size, start,
                             .is_readable = is_readable(use->memory)};

  cl_mem root = uses[first].root;
  return (memory_region){root, start, end - start, start, .is_readable = is_readable(root)};
}

static const char *make_regions(memory_use *uses, size_t use_count, json_object *entry,
                                memory_region *regions, size_t *count) {
  json_object *list = clobj_put(entry, "regions", json_object_new_array());
  for (size_t i = 0; i < use_count; i++) {
    if (uses[i].first != i)
      uses[i].region = uses[uses[i].first].region;
    if (uses[i].first != i || !uses[i].memory)
      continue;

    uses[i].region = (*count)++;
    memory_region *region = &regions[uses[i].region];
    json_object *description = clobj_put(list, NULL, json_object_new_object());
    const char *refusal = NULL;
    if (is_buffer(&uses[i]))
      *region = make_buffer_region(uses, use_count, i);
    else
      refusal = make_image_region(&uses[i], region, description);
    if (refusal)
      return refusal;
    clobj_put_integer(description, "size", (int64_t)region->size);
  }
  return NULL;
}

static const char *find_uses(const kernel_entry *kernel, memory_use *uses) {
  if (kernel->uses_shared_pointers)
    return "it follows shared pointers (SVM or USM), whose extent is not known";

  for (cl_uint i = 0; i < kernel->argument_count; i++) {
    if (kernel->arguments[i].kind == ARGUMENT_SHARED_POINTER)
      return "it takes a shared pointer (SVM or USM), whose extent is not known";
    if (kernel->arguments[i].kind == ARGUMENT_UNKNOWN)
      return "one of its arguments was set through an extension";

    uses[i].memory = as_handle(&kernel->arguments[i], HANDLE_MEMORY);
    const char *refusal = uses[i].memory ? locate(&uses[i]) : NULL;
    if (refusal)
      return refusal;
  }
  return group_uses(uses, kernel->argument_count);
}

static void put_argument(json_object *list, const kernel_argument *argument, const memory_use *use,
                         const memory_region *regions) {
  json_object *description = clobj_put(list, NULL, json_object_new_object());
  clobj_put_integer(description, "size", (int64_t)argument->size);
  if (argument->kind == ARGUMENT_BYTES)
    put_bytes(description, argument);

  cl_sampler sampler = as_handle(argument, HANDLE_SAMPLER);
  if (sampler)
    put_sampler(description, sampler);
  if (!use->memory)
    return;

  const memory_region *region = &regions[use->region];
  json_object *part = clobj_put(description, "memory", json_object_new_object());
  clobj_put_integer(part, "region", (int64_t)use->region + 1);
  clobj_put_integer(part, "origin", is_buffer(use) ? (int64_t)(use->offset - region->start) : 0);
  clobj_put_integer(part, "size", (int64_t)(is_buffer(use) ? use->size : region->size));
}

const char *arguments_describe(const kernel_entry *kernel, json_object *entry,
                               memory_region **regions, size_t *count) {
  size_t most = (size_t)kernel->argument_count + 1;
  memory_use *uses = calloc(most, sizeof *uses);
  *regions = calloc(most, sizeof **regions);
  *count = 0;

  const char *refusal = uses && *regions ? find_uses(kernel, uses) : OUT_OF_MEMORY;
  if (!refusal)
    refusal = make_regions(uses, kernel->argument_count, entry, *regions, count);
  if (!refusal) {
    json_object *list = clobj_put(entry, "args", json_object_new_array());
    for (cl_uint i = 0; i < kernel->argument_count; i++)
      put_argument(list, &kernel->arguments[i], &uses[i], *regions);
  }
  free(uses);
  return refusal;
}

void arguments_add_parameters(cl_kernel kernel, json_object *entry) {
  json_object *list = clobj_member(entry, "args");
  for (cl_uint i = 0; i < clobj_list_length(list); i++) {
    char name[MAX_NAME_BYTES], type[MAX_NAME_BYTES];
    cl_kernel_arg_address_qualifier space;
    cl_kernel_arg_access_qualifier access;
    if (!QUERY(clGetKernelArgInfo, &space, kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER) ||
        !QUERY(clGetKernelArgInfo, &access, kernel, i, CL_KERNEL_ARG_ACCESS_QUALIFIER) ||
        !QUERY(clGetKernelArgInfo, &type, kernel, i, CL_KERNEL_ARG_TYPE_NAME))
      return;

    json_object *parameter =
        clobj_put(json_object_array_get_idx(list, i), "parameter", json_object_new_object());
    layer_put_text(parameter, "type", type);
    put_name(parameter, "space", CLOBJ_NAMES_ADDRESS_QUALIFIER, space);
    put_name(parameter, "access", CLOBJ_NAMES_ACCESS_QUALIFIER, access);
    if (QUERY(clGetKernelArgInfo, &name, kernel, i, CL_KERNEL_ARG_NAME))
      layer_put_text(parameter, "name", name);
  }
}
