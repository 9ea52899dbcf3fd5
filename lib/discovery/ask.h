/* Asking a driver about a platform or a device, for replies whose size is not known beforehand. */
#ifndef CLOBJ_DISCOVERY_ASK_H
#define CLOBJ_DISCOVERY_ASK_H

#include "driver/driver.h"

/* Asks a device, or the platform if `device` is NULL. `reply` points to a pointer, which receives
 * memory that the caller frees. A NUL follows the reply; `size`, unless NULL, does not count it. */
clobj_status clobj_ask(cl_platform_id platform, cl_device_id device, cl_uint query, void *reply,
                       size_t *size, clobj_error *error);

/* Asks for a text such as "OpenCL 1.2 ...", and stores its version as a number such as 120. */
clobj_status clobj_ask_version(cl_platform_id platform, cl_device_id device, cl_uint query,
                               unsigned *version, clobj_error *error);

/* Whether `word` is in a reply that is a list of words with spaces between. */
bool clobj_has_word(const char *list, const char *word);

#endif
