/* Decodes the instructions of a traced function into events. The hook that calls these functions
 * clears the stack afterwards. */
#include "trace/trace.h"

#include "trace/truth.h"

#include <lauxlib.h>

/* The instruction that is about to run, and all that is needed to report it. */
typedef struct {
  lua_State *L;
  lua_Debug *event;
  bind_trace_slots slots;
  const vm_prototype *prototype;
  const vm_instruction *instruction;
} step;

/* Whether the value on top of the stack is a key of the table. */
static bool is_key_of(lua_State *L, int table) {
  lua_pushvalue(L, -1);
  bool found = lua_rawget(L, table) != LUA_TNIL;
  lua_pop(L, 1);
  return found;
}

/* Pushes a register of the running function, and returns whether its value is watched. */
static bool push_register(const step *at, int number) {
  if (!lua_getlocal(at->L, at->event, number + 1))
    lua_pushnil(at->L);
  return lua_istable(at->L, -1) && is_key_of(at->L, at->slots.watched);
}

/* Calls a handler, if there is one, with the `count` values on top of the stack. */
static void report(lua_State *L, bind_trace_slots slots, const char *name, int count) {
  if (lua_getfield(L, slots.handlers, name) == LUA_TNIL) {
    lua_pop(L, count + 1);
    return;
  }
  lua_insert(L, -count - 1);
  lua_call(L, count, 0);
}

static void push_string_constant(const step *at, int number) {
  const vm_string *string = at->prototype->constants[number].as.object;
  lua_pushstring(at->L, string->text);
}

static void trace_comparison(const step *at) {
  vm_instruction code = *at->instruction;
  bool watched = push_register(at, vm_a(code));

  int constant_type = LUA_TNUMBER;
  if (vm_op(code) == VM_EQK)
    constant_type = at->prototype->constants[vm_b(code)].tag & VM_TYPE_BITS;

  if (vm_op(code) == VM_EQ)
    watched = push_register(at, vm_b(code)) || watched;
  else if (constant_type == LUA_TNUMBER)
    lua_pushinteger(at->L, 0);
  else if (constant_type == LUA_TBOOLEAN)
    lua_pushboolean(at->L, false);
  else
    return;

  if (watched)
    report(at->L, at->slots, "compare", 2);
}

static void trace_test(const step *at, int tested) {
  if (!push_register(at, tested))
    return;

  lua_pushstring(at->L, bind_truth_idiom(at->prototype, at->instruction, tested));
  if (tested < at->prototype->parameter_count)
    lua_pushinteger(at->L, tested + 1);
  else
    lua_pushnil(at->L);
  report(at->L, at->slots, "test", 3);
}

static void trace_subscript(const step *at, int table, int key) {
  if (!push_register(at, table) && push_register(at, key))
    report(at->L, at->slots, "subscript", 2);
}

static void trace_write(const step *at, int table) {
  if (!push_register(at, table))
    report(at->L, at->slots, "write", 1);
}

/* In each of the instructions that read a field, B is the table's register and C gives the key. */
static void trace_read(const step *at) {
  vm_instruction code = *at->instruction;
  if (push_register(at, vm_b(code)))
    return;

  if (vm_op(code) == VM_GETI)
    lua_pushinteger(at->L, vm_c(code));
  else if (vm_op(code) == VM_GETFIELD || (vm_op(code) == VM_SELF && vm_k(code)))
    push_string_constant(at, vm_c(code));
  else
    push_register(at, vm_c(code));
  report(at->L, at->slots, "read", 2);
}

static void trace_upvalue_read(const step *at) {
  vm_instruction code = *at->instruction;
  lua_getinfo(at->L, "f", at->event);
  lua_pushinteger(at->L, vm_b(code) + 1);
  if (vm_op(code) == VM_GETTABUP)
    push_string_constant(at, vm_c(code));
  else
    lua_pushnil(at->L);
  report(at->L, at->slots, "read_upvalue", 3);
}

/* SETTABUP assigns to a named field of an upvalue, which is usually the table of globals. */
static void trace_global_write(const step *at) {
  lua_getinfo(at->L, "f", at->event);
  lua_getupvalue(at->L, -1, vm_a(*at->instruction) + 1);
  if (is_key_of(at->L, at->slots.watched))
    return;
  push_string_constant(at, vm_b(*at->instruction));
  report(at->L, at->slots, "write", 2);
}

static void trace_loop(const step *at, int first) {
  enum { BOUNDS = 3 }; /* The start, the limit and the step */
  for (int i = 0; i < BOUNDS; i++)
    if (push_register(at, first + i))
      report(at->L, at->slots, "loop", 1);
}

void bind_trace_instruction(lua_State *L, lua_Debug *event, bind_trace_slots slots,
                            int *new_table) {
  const vm_frame *frame = vm_frame_of(event);
  const step at = {L, event, slots, vm_prototype_of(frame), frame->next_instruction - 1};
  if (!at.prototype)
    return;
  vm_instruction code = *at.instruction;

  if (*new_table >= 0) {
    push_register(&at, *new_table);
    *new_table = -1;
    report(L, slots, "create", 1);
  }

  switch (vm_op(code)) {
  case VM_EQ:
  case VM_EQK:
  case VM_EQI:
    trace_comparison(&at);
    break;
  case VM_TEST:
    trace_test(&at, vm_a(code));
    break;
  case VM_TESTSET:
  case VM_NOT:
    trace_test(&at, vm_b(code));
    break;
  case VM_GETTABLE:
    trace_subscript(&at, vm_b(code), vm_c(code));
    trace_read(&at);
    break;
  case VM_GETI:
  case VM_GETFIELD:
  case VM_SELF:
    trace_read(&at);
    break;
  case VM_GETUPVAL:
  case VM_GETTABUP:
    trace_upvalue_read(&at);
    break;
  case VM_LEN:
    if (!push_register(&at, vm_b(code)))
      report(L, slots, "length", 1);
    break;
  case VM_SETTABLE:
    trace_subscript(&at, vm_a(code), vm_b(code));
    trace_write(&at, vm_a(code));
    break;
  case VM_SETI:
  case VM_SETFIELD:
    trace_write(&at, vm_a(code));
    break;
  case VM_SETTABUP:
    trace_global_write(&at);
    break;
  case VM_SETUPVAL:
    lua_getinfo(L, "f", event);
    report(L, slots, "write", 1);
    break;
  case VM_NEWTABLE:
    *new_table = vm_a(code);
    break;
  case VM_FORPREP:
    trace_loop(&at, vm_a(code));
    break;
  default:
    break;
  }
}

void bind_trace_call(lua_State *L, lua_Debug *event, bind_trace_slots slots) {
  lua_getinfo(L, "fr", event);
  if (!is_key_of(L, slots.tracked))
    return;

  luaL_checkstack(L, event->ntransfer + 1, "tracing a call");
  for (int i = 0; i < event->ntransfer; i++)
    if (!lua_getlocal(L, event, event->ftransfer + i))
      lua_pushnil(L);
  report(L, slots, "call", event->ntransfer + 1);
}
