/* From Lua's numbers and tables to elements. */
#include "data/private.h"

#include <clobj/convert.h>

#include <math.h>
#include <string.h>

typedef struct store_options {
  lua_State *L;
  clobj_error *error;
  bool allow_text; /* numbers may be given as text */
  bool in_union;   /* so another member may have been stored already */
  bool verifying;  /* a second pass over a union, which checks that its members agree */
} store_options;

static clobj_status store(store_options how, int index, const clobj_type *type, char *target);

static clobj_status mismatch(store_options how, int index, const clobj_type *type,
                             const char *needs) {
  int top = lua_gettop(how.L);
  clobj_error_set(how.error, CLOBJ_ERROR_TYPE, 0, "%s takes %s, not %s", clobj_type_name(type),
                  needs, bind_describe(how.L, index));
  lua_settop(how.L, top);
  return CLOBJ_ERROR_TYPE;
}

static clobj_status read_number(store_options how, int index, const clobj_type *type,
                                clobj_number *number) {
  int kind = lua_type(how.L, index);
  if (kind == LUA_TSTRING && how.allow_text) {
    size_t length;
    const char *text = lua_tolstring(how.L, index, &length);
    return clobj_number_parse(text, length, number, how.error);
  }
  if (kind == LUA_TBOOLEAN && type == clobj_type_builtin(CLOBJ_BOOL, 1))
    *number = clobj_integer(lua_toboolean(how.L, index));
  else if (kind == LUA_TNUMBER)
    *number = bind_to_number(how.L, index);
  else
    return mismatch(how, index, type, "a number");
  return CLOBJ_OK;
}

static bool is_nan(clobj_number number) {
  return number.kind == CLOBJ_NUMBER_REAL && isnan(number.as_real);
}

static clobj_status put(store_options how, const void *bytes, size_t size, char *target) {
  if (how.verifying && memcmp(target, bytes, size) != 0)
    return CLOBJ_FAIL(how.error, CLOBJ_ERROR_VALUE,
                      "it disagrees with another member of the union; give only one");
  memmove(target, bytes, size);
  return CLOBJ_OK;
}

static clobj_status store_scalar(store_options how, int index, const clobj_type *type,
                                 char *target) {
  const clobj_layout *layout = clobj_type_layout(type);
  clobj_number number;
  char bytes[sizeof(double)];
  CLOBJ_TRY(read_number(how, index, type, &number));
  /* A Lua NaN has lost its bits. If another member of the union has stored a NaN, those are kept.
   */
  if (how.in_union && is_nan(number) && is_nan(clobj_number_load(layout->scalar, target)))
    return CLOBJ_OK;
  CLOBJ_TRY(clobj_number_store(number, layout->scalar, bytes, how.error));
  return put(how, bytes, layout->size, target);
}

/* Stores the value on top of the stack, and pops it. */
static clobj_status store_top(store_options how, clobj_field member, char *target) {
  clobj_status status = store(how, lua_gettop(how.L), member.type, target + member.offset);
  lua_pop(how.L, 1);
  return status;
}

static size_t count_keys(lua_State *L, int index) {
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    count++;
  return count;
}

/* Stores a list of lanes, items or fields. For a fixed array of vectors it may be flat, as it
 * prints. */
static clobj_status store_items(store_options how, int index, const clobj_type *type,
                                char *target) {
  const clobj_layout *layout = clobj_type_layout(type);
  size_t length = lua_rawlen(how.L, index), lanes = 1;
  if (layout->kind == CLOBJ_TYPE_ARRAY && length == clobj_type_numbers(type) &&
      clobj_type_layout(layout->element)->kind == CLOBJ_TYPE_VECTOR)
    lanes = clobj_type_layout(layout->element)->count;
  if (length != layout->count * lanes)
    return CLOBJ_FAIL(how.error, CLOBJ_ERROR_VALUE, "%s takes a list of %zu, not of %zu",
                      layout->name, layout->count, length);

  for (size_t i = 0; i < length; i++) {
    clobj_field member = clobj_type_member(type, i / lanes);
    if (lanes > 1) {
      clobj_field lane = clobj_type_member(member.type, i % lanes);
      member = (clobj_field){"", lane.type, member.offset + lane.offset};
    }
    lua_rawgeti(how.L, index, (lua_Integer)i + 1);
    clobj_status status = store_top(how, member, target);
    if (status != CLOBJ_OK) {
      clobj_error_prefix(how.error, "item %zu of %s: ", i + 1, layout->name);
      return status;
    }
  }
  return CLOBJ_OK;
}

