/* What every binding uses: the state, errors, objects, and arguments.
 *
 * Two rules keep a script from crashing its host. A Lua error skips C clean-up, so a binding
 * allocates its userdata before it acquires anything. And Lua code that runs in the middle of a
 * binding takes nothing away from it: tables are read raw, so that such code is only a finalizer or
 * a callback; what a binding uses stays on its stack; and there a release is put off, and
 * bind_refuse_finalizer guards the other calls that free memory. */
#ifndef BIND_H
#define BIND_H

#include <clobj/owner.h>

#include <lauxlib.h>
#include <lua.h>

/* ---- The state (state.c) ---- */

typedef struct bind_state {
  clobj_owner *owner;
  lua_State *main_thread;
  int metatables[CLOBJ_CLASS_COUNT]; /* registry references */
  int interned;                      /* a reference to the weak table of objects' userdata */
  int callback_depth;                /* how many Lua callbacks are running inside a wait */
  size_t uncharged;                  /* bytes that bind_charge has yet to pass on */
  size_t unswept_kilobytes;          /* charged since its last full collection */
  bool closed;
} bind_state;

bind_state *bind_open_state(lua_State *L);
bind_state *bind_state_of(lua_State *L);
/* Raises once the state is closing. */
clobj_owner *bind_owner(lua_State *L);

/* Tells the collector of memory outside its heap. Call it last: finalizers may run. */
void bind_charge(lua_State *L, size_t bytes);
void bind_charge_state(lua_State *L, bind_state *state, size_t bytes);

/* ---- Errors (error.c) ---- */

void bind_open_error(lua_State *L);
/* Raises a filled record, and clears it. */
_Noreturn void bind_raise(lua_State *L, clobj_error *error);
_Noreturn void bind_fail(lua_State *L, clobj_status kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Pushes a filled record as an error value, and clears it. */
void bind_push_error(lua_State *L, clobj_error *error);

/* Runs a libclobj call whose last argument is `&error`, and raises if it fails. */
#define BIND_TRY(L, call)                                                                          \
  do {                                                                                             \
    clobj_error error;                                                                             \
    if ((call) != CLOBJ_OK)                                                                        \
      bind_raise(L, &error);                                                                       \
  } while (0)

/* ---- Objects (class.c) ---- */

/* Every member but `id` may be left out. */
typedef struct bind_class {
  clobj_class id;
  const luaL_Reg *methods;
  const luaL_Reg *fields; /* each is called with the object, and returns the field's value */
  const luaL_Reg *metamethods;
  lua_CFunction label; /* returns what follows the colon in #<OpenCL::Kernel: saxpy> */
  /* Called with the object and a key that is no method or field; returns 0 if it has none either.
   */
  lua_CFunction index;
  bool busy; /* its objects are few and their methods are called often, so each remembers them */
} bind_class;

/* Defines a class, with release, <close> and equality. The module table is on top of the stack, and
 * gets the table of methods as classes[NAME] and that of fields as fields[NAME]. */
void bind_define(lua_State *L, const bind_class *class);
/* Add to a class from another file. */
void bind_add_methods(lua_State *L, clobj_class id, const luaL_Reg *methods);
void bind_add_fields(lua_State *L, clobj_class id, const luaL_Reg *fields);

/* Pushes an empty userdata, and returns where a constructor should store its reference:
 *   BIND_TRY(L, clobj_kernel_create(program, name, bind_new(L, CLOBJ_CLASS_KERNEL), &error)); */
void *bind_new(lua_State *L, clobj_class id);
/* The same for an event, which it also charges to the collector: finalizers may run. */
void *bind_new_event(lua_State *L);
/* Makes the filled userdata at `index` the one that bind_push gives for its object. */
void bind_intern(lua_State *L, int index);
/* Pushes a lent object, as the same Lua value each time; nil for NULL. */
void bind_push(lua_State *L, const void *object);

/* Whether `index` holds an object that has not been released. */
bool bind_is_live(lua_State *L, int index);
/* The object at `index` whatever its class, or NULL where there is none. Raises if it is released.
 */
void *bind_test_any(lua_State *L, int index);
/* As above, but NULL for another class too. */
void *bind_test(lua_State *L, int index, clobj_class id);
void *bind_check(lua_State *L, int index, clobj_class id);
/* NULL for nil or none. */
void *bind_optional(lua_State *L, int index, clobj_class id);

/* Raises inside a finalizer. `action` completes "a finalizer cannot". */
void bind_refuse_finalizer(lua_State *L, const char *action);

/* Pushes a holder of memory from malloc, which is freed when the holder is collected, and returns
 * where to store the pointer. */
void *bind_guard(lua_State *L);

/* ---- Arguments (argument.c) ----
 * `what` names the value in messages: "the size", "option 'offset'". */

/* For messages: "a string", "a Buffer", "nil". The text lasts until the stack next shrinks. */
const char *bind_describe(lua_State *L, int index);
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
/* Any bytes. */
const char *bind_bytes(lua_State *L, int index, size_t *length, const char *what);
/* A string with no NUL in it. */
const char *bind_string(lua_State *L, int index, const char *what);
/* The index of a string in a list that ends with NULL. */
int bind_choice(lua_State *L, int index, const char *const choices[], const char *what);
/* The length of a table. */
size_t bind_list(lua_State *L, int index, const char *what);
/* Reads a number or a list of one to three into `sizes`, leaves the rest, and returns how many. */
unsigned bind_sizes(lua_State *L, int index, size_t sizes[3], const char *what);
/* Pushes a list of a list's items, of any other value alone, or of none for nil, and returns their
 * count. It is a copy, which Lua code cannot change. */
size_t bind_push_items(lua_State *L, int index, const char *what);
/* Reads an object or a list of them into an array that it pushes, and which keeps them. nil gives
 * none. */
void *bind_objects(lua_State *L, int index, clobj_class id, size_t *count, const char *what);

/* Accepts nil, none, or a table whose keys are all in a list that ends with NULL. Before anything
 * is pushed, lua_settop must make an options argument that was left out nil. */
void bind_options(lua_State *L, int index, const char *const keys[]);
/* The same check, and in the same pass it pushes the options that are given, of at most eight, and
 * stores where in `places`, by the key's position. `index` is positive. */
void bind_take_options(lua_State *L, int index, const char *const keys[], int places[]);
/* Pushes an option and returns true, or pushes nothing where it is not given. */
bool bind_option(lua_State *L, int index, const char *key);
bool bind_option_boolean(lua_State *L, int index, const char *key, bool otherwise);
size_t bind_option_size(lua_State *L, int index, const char *key, size_t otherwise);
/* The string is left on the stack, which keeps it alive. */
const char *bind_option_string(lua_State *L, int index, const char *key, const char *otherwise);

#define BIND_KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* ---- The parts of opencl.core: each adds to the module table on top of the stack ---- */

void bind_open_data(lua_State *L);
void bind_open_source(lua_State *L);
void bind_open_discovery(lua_State *L);
void bind_open_objects(lua_State *L);
void bind_open_info(lua_State *L);
void bind_open_isolation(lua_State *L);
void bind_open_system(lua_State *L);

#endif
