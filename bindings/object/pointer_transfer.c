/* A queue's commands for shared memory. Each takes two arguments and then its options. */
#include "discovery/names.h"
#include "object/objects.h"

#include <clobj/pointer.h>

enum { OPTIONS = 4 }; /* Their stack index */

#define RANGE_KEYS BIND_KEYS("offset", "size", BIND_ENQUEUE_KEYS)

/* What every command here reads from its arguments. */
typedef struct pointer_call {
  clobj_queue *queue;
  clobj_pointer *pointer;
  clobj_enqueue enqueue;
  size_t offset, size;
} pointer_call;

/* `pointer` is the Pointer's stack index. This pushes the command's first result, its event. */
static pointer_call check_call(lua_State *L, int pointer, const char *const keys[]) {
  bind_drop_shape(L);
  bind_arity(L, OPTIONS);
  pointer_call call = {.queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE)};
  call.pointer = bind_check(L, pointer, CLOBJ_CLASS_POINTER);
  call.enqueue = bind_enqueue(L, OPTIONS, keys);
  call.offset = bind_option_size(L, OPTIONS, "offset", 0);
  call.size = bind_option_size(L, OPTIONS, "size", CLOBJ_WHOLE);
  return call;
}

static const clobj_type *type_of(const pointer_call *call) {
  return clobj_pointer_allocation(call->pointer)->type;
}

static int read_pointer(lua_State *L) {
  pointer_call call = check_call(L, 2, RANGE_KEYS);
  bool is_new_array = lua_isnil(L, 3);
  if (is_new_array)
    BIND_TRY(L, clobj_pointer_create_array(call.pointer, call.offset, call.size,
                                           bind_new(L, CLOBJ_CLASS_ARRAY), &error));
  else
    lua_pushvalue(L, 3);

  clobj_array *array = bind_check(L, -1, CLOBJ_CLASS_ARRAY);
  BIND_TRY(L, clobj_queue_read_pointer(call.queue, call.pointer, call.offset, call.size, array,
                                       &call.enqueue, &error));
  bind_add_pressure(L, is_new_array ? clobj_array_nbytes(array) : 0);
  return 2;
}

static int write_pointer(lua_State *L) {
  pointer_call call = check_call(L, 2, RANGE_KEYS);
  clobj_array *array = bind_host_data(L, 3, type_of(&call));
  BIND_TRY(L, clobj_queue_write_pointer(call.queue, call.pointer, call.offset, call.size, array,
                                        &call.enqueue, &error));
  return 1;
}

/* The arguments are the target and then the source, as for memcpy. One may be host data. */
static int copy(lua_State *L) {
  clobj_pointer *source = bind_test(L, 3, CLOBJ_CLASS_POINTER);
  pointer_call call = check_call(L, source ? 3 : 2, BIND_KEYS("size", BIND_ENQUEUE_KEYS));
  clobj_array *target = bind_test(L, 2, CLOBJ_CLASS_ARRAY);

  if (!source)
    BIND_TRY(L, clobj_queue_write_pointer(call.queue, call.pointer, 0, call.size,
                                          bind_host_data(L, 3, type_of(&call)), &call.enqueue,
                                          &error));
  else if (target)
    BIND_TRY(L, clobj_queue_read_pointer(call.queue, source, 0, call.size, target, &call.enqueue,
                                         &error));
  else
    BIND_TRY(L,
             clobj_queue_copy_pointer(call.queue, source, 0, bind_check(L, 2, CLOBJ_CLASS_POINTER),
                                      0, call.size, &call.enqueue, &error));
  return 1;
}

static int fill(lua_State *L) {
  pointer_call call = check_call(L, 2, RANGE_KEYS);
  clobj_array *pattern = bind_fill_pattern(L, 3, type_of(&call));
  BIND_TRY(L, clobj_queue_fill_pointer(call.queue, call.pointer, call.offset, call.size, pattern,
                                       &call.enqueue, &error));
  return 1;
}

static int map(lua_State *L) {
  pointer_call call = check_call(L, 2, RANGE_KEYS);
  cl_map_flags flags = bind_map_flags(L, 3);
  BIND_TRY(L, clobj_queue_map_pointer(call.queue, call.pointer, call.offset, call.size, flags,
                                      bind_new(L, CLOBJ_CLASS_ARRAY), &call.enqueue, &error));
  return 2;
}

static int unmap(lua_State *L) {
  bind_refuse_finalizer(L, "unmap a view");
  pointer_call call = check_call(L, 2, BIND_KEYS(BIND_ENQUEUE_KEYS));
  BIND_TRY(L,
           clobj_queue_unmap_pointer(call.queue, call.pointer, bind_check(L, 3, CLOBJ_CLASS_ARRAY),
                                     &call.enqueue, &error));
  return 1;
}

static int migrate(lua_State *L) {
  /* This command has one argument less, so its options are copied to where check_call reads them.
   */
  bind_arity(L, 3);
  lua_pushvalue(L, 3);
  pointer_call call = check_call(L, 2, BIND_KEYS("flags", BIND_ENQUEUE_KEYS));
  cl_bitfield flags = bind_option_flags(L, OPTIONS, "flags", CLOBJ_NAMES_MIGRATION_FLAGS, 0);
  BIND_TRY(L, clobj_queue_migrate_pointer(call.queue, call.pointer, flags, &call.enqueue, &error));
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
