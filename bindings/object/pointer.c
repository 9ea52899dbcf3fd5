/* Pointer: shared virtual memory, and Intel's unified shared memory. */
#include "discovery/names.h"
#include "object/objects.h"

#include <clobj/pointer.h>

static const char *const kind_names[] = {"svm", "host", "device", "shared"};

/* Reads the arguments (bytes), (array), (type, count) or (type, values). Returns the stack index of
 * the options, which follow them. */
static int check_contents(lua_State *L, clobj_allocation *allocation, clobj_array **contents) {
  if (lua_type(L, 2) == LUA_TNUMBER) {
    allocation->count = bind_size(L, 2, "the size");
    return 3;
  }

  int options = 3;
  *contents = bind_test(L, 2, CLOBJ_CLASS_ARRAY);
  if (!*contents) {
    options = 4;
    allocation->type = bind_check_type(L, 2);
    if (lua_istable(L, 3) || lua_type(L, 3) == LUA_TSTRING)
      *contents = bind_host_data(L, 3, allocation->type);
    else
      allocation->count = bind_size(L, 3, "the count");
  }

  if (*contents) {
    allocation->type = clobj_array_type(*contents);
    allocation->count = clobj_array_count(*contents);
  }
  return options;
}

static int allocate(lua_State *L, clobj_pointer_kind kind, const char *const keys[]) {
  bind_drop_shape(L);
  bind_arity(L, 4);
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);

  clobj_allocation allocation = {.kind = kind};
  clobj_array *contents = NULL;
  int options = check_contents(L, &allocation, &contents);
  bind_options(L, options, keys);
  allocation.flags = bind_option_flags(L, options, "flags", CLOBJ_NAMES_MEM_FLAGS, 0);
  allocation.alignment = bind_option_size(L, options, "alignment", 0);
  if (bind_option(L, options, "device"))
    allocation.device = bind_check(L, -1, CLOBJ_CLASS_DEVICE);

  clobj_pointer **pointer = bind_new(L, CLOBJ_CLASS_POINTER);
  BIND_TRY(L, clobj_pointer_create(context, &allocation, contents, pointer, &error));
  bind_intern(L, -1);
  bind_add_pressure(L, clobj_pointer_nbytes(*pointer));
  return 1;
}

static int context_svm_alloc(lua_State *L) {
  return allocate(L, CLOBJ_POINTER_SVM, BIND_KEYS("flags", "alignment"));
}

static int context_host_alloc(lua_State *L) {
  return allocate(L, CLOBJ_POINTER_HOST, BIND_KEYS("alignment"));
}

static int context_device_alloc(lua_State *L) {
  return allocate(L, CLOBJ_POINTER_DEVICE, BIND_KEYS("device", "alignment"));
}

static int context_shared_alloc(lua_State *L) {
  return allocate(L, CLOBJ_POINTER_SHARED, BIND_KEYS("device", "alignment"));
}

static clobj_pointer *check_pointer(lua_State *L) { return bind_check(L, 1, CLOBJ_CLASS_POINTER); }

static const clobj_allocation *check_allocation(lua_State *L) {
  return clobj_pointer_allocation(check_pointer(L));
}

static int pointer_kind(lua_State *L) {
  lua_pushstring(L, kind_names[check_allocation(L)->kind]);
  return 1;
}

static int pointer_type(lua_State *L) {
  bind_push(L, check_allocation(L)->type);
  return 1;
}

static int pointer_device(lua_State *L) {
  bind_push(L, check_allocation(L)->device);
  return 1;
}

static int pointer_flags(lua_State *L) {
  bind_push_flags(L, CLOBJ_NAMES_MEM_FLAGS, check_allocation(L)->flags);
  return 1;
}

static int pointer_length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_allocation(L)->count);
  return 1;
}

static int pointer_nbytes(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)clobj_pointer_nbytes(check_pointer(L)));
  return 1;
}

static int pointer_address(lua_State *L) {
  lua_pushinteger(L, (intptr_t)clobj_handle(check_pointer(L)));
  return 1;
}

static int pointer_region(lua_State *L) {
  clobj_pointer *whole = check_pointer(L);
  size_t offset = bind_size(L, 2, "the offset");
  size_t size = lua_isnoneornil(L, 3) ? CLOBJ_WHOLE : bind_size(L, 3, "the size");
  BIND_TRY(L, clobj_pointer_slice(whole, offset, size, bind_new(L, CLOBJ_CLASS_POINTER), &error));
  bind_intern(L, -1);
  return 1;
}

static int pointer_label(lua_State *L) {
  const clobj_allocation *allocation = check_allocation(L);
  lua_pushfstring(L, "%s, %I %s", kind_names[allocation->kind], (lua_Integer)allocation->count,
                  allocation->type ? clobj_type_name(allocation->type) : "bytes");
  return 1;
}

void bind_open_pointer(lua_State *L) {
  static const luaL_Reg methods[] = {{"region", pointer_region}, {NULL, NULL}};
  static const luaL_Reg fields[] = {{"kind", pointer_kind},
                                    {"type", pointer_type},
                                    {"device", pointer_device},
                                    {"flags", pointer_flags},
                                    {"nbytes", pointer_nbytes},
                                    {"address", pointer_address},
                                    {NULL, NULL}};
  static const luaL_Reg metamethods[] = {{"__len", pointer_length}, {NULL, NULL}};
  static const bind_class class = {.id = CLOBJ_CLASS_POINTER,
                                   .methods = methods,
                                   .fields = fields,
                                   .metamethods = metamethods,
                                   .label = pointer_label};
  static const luaL_Reg context_methods[] = {{"svm_alloc", context_svm_alloc},
                                             {"host_mem_alloc_intel", context_host_alloc},
                                             {"device_mem_alloc_intel", context_device_alloc},
                                             {"shared_mem_alloc_intel", context_shared_alloc},
                                             {NULL, NULL}};

  bind_define(L, &class);
  bind_add_child_fields(L, CLOBJ_CLASS_POINTER);
  bind_add_methods(L, CLOBJ_CLASS_CONTEXT, context_methods);
}
