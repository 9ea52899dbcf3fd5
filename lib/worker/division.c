/* Decodes a trapped x86-64 division, to find its divisor and to step over it. */
#include "worker/division.h"

#include <regex.h>
#include <string.h>
#include <ucontext.h>

/* A source can get a vector in three ways: from a type's name (which convert_int4 and the like also
 * contain), from a few built-in functions, or from text that this search cannot see, through ## or
 * #include. */
static const char VECTOR_PATTERN[] = "(char|short|int|long|half|float|double)(2|3|4|8|16)|"
                                     "vload|_image|vector_|##|#[ \t]*include";

bool division_may_be_of_vectors(const clobj_unit *unit) {
  regex_t pattern;
  if (regcomp(&pattern, VECTOR_PATTERN, REG_EXTENDED | REG_NOSUB) != 0)
    return true;

  bool found = regexec(&pattern, unit->text, 0, NULL, 0) == 0 ||
               regexec(&pattern, unit->options, 0, NULL, 0) == 0;
  regfree(&pattern);
  return found;
}

#ifdef __x86_64__

/* The encoding of DIV and IDIV: optional prefixes, an opcode, and a ModRM byte for the divisor. */
enum {
  PREFIX_16_BITS = 0x66,
  REX_MASK = 0xf0,
  REX = 0x40,
  REX_64_BITS = 8,
  REX_INDEX = 2,
  REX_BASE = 1,
  OPCODE_8_BITS = 0xf6,
  OPCODE = 0xf7,
  OPERATION_DIV = 6, /* IDIV is 7 */
  MODE_NO_OFFSET = 0,
  MODE_8_BIT_OFFSET = 1,
  MODE_32_BIT_OFFSET = 2,
  MODE_REGISTER = 3,
  HAS_SIB_BYTE = 4,
  NO_INDEX = 4,
  NO_BASE = 5,
  FIRST_HIGH_BYTE = 4 /* without REX, the 8-bit registers 4 to 7 are AH, CH, DH and BH */
};

typedef struct instruction {
  const greg_t *registers;
  const uint8_t *next; /* the first byte that has not been decoded */
  uint8_t rex;
  size_t size; /* of the divisor, in bytes */
} instruction;

/* `extension` is the bit of REX that adds 8 to the register's number. */
static const greg_t *find_register(const instruction *self, unsigned number, unsigned extension) {
  static const int places[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                               REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                               REG_R12, REG_R13, REG_R14, REG_R15};
  return &self->registers[places[number + (self->rex & extension ? 8 : 0)]];
}

static uintptr_t decode_offset(instruction *self, unsigned mode) {
  if (mode == MODE_8_BIT_OFFSET)
    return (uintptr_t)(int8_t)*self->next++;
  if (mode != MODE_32_BIT_OFFSET)
    return 0;

  int32_t offset;
  memcpy(&offset, self->next, sizeof offset);
  self->next += sizeof offset;
  return (uintptr_t)offset;
}

/* Computes the address of an operand in memory, from the SIB byte and the offset that follow ModRM.
 * */
static uintptr_t decode_address(instruction *self, unsigned mode, unsigned base) {
  if (mode == MODE_NO_OFFSET && base == NO_BASE) {
    uintptr_t offset = decode_offset(self, MODE_32_BIT_OFFSET);
    return (uintptr_t)self->next + offset;
  }

  uintptr_t scaled = 0;
  if (base == HAS_SIB_BYTE) {
    unsigned sib = *self->next++, index = sib >> 3 & 7;
    base = sib & 7;
    if (index != NO_INDEX || self->rex & REX_INDEX)
      scaled = (uintptr_t)*find_register(self, index, REX_INDEX) << (sib >> 6);
    if (mode == MODE_NO_OFFSET && base == NO_BASE)
      return scaled + decode_offset(self, MODE_32_BIT_OFFSET);
  }
  return (uintptr_t)*find_register(self, base, REX_BASE) + scaled + decode_offset(self, mode);
}

/* Decodes the instruction, and returns where its divisor is, or NULL if it is no division. */
static const void *decode_division(instruction *self) {
  self->size = sizeof(int32_t);
  if (*self->next == PREFIX_16_BITS) {
    self->size = sizeof(int16_t);
    self->next++;
  }
  if ((*self->next & REX_MASK) == REX)
    self->rex = *self->next++;
  if (self->rex & REX_64_BITS)
    self->size = sizeof(int64_t);

  unsigned opcode = *self->next++, modrm = *self->next++;
  unsigned mode = modrm >> 6, operation = modrm >> 3 & 7, operand = modrm & 7;
  if ((opcode != OPCODE && opcode != OPCODE_8_BITS) || operation < OPERATION_DIV)
    return NULL;
  if (opcode == OPCODE_8_BITS)
    self->size = sizeof(int8_t);

  if (mode != MODE_REGISTER) {
    uintptr_t address = decode_address(self, mode, operand);
    return (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
  }
  if (self->size == sizeof(int8_t) && !self->rex && operand >= FIRST_HIGH_BYTE)
    return (const uint8_t *)find_register(self, operand - FIRST_HIGH_BYTE, REX_BASE) + 1;
  return find_register(self, operand, REX_BASE);
}

/* A write of 32 bits clears the rest of a register, and a narrower one leaves the rest alone. */
static void set_results(greg_t *registers, size_t size, int64_t value) {
  if (size == sizeof(int8_t)) {
    memset(&registers[REG_RAX], (uint8_t)value, 2);
    return;
  }

  if (size == sizeof(int32_t))
    registers[REG_RAX] = registers[REG_RDX] = 0;
  memcpy(&registers[REG_RAX], &value, size);
  memcpy(&registers[REG_RDX], &value, size);
}

bool division_skip(division_watch *watch, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  instruction trapped = {.registers = registers, .next = (const uint8_t *)registers[REG_RIP]};
  const void *operand = decode_division(&trapped);
  if (!operand)
    return false;

  uint64_t divisor = 0;
  memcpy(&divisor, operand, trapped.size);
  if (divisor == 0)
    watch->by_zero = true;
  else
    watch->overflow = true;

  if (watch->substitute != 0)
    set_results(registers, trapped.size, watch->substitute);
  registers[REG_RIP] = (greg_t)trapped.next;
  return true;
}

#else

bool division_skip(division_watch *watch, void *context) {
  (void)watch;
  (void)context;
  return false;
}

#endif
