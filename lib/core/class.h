/* What the library needs to know about each class of object. */
#ifndef CLOBJ_CORE_CLASS_H
#define CLOBJ_CORE_CLASS_H

#include <clobj/base.h>

typedef struct clobj_class_properties {
  const char *name;
  bool uses_driver; /* destroying an object may call the driver, which is unsafe after a fork */
  bool is_child;    /* an object belongs to a context, and its struct begins with a clobj_child */
} clobj_class_properties;

const clobj_class_properties *clobj_class_properties_of(clobj_class id);

#endif
