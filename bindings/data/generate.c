/* Array:generate, which fills an array with a sequence or with random numbers. */
#include "data/private.h"

#include <clobj/generate.h>

/* A range is a function of its own in libclobj, and one more generator in Lua. */
enum { GENERATOR_RANGE = CLOBJ_GENERATOR_COUNT };

static int check_generator(lua_State *L, int index) {
  const char *names[GENERATOR_RANGE + 2] = {[GENERATOR_RANGE] = "range"};
  for (int i = 0; i < CLOBJ_GENERATOR_COUNT; i++)
    names[i] = clobj_generator_name((clobj_generator)i);
  return bind_choice(L, index, names, "the generator");
}

static clobj_number option_end(lua_State *L, const char *key) {
  if (!bind_option(L, 3, key))
    bind_fail(L, CLOBJ_ERROR_VALUE, "a range needs the options 'low' and 'high'");
  bind_number(L, -1, key);
  return bind_to_number(L, -1);
}

static int array_generate(lua_State *L) {
  lua_settop(L, 3);
  clobj_array *array = bind_check_array(L, 1);
  bind_options(L, 3, BIND_KEYS("seed", "stream", "limit", "value", "low", "high"));
  int generator = check_generator(L, 2);
  clobj_generation generation = {.generator = (clobj_generator)generator,
                                 .stream = bind_option_size(L, 3, "stream", 0),
                                 .limit = bind_option_size(L, 3, "limit", 0)};
  if (bind_option(L, 3, "seed"))
    generation.seed = (uint64_t)bind_integer(L, -1, "seed");
  if (bind_option(L, 3, "value")) {
    bind_number(L, -1, "value");
    generation.value = bind_to_number(L, -1);
  }

  if (generator == GENERATOR_RANGE) {
    clobj_number low = option_end(L, "low"), high = option_end(L, "high");
    BIND_TRY(L, clobj_array_generate_range(array, &generation, low, high, &error));
  } else {
    BIND_TRY(L, clobj_array_generate(array, &generation, &error));
  }
  lua_settop(L, 1);
  return 1;
}

void bind_open_generate(lua_State *L) {
  static const luaL_Reg methods[] = {{"generate", array_generate}, {NULL, NULL}};

  bind_add_methods(L, CLOBJ_CLASS_ARRAY, methods);
}
