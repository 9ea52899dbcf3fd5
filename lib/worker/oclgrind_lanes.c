/* Keeps Oclgrind from finding a race between different lanes of a vector.
 *
 * The compiler turns `a[i].x` into a load of the whole vector, from which it then takes one lane.
 * Oclgrind narrows such stores by itself, but not such loads. So the worker replaces the method
 * that tells the race detector of a load, in the way that oclgrind_fill.c describes, and passes on
 * only the lanes that the kernel uses. It reads the instructions through the C interface of
 * Oclgrind's own LLVM. Where that is not to be had, each load counts whole. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* oclgrind::RaceDetector::memoryLoad(const Memory *, const WorkItem *, size_t, size_t), which
 * worker.mk names too. */
#define LOAD_METHOD "_ZN8oclgrind12RaceDetector10memoryLoadEPKNS_6MemoryEPKNS_8WorkItemEmm"
/* oclgrind::WorkItem::getCurrentInstruction() const */
#define INSTRUCTION_METHOD "_ZNK8oclgrind8WorkItem21getCurrentInstructionEv"

typedef void load_method(void *detector, void *memory, void *item, size_t address, size_t size);

__attribute__((visibility("default"))) load_method lanes_load __asm__(LOAD_METHOD);

/* A set of lanes has a bit for each. */
typedef uint32_t lane_set;
#define ALL_LANES UINT32_MAX

enum { MAX_LANES = 16, LLVM_VECTOR_TYPE_KIND = 13 };

/* The functions of Oclgrind and LLVM. Each `as_` function returns NULL for any other value. */
static struct {
  load_method *load;
  void *(*current_instruction)(void *item);
  void *(*as_load)(void *value);
  void *(*as_store)(void *value);
  void *(*as_variable)(void *value);
  void *(*as_extract)(void *value);
  void *(*as_shuffle)(void *value);
  void *(*as_integer)(void *value);
  void *(*first_use)(void *value);
  void *(*next_use)(void *use);
  void *(*user)(void *use);
  void *(*operand)(void *value, unsigned index);
  void *(*type_of)(void *value);
  int (*type_kind)(void *type);
  unsigned (*vector_size)(void *type);
  int (*mask_value)(void *shuffle, unsigned lane);
  unsigned long long (*integer_value)(void *integer);
  bool complete; /* all of them were found */
} api;

static void *_Atomic first_caller;

static void find_functions(void) {
  const struct {
    const char *name;
    void *pointer;
  } functions[] = {{LOAD_METHOD, &api.load},
                   {INSTRUCTION_METHOD, &api.current_instruction},
                   {"LLVMIsALoadInst", &api.as_load},
                   {"LLVMIsAStoreInst", &api.as_store},
                   {"LLVMIsAAllocaInst", &api.as_variable},
                   {"LLVMIsAExtractElementInst", &api.as_extract},
                   {"LLVMIsAShuffleVectorInst", &api.as_shuffle},
                   {"LLVMIsAConstantInt", &api.as_integer},
                   {"LLVMGetFirstUse", &api.first_use},
                   {"LLVMGetNextUse", &api.next_use},
                   {"LLVMGetUser", &api.user},
                   {"LLVMGetOperand", &api.operand},
                   {"LLVMTypeOf", &api.type_of},
                   {"LLVMGetTypeKind", &api.type_kind},
                   {"LLVMGetVectorSize", &api.vector_size},
                   {"LLVMGetMaskValue", &api.mask_value},
                   {"LLVMConstIntGetZExtValue", &api.integer_value}};

  /* The library of the code that called has these functions, or depends on those that do. */
  Dl_info about;
  if (!dladdr(first_caller, &about))
    abort();
  void *library = dlopen(about.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (!library)
    abort();

  api.complete = true;
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    void *address = dlsym(library, functions[i].name);
    memcpy(functions[i].pointer, &address, sizeof address);
    if (!address)
      api.complete = false;
  }
  if (!api.load)
    abort();
}

/* 0 for a value that is no vector. */
static unsigned count_lanes(void *value) {
  void *type = api.type_of(value);
  return api.type_kind(type) == LLVM_VECTOR_TYPE_KIND ? api.vector_size(type) : 0;
}

static lane_set lanes_extracted(void *extract) {
  void *index = api.as_integer(api.operand(extract, 1));
  if (!index || api.integer_value(index) >= MAX_LANES)
    return ALL_LANES;
  return 1u << api.integer_value(index);
}

/* The lanes of `vector` that become the lanes `wanted` of a shuffle. Its mask numbers the lanes of
 * both operands in a row, and is negative for a lane that has no value. */
static lane_set lanes_shuffled(void *shuffle, void *vector, lane_set wanted) {
  unsigned width = count_lanes(vector), result_width = count_lanes(shuffle);
  if (width == 0 || width > MAX_LANES || result_width > MAX_LANES)
    return ALL_LANES;

  lane_set lanes = 0;
  for (unsigned i = 0; i < result_width; i++) {
    int source = api.mask_value(shuffle, i);
    if (source >= 0 && (wanted >> i & 1) &&
        api.operand(shuffle, (unsigned)source / width) == vector)
      lanes |= 1u << (unsigned)source % width;
  }
  return lanes;
}

/* What becomes of the lanes of a vector that is stored. */
typedef lane_set store_rule(void *store);

static lane_set lanes_used(void *vector, store_rule *lanes_stored) {
  lane_set lanes = 0;
  for (void *use = api.first_use(vector); use; use = api.next_use(use)) {
    void *user = api.user(use);
    if (api.as_extract(user))
      lanes |= lanes_extracted(user);
    else if (api.as_shuffle(user))
      lanes |= lanes_shuffled(user, vector, lanes_used(user, lanes_stored));
    else if (api.as_store(user))
      lanes |= lanes_stored(user);
    else
      return ALL_LANES;
  }
  return lanes;
}

static lane_set all_lanes(void *store) {
  (void)store;
  return ALL_LANES;
}

/* After `float4 v = a[i]`, the lanes that are used are those read from v. A further copy is not
 * followed, since it may lead back to v. */
static lane_set lanes_read_from_variable(void *store) {
  void *variable = api.as_variable(api.operand(store, 1));
  if (!variable)
    return ALL_LANES;

  void *stored_type = api.type_of(api.operand(store, 0));
  lane_set lanes = 0;
  for (void *use = api.first_use(variable); use; use = api.next_use(use)) {
    void *user = api.user(use);
    bool overwrites = api.as_store(user) && api.operand(user, 0) != variable;
    if (api.as_load(user) && api.type_of(user) == stored_type)
      lanes |= lanes_used(user, all_lanes);
    else if (!overwrites)
      return ALL_LANES;
  }
  return lanes;
}

void lanes_load(void *detector, void *memory, void *item, size_t address, size_t size) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!first_caller)
    first_caller = __builtin_return_address(0);
  pthread_once(&once, find_functions);

  void *load = api.complete ? api.as_load(api.current_instruction(item)) : NULL;
  unsigned width = load ? count_lanes(load) : 0;
  lane_set lanes = ALL_LANES;
  if (width > 0 && width <= MAX_LANES)
    lanes = lanes_used(load, lanes_read_from_variable);
  if (lanes == ALL_LANES) {
    api.load(detector, memory, item, address, size);
    return;
  }

  /* A vector of three may take the room of four. */
  size_t lane_size = size % width == 0 ? size / width : size / (width + 1);
  for (unsigned lane = 0; lane < width; lane++)
    if (lanes >> lane & 1)
      api.load(detector, memory, item, address + lane * lane_size, lane_size);
}
