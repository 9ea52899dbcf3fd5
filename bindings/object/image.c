/* Image: making images, and listing their formats. */
#include "discovery/info.h"
#include "object/lending.h"
#include "object/objects.h"

#include <clobj/image.h>

/* Reads one part of a format, which is given either by key or by position. */
static cl_uint format_part(lua_State *L, int index, int position, const char *key,
                           clobj_names group) {
  if (!bind_option(L, index, key))
    lua_rawgeti(L, index, position);
  cl_uint value = (cl_uint)bind_enum(L, -1, group, key);
  lua_pop(L, 1);
  return value;
}

static cl_image_format check_format(lua_State *L, int index) {
  if (!lua_istable(L, index))
    bind_expected(L, index, "the format", "a table such as { \"rgba\", \"float\" }");
  cl_channel_order order = format_part(L, index, 1, "channel_order", CLOBJ_NAMES_CHANNEL_ORDER);
  return (cl_image_format){order,
                           format_part(L, index, 2, "channel_data_type", CLOBJ_NAMES_CHANNEL_TYPE)};
}

/* Makes an image. The context and the format are the first two arguments of the Lua call. */
static int create_image(lua_State *L, clobj_image_shape shape, int options) {
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  shape.format = check_format(L, 2);
  bind_options(L, options, BIND_KEYS("flags", "data"));
  cl_mem_flags flags = bind_memory_flags(L, options);

  clobj_array *pixels = NULL;
  if (bind_option(L, options, "data")) {
    const clobj_type *type;
    size_t size;
    BIND_TRY(L, clobj_image_pixel(shape.format, &type, &size, &error));
    pixels = bind_host_data(L, lua_gettop(L), type);
  }

  clobj_memory **image = bind_new(L, CLOBJ_CLASS_IMAGE);
  BIND_TRY(L, clobj_image_create(context, &shape, flags, pixels, image, &error));
  bind_intern(L, -1);
  bind_add_pressure(L, shape.buffer ? 0 : clobj_memory_nbytes(*image));
  return 1;
}

/* The type of image that has just the sizes which are given. */
static cl_mem_object_type implied_type(const clobj_image_shape *shape) {
  if (shape->buffer)
    return CL_MEM_OBJECT_IMAGE1D_BUFFER;
  if (shape->depth)
    return CL_MEM_OBJECT_IMAGE3D;
  if (shape->array_size)
    return shape->height ? CL_MEM_OBJECT_IMAGE2D_ARRAY : CL_MEM_OBJECT_IMAGE1D_ARRAY;
  return shape->height ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE1D;
}

static int context_create_image(lua_State *L) {
  bind_arity(L, 4);
  bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  bind_list(L, 3, "the image's shape");
  bind_options(L, 3, BIND_KEYS("type", "width", "height", "depth", "array_size", "buffer"));

  clobj_image_shape shape = {.width = bind_option_size(L, 3, "width", 0),
                             .height = bind_option_size(L, 3, "height", 0),
                             .depth = bind_option_size(L, 3, "depth", 0),
                             .array_size = bind_option_size(L, 3, "array_size", 0)};
  if (bind_option(L, 3, "buffer")) {
    bind_lend(L, -1, BIND_KEEPS, 0);
    shape.buffer = bind_check(L, -1, CLOBJ_CLASS_BUFFER);
  }
  shape.type = (cl_uint)bind_option_enum(L, 3, "type", CLOBJ_NAMES_MEM_TYPE, implied_type(&shape));
  return create_image(L, shape, 4);
}

static int create_with_sizes(lua_State *L, cl_mem_object_type type, int dimensions) {
  /* The options are the argument after the context, the format and the sizes. */
  int options = 3 + dimensions;
  bind_arity(L, options);
  bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  clobj_image_shape shape = {.type = type, .width = bind_size(L, 3, "the width")};
  shape.height = dimensions > 1 ? bind_size(L, 4, "the height") : 0;
  shape.depth = dimensions > 2 ? bind_size(L, 5, "the depth") : 0;
  return create_image(L, shape, options);
}

static int context_create_1d(lua_State *L) {
  return create_with_sizes(L, CL_MEM_OBJECT_IMAGE1D, 1);
}
static int context_create_2d(lua_State *L) {
  return create_with_sizes(L, CL_MEM_OBJECT_IMAGE2D, 2);
}
static int context_create_3d(lua_State *L) {
  return create_with_sizes(L, CL_MEM_OBJECT_IMAGE3D, 3);
}

static int context_supported_image_formats(lua_State *L) {
  bind_arity(L, 3);
  clobj_context *context = bind_check(L, 1, CLOBJ_CLASS_CONTEXT);
  cl_ulong type =
      lua_isnil(L, 2) ? CL_MEM_OBJECT_IMAGE2D : bind_enum(L, 2, CLOBJ_NAMES_MEM_TYPE, "the type");
  bind_options(L, 3, BIND_KEYS("flags"));
  cl_mem_flags flags = bind_memory_flags(L, 3);

  cl_image_format **formats = bind_auto_free(L);
  size_t count;
  BIND_TRY(L, clobj_image_formats(context, (cl_uint)type, flags, formats, &count, &error));

  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    bind_push_image_format(L, (*formats)[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int image_buffer(lua_State *L) {
  bind_push(L, clobj_memory_parent(bind_check(L, 1, CLOBJ_CLASS_IMAGE)));
  return 1;
}

static int image_label(lua_State *L) {
  clobj_memory *image = bind_check(L, 1, CLOBJ_CLASS_IMAGE);
  clobj_image_shape shape = clobj_image_shape_of(image);
  size_t sizes[] = {shape.height, shape.depth, shape.array_size};

  lua_settop(L, 1);
  bind_push_enum(L, CLOBJ_NAMES_MEM_TYPE, shape.type);
  lua_pushfstring(L, " %I", (lua_Integer)shape.width);
  for (size_t i = 0; i < 3; i++)
    if (sizes[i])
      lua_pushfstring(L, "x%I", (lua_Integer)sizes[i]);
  lua_pushliteral(L, " ");
  bind_push_enum(L, CLOBJ_NAMES_CHANNEL_ORDER, shape.format.image_channel_order);
  lua_pushliteral(L, " ");
  bind_push_enum(L, CLOBJ_NAMES_CHANNEL_TYPE, shape.format.image_channel_data_type);
  lua_concat(L, lua_gettop(L) - 1);
  return 1;
}

void bind_open_image(lua_State *L) {
  static const luaL_Reg fields[] = {{"buffer", image_buffer}, {NULL, NULL}};
  static const bind_class class = {.id = CLOBJ_CLASS_IMAGE, .fields = fields, .label = image_label};
  static const luaL_Reg context_methods[] = {
      {"create_image", context_create_image},
      {"create_image_1d", context_create_1d},
      {"create_image_2d", context_create_2d},
      {"create_image_3d", context_create_3d},
      {"supported_image_formats", context_supported_image_formats},
      {NULL, NULL}};

  bind_define(L, &class);
  bind_add_memory_fields(L, CLOBJ_CLASS_IMAGE);
  bind_add_methods(L, CLOBJ_CLASS_CONTEXT, context_methods);
}
