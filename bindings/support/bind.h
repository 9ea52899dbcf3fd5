/* What every binding uses: the state, errors, objects, and arguments.
 *
 * Two rules keep a script from crashing its host.
 *
 * 1. A Lua error skips any clean-up in C. So a binding first makes the userdata that will own a
 *    resource, and only then acquires the resource.
 * 2. Lua code that runs in the middle of a binding must not free what the binding is using. Tables
 *    are read without metamethods, so such code can only be a finalizer or an event's callback. The
 *    binding keeps what it uses on its stack; `release` in such code is left to the collector; and
 *    the other calls that free memory use bind_refuse_finalizer. */
#ifndef BIND_H
#define BIND_H

#include <clobj/owner.h>

#include <lauxlib.h>
#include <lua.h>

/* ---- The state (state.c) ---- */

typedef struct bind_state {
  clobj_owner *owner;
  lua_State *main_thread;
  int metatables[CLOBJ_CLASS_COUNT]; /* A registry reference to each class's metatable */
  int interned;         /* A registry reference to the weak table from objects to their userdata */
  int callback_depth;   /* How many Lua callbacks are running inside a wait */
  size_t pending_bytes; /* Outside memory that the collector has not been told of yet */
  size_t kilobytes_since_collection; /* Outside memory added since the last full collection */
  bool intercepts_launches;          /* Whether a Lua function takes the place of every launch */
  bool closed;                       /* Whether lua_close has finalized this struct */
} bind_state;

/* Returns the state, and makes it on the first call. */
bind_state *bind_open_state(lua_State *L);
/* Returns NULL before bind_open_state. */
bind_state *bind_state_of(lua_State *L);
/* Raises once the state is closing. */
clobj_owner *bind_owner(lua_State *L);

/* Tells the collector that an object holds memory outside Lua's heap, so that it collects sooner.
 * Finalizers may run, so call this last. The second form saves looking up the state. */
void bind_add_pressure(lua_State *L, size_t bytes);
void bind_add_pressure_to(lua_State *L, bind_state *state, size_t bytes);

/* ---- Errors (error.c) ---- */

