/* The parts of Lua 5.4's virtual machine that its API does not show. A debug hook is told that an
 * instruction is about to run, but not which one, so these structs describe the first members of
 * Lua's private ones. They are only read, and only after vm_check_layout has succeeded. */
#ifndef BIND_TRACE_VM_H
#define BIND_TRACE_VM_H

#include <clobj/error.h>

#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

#if LUA_VERSION_NUM != 504
#error "The layouts and opcodes in this file are those of Lua 5.4."
#endif

/* Fails as unsupported unless the running Lua has the layouts and opcodes below (vm.c). */
clobj_status vm_check_layout(clobj_error *error);

typedef uint32_t vm_instruction;

/* Lua's TValue. The low four bits of the tag are a type such as LUA_TNUMBER. */
typedef struct {
  union {
    const void *object;
    lua_Integer integer;
    lua_Number number;
  } as;
  unsigned char tag;
} vm_value;

enum { VM_TYPE_BITS = 0x0f, VM_TAG_LUA_FUNCTION = 0x46 };

/* Lua's TString. */
typedef struct {
  const void *next;
  unsigned char header[4];
  unsigned hash;
  size_t length;
  char text[];
} vm_string;

/* Lua's Proto: the compiled code of a function. */
typedef struct {
  const void *next;
  unsigned char header[2];
  unsigned char parameter_count, is_vararg, register_count;
  int sizes_and_lines[9];
  const vm_value *constants;
  const vm_instruction *code;
  const void *other_lists[5];
  const vm_string *source; /* NULL in stripped code */
} vm_prototype;

/* Lua's LClosure. */
typedef struct {
  const void *next;
  unsigned char header[3];
  const void *collector_list;
  const vm_prototype *prototype;
} vm_closure;

/* Lua's CallInfo: one level of the call stack. */
typedef struct vm_frame {
  const vm_value *function, *top;
  const struct vm_frame *caller, *callee;
  const vm_instruction *next_instruction; /* Only in the frame of a Lua function */
} vm_frame;

typedef enum {
  VM_MOVE = 0,
  VM_LOADFALSE = 5,
  VM_LOADTRUE = 7,
  VM_LOADNIL = 8,
  VM_GETUPVAL = 9,
  VM_SETUPVAL = 10,
  VM_GETTABUP = 11,
  VM_GETTABLE = 12,
  VM_GETI = 13,
  VM_GETFIELD = 14,
  VM_SETTABUP = 15,
  VM_SETTABLE = 16,
  VM_SETI = 17,
  VM_SETFIELD = 18,
  VM_NEWTABLE = 19,
  VM_SELF = 20,
  VM_NOT = 51,
  VM_LEN = 52,
  VM_JMP = 56,
  VM_EQ = 57,
  VM_EQK = 60,
  VM_EQI = 61,
  VM_TEST = 66,
  VM_TESTSET = 67,
  VM_CALL = 68,
  VM_RETURN = 70,
  VM_RETURN1 = 72,
  VM_FORPREP = 74,
  VM_TFORPREP = 75,
} vm_opcode;

/* From its lowest bit, an instruction holds the opcode (7 bits), A (8), k (1), B (8) and C (8). */
static inline int vm_op(vm_instruction code) { return (int)(code & 0x7f); }
static inline int vm_a(vm_instruction code) { return (int)(code >> 7 & 0xff); }
static inline bool vm_k(vm_instruction code) { return code >> 15 & 1; }
static inline int vm_b(vm_instruction code) { return (int)(code >> 16 & 0xff); }
static inline int vm_c(vm_instruction code) { return (int)(code >> 24); }

/* Where a JMP goes. The bits above its opcode hold the distance, plus a bias. */
static inline const vm_instruction *vm_jump_target(const vm_instruction *jump) {
  enum { BIAS = 0xffffff };
  return jump + 1 + ((int)(*jump >> 7) - BIAS);
}

static inline const vm_frame *vm_frame_of(const lua_Debug *event) {
  return (const vm_frame *)event->i_ci;
}

/* The code that a frame runs, or NULL if that is a C function. */
static inline const vm_prototype *vm_prototype_of(const vm_frame *frame) {
  if (frame->function->tag != VM_TAG_LUA_FUNCTION)
    return NULL;
  return ((const vm_closure *)frame->function->as.object)->prototype;
}

#endif
