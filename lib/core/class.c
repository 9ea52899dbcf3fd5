/* The table of classes. To add a class, put its constant last in clobj_class, just before
 * CLOBJ_CLASS_COUNT, and give it a row here. Nothing depends on the order of the constants. */
#include "core/class.h"

#include "core/object.h"

#include <limits.h>

static const clobj_class_properties classes[] = {
    [CLOBJ_CLASS_OWNER] = {.name = "Owner"},
    [CLOBJ_CLASS_PLATFORM] = {.name = "Platform", .uses_driver = true},
    [CLOBJ_CLASS_DEVICE] = {.name = "Device", .uses_driver = true},
    [CLOBJ_CLASS_CONTEXT] = {.name = "Context", .uses_driver = true, .is_child = true},
    [CLOBJ_CLASS_QUEUE] = {.name = "CommandQueue", .uses_driver = true, .is_child = true},
    [CLOBJ_CLASS_PROGRAM] = {.name = "Program", .uses_driver = true, .is_child = true},
    [CLOBJ_CLASS_KERNEL] = {.name = "Kernel", .uses_driver = true, .is_child = true},
    [CLOBJ_CLASS_ARG] = {.name = "Kernel.Arg", .uses_driver = true, .is_child = true},
    [CLOBJ_CLASS_BUFFER] = {.name = "Buffer", .uses_driver = true, .is_child = true},
    [CLOBJ_CLASS_IMAGE] = {.name = "Image", .uses_driver = true, .is_child = true},
    [CLOBJ_CLASS_PIPE] = {.name = "Pipe", .uses_driver = true, .is_child = true},
    [CLOBJ_CLASS_SAMPLER] = {.name = "Sampler", .uses_driver = true, .is_child = true},
    [CLOBJ_CLASS_POINTER] = {.name = "Pointer", .uses_driver = true, .is_child = true},
    [CLOBJ_CLASS_EVENT] = {.name = "Event", .uses_driver = true, .is_child = true},
    [CLOBJ_CLASS_TYPE] = {.name = "Type"},
    [CLOBJ_CLASS_ARRAY] = {.name = "Array"},
    [CLOBJ_CLASS_SOURCE] = {.name = "Source"},
    [CLOBJ_CLASS_WORKER] = {.name = "Worker"},
    [CLOBJ_CLASS_FENCE] = {.name = "Fence"},
};

_Static_assert(COUNT_OF(classes) == CLOBJ_CLASS_COUNT, "every class needs a row in this table");
_Static_assert(CLOBJ_CLASS_COUNT < sizeof(unsigned) * CHAR_BIT,
               "clobj_query.classes needs a bit for every class");

const clobj_class_properties *clobj_class_properties_of(clobj_class id) { return &classes[id]; }

const char *clobj_class_name(clobj_class id) {
  return (size_t)id < COUNT_OF(classes) ? classes[id].name : NULL;
}
