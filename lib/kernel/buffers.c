/* The buffers among a kernel's arguments, for those who manage pooled memory. */
#include <clobj/pool.h>

#include "kernel/kernel.h"

clobj_memory *clobj_kernel_buffer_at(const clobj_kernel *kernel, size_t index) {
  if (index >= kernel->interface.signature.count)
    return NULL;
  void *object = kernel->slots[index].object;
  return object && clobj_class_of(object) == CLOBJ_CLASS_BUFFER ? object : NULL;
}

void clobj_kernel_unset_buffers(clobj_kernel *kernel) {
  for (size_t i = 0; i < kernel->interface.signature.count; i++) {
    if (!clobj_kernel_buffer_at(kernel, i))
      continue;
    clobj_kernel_record_argument(kernel, i, NULL);
    kernel->slots[i].set = false;
    kernel->unset_count++;
  }
}

void clobj_kernel_mark(clobj_kernel *kernel) { kernel->marked = true; }
bool clobj_kernel_is_marked(const clobj_kernel *kernel) { return kernel->marked; }
