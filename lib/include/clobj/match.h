/* Choosing devices by name, number and type. */
#ifndef CLOBJ_MATCH_H
#define CLOBJ_MATCH_H

#include <clobj/device.h>
#include <clobj/selector.h>

CLOBJ_BEGIN_API

/* Lists the devices that match, with simulators last; the caller frees the list. A simulator claims
 * every type, so it matches a type only if it is named or if there is no other device. The
 * selector's `index` is not used. If nothing matches, this fails with CLOBJ_ERROR_LOOKUP and lists
 * the known devices. */
clobj_status clobj_device_list(const clobj_selector *selector, clobj_device ***devices,
                               size_t *count, clobj_error *error);

/* Chooses the best device of that list. A match of a whole name is better than a match of a part;
 * after that a GPU is preferred, and then a CPU. If the selector has no text and no index,
 * OPENCL_DEVICE is used as its `name`. */
clobj_status clobj_device_find(const clobj_selector *selector, clobj_device **device,
                               clobj_error *error);

/* Where the selector that chose a device fits others as well, returns a sentence that names them
 * and says how to choose; the caller frees it. Otherwise, and where the selector and OPENCL_DEVICE
 * ask for nothing, returns NULL. */
char *clobj_device_ambiguity(const clobj_selector *selector, const clobj_device *chosen);

clobj_description clobj_device_describe(const clobj_device *device);

/* As clobj_device_list and clobj_device_find, but these choose among `count` descriptions, and
 * store indices. `matches` must have room for `count` of them. */
clobj_status clobj_match_list(const clobj_selector *selector, const clobj_description *known,
                              size_t count, size_t *matches, size_t *found, clobj_error *error);
clobj_status clobj_match_find(const clobj_selector *selector, const clobj_description *known,
                              size_t count, size_t *match, clobj_error *error);

CLOBJ_END_API
#endif
