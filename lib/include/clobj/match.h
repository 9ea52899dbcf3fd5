/* Choosing devices by name, number and type. */
#ifndef CLOBJ_MATCH_H
#define CLOBJ_MATCH_H

#include <clobj/device.h>
#include <clobj/selector.h>

CLOBJ_BEGIN_API

/* Lists the devices that match, simulators last; the caller frees the list. A simulator claims
 * every type, so has one here only when it is named or alone. `index` is not used. Where nothing
 * matches, fails with CLOBJ_ERROR_LOOKUP and lists the known devices. */
clobj_status clobj_device_list(const clobj_selector *selector, clobj_device ***devices,
                               size_t *count, clobj_error *error);

/* Chooses one from that list: a whole name before a part, then a GPU, then a CPU. Where the
 * selector has no text and no index, OPENCL_DEVICE stands in for its `name`. */
clobj_status clobj_device_find(const clobj_selector *selector, clobj_device **device,
                               clobj_error *error);

/* Where the selector that chose a device fits others as well, returns a sentence that names them
 * and says how to choose; the caller frees it. Otherwise, and where the selector and OPENCL_DEVICE
 * ask for nothing, returns NULL. */
char *clobj_device_ambiguity(const clobj_selector *selector, const clobj_device *chosen);

clobj_description clobj_device_describe(const clobj_device *device);

/* The two functions above, over `count` descriptions. `matches` has room for as many indices. */
clobj_status clobj_match_list(const clobj_selector *selector, const clobj_description *known,
                              size_t count, size_t *matches, size_t *found, clobj_error *error);
clobj_status clobj_match_find(const clobj_selector *selector, const clobj_description *known,
                              size_t count, size_t *match, clobj_error *error);

CLOBJ_END_API
#endif
