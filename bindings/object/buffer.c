/* Making buffers, and the fields that all memory has. */
#include "discovery/names.h"
#include "object/objects.h"

#include <clobj/buffer.h>

cl_mem_flags bind_memory_flags(lua_State *L, int options) {
  return bind_option_flags(L, options, "flags", CLOBJ_NAMES_MEM_FLAGS, 0);
}

cl_map_flags bind_map_flags(lua_State *L, int index) {
  return lua_isnil(L, index) ? CL_MAP_READ | CL_MAP_WRITE
                             : bind_flags(L, index, CLOBJ_NAMES_MAP_FLAGS, "the map flags");
}

clobj_array *bind_host_data(lua_State *L, int index, const clobj_type *type) {
  clobj_array *array = bind_test(L, index, CLOBJ_CLASS_ARRAY);
  if (array)
    return array;
  if (!lua_istable(L, index) && lua_type(L, index) != LUA_TSTRING)
    bind_expected(L, index, "the data", "an Array, a table or a string of bytes");
  if (!type && lua_istable(L, index))
    bind_fail(L, CLOBJ_ERROR_TYPE,
              "raw memory does not say what type a table's numbers have; give array(type, table)");

  index = lua_absindex(L, index);
  array = bind_push_array_from(L, type ? type : clobj_type_builtin(CLOBJ_UCHAR, 1), index);
  lua_replace(L, index);
  return array;
}

/* Returns the new buffer on top of the stack. `new_bytes` is 0 if it shares another's memory. */
static int finish_buffer(lua_State *L, size_t new_bytes) {
  bind_intern(L, -1);
  bind_add_pressure(L, new_bytes);
  return 1;
}

/* The arguments are (array), (bytes), (type, count) or (type, values), and then the options. */
static int context_create_buffer(lua_State *L) {
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  bool typed = lua_type(L, 2) == LUA_TSTRING || bind_test(L, 2, CLOBJ_CLASS_TYPE);
  int content = typed ? 3 : 2, options = content + 1;
  bind_drop_shape(L);
  bind_arity(L, options);

  if (!typed && lua_type(L, 2) != LUA_TNUMBER && !bind_test(L, 2, CLOBJ_CLASS_ARRAY))
    bind_expected(L, 2, "what a buffer is made from",
                  "an Array, a type and a count, or a number of bytes");
  const clobj_type *type = typed ? bind_check_type(L, 2) : NULL;
  bind_options(L, options, BIND_KEYS("flags"));
  cl_mem_flags flags = bind_memory_flags(L, options);

  clobj_memory **buffer;
  if (lua_type(L, content) == LUA_TNUMBER) {
    size_t count = bind_size(L, content, "the buffer's size");
    buffer = bind_new(L, CLOBJ_CLASS_BUFFER);
    BIND_TRY(L, clobj_buffer_create(context, type, count, flags, buffer, &error));
  } else {
    clobj_array *array = bind_host_data(L, content, type);
    if (type && !clobj_type_equal(type, clobj_array_type(array)))
      bind_fail(L, CLOBJ_ERROR_TYPE, "a buffer of %s cannot be made from an array of %s",
                clobj_type_name(type), clobj_type_name(clobj_array_type(array)));
    buffer = bind_new(L, CLOBJ_CLASS_BUFFER);
    BIND_TRY(L, clobj_buffer_create_from(context, array, flags, buffer, &error));
  }
  return finish_buffer(L, clobj_memory_nbytes(*buffer));
}

static int buffer_create_sub_buffer(lua_State *L) {
  clobj_memory *parent = bind_check(L, 1, CLOBJ_CLASS_BUFFER);
  bind_arity(L, 4);
  size_t origin = bind_size(L, 2, "the origin");
  size_t size = lua_isnil(L, 3) ? CLOBJ_WHOLE : bind_size(L, 3, "the size");
  bind_options(L, 4, BIND_KEYS("flags"));
  cl_mem_flags flags = bind_memory_flags(L, 4);
  BIND_TRY(L, clobj_buffer_create_sub(parent, origin, size, flags, bind_new(L, CLOBJ_CLASS_BUFFER),
                                      &error));
  return finish_buffer(L, 0);
}

static int buffer_as(lua_State *L) {
  clobj_memory *buffer = bind_check(L, 1, CLOBJ_CLASS_BUFFER);
  const clobj_type *type = bind_check_type(L, 2);
  BIND_TRY(L, clobj_buffer_as(buffer, type, bind_new(L, CLOBJ_CLASS_BUFFER), &error));
  return finish_buffer(L, 0);
}

/* The number of elements, or of bytes if the buffer has no type. */
static size_t count_of(const clobj_memory *buffer) {
  const clobj_type *type = clobj_memory_type(buffer);
  return clobj_memory_nbytes(buffer) / (type ? clobj_type_size(type) : 1);
}

static int buffer_length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)count_of(bind_check(L, 1, CLOBJ_CLASS_BUFFER)));
  return 1;
}

static int buffer_index(lua_State *L) {
  if (lua_type(L, 2) == LUA_TNUMBER)
    bind_fail(L, CLOBJ_ERROR_TYPE,
              "a Buffer's elements are on the device; queue:read(buffer) gives an array of them");
  return 0;
}

static int buffer_label(lua_State *L) {
  const clobj_memory *buffer = bind_check(L, 1, CLOBJ_CLASS_BUFFER);
  const clobj_type *type = clobj_memory_type(buffer);
  if (type)
    lua_pushfstring(L, "%s[%I]", clobj_type_name(type), (lua_Integer)count_of(buffer));
  else
    lua_pushfstring(L, "%I bytes", (lua_Integer)count_of(buffer));
  return 1;
}

clobj_memory *bind_check_memory(lua_State *L, int index) {
  clobj_memory *memory = bind_test(L, index, CLOBJ_CLASS_IMAGE);
  if (!memory)
    memory = bind_test(L, index, CLOBJ_CLASS_PIPE);
  if (!memory)
    memory = bind_check(L, index, CLOBJ_CLASS_BUFFER);
  return memory;
}

static int memory_type(lua_State *L) {
  bind_push(L, clobj_memory_type(bind_check_memory(L, 1)));
  return 1;
}

static int memory_nbytes(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)clobj_memory_nbytes(bind_check_memory(L, 1)));
  return 1;
}

static int memory_parent(lua_State *L) {
  bind_push(L, clobj_memory_parent(bind_check_memory(L, 1)));
  return 1;
}

void bind_add_memory_fields(lua_State *L, clobj_class id) {
  static const luaL_Reg fields[] = {{"type", memory_type},
                                    {"nbytes", memory_nbytes},
                                    {"associated_memobject", memory_parent},
                                    {NULL, NULL}};

  bind_add_child_fields(L, id);
  bind_add_fields(L, id, fields);
}

void bind_open_buffer(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"create_sub_buffer", buffer_create_sub_buffer}, {"as", buffer_as}, {NULL, NULL}};
  static const luaL_Reg metamethods[] = {{"__len", buffer_length}, {NULL, NULL}};
  static const luaL_Reg context_methods[] = {{"create_buffer", context_create_buffer},
                                             {NULL, NULL}};
  static const bind_class class = {CLOBJ_CLASS_BUFFER, methods, .metamethods = metamethods,
                                   .label = buffer_label, .index = buffer_index};

  bind_define(L, &class);
  bind_add_memory_fields(L, CLOBJ_CLASS_BUFFER);
  bind_add_methods(L, CLOBJ_CLASS_CONTEXT, context_methods);
}