/* Whether the table has a value for the field, or for any inside an anonymous one. */
static bool is_given(lua_State *L, int index, const clobj_field *field) {
  const clobj_layout *layout = clobj_type_layout(field->type);
  if (field->name[0]) {
    lua_pushstring(L, field->name);
    bool given = lua_rawget(L, index) != LUA_TNIL;
    lua_pop(L, 1);
    return given;
  }
  for (size_t i = 0; layout->fields && i < layout->count; i++)
    if (is_given(L, index, &layout->fields[i]))
      return true;
  return false;
}

static clobj_status store_fields(store_options how, int index, const clobj_type *type,
                                 char *target);

static clobj_status store_field(store_options how, int index, const clobj_field *field,
                                char *target) {
  if (!field->name[0])
    return store_fields(how, index, field->type, target + field->offset);
  lua_pushstring(how.L, field->name);
  if (lua_rawget(how.L, index) == LUA_TNIL) {
    lua_pop(how.L, 1);
    return CLOBJ_FAIL(how.error, CLOBJ_ERROR_VALUE, "field '%s' is missing", field->name);
  }
  clobj_status status = store_top(how, *field, target);
  if (status != CLOBJ_OK)
    clobj_error_prefix(how.error, "field '%s': ", field->name);
  return status;
}

static clobj_status store_fields(store_options how, int index, const clobj_type *type,
                                 char *target) {
  const clobj_layout *layout = clobj_type_layout(type);
  bool is_union = layout->kind == CLOBJ_TYPE_UNION;
  size_t stored = 0;
  how.in_union |= is_union;
  for (size_t i = 0; layout->fields && i < layout->count; i++)
    if (!is_union || is_given(how.L, index, &layout->fields[i])) {
      CLOBJ_TRY(store_field(how, index, &layout->fields[i], target));
      stored++;
    }
  if (is_union && stored == 0 && layout->fields && layout->count > 0)
    return CLOBJ_FAIL(how.error, CLOBJ_ERROR_VALUE, "%s needs one of its members, such as '%s'",
                      layout->name, layout->fields[0].name);

  /* Several members of a union were given, so a second pass checks that none overwrote another. */
  if (!is_union || stored < 2 || how.verifying)
    return CLOBJ_OK;
  how.verifying = true;
  return store_fields(how, index, type, target);
}

static clobj_status check_names(store_options how, int index, const clobj_type *type) {
  lua_State *L = how.L;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    clobj_field field;
    const char *name = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : NULL;
    if (name && clobj_type_find_field(type, name, &field))
      continue;
    lua_pop(L, 2);
    if (!name)
      return CLOBJ_FAIL(how.error, CLOBJ_ERROR_TYPE,
                        "%s takes a table of its fields by name, or a list of them all",
                        clobj_type_name(type));
    return CLOBJ_FAIL(how.error, CLOBJ_ERROR_VALUE, "%s has no field '%s'", clobj_type_name(type),
                      name);
  }
  return CLOBJ_OK;
}

static clobj_status store_table(store_options how, int index, const clobj_type *type,
                                char *target) {
  const clobj_layout *layout = clobj_type_layout(type);
  if (!lua_checkstack(how.L, LUA_MINSTACK / 2))
    return CLOBJ_FAIL(how.error, CLOBJ_ERROR_MEMORY, "the Lua stack is full");

  bool lists_fields = layout->kind == CLOBJ_TYPE_STRUCT &&
                      lua_rawlen(how.L, index) == layout->count &&
                      count_keys(how.L, index) == layout->count;
  if (!layout->fields || lists_fields)
    return store_items(how, index, type, target);
  CLOBJ_TRY(check_names(how, index, type));
  return store_fields(how, index, type, target);
}

static clobj_status store(store_options how, int index, const clobj_type *type, char *target) {
  const clobj_layout *layout = clobj_type_layout(type);
  const bind_place *place = bind_test_place(how.L, index);
  if (place) {
    void *data;
    if (!clobj_type_equal(place->type, type))
      return CLOBJ_FAIL(how.error, CLOBJ_ERROR_TYPE, "a value of type %s does not fit %s",
                        clobj_type_name(place->type), layout->name);
    CLOBJ_TRY(clobj_array_data(place->array, &data, how.error));
    return put(how, (char *)data + place->offset, layout->size, target);
  }
  if (layout->kind == CLOBJ_TYPE_SCALAR)
    return store_scalar(how, index, type, target);
  if (!lua_istable(how.L, index))
    return mismatch(how, index, type, layout->fields ? "a table of its fields" : "a list");
  return store_table(how, index, type, target);
}

