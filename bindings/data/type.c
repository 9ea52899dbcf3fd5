/* Type: the layout of an element. */
#include "data/private.h"

#include <clobj/image.h>
#include <clobj/names.h>

#include <string.h>

const clobj_type *bind_check_type(lua_State *L, int index) {
  const clobj_type *type = bind_test(L, index, CLOBJ_CLASS_TYPE);
  if (type)
    return type;
  if (lua_type(L, index) != LUA_TSTRING)
    bind_expected(L, index, "the type", "a name such as \"float\", or a Type");
  const char *name = bind_string(L, index, "the type");
  type = clobj_type_named(name);
  if (!type)
    bind_fail(L, CLOBJ_ERROR_VALUE,
              "unknown type '%s'; name a scalar or a vector, such as float or uchar4, or take a "
              "struct's type from kernel.args[i].type",
              name);
  return type;
}

static const clobj_type *self(lua_State *L) { return bind_check(L, 1, CLOBJ_CLASS_TYPE); }
static const clobj_layout *layout_of(lua_State *L) { return clobj_type_layout(self(L)); }

static int push_size(lua_State *L, size_t size) {
  lua_pushinteger(L, (lua_Integer)size);
  return 1;
}

static int type_size(lua_State *L) { return push_size(L, layout_of(L)->size); }
static int type_alignment(lua_State *L) { return push_size(L, layout_of(L)->alignment); }
static int type_count(lua_State *L) { return push_size(L, layout_of(L)->count); }
static int type_numbers(lua_State *L) { return push_size(L, clobj_type_numbers(self(L))); }

static int type_name(lua_State *L) {
  lua_pushstring(L, layout_of(L)->name);
  return 1;
}

static int type_kind(lua_State *L) {
  static const char *const kinds[] = {"scalar", "vector", "struct", "union", "array"};

  lua_pushstring(L, kinds[layout_of(L)->kind]);
  return 1;
}

static int type_scalar(lua_State *L) {
  const clobj_layout *layout = layout_of(L);
  bool builtin = layout->kind <= CLOBJ_TYPE_VECTOR;
  lua_pushstring(L, builtin ? clobj_type_name(clobj_type_builtin(layout->scalar, 1)) : NULL);
  return 1;
}

static int type_dtype(lua_State *L) {
  const clobj_layout *layout = layout_of(L);
  lua_pushstring(L, layout->kind <= CLOBJ_TYPE_VECTOR ? clobj_scalar_dtype(layout->scalar) : NULL);
  return 1;
}

static int type_main_member(lua_State *L) {
  const clobj_layout *layout = layout_of(L);
  for (size_t i = 0; layout->kind == CLOBJ_TYPE_UNION && i < layout->count; i++)
    if (clobj_type_fills(self(L), i))
      return push_size(L, i + 1);
  return 0;
}

static int type_has_pointers(lua_State *L) {
  lua_pushboolean(L, clobj_type_has_pointers(self(L)));
  return 1;
}

static int type_is_opaque(lua_State *L) {
  lua_pushboolean(L, clobj_type_is_opaque(self(L)));
  return 1;
}

static int type_element(lua_State *L) {
  bind_push(L, layout_of(L)->element);
  return 1;
}

