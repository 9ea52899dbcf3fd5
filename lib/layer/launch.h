/* Counts every launch, and captures the chosen ones. */
#ifndef CLOBJ_LAYER_LAUNCH_H
#define CLOBJ_LAYER_LAUNCH_H

#include "layer/layer.h"

void launch_install(cl_icd_dispatch *functions);

#endif
