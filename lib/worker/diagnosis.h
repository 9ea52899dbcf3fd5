/* Why an installed driver gives no device. The ICD loader passes over such a one in silence. */
#ifndef CLOBJ_WORKER_DIAGNOSIS_H
#define CLOBJ_WORKER_DIAGNOSIS_H

#include "worker/job.h"

/* Adds a sentence to a list for each such driver. The loader must have started. */
void diagnose_drivers(json_object *problems);

#endif
