/* Checks that vm.h describes the Lua that this library is running in. A host may have built Lua
 * with other settings, or patched it, and tracing would then read the wrong memory.
 *
 * The check runs a known script in a Lua state of its own, and compares what vm.h reads with what
 * Lua's API says. All of that state's memory is in one arena, so each pointer that vm.h leads to
 * can be tested before it is followed. */
#include "trace/vm.h"

#include <lauxlib.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define SCRIPT_NAME "=layout check"

/* The function with two parameters is the one that is examined. */
static const char script[] = "local up\n"
                             "(function(t, f)\n"
                             "  local x = t.name\n"
                             "  x = x == 0.5\n"
                             "  x = t[1]; x = t[f]; x = up; x = global\n"
                             "  t.name = f; t[1] = f; t[f] = f; up = f; global = f\n"
                             "  x = {}; x = #t; x = not t\n"
                             "  x = t == f; x = t == 1; x = t or f\n"
                             "  if t then x = f end\n"
                             "  t:name()\n"
                             "  for _ = 1, 1 do end\n"
                             "  x = false; x = true; x = nil\n"
                             "  for _ in f do end\n"
                             "  return x\n"
                             "end)({}, function() end)";

enum { PARAMETER_COUNT = 2, CONSTANT_COUNT = 2 };

/* The test function above runs these instructions in this order, with others between them. */
static const vm_opcode expected_opcodes[] = {
    VM_GETFIELD, VM_EQK,       VM_GETI,     VM_GETTABLE, VM_GETUPVAL, VM_GETTABUP, VM_SETFIELD,
    VM_SETI,     VM_SETTABLE,  VM_SETUPVAL, VM_SETTABUP, VM_NEWTABLE, VM_LEN,      VM_NOT,
    VM_EQ,       VM_EQI,       VM_TESTSET,  VM_TEST,     VM_MOVE,     VM_SELF,     VM_CALL,
    VM_FORPREP,  VM_LOADFALSE, VM_LOADTRUE, VM_LOADNIL,  VM_TFORPREP, VM_RETURN};

enum { OPCODE_COUNT = sizeof expected_opcodes / sizeof *expected_opcodes };

/* The script needs about a tenth of this. */
enum { ARENA_BYTES = 128 * 1024 };

typedef struct {
  alignas(max_align_t) char arena[ARENA_BYTES];
  size_t used;         /* Bytes of the arena */
  size_t opcodes_seen; /* How many of expected_opcodes have run */
  bool differs;        /* Whether anything was not as vm.h says */
} layout_check;

/* A lua_Alloc that never reuses memory. Where `block` is NULL, `old_size` is not a size. */
static void *allocate(void *data, void *block, size_t old_size, size_t size) {
  layout_check *check = data;
  if (size == 0 || size > ARENA_BYTES - check->used)
    return NULL;

  void *fresh = check->arena + check->used;
  size_t alignment = alignof(max_align_t);
  check->used += (size + alignment - 1) / alignment * alignment;
  if (block)
    memcpy(fresh, block, old_size < size ? old_size : size);
  return fresh;
}

static bool is_readable(const layout_check *check, const void *pointer, size_t size) {
  uintptr_t offset = (uintptr_t)pointer - (uintptr_t)check->arena;
  return offset <= ARENA_BYTES - size && offset % sizeof(vm_instruction) == 0;
}

static bool string_matches(const layout_check *check, const vm_string *string, const char *text) {
  size_t size = strlen(text) + 1;
  return is_readable(check, string, sizeof *string + size) && !memcmp(string->text, text, size);
}

/* Whether the frame of `event` leads to the right caller, and to the function on top of the stack.
 */
static bool frame_matches(const layout_check *check, lua_State *L, const lua_Debug *event) {
  const vm_frame *frame = vm_frame_of(event);
  lua_Debug caller;
  if (!is_readable(check, frame, sizeof *frame) || !lua_getstack(L, 1, &caller) ||
      frame->caller != vm_frame_of(&caller))
    return false;

  return is_readable(check, frame->function, sizeof *frame->function) &&
         frame->function->tag == VM_TAG_LUA_FUNCTION &&
         frame->function->as.object == lua_topointer(L, -1);
}

static bool prototype_matches(const layout_check *check, const vm_prototype *prototype) {
  if (!is_readable(check, prototype, sizeof *prototype) ||
      prototype->parameter_count != PARAMETER_COUNT ||
      !string_matches(check, prototype->source, SCRIPT_NAME))
    return false;

  const vm_value *constants = prototype->constants;
  return is_readable(check, constants, CONSTANT_COUNT * sizeof *constants) &&
         string_matches(check, constants[0].as.object, "name") &&
         (constants[1].tag & VM_TYPE_BITS) == LUA_TNUMBER && constants[1].as.number == 0.5;
}

/* Whether the frame points at an instruction. The first must be that of `local x = t.name`. */
static bool instruction_matches(const layout_check *check, const vm_frame *frame) {
  if (!is_readable(check, frame->next_instruction, sizeof(vm_instruction)))
    return false;
  if (check->opcodes_seen > 0)
    return true;

  const vm_instruction *first = frame->next_instruction - 1;
  return first == vm_prototype_of(frame)->code && vm_a(*first) == PARAMETER_COUNT &&
         vm_b(*first) == 0 && vm_c(*first) == 0;
}

static void on_instruction(lua_State *L, lua_Debug *event) {
  void *data;
  lua_getallocf(L, &data);
  layout_check *check = data;
  lua_getinfo(L, "fu", event);
  if (event->nparams != PARAMETER_COUNT || check->differs)
    return;

  const vm_frame *frame = vm_frame_of(event);
  if (!frame_matches(check, L, event) || !prototype_matches(check, vm_prototype_of(frame)) ||
      !instruction_matches(check, frame)) {
    check->differs = true;
    return;
  }

  if (check->opcodes_seen < OPCODE_COUNT &&
      vm_op(frame->next_instruction[-1]) == (int)expected_opcodes[check->opcodes_seen])
    check->opcodes_seen++;
}

static bool run_script(layout_check *check) {
  lua_State *L = lua_newstate(allocate, check);
  if (!L)
    return false;

  lua_sethook(L, on_instruction, LUA_MASKCOUNT, 1);
  bool ran = luaL_loadbuffer(L, script, strlen(script), SCRIPT_NAME) == LUA_OK &&
             lua_pcall(L, 0, 0, 0) == LUA_OK;
  lua_close(L);
  return ran && !check->differs && check->opcodes_seen == OPCODE_COUNT;
}

clobj_status vm_check_layout(clobj_error *error) {
  enum { UNKNOWN, MATCHES, DIFFERS };
  static atomic_int verdict;
  if (verdict == UNKNOWN) {
    layout_check *check = calloc(1, sizeof *check);
    if (!check)
      return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "not enough memory");
    verdict = run_script(check) ? MATCHES : DIFFERS;
    free(check);
  }

  if (verdict == MATCHES)
    return CLOBJ_OK;
  return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                    "a Lua function cannot be recorded as a kernel, because this program's Lua "
                    "differs inside from the standard Lua 5.4; link the program with a standard "
                    "build, or make the kernel from ir.nodes or OpenCL C");
}
