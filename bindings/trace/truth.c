/* Works out why a function tests a value with `if`, `while`, `and`, `or` or `not`. A few idioms
 * only ask whether there is a value, and the instructions around the test show them.
 *
 * A TEST or a TESTSET is followed by a jump, and that by the code which the jump skips. */
#include "trace/truth.h"

typedef struct {
  const vm_prototype *function;
  const vm_instruction *instruction;
  int tested;                    /* The register that is tested */
  const vm_instruction *skipped; /* The first instruction that the jump skips */
  const vm_instruction *target;  /* Where the jump goes */
} truth_test;

/* Whether the instruction may write to register `number`. Where that is not known, it is true. */
static bool may_assign(vm_instruction code, int number) {
  switch (vm_op(code)) {
  case VM_CALL:
    return vm_a(code) <= number;
  case VM_LOADNIL:
    return vm_a(code) <= number && number <= vm_a(code) + vm_b(code);
  case VM_JMP:
  case VM_TEST:
  case VM_EQ:
  case VM_EQK:
  case VM_EQI:
    return false;
  default:
    return vm_a(code) == number;
  }
}

/* The last instruction before the test that may assign to the tested register, or NULL. */
static const vm_instruction *last_assignment(const truth_test *test) {
  for (const vm_instruction *each = test->instruction; each > test->function->code; each--)
    if (may_assign(each[-1], test->tested))
      return each - 1;
  return NULL;
}

static bool reads_field_or_upvalue(vm_instruction code) {
  return vm_op(code) == VM_GETFIELD || vm_op(code) == VM_GETI || vm_op(code) == VM_GETTABLE ||
         vm_op(code) == VM_GETUPVAL || vm_op(code) == VM_GETTABUP;
}

/* Whether the code from `first` up to `end` takes the tested value again, from the same place. */
static bool reads_again(const truth_test *test, const vm_instruction *first,
                        const vm_instruction *end) {
  const vm_instruction *origin = last_assignment(test);
  bool is_new_result = origin && vm_op(*origin) == VM_CALL;
  if (is_new_result)
    return false;

  bool is_in_register = true;
  for (const vm_instruction *each = first; each < end; each++) {
    if (is_in_register && vm_op(*each) == VM_MOVE && vm_b(*each) == test->tested)
      return true;
    if (origin && reads_field_or_upvalue(*origin) && vm_op(*each) == vm_op(*origin) &&
        vm_b(*each) == vm_b(*origin) && vm_c(*each) == vm_c(*origin))
      return true;
    if (may_assign(*each, test->tested))
      is_in_register = false;
  }
  return false;
}

static bool is_return(vm_instruction code) {
  return vm_op(code) >= VM_RETURN && vm_op(code) <= VM_RETURN1;
}

/* The first return from `first` on. The code of every function ends with one. */
static const vm_instruction *next_return(const vm_instruction *first) {
  while (!is_return(*first))
    first++;
  return first;
}

/* Whether the test is that of b in `a and b or c`, where the test of a jumps to c. */
static bool follows_and(const truth_test *test) {
  for (const vm_instruction *each = test->function->code; each < test->instruction; each++)
    if (vm_op(*each) == VM_JMP && vm_jump_target(each) == test->skipped)
      return true;
  return false;
}

static bool follows_start_of_for(const truth_test *test) {
  for (const vm_instruction *each = test->function->code; each < test->instruction; each++)
    if (vm_op(*each) == VM_FORPREP || vm_op(*each) == VM_TFORPREP)
      return true;
  return false;
}

/* Whether an `or` is `x or true` or `x or false`, or else `p = p or f()` for a parameter that still
 * holds its argument. In a loop, or with another variable after the `or`, that joins conditions. */
static bool gives_default(const truth_test *test) {
  bool skips_one_instruction = test->skipped + 1 == test->target;
  if (skips_one_instruction)
    return vm_op(*test->skipped) == VM_LOADTRUE || vm_op(*test->skipped) == VM_LOADFALSE;

  return test->tested < test->function->parameter_count &&
         vm_a(*test->instruction) == test->tested && !last_assignment(test) &&
         !follows_start_of_for(test);
}

const char *bind_truth_idiom(const vm_prototype *function, const vm_instruction *instruction,
                             int tested) {
  if (vm_op(*instruction) == VM_NOT)
    return NULL;
  const vm_instruction *jump = instruction + 1;
  const truth_test test = {function, instruction, tested, jump + 1, vm_jump_target(jump)};
  if (test.target <= test.skipped)
    return NULL;

  bool jumps_if_true = vm_k(*instruction);
  if (!jumps_if_true)
    return reads_again(&test, test.skipped, test.target) ? "guard" : NULL;

  vm_instruction last_skipped = test.target[-1];
  if (is_return(last_skipped))
    return reads_again(&test, test.target, next_return(test.target)) ? "guard" : NULL;

  bool gives_other_value = may_assign(last_skipped, vm_a(*instruction));
  if (!gives_other_value)
    return NULL;
  if (follows_and(&test))
    return "choice";
  return gives_default(&test) ? "default" : NULL;
}
