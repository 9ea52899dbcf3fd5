/* What a checked launch needs of a sampler. */
#ifndef CLOBJ_OBJECT_SAMPLER_H
#define CLOBJ_OBJECT_SAMPLER_H

#include <clobj/sampler.h>

/* Stores the sampler itself, or if it has no addressing mode, one like it that clamps to the edge.
 * That lives as long as the sampler does. */
clobj_status clobj_sampler_clamping(clobj_sampler *sampler, clobj_sampler **clamping,
                                    clobj_error *error);

#endif
