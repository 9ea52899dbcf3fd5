/* Keeps track of which handles are memory objects and samplers. clSetKernelArg is given only bytes,
 * and asking the driver about bytes that are no handle would crash it. */
#ifndef CLOBJ_LAYER_OBJECTS_H
#define CLOBJ_LAYER_OBJECTS_H

#include "layer/layer.h"

void objects_install(cl_icd_dispatch *functions);

#endif
