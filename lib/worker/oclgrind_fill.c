/* Oclgrind has no setting for this. All its memory comes from one method, which takes the first
 * contents or NULL. The worker exports a function under that method's name, so the dynamic linker
 * binds Oclgrind's calls to it, and it passes them on. The name encodes the parameters: a version
 * of Oclgrind with others never calls this, and its memory then stays zeroed. */
#include "worker/oclgrind_fill.h"

#include <clobj/base.h>

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* oclgrind::Memory::allocateBuffer(size_t, cl_mem_flags, const uint8_t *), also in worker.mk. */
#define METHOD_NAME "_ZN8oclgrind6Memory14allocateBufferEmmPKh"

typedef size_t allocator(void *memory, size_t size, cl_mem_flags flags, const void *contents);

__attribute__((visibility("default"))) allocator fill_allocate __asm__(METHOD_NAME);

static atomic_uchar fill;

void fill_set(unsigned char byte) { fill = byte; }

/* The loader opens drivers privately, so RTLD_NEXT does not reach the method. The library of the
 * code that called has it, or depends on the one that does. */
static allocator *find_method(const void *caller) {
  static allocator *_Atomic known;
  if (known)
    return known;

  Dl_info about;
  void *library = dladdr(caller, &about) ? dlopen(about.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  void *address = library ? dlsym(library, METHOD_NAME) : NULL;
  if (!address)
    abort();

  allocator *method;
  memcpy(&method, &address, sizeof method);
  known = method;
  return method;
}

size_t fill_allocate(void *memory, size_t size, cl_mem_flags flags, const void *contents) {
  allocator *method = find_method(__builtin_return_address(0));
  unsigned char byte = fill;
  void *filled = contents || byte == 0 ? NULL : malloc(size);
  if (!filled)
    return method(memory, size, flags, contents);

  size_t address = method(memory, size, flags, memset(filled, byte, size));
  free(filled);
  return address;
}
