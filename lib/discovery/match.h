/* What the library's own programs ask of the device matcher. */
#ifndef CLOBJ_DISCOVERY_MATCH_H
#define CLOBJ_DISCOVERY_MATCH_H

#include <clobj/selector.h>

/* Whether a selector's text, or OPENCL_DEVICE in its place, has `word` in it, in any case. */
bool clobj_selector_mentions(const clobj_selector *selector, const char *word);

#endif