clobj_status bind_store(lua_State *L, int index, const clobj_type *type, void *target,
                        clobj_error *error) {
  const clobj_layout *layout = clobj_type_layout(type);
  if (layout->kind == CLOBJ_TYPE_SCALAR && lua_type(L, index) == LUA_TNUMBER)
    return clobj_number_store(bind_to_number(L, index), layout->scalar, target, error);
  memset(target, 0, layout->size);
  return store((store_options){.L = L, .error = error}, lua_absindex(L, index), type, target);
}

void bind_assign(lua_State *L, bind_place place, int index) {
  const clobj_layout *layout = clobj_type_layout(place.type);
  if (layout->kind == CLOBJ_TYPE_SCALAR && lua_type(L, index) == LUA_TNUMBER) {
    char *target = bind_array_data(L, place.array) + place.offset;
    BIND_TRY(L, clobj_number_store(bind_to_number(L, index), layout->scalar, target, &error));
    return;
  }

  /* The element is put together elsewhere, so that a failure leaves the array as it was. */
  char small[256];
  char *element = layout->size <= sizeof small ? small : lua_newuserdatauv(L, layout->size, 0);
  BIND_TRY(L, bind_store(L, index, place.type, element, &error));
  bind_detach_view(L, place, index);
  memcpy(bind_array_data(L, place.array) + place.offset, element, layout->size);
}

static _Noreturn void raise_at(lua_State *L, clobj_error *error, const char *noun, size_t index) {
  clobj_error_prefix(error, "%s %zu: ", noun, index + 1);
  bind_raise(L, error);
}

static void push_flat(store_options how, const clobj_type *type, int index, size_t count) {
  lua_State *L = how.L;
  /* A table with holes can claim any length, so the numbers take memory only as they are found. */
  clobj_bytes *numbers = bind_new_bytes(L);
  for (size_t i = 0; i < count; i++) {
    clobj_number number;
    lua_rawgeti(L, index, (lua_Integer)i + 1);
    if (read_number(how, -1, type, &number) != CLOBJ_OK ||
        clobj_bytes_add(numbers, &number, sizeof number, how.error) != CLOBJ_OK)
      raise_at(L, how.error, "item", i);
    lua_pop(L, 1);
  }
  BIND_TRY(L, clobj_array_from_numbers(type, (clobj_number *)numbers->bytes, count,
                                       bind_new(L, CLOBJ_CLASS_ARRAY), &error));
  clobj_bytes_clear(numbers);
  lua_remove(L, -2);
}

static void refuse_named_fields(lua_State *L, int index) {
  if (strcmp(bind_describe(L, index), "an ndarray") == 0)
    bind_fail(L, CLOBJ_ERROR_TYPE,
              "this needs data on the host, not an ndarray; x:get() gives its elements");
  bind_fail(L, CLOBJ_ERROR_TYPE, "an array is made from a list; put this table inside one");
}

void bind_push_list(lua_State *L, const clobj_type *type, int index, bool allow_text) {
  clobj_error failure;
  store_options how = {.L = L, .error = &failure, .allow_text = allow_text};
  size_t count = bind_list(L, index, "the elements"), size = clobj_type_size(type);
  if (count == 0 && count_keys(L, index) > 0)
    refuse_named_fields(L, index);

  int first = lua_rawgeti(L, index, 1);
  lua_pop(L, 1);
  bool starts_with_number = first == LUA_TNUMBER || (first == LUA_TSTRING && allow_text);
  if (starts_with_number && clobj_type_layout(type)->kind != CLOBJ_TYPE_SCALAR) {
    push_flat(how, type, index, count);
    return;
  }
  clobj_array **array = bind_new(L, CLOBJ_CLASS_ARRAY);
  BIND_TRY(L, clobj_array_create(type, count, array, &error));
  char *data = bind_array_data(L, *array);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, index, (lua_Integer)i + 1);
    if (store_top(how, (clobj_field){"", type, i * size}, data) != CLOBJ_OK)
      raise_at(L, &failure, "element", i);
  }
}
