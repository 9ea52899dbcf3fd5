/* Source: the signatures of the kernels in a piece of OpenCL C. */
#include "source/private.h"

#include <clobj/names.h>

static void push_parameter(lua_State *L, const clobj_source *source,
                           const clobj_parameter *parameter) {
  static const char *const kinds[] = {"value", "pointer", "image", "sampler", "pipe", "other"};

  lua_createtable(L, 0, 16);
  bind_set_text(L, "name", parameter->name);
  bind_set_text(L, "declaration", parameter->declaration);
  bind_set_text(L, "type_name", parameter->type_name);
  bind_set_text(L, "kind", kinds[parameter->kind]);
  bind_set_text(L, "address_space", clobj_space_name(parameter->space));

  if (parameter->access != CL_KERNEL_ARG_ACCESS_NONE)
    bind_set_text(L, "access", clobj_name_of(CLOBJ_NAMES_ACCESS_QUALIFIER, parameter->access));
  if (parameter->image_type) {
    bind_set_text(L, "image_type", clobj_name_of(CLOBJ_NAMES_MEM_TYPE, parameter->image_type));
    bind_set_text(L, "pixel_type", clobj_type_name(clobj_type_builtin(parameter->pixel, 4)));
  }

  bind_set_flag(L, "is_const", parameter->is_const);
  bind_set_flag(L, "is_restrict", parameter->is_restrict);
  bind_set_flag(L, "is_volatile", parameter->is_volatile);
  bind_push(L, parameter->type);
  lua_setfield(L, -2, "type");
  const char *type_error = clobj_source_type_error(source, parameter);
  if (type_error)
    bind_set_text(L, "type_error", type_error);
}

static void push_kernel(lua_State *L, const clobj_source *source, const clobj_signature *kernel) {
  lua_newtable(L);
  bind_set_text(L, "name", kernel->name);
  bind_set_text(L, "file", kernel->file);
  lua_pushinteger(L, kernel->line);
  lua_setfield(L, -2, "line");

  lua_newtable(L);
  for (size_t i = 0; i < kernel->count; i++) {
    push_parameter(L, source, &kernel->parameters[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_setfield(L, -2, "args");

  if (!kernel->required_size[0])
    return;
  lua_newtable(L);
  for (int i = 0; i < 3; i++) {
    lua_pushinteger(L, (lua_Integer)kernel->required_size[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "required_size");
}

static int get_kernels(lua_State *L) {
  /* A finalizer may release the Source while the tables are made, so this holds it too. */
  clobj_source **held = bind_new(L, CLOBJ_CLASS_SOURCE);
  *held = clobj_retain(bind_check(L, 1, CLOBJ_CLASS_SOURCE));
  const clobj_source *source = *held;

  lua_newtable(L);
  for (size_t i = 0; i < clobj_source_kernel_count(source); i++) {
    push_kernel(L, source, clobj_source_kernel(source, i));
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int to_json(lua_State *L) {
  /* The Source is read again below, since a finalizer may release it while memory is allocated. */
  bind_check(L, 1, CLOBJ_CLASS_SOURCE);
  char **text = bind_auto_free(L);
  BIND_TRY(L, clobj_source_to_json(bind_check(L, 1, CLOBJ_CLASS_SOURCE), text, &error));
  lua_pushstring(L, *text);
  return 1;
}

static int parse_source(lua_State *L) {
  size_t length;
  clobj_parse_options options;
  const char *text = bind_source_arguments(L, &length, &options);
  BIND_TRY(L, clobj_source_parse(text, length, &options, bind_new(L, CLOBJ_CLASS_SOURCE), &error));
  return 1;
}

static int source_from_json(lua_State *L) {
  size_t length;
  const char *text = bind_bytes(L, 1, &length, "the JSON");
  BIND_TRY(L, clobj_source_from_json(text, length, bind_new(L, CLOBJ_CLASS_SOURCE), &error));
  return 1;
}

void bind_open_source_class(lua_State *L) {
  static const luaL_Reg methods[] = {{"to_json", to_json}, {NULL, NULL}};
  static const luaL_Reg fields[] = {{"kernels", get_kernels}, {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"parse_source", parse_source}, {"source_from_json", source_from_json}, {NULL, NULL}};
  static const bind_class class = {.id = CLOBJ_CLASS_SOURCE, .methods = methods, .fields = fields};

  bind_define(L, &class);
  luaL_setfuncs(L, functions, 0);
}
