/* Sampler: how a kernel reads an image. */
#include "discovery/names.h"
#include "object/objects.h"

#include <clobj/sampler.h>

static int context_create_sampler(lua_State *L) {
  bind_arity(L, 2);
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  bind_options(L, 2, BIND_KEYS("normalized_coords", "addressing_mode", "filter_mode"));
  bool normalized = bind_option_boolean(L, 2, "normalized_coords", true);
  cl_ulong addressing =
      bind_option_enum(L, 2, "addressing_mode", CLOBJ_NAMES_ADDRESSING_MODE, CL_ADDRESS_CLAMP);
  cl_ulong filter =
      bind_option_enum(L, 2, "filter_mode", CLOBJ_NAMES_FILTER_MODE, CL_FILTER_NEAREST);

  BIND_TRY(L, clobj_sampler_create(context, normalized, (cl_uint)addressing, (cl_uint)filter,
                                   bind_new(L, CLOBJ_CLASS_SAMPLER), &error));
  bind_intern(L, -1);
  return 1;
}

void bind_open_sampler(lua_State *L) {
  static const bind_class class = {.id = CLOBJ_CLASS_SAMPLER};
  static const luaL_Reg context_methods[] = {{"create_sampler", context_create_sampler},
                                             {NULL, NULL}};

  bind_define(L, &class);
  bind_add_child_fields(L, CLOBJ_CLASS_SAMPLER);
  bind_add_methods(L, CLOBJ_CLASS_CONTEXT, context_methods);
}
