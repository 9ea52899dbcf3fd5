/* A queue's commands for shared memory. Each takes two arguments and then its options. */
#include "object/extended.h"

#include <clobj/pointer.h>

enum { OPTIONS = 4 };

#define RANGE_KEYS BIND_KEYS("offset", "size", BIND_ENQUEUE_KEYS)

typedef struct call {
  clobj_queue *queue;
  clobj_pointer *pointer;
  clobj_enqueue how;
  size_t offset, size;
} call;

/* Leaves the first result on top of the stack. */
static call begin(lua_State *L, int pointer, const char *const keys[]) {
  bind_drop_shape(L);
  bind_arity(L, OPTIONS);
  call it = {.queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE)};
  it.pointer = bind_check(L, pointer, CLOBJ_CLASS_POINTER);
  it.how = bind_enqueue(L, OPTIONS, keys);
  it.offset = bind_option_size(L, OPTIONS, "offset", 0);
  it.size = bind_option_size(L, OPTIONS, "size", CLOBJ_WHOLE);
  return it;
}

static const clobj_type *type_of(const call *it) {
  return clobj_pointer_allocation(it->pointer)->type;
}

static int read_pointer(lua_State *L) {
  call it = begin(L, 2, RANGE_KEYS);
  bool fresh = lua_isnil(L, 3);
  if (fresh)
    BIND_TRY(L, clobj_pointer_create_array(it.pointer, it.offset, it.size,
                                           bind_new(L, CLOBJ_CLASS_ARRAY), &error));
  else
    lua_pushvalue(L, 3);
  clobj_array *array = bind_check(L, -1, CLOBJ_CLASS_ARRAY);
  BIND_TRY(L, clobj_queue_read_pointer(it.queue, it.pointer, it.offset, it.size, array, &it.how,
                                       &error));
  bind_charge(L, fresh ? clobj_array_nbytes(array) : 0);
  return 2;
}

static int write_pointer(lua_State *L) {
  call it = begin(L, 2, RANGE_KEYS);
  clobj_array *array = bind_host_data(L, 3, type_of(&it));
  BIND_TRY(L, clobj_queue_write_pointer(it.queue, it.pointer, it.offset, it.size, array, &it.how,
                                        &error));
  return 1;
}

static int copy(lua_State *L) {
  clobj_pointer *source = bind_test(L, 3, CLOBJ_CLASS_POINTER);
  call it = begin(L, source ? 3 : 2, BIND_KEYS("size", BIND_ENQUEUE_KEYS));
  clobj_array *target = bind_test(L, 2, CLOBJ_CLASS_ARRAY);
  if (!source)
    BIND_TRY(L, clobj_queue_write_pointer(it.queue, it.pointer, 0, it.size,
                                          bind_host_data(L, 3, type_of(&it)), &it.how, &error));
  else if (target)
    BIND_TRY(L, clobj_queue_read_pointer(it.queue, source, 0, it.size, target, &it.how, &error));
  else
    BIND_TRY(L, clobj_queue_copy_pointer(it.queue, source, 0, bind_check(L, 2, CLOBJ_CLASS_POINTER),
                                         0, it.size, &it.how, &error));
  return 1;
}

static int fill(lua_State *L) {
  call it = begin(L, 2, RANGE_KEYS);
  clobj_array *pattern = bind_fill_pattern(L, 3, type_of(&it));
  BIND_TRY(L, clobj_queue_fill_pointer(it.queue, it.pointer, it.offset, it.size, pattern, &it.how,
                                       &error));
  return 1;
}

static int map(lua_State *L) {
  call it = begin(L, 2, RANGE_KEYS);
  cl_map_flags flags = bind_map_flags(L, 3);
  BIND_TRY(L, clobj_queue_map_pointer(it.queue, it.pointer, it.offset, it.size, flags,
                                      bind_new(L, CLOBJ_CLASS_ARRAY), &it.how, &error));
  return 2;
}

static int unmap(lua_State *L) {
  bind_refuse_finalizer(L, "unmap a view");
  call it = begin(L, 2, BIND_KEYS(BIND_ENQUEUE_KEYS));
  BIND_TRY(L, clobj_queue_unmap_pointer(it.queue, it.pointer, bind_check(L, 3, CLOBJ_CLASS_ARRAY),
                                        &it.how, &error));
  return 1;
}

static int migrate(lua_State *L) {
  bind_arity(L, 3);
  lua_pushvalue(L, 3);
  call it = begin(L, 2, BIND_KEYS("flags", BIND_ENQUEUE_KEYS));
  cl_bitfield flags = bind_option_flags(L, OPTIONS, "flags", CLOBJ_NAMES_MIGRATION_FLAGS, 0);
  BIND_TRY(L, clobj_queue_migrate_pointer(it.queue, it.pointer, flags, &it.how, &error));
  return 1;
}

void bind_open_pointer_transfers(lua_State *L) {
  static const luaL_Reg methods[] = {{"enqueue_read_pointer", read_pointer},
                                     {"enqueue_write_pointer", write_pointer},
                                     {"enqueue_svm_memcpy", copy},
                                     {"enqueue_memcpy_intel", copy},
                                     {"enqueue_svm_memfill", fill},
                                     {"enqueue_mem_fill_intel", fill},
                                     {"enqueue_svm_map", map},
                                     {"enqueue_svm_unmap", unmap},
                                     {"enqueue_svm_migrate_mem", migrate},
                                     {"enqueue_migrate_mem_intel", migrate},
                                     {NULL, NULL}};
  bind_add_methods(L, CLOBJ_CLASS_QUEUE, methods);
}
