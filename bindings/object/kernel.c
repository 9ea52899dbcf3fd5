/* Kernel: the class and its fields. Other files add the methods that set arguments and launch. */
#include "object/objects.h"

static const clobj_signature *check_signature(lua_State *L) {
  return clobj_kernel_signature(bind_check(L, 1, CLOBJ_CLASS_KERNEL));
}

static int kernel_name(lua_State *L) {
  lua_pushstring(L, check_signature(L)->name);
  return 1;
}

static int kernel_num_args(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_signature(L)->count);
  return 1;
}

static int kernel_signature(lua_State *L) {
  const clobj_signature *signature = check_signature(L);
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  luaL_addstring(&text, signature->name);
  luaL_addchar(&text, '(');
  for (size_t i = 0; i < signature->count; i++) {
    const char *declaration = signature->parameters[i].declaration;
    luaL_addstring(&text, i ? ", " : "");
    luaL_addstring(&text, declaration[0] ? declaration : "?");
  }
  luaL_addchar(&text, ')');
  luaL_pushresult(&text);
  return 1;
}

/* The __index of kernel.args. It explains that args[0] is a mistake. Any other missing position
 * gives nil, as ipairs needs. */
static int refuse_position_zero(lua_State *L) {
  if (lua_type(L, 2) == LUA_TNUMBER && lua_tonumber(L, 2) == 0)
    bind_position(L, 2, 0, "the argument's position");
  return 0;
}

static int kernel_args(lua_State *L) {
  clobj_kernel *kernel = bind_check(L, 1, CLOBJ_CLASS_KERNEL);
  lua_newtable(L);
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, refuse_position_zero);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);

  for (size_t i = 0; i < clobj_kernel_signature(kernel)->count; i++) {
    BIND_TRY(L, clobj_arg_create(kernel, i, bind_new(L, CLOBJ_CLASS_ARG), &error));
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int kernel_program(lua_State *L) {
  bind_push(L, clobj_kernel_program(bind_check(L, 1, CLOBJ_CLASS_KERNEL)));
  return 1;
}

static int kernel_clone(lua_State *L) {
  clobj_kernel *kernel = bind_check(L, 1, CLOBJ_CLASS_KERNEL);
  BIND_TRY(L, clobj_kernel_clone(kernel, bind_new(L, CLOBJ_CLASS_KERNEL), &error));
  bind_intern(L, -1);
  return 1;
}

void bind_open_kernel(lua_State *L) {
  static const luaL_Reg methods[] = {{"clone", kernel_clone}, {NULL, NULL}};
  static const luaL_Reg fields[] = {{"name", kernel_name},
                                    {"function_name", kernel_name},
                                    {"num_args", kernel_num_args},
                                    {"signature", kernel_signature},
                                    {"args", kernel_args},
                                    {"program", kernel_program},
                                    {NULL, NULL}};
  static const luaL_Reg metamethods[] = {{"__call", bind_enqueue_with_args}, {NULL, NULL}};
  static const bind_class class = {
      CLOBJ_CLASS_KERNEL,    methods, fields, metamethods, .label = kernel_name,
      .caches_methods = true};

  bind_define(L, &class);
  bind_add_child_fields(L, CLOBJ_CLASS_KERNEL);
}
