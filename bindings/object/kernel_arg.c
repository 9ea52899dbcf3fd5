/* Kernel.Arg: one parameter of a kernel. */
#include "discovery/names.h"
#include "object/objects.h"

static const clobj_parameter *parameter_of(lua_State *L) {
  const clobj_arg *arg = bind_check(L, 1, CLOBJ_CLASS_ARG);
  return &clobj_kernel_signature(clobj_arg_kernel(arg))->parameters[clobj_arg_index(arg)];
}

/* As parameter_of, but raises if nothing is known of the parameter. */
static const clobj_parameter *known_parameter(lua_State *L) {
  const clobj_parameter *parameter = parameter_of(L);
  if (parameter->type_name[0])
    return parameter;

  clobj_error error;
  clobj_error_set(&error, CLOBJ_ERROR_UNSUPPORTED, CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
                  "this kernel has neither argument info nor source that describes its parameters");
  bind_raise(L, &error);
}

static int arg_name(lua_State *L) {
  lua_pushstring(L, known_parameter(L)->name);
  return 1;
}

static int arg_type_name(lua_State *L) {
  const clobj_parameter *parameter = known_parameter(L);
  lua_pushfstring(L, "%s%s", parameter->type_name,
                  parameter->kind == CLOBJ_PARAMETER_POINTER ? "*" : "");
  return 1;
}

static int arg_type(lua_State *L) {
  bind_push(L, parameter_of(L)->type);
  return 1;
}

static int arg_address_qualifier(lua_State *L) {
  lua_pushstring(L, clobj_space_name(known_parameter(L)->space));
  return 1;
}

static int arg_access_qualifier(lua_State *L) {
  bind_push_enum(L, CLOBJ_NAMES_ACCESS_QUALIFIER, known_parameter(L)->access);
  return 1;
}

/* As in OpenCL's own query, only a pointer has these qualifiers, and `constant` implies const. */
static int arg_type_qualifier(lua_State *L) {
  const clobj_parameter *parameter = known_parameter(L);
  cl_bitfield qualifiers = 0;
  if (parameter->kind == CLOBJ_PARAMETER_PIPE)
    qualifiers = CL_KERNEL_ARG_TYPE_PIPE;

  if (parameter->kind == CLOBJ_PARAMETER_POINTER) {
    if (parameter->is_const || parameter->space == CLOBJ_SPACE_CONSTANT)
      qualifiers |= CL_KERNEL_ARG_TYPE_CONST;
    if (parameter->is_restrict)
      qualifiers |= CL_KERNEL_ARG_TYPE_RESTRICT;
    if (parameter->is_volatile)
      qualifiers |= CL_KERNEL_ARG_TYPE_VOLATILE;
  }

  bind_push_flags(L, CLOBJ_NAMES_TYPE_QUALIFIER, qualifiers);
  return 1;
}

static int arg_index(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)clobj_arg_index(bind_check(L, 1, CLOBJ_CLASS_ARG)) + 1);
  return 1;
}

static int arg_kernel(lua_State *L) {
  bind_push(L, clobj_arg_kernel(bind_check(L, 1, CLOBJ_CLASS_ARG)));
  return 1;
}

static int arg_label(lua_State *L) {
  const char *declaration = parameter_of(L)->declaration;
  lua_pushstring(L, declaration[0] ? declaration : "unknown");
  return 1;
}

static int arg_set(lua_State *L) {
  const clobj_arg *arg = bind_check(L, 1, CLOBJ_CLASS_ARG);
  bind_arity(L, 3);
  size_t size = lua_isnil(L, 3) ? CLOBJ_WHOLE : bind_size(L, 3, "the size");
  bind_set_argument(L, clobj_arg_kernel(arg), clobj_arg_index(arg), 2, size);
  lua_settop(L, 1);
  return 1;
}

void bind_open_arg(lua_State *L) {
  static const luaL_Reg methods[] = {{"set", arg_set}, {NULL, NULL}};
  static const luaL_Reg fields[] = {{"name", arg_name},
                                    {"type_name", arg_type_name},
                                    {"type", arg_type},
                                    {"address_qualifier", arg_address_qualifier},
                                    {"access_qualifier", arg_access_qualifier},
                                    {"type_qualifier", arg_type_qualifier},
                                    {"index", arg_index},
                                    {"kernel", arg_kernel},
                                    {NULL, NULL}};
  static const bind_class class = {CLOBJ_CLASS_ARG, methods, fields, .label = arg_label};

  bind_define(L, &class);
}