static int type_fields(lua_State *L) {
  const clobj_layout *layout = layout_of(L);
  if (!layout->fields)
    return 0;
  lua_createtable(L, (int)layout->count, 0);
  for (size_t i = 0; i < layout->count; i++) {
    lua_createtable(L, 0, 3);
    lua_pushstring(L, layout->fields[i].name);
    lua_setfield(L, -2, "name");
    bind_push(L, layout->fields[i].type);
    lua_setfield(L, -2, "type");
    push_size(L, layout->fields[i].offset);
    lua_setfield(L, -2, "offset");
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int type_equal(lua_State *L) {
  const clobj_type *a = bind_test(L, 1, CLOBJ_CLASS_TYPE), *b = bind_test(L, 2, CLOBJ_CLASS_TYPE);
  lua_pushboolean(L, a && b && clobj_type_equal(a, b));
  return 1;
}

static int type_concat(lua_State *L) {
  luaL_tolstring(L, 1, NULL);
  luaL_tolstring(L, 2, NULL);
  lua_concat(L, 2);
  return 1;
}

static int type_serves(lua_State *L) {
  lua_pushboolean(L, clobj_type_serves(self(L), bind_check_type(L, 2)));
  return 1;
}

static const clobj_type *push_created(lua_State *L, const clobj_layout *layout) {
  const clobj_type **type = bind_new(L, CLOBJ_CLASS_TYPE);
  BIND_TRY(L, clobj_type_create(layout, type, &error));
  return *type;
}

/* Reads { name, type, length } from the top of the stack. Pushes what keeps the field alive. */
static clobj_field read_field(lua_State *L) {
  int row = lua_gettop(L);
  bind_list(L, row, "a field");
  luaL_checkstack(L, LUA_MINSTACK, "too many fields");
  for (int i = 1; i <= 3; i++)
    lua_rawgeti(L, row, i);
  clobj_field field = {bind_string(L, row + 1, "a field's name"), bind_check_type(L, row + 2), 0};
  if (!lua_isnil(L, row + 3))
    field.type = push_created(L, &(clobj_layout){.kind = CLOBJ_TYPE_ARRAY,
                                                 .element = field.type,
                                                 .count = bind_size(L, row + 3, "a length")});
  return field;
}

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

/* Lays out a list of fields as a compiler would. */
static int define_record(lua_State *L) {
  bind_options(L, 2, BIND_KEYS("name", "union", "packed"));
  bool is_union = bind_option_boolean(L, 2, "union", false);
  bool packed = bind_option_boolean(L, 2, "packed", false);
  clobj_layout layout = {.kind = is_union ? CLOBJ_TYPE_UNION : CLOBJ_TYPE_STRUCT,
                         .name = bind_option_string(L, 2, "name", NULL),
                         .alignment = 1,
                         .count = lua_rawlen(L, 1)};
  if (layout.count < 1 || layout.count > CLOBJ_MAX_TYPE_FIELDS)
    bind_fail(L, CLOBJ_ERROR_VALUE, "a struct is a list of 1 to %d fields, each { name, type }",
              CLOBJ_MAX_TYPE_FIELDS);

  clobj_field *fields = lua_newuserdatauv(L, layout.count * sizeof *fields, 0);
  for (size_t i = 0; i < layout.count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    fields[i] = read_field(L);
    const clobj_layout *member = clobj_type_layout(fields[i].type);
    size_t alignment = packed ? 1 : member->alignment;
    fields[i].offset = is_union ? 0 : round_up(layout.size, alignment);
    if (fields[i].offset + member->size > layout.size)
      layout.size = fields[i].offset + member->size;
    if (alignment > layout.alignment)
      layout.alignment = alignment;
  }

  layout.size = round_up(layout.size, layout.alignment);
  layout.fields = fields;
  push_created(L, &layout);
  bind_intern(L, -1);
  return 1;
}

static int core_type(lua_State *L) {
  lua_settop(L, 2);
  if (lua_istable(L, 1))
    return define_record(L);
  bind_push(L, bind_check_type(L, 1));
  return 1;
}

static int core_find_type(lua_State *L) {
  bind_push(L, clobj_type_named(bind_string(L, 1, "the name")));
  return 1;
}

static int core_pixel_type(lua_State *L) {
  const char *order_name = bind_string(L, 1, "the channel order");
  const char *channel_name = bind_string(L, 2, "the channel type");
  cl_ulong order, channel;
  BIND_TRY(L, clobj_name_value(CLOBJ_NAMES_CHANNEL_ORDER, order_name, "the channel order", &order,
                               &error));
  BIND_TRY(L, clobj_name_value(CLOBJ_NAMES_CHANNEL_TYPE, channel_name, "the channel type", &channel,
                               &error));

  const clobj_type *type;
  size_t size;
  cl_image_format format = {(cl_channel_order)order, (cl_channel_type)channel};
  BIND_TRY(L, clobj_image_pixel(format, &type, &size, &error));
  bind_push(L, type);
  lua_pushinteger(L, (lua_Integer)size);
  return 2;
}

void bind_open_type(lua_State *L) {
  static const luaL_Reg fields[] = {{"name", type_name},
                                    {"kind", type_kind},
                                    {"size", type_size},
                                    {"count", type_count},
                                    {"scalar", type_scalar},
                                    {"alignment", type_alignment},
                                    {"element", type_element},
                                    {"fields", type_fields},
                                    {"numbers", type_numbers},
                                    {"dtype", type_dtype},
                                    {"main_member", type_main_member},
                                    {"has_pointers", type_has_pointers},
                                    {"is_opaque", type_is_opaque},
                                    {NULL, NULL}};
  static const luaL_Reg methods[] = {{"serves", type_serves}, {NULL, NULL}};
  static const luaL_Reg metamethods[] = {
      {"__eq", type_equal}, {"__tostring", type_name}, {"__concat", type_concat}, {NULL, NULL}};
  static const bind_class class = {
      .id = CLOBJ_CLASS_TYPE, .methods = methods, .fields = fields, .metamethods = metamethods};
  static const luaL_Reg functions[] = {{"type", core_type},
                                       {"find_type", core_find_type},
                                       {"pixel_type", core_pixel_type},
                                       {NULL, NULL}};

  bind_define(L, &class);
  luaL_setfuncs(L, functions, 0);
}
