/* Lua values as a kernel's arguments. */
#include "object/lending.h"
#include "object/objects.h"

#define SIZED "OpenCL::Sized"

/* A value of up to this size is converted on the C stack. */
enum { SMALL_VALUE_BYTES = 256 };

/* Pushes the result of cl.sized: a userdata that holds the size, and has the value at stack index
 * `value` as its user value. For cl.local_memory, `value` is 0 and the user value stays nil. */
static int push_sized(lua_State *L, int value, size_t size) {
  size_t *sized = lua_newuserdatauv(L, sizeof *sized, 1);
  *sized = size;
  luaL_setmetatable(L, SIZED);
  if (value) {
    lua_pushvalue(L, value);
    lua_setiuservalue(L, -2, 1);
  }
  return 1;
}

static int local_memory(lua_State *L) {
  bind_arity(L, 1);
  return push_sized(L, 0, bind_size(L, 1, "the bytes of local memory"));
}

static int sized(lua_State *L) {
  bind_arity(L, 2);
  return push_sized(L, 1, bind_size(L, 2, "the size"));
}

/* Raises `error`, with the names of the kernel and the argument added to its message. */
static _Noreturn void fail_argument(lua_State *L, const clobj_kernel *kernel, size_t index,
                                    clobj_error *error) {
  clobj_kernel_blame(kernel, index, error);
  bind_raise(L, error);
}

/* Raises if the caller has stated a size, and it is not the value's. */
static void check_size(lua_State *L, const clobj_kernel *kernel, size_t index, size_t size,
                       size_t actual) {
  if (size == CLOBJ_WHOLE || size == actual)
    return;
  clobj_error error;
  clobj_error_set(&error, CLOBJ_ERROR_VALUE, CL_INVALID_ARG_SIZE,
                  "this value has %zu bytes, not %zu", actual, size);
  fail_argument(L, kernel, index, &error);
}

/* Converts a Lua value to the parameter's type. This is the last resort, so it also raises the
 * error for a value that the parameter cannot take. */
static void set_converted(lua_State *L, clobj_kernel *kernel, size_t index, int value,
                          size_t size) {
  const clobj_type *type;
  char small[SMALL_VALUE_BYTES];
  const char *given = lua_istable(L, value) ? "a table" : bind_describe(L, value);
  BIND_TRY(L, clobj_kernel_value_type(kernel, index, given, &type, &error));
  size_t bytes = clobj_type_size(type);
  check_size(L, kernel, index, size, bytes);

  void *target = bytes <= sizeof small ? small : lua_newuserdatauv(L, bytes, 0);
  clobj_error failure;
  if (bind_store(L, value, type, target, &failure) != CLOBJ_OK)
    fail_argument(L, kernel, index, &failure);
  BIND_TRY(L, clobj_kernel_set_value(kernel, index, type, target, &error));
}

/* Passes an array by value. With a size, that many of its bytes are passed. Without one, the array
 * must have exactly one element. */
static void set_array(lua_State *L, clobj_kernel *kernel, size_t index, clobj_array *array,
                      size_t size) {
  void *data;

  const clobj_type *type;
  BIND_TRY(L, clobj_array_data(array, &data, &error));

  /* For a pointer parameter this call always fails, with a message that says what it takes. */
  if (clobj_kernel_signature(kernel)->parameters[index].kind == CLOBJ_PARAMETER_POINTER)
    BIND_TRY(L, clobj_kernel_value_type(kernel, index,
                                        "a host Array (create_buffer makes a buffer of one)", &type,
                                        &error));

  if (size != CLOBJ_WHOLE && size <= clobj_array_nbytes(array)) {
    BIND_TRY(L, clobj_kernel_set_bytes(kernel, index, data, size, &error));
    return;
  }

  check_size(L, kernel, index, size, clobj_array_nbytes(array));
  if (clobj_array_count(array) != 1) {
    clobj_error error;
    clobj_error_set(&error, CLOBJ_ERROR_TYPE, CL_INVALID_ARG_VALUE,
                    "takes one value, not an array of %zu", clobj_array_count(array));
    fail_argument(L, kernel, index, &error);
  }
  BIND_TRY(L, clobj_kernel_set_value(kernel, index, clobj_array_type(array), data, &error));
}

static void set_object(lua_State *L, clobj_kernel *kernel, size_t index, void *object,
                       size_t size) {
  clobj_class id = clobj_class_of(object);
  if (id == CLOBJ_CLASS_ARRAY) {
    set_array(L, kernel, index, object, size);
    return;
  }
  check_size(L, kernel, index, size, sizeof(void *));
  BIND_TRY(L, clobj_kernel_set_object(kernel, index, object, &error));
}

