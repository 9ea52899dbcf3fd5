/* Samplers, which say how a kernel reads an image. */
#ifndef CLOBJ_SAMPLER_H
#define CLOBJ_SAMPLER_H

#include <clobj/context.h>

CLOBJ_BEGIN_API

clobj_status clobj_sampler_create(clobj_context *context, bool normalized_coords,
                                  cl_addressing_mode addressing, cl_filter_mode filter,
                                  clobj_sampler **sampler, clobj_error *error);
clobj_status clobj_sampler_wrap(clobj_owner *owner, cl_sampler handle, clobj_sampler **sampler,
                                clobj_error *error);

CLOBJ_END_API
#endif
