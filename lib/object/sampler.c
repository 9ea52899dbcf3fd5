/* The Sampler class. */
#include "object/sampler.h"

#include <clobj/names.h>

#include "tracking/deferred.h"

struct clobj_sampler {
  clobj_child child;
  clobj_sampler *clamping; /* made when it is first needed */
};

static void release_handle(void *handle) { clReleaseSampler(handle); }

/* The driver does not retain a sampler for a launch, so its release waits for the commands in
 * flight. */
static void destroy(void *object) {
  clobj_child *sampler = object;
  clobj_release(((clobj_sampler *)object)->clamping);
  if (sampler->object.handle)
    clobj_context_defer(sampler->context, release_handle, sampler->object.handle);
  clobj_release(sampler->context);
}

static clobj_status check_arguments(const clobj_context *context, bool normalized_coords,
                                    cl_addressing_mode addressing, cl_filter_mode filter,
                                    clobj_error *error) {
  const char *mode = clobj_name_of(CLOBJ_NAMES_ADDRESSING_MODE, addressing);
  if (!mode || !clobj_name_of(CLOBJ_NAMES_FILTER_MODE, filter))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "a sampler takes a CL_ADDRESS_ constant and a CL_FILTER_ constant");
  if (!normalized_coords &&
      (addressing == CL_ADDRESS_REPEAT || addressing == CL_ADDRESS_MIRRORED_REPEAT))
    return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_VALUE, CL_INVALID_VALUE,
                           "the addressing mode %s needs normalized_coords", mode);

  for (size_t i = 0; i < context->device_count; i++)
    if (clobj_device_facts_of(context->devices[i])->dialect.images)
      return CLOBJ_OK;
  return clobj_device_require(context->devices[0], 0, "image support", "a sampler", error);
}

clobj_status clobj_sampler_create(clobj_context *context, bool normalized_coords,
                                  cl_addressing_mode addressing, cl_filter_mode filter,
                                  clobj_sampler **sampler, clobj_error *error) {
  CLOBJ_TRY(clobj_fork_check(error));
  CLOBJ_TRY(check_arguments(context, normalized_coords, addressing, filter, error));
  clobj_sampler *self =
      clobj_child_create(context, CLOBJ_CLASS_SAMPLER, sizeof *self, destroy, error);
  if (!self)
    return CLOBJ_ERROR_MEMORY;

  cl_int code;
  self->child.object.handle =
      clCreateSampler(clobj_handle(context), normalized_coords, addressing, filter, &code);
  return clobj_object_finish(clobj_driver_status(code, "clCreateSampler", error), self, sampler);
}

clobj_status clobj_sampler_clamping(clobj_sampler *sampler, clobj_sampler **clamping,
                                    clobj_error *error) {
  cl_sampler handle = clobj_handle(sampler);
  cl_addressing_mode addressing;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetSamplerInfo, &addressing, handle, CL_SAMPLER_ADDRESSING_MODE));
  if (addressing == CL_ADDRESS_NONE && !sampler->clamping) {
    cl_bool normalized;
    cl_filter_mode filter;
    CLOBJ_TRY(
        CLOBJ_QUERY(error, clGetSamplerInfo, &normalized, handle, CL_SAMPLER_NORMALIZED_COORDS));
    CLOBJ_TRY(CLOBJ_QUERY(error, clGetSamplerInfo, &filter, handle, CL_SAMPLER_FILTER_MODE));
    CLOBJ_TRY(clobj_sampler_create(sampler->child.context, normalized, CL_ADDRESS_CLAMP_TO_EDGE,
                                   filter, &sampler->clamping, error));
  }
  *clamping = sampler->clamping ? sampler->clamping : sampler;
  return CLOBJ_OK;
}

clobj_status clobj_sampler_wrap(clobj_owner *owner, cl_sampler handle, clobj_sampler **sampler,
                                clobj_error *error) {
  cl_context context_handle;
  clobj_context *context;
  CLOBJ_TRY(CLOBJ_CALL(error, clGetSamplerInfo, handle, CL_SAMPLER_CONTEXT, sizeof(cl_context),
                       &context_handle, NULL));
  CLOBJ_TRY(clobj_context_wrap(owner, context_handle, &context, error));
  clobj_sampler *self =
      clobj_child_create(context, CLOBJ_CLASS_SAMPLER, sizeof *self, destroy, error);
  clobj_release(context);
  if (!self)
    return CLOBJ_ERROR_MEMORY;

  clobj_status status = CLOBJ_CALL(error, clRetainSampler, handle);
  if (status == CLOBJ_OK)
    self->child.object.handle = handle;
  return clobj_object_finish(status, self, sampler);
}
