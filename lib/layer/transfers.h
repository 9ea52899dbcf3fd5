/* Times the commands that move data, and keeps them from coming between a launch and its copies. */
#ifndef CLOBJ_LAYER_TRANSFERS_H
#define CLOBJ_LAYER_TRANSFERS_H

#include "layer/layer.h"

void transfers_install(cl_icd_dispatch *functions);

#endif
