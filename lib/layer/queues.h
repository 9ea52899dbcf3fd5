/* Turns profiling on in every queue, and hides that from an application that did not ask for it. */
#ifndef CLOBJ_LAYER_QUEUES_H
#define CLOBJ_LAYER_QUEUES_H

#include "layer/layer.h"

void queues_install(cl_icd_dispatch *functions);

/* NULL if the handle is no queue. */
cl_device_id queues_device(cl_command_queue queue);

/* Whether the queue has profiling only because the layer added it. */
bool queues_hides_profiling(cl_command_queue queue);

#endif