static void set_any(lua_State *L, clobj_kernel *kernel, size_t index, int value, size_t size) {
  const size_t *own_size = luaL_testudata(L, value, SIZED);
  if (own_size) {
    check_size(L, kernel, index, size, *own_size);
    size = *own_size;
    lua_getiuservalue(L, value, 1);
    value = lua_gettop(L);
  }

  if (lua_istable(L, value)) {
    lua_pushvalue(L, value);
    value = lua_gettop(L);
    bind_lend_to_kernel(L, value, kernel);
  }

  const clobj_type *type;
  const void *typed = bind_test_value(L, value, &type);
  void *object = bind_test_any(L, value);
  bool is_null = lua_islightuserdata(L, value) && !lua_touserdata(L, value);
  bool is_local = clobj_kernel_signature(kernel)->parameters[index].space == CLOBJ_SPACE_LOCAL;

  if (typed) {
    check_size(L, kernel, index, size, clobj_type_size(type));
    BIND_TRY(L, clobj_kernel_set_value(kernel, index, type, typed, &error));
  } else if (object) {
    set_object(L, kernel, index, object, size);
  } else if (size != CLOBJ_WHOLE && (lua_isnil(L, value) || (is_null && is_local))) {
    BIND_TRY(L, clobj_kernel_set_local(kernel, index, size, &error));
  } else if (is_null) {
    BIND_TRY(L, clobj_kernel_set_object(kernel, index, NULL, &error));
  } else if (size != CLOBJ_WHOLE && lua_type(L, value) == LUA_TSTRING) {
    check_size(L, kernel, index, size, lua_rawlen(L, value));
    BIND_TRY(L, clobj_kernel_set_bytes(kernel, index, lua_tostring(L, value), size, &error));
  } else if (size == CLOBJ_WHOLE && lua_type(L, value) == LUA_TNUMBER) {
    BIND_TRY(L, clobj_kernel_set_number(kernel, index, bind_to_number(L, value), &error));
  } else {
    set_converted(L, kernel, index, value, size);
  }
}

void bind_set_argument(lua_State *L, clobj_kernel *kernel, size_t index, int value, size_t size) {
  int top = lua_gettop(L);
  set_any(L, kernel, index, value, size);
  lua_settop(L, top);
}

/* This runs for every launch. Most arguments are numbers and buffers, so those skip set_any. */
bool bind_set_arguments(lua_State *L, clobj_kernel *kernel, int first, int count) {
  const clobj_parameter *parameters = clobj_kernel_signature(kernel)->parameters;
  bool has_others = false;
  for (size_t i = 0; i < (size_t)count; i++) {
    int value = first + (int)i;
    bool by_value = parameters[i].kind == CLOBJ_PARAMETER_VALUE;
    void *buffer = by_value ? NULL : bind_test(L, value, CLOBJ_CLASS_BUFFER);

    if (buffer) {
      BIND_TRY(L, clobj_kernel_set_object(kernel, i, buffer, &error));
    } else if (lua_isinteger(L, value)) {
      BIND_TRY(L, clobj_kernel_set_number(kernel, i, bind_to_integer(L, value), &error));
    } else if (lua_type(L, value) == LUA_TNUMBER) {
      BIND_TRY(L, clobj_kernel_set_number(kernel, i, clobj_real(lua_tonumber(L, value)), &error));
    } else {
      bind_set_argument(L, kernel, i, value, CLOBJ_WHOLE);
      has_others = true;
    }
  }
  return has_others;
}

size_t bind_check_parameter(lua_State *L, const clobj_kernel *kernel, int index) {
  if (lua_type(L, index) != LUA_TSTRING)
    return bind_position(L, index, clobj_kernel_signature(kernel)->count,
                         "the argument's position");
  size_t found;
  BIND_TRY(L, clobj_kernel_find_arg(kernel, bind_string(L, index, "the name"), &found, &error));
  return found;
}

static int kernel_set_arg(lua_State *L) {
  clobj_kernel *kernel = bind_check(L, 1, CLOBJ_CLASS_KERNEL);
  bind_drop_shape(L);
  bind_arity(L, 4);
  size_t index = bind_check_parameter(L, kernel, 2);
  bind_set_argument(L, kernel, index, 3,
                    lua_isnil(L, 4) ? CLOBJ_WHOLE : bind_size(L, 4, "the size"));
  lua_settop(L, 1);
  return 1;
}

void bind_fail_argument_count(lua_State *L, const clobj_kernel *kernel, int given) {
  const clobj_signature *signature = clobj_kernel_signature(kernel);
  clobj_error error;
  clobj_error_set(&error, CLOBJ_ERROR_VALUE, CL_INVALID_KERNEL_ARGS,
                  "kernel %s takes %zu argument%s, but was given %d", signature->name,
                  signature->count, signature->count == 1 ? "" : "s", given);
  bind_raise(L, &error);
}

static int kernel_set_args(lua_State *L) {
  clobj_kernel *kernel = bind_check(L, 1, CLOBJ_CLASS_KERNEL);
  if ((size_t)lua_gettop(L) - 1 > clobj_kernel_signature(kernel)->count)
    bind_drop_shape(L);

  int given = lua_gettop(L) - 1;
  if ((size_t)given != clobj_kernel_signature(kernel)->count)
    bind_fail_argument_count(L, kernel, given);
  bind_set_arguments(L, kernel, 2, given);
  lua_pushvalue(L, 1);
  return 1;
}

void bind_open_arguments(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"local_memory", local_memory}, {"sized", sized}, {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"set_arg", kernel_set_arg}, {"set_args", kernel_set_args}, {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
  lua_pushlightuserdata(L, NULL);
  lua_setfield(L, -2, "null");
  bind_add_methods(L, CLOBJ_CLASS_KERNEL, methods);
  luaL_newmetatable(L, SIZED);
  lua_pushliteral(L, SIZED);
  lua_setfield(L, -2, "__metatable");
  lua_pop(L, 1);
}
