#include "layer/layer.h"

cl_icd_dispatch driver;
pthread_mutex_t layer_mutex = PTHREAD_MUTEX_INITIALIZER;
