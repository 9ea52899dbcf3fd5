/* What a device is chosen by. */
#ifndef CLOBJ_SELECTOR_H
#define CLOBJ_SELECTOR_H

#include <clobj/base.h>

#include <CL/cl.h>
#include <stdbool.h>

/* A member that is zero asks for nothing, and a NULL selector accepts any device. A text matches a
 * whole name or a part of one, ignoring case, and may also match the vendor's name. A single digit
 * is the platform's or the device's number. */
typedef struct clobj_selector {
  const char *name; /* "0:1", a type such as "gpu", or text for either the platform or the device */
  const char *platform;
  const char *device; /* may be "0:1" too */
  cl_device_type type;
  bool indexed; /* whether to take the match at `index`, rather than the best */
  size_t index;
} clobj_selector;

/* All that matching needs to know, so that a process can choose without starting a driver. */
typedef struct clobj_description {
  const char *platform, *platform_vendor, *name, *vendor; /* the vendors may be NULL */
  size_t platform_number, number;
  cl_device_type type;
  bool simulator;
} clobj_description;

#endif