void bind_open_error(lua_State *L);
/* Raises `error` as a Lua error, and frees its log. */
_Noreturn void bind_raise(lua_State *L, clobj_error *error);
_Noreturn void bind_fail(lua_State *L, clobj_status kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* As bind_raise, but pushes the error value instead of raising it. */
void bind_push_error(lua_State *L, clobj_error *error);

/* Runs a libclobj call whose last argument is `&error`, and raises if it fails. */
#define BIND_TRY(L, call)                                                                          \
  do {                                                                                             \
    clobj_error error;                                                                             \
    if ((call) != CLOBJ_OK)                                                                        \
      bind_raise(L, &error);                                                                       \
  } while (0)

/* ---- Objects (class.c) ---- */

/* How a class of libclobj's looks in Lua. Every member but `id` may be left out. */
typedef struct bind_class {
  clobj_class id;
  const luaL_Reg *methods;
  const luaL_Reg *fields; /* each is called with the object, and returns the field's value */
  const luaL_Reg *metamethods;
  lua_CFunction label; /* returns what follows the colon in #<OpenCL::Kernel: saxpy> */
  /* Called with the object and a key that is no method or field. Returns 0 for an unknown key. */
  lua_CFunction index;
  /* Whether each object gets a table of the methods that it has used. That makes calls faster and
   * objects larger, so it suits kernels and queues. */
  bool caches_methods;
} bind_class;

/* Defines a class, with release, <close> and equality. The module table is on top of the stack, and
 * gets the table of methods as classes[NAME] and that of fields as fields[NAME]. */
void bind_define(lua_State *L, const bind_class *class);
/* These two add members to a class that another file has defined. */
void bind_add_methods(lua_State *L, clobj_class id, const luaL_Reg *methods);
void bind_add_fields(lua_State *L, clobj_class id, const luaL_Reg *fields);

/* Pushes an empty userdata, and returns where a constructor should store its reference:
 *   BIND_TRY(L, clobj_kernel_create(program, name, bind_new(L, CLOBJ_CLASS_KERNEL), &error)); */
void *bind_new(lua_State *L, clobj_class id);
/* The same for an event. It also adds the event's memory pressure, so finalizers may run. */
void *bind_new_event(lua_State *L, bind_state *state);
/* Makes the filled userdata at `index` the one that bind_push gives for its object. */
void bind_intern(lua_State *L, int index);
/* Pushes an object, as the same Lua value each time, or nil for NULL. The caller keeps its own
 * reference. */
void bind_push(lua_State *L, const void *object);

/* Whether `index` holds an object that has not been released. */
bool bind_is_live(lua_State *L, int index);
/* The object at `index` whatever its class, or NULL where there is none. Raises if it is released.
 */
void *bind_test_any(lua_State *L, int index);
/* As above, but NULL for another class too. */
void *bind_test(lua_State *L, int index, clobj_class id);
/* As above, but raises instead of returning NULL. */
void *bind_check(lua_State *L, int index, clobj_class id);
/* As bind_check, and also gives the state, at a tenth of the cost of bind_state_of. */
void *bind_check_with_state(lua_State *L, int index, clobj_class id, bind_state **state);
/* As bind_check, but returns NULL for nil or a missing argument. */
void *bind_optional(lua_State *L, int index, clobj_class id);

/* Raises inside a finalizer. `action` completes "a finalizer cannot". */
void bind_refuse_finalizer(lua_State *L, const char *action);

/* Pushes a holder of memory from malloc, which is freed when the holder is collected, and returns
 * where to store the pointer. */
void *bind_auto_free(lua_State *L);

/* ---- Arguments (argument.c) ----
 * `what` names the value in messages: "the size", "option 'offset'". */

/* For messages: "a string", "a Buffer", "nil". The text lasts until the stack next shrinks. */
const char *bind_describe(lua_State *L, int index);
/* Raises "WHAT must be EXPECTED, not ...", and describes the value at `index`. */
_Noreturn void bind_expected(lua_State *L, int index, const char *what, const char *expected);

/* Leaves `count` arguments, with nil for those left out, and refuses any more. */
void bind_arity(lua_State *L, int count);

lua_Integer bind_integer(lua_State *L, int index, const char *what);
lua_Number bind_number(lua_State *L, int index, const char *what);
bool bind_boolean(lua_State *L, int index, const char *what);
/* An integer that is not negative. */
size_t bind_size(lua_State *L, int index, const char *what);
/* Takes a position from 1 to `count`, and returns it counted from 0. */
size_t bind_position(lua_State *L, int index, size_t count, const char *what);
/* A string, which may hold NUL bytes. */
const char *bind_bytes(lua_State *L, int index, size_t *length, const char *what);
/* A string with no NUL in it. */
const char *bind_string(lua_State *L, int index, const char *what);
/* The index of a string in a list that ends with NULL. */
int bind_choice(lua_State *L, int index, const char *const choices[], const char *what);
/* The length of a table. */
size_t bind_list(lua_State *L, int index, const char *what);
/* Reads a number or a list of one to three into `sizes`, leaves the rest, and returns how many. */
unsigned bind_sizes(lua_State *L, int index, size_t sizes[3], const char *what);
/* Pushes a new list and returns its length. It is a copy of the list at `index`, or is empty for
 * nil, or holds any other value as its only item. Lua code cannot reach the copy to change it. */
size_t bind_push_items(lua_State *L, int index, const char *what);
/* Returns a C array of the objects at `index`, which holds one, a list of them, or nil. It pushes a
 * userdata that keeps the array and the objects alive. */
void *bind_objects(lua_State *L, int index, clobj_class id, size_t *count, const char *what);

/* Checks a table of options, which may be nil: each of its keys must be in `keys`, which ends with
 * NULL. Call bind_arity first, or a value that is pushed later could be taken for the options. */
void bind_options(lua_State *L, int index, const char *const keys[]);
/* The same check for hot paths. In one pass it also pushes each option that is given, and stores
 * the stack index of keys[i] in slots[i]. There may be eight keys at most, and `index` is positive.
 */
void bind_take_options(lua_State *L, int index, const char *const keys[], int slots[]);
/* Pushes an option and returns true, or pushes nothing where it is not given. */
bool bind_option(lua_State *L, int index, const char *key);
bool bind_option_boolean(lua_State *L, int index, const char *key, bool otherwise);
size_t bind_option_size(lua_State *L, int index, const char *key, size_t otherwise);
/* The string is left on the stack, which keeps it alive. */
const char *bind_option_string(lua_State *L, int index, const char *key, const char *otherwise);

/* A list of strings that ends with NULL. */
#define BIND_KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* ---- The parts of opencl.core: each adds to the module table on top of the stack ---- */

void bind_open_data(lua_State *L);
void bind_open_source(lua_State *L);
void bind_open_discovery(lua_State *L);
void bind_open_objects(lua_State *L);
void bind_open_info(lua_State *L);
void bind_open_isolation(lua_State *L);
void bind_open_system(lua_State *L);
void bind_open_model(lua_State *L);

#endif
