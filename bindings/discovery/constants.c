/* The numeric constants: CL_KERNEL_NUM_ARGS is constants.KERNEL_NUM_ARGS and Kernel.NUM_ARGS. */
#include "discovery/info.h"

#include <clobj/kernel.h>
#include <string.h>

#define CONSTANT(name)                                                                             \
  { #name, name }

/* The constants that neither the table of info queries nor that of enumerations has. */
static const struct {
  const char *name;
  lua_Integer value;
} others[] = {CONSTANT(CL_PROGRAM_BINARIES),
              CONSTANT(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE),
              CONSTANT(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE_KHR),
              CONSTANT(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE),
              CONSTANT(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE_KHR),
              CONSTANT(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT),
              CONSTANT(CL_KERNEL_MAX_NUM_SUB_GROUPS),
              CONSTANT(CL_KERNEL_COMPILE_NUM_SUB_GROUPS),
              CONSTANT(CL_KERNEL_EXEC_INFO_SVM_PTRS),
              CONSTANT(CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM),
              CONSTANT(CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL),
              CONSTANT(CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL),
              CONSTANT(CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL),
              CONSTANT(CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL),
              CONSTANT(CL_KERNEL_IL_SYMBOLS_INTEL),
              CONSTANT(CL_KERNEL_BINARY_PROGRAM_INTEL),
              CONSTANT(CL_KERNEL_BINARIES_INTEL),
              CONSTANT(CL_KERNEL_BINARY_SIZES_INTEL)};

/* A constant with one of these prefixes is also a member of the class, without the prefix. */
static const struct {
  const char *prefix, *class;
} class_prefixes[] = {{"PLATFORM_", "Platform"},  {"DEVICE_", "Device"},   {"CONTEXT_", "Context"},
                      {"QUEUE_", "CommandQueue"}, {"PROGRAM_", "Program"}, {"KERNEL_", "Kernel"},
                      {"MEM_", "Buffer"},         {"IMAGE_", "Image"},     {"PIPE_", "Pipe"},
                      {"SAMPLER_", "Sampler"},    {"EVENT_", "Event"}};

static void set_integer(lua_State *L, int table, const char *key, lua_Integer value) {
  table = lua_absindex(L, table);
  lua_pushinteger(L, value);
  lua_setfield(L, table, key);
}

/* Adds a constant wherever it belongs. From its top, the stack holds the table cl.Mem, the table of
 * constants, and the table of classes. */
static void define(lua_State *L, const char *name, lua_Integer value) {
  name += strlen("CL_");
  set_integer(L, -2, name, value);
  if (strncmp(name, "MEM_", strlen("MEM_")) == 0)
    set_integer(L, -1, name + strlen("MEM_"), value);

  for (size_t i = 0; i < sizeof class_prefixes / sizeof *class_prefixes; i++) {
    size_t length = strlen(class_prefixes[i].prefix);
    if (strncmp(name, class_prefixes[i].prefix, length) != 0)
      continue;
    if (lua_getfield(L, -3, class_prefixes[i].class) == LUA_TTABLE)
      set_integer(L, -1, name + length, value);
    lua_pop(L, 1);
  }
}

static void define_codes(lua_State *L) {
  for (cl_int code = CL_SUCCESS; code >= CL_MAX_SIZE_RESTRICTION_EXCEEDED; code--)
    if (clobj_code_name(code))
      set_integer(L, -1, clobj_code_name(code), code);
  set_integer(L, -1, clobj_code_name(CL_PLATFORM_NOT_FOUND_KHR), CL_PLATFORM_NOT_FOUND_KHR);
}

void bind_open_constants(lua_State *L) {
  size_t count;
  const clobj_query *queries = clobj_queries(&count);
  lua_getfield(L, -1, "classes");
  lua_createtable(L, 0, 2 * (int)count);
  define_codes(L);
  lua_newtable(L); /* cl.Mem */

  for (size_t i = 0; i < count; i++)
    define(L, queries[i].constant_name, queries[i].constant);
  for (clobj_names id = 0; id < CLOBJ_NAMES_COUNT; id++) {
    const clobj_name_group *group = clobj_names_of(id);
    for (size_t i = 0; i < group->count; i++)
      define(L, group->names[i].constant, group->names[i].value);
  }
  for (size_t i = 0; i < sizeof others / sizeof *others; i++)
    define(L, others[i].name, others[i].value);

  lua_setfield(L, -2, "Mem");
  lua_setfield(L, -3, "constants");
  lua_pop(L, 1);
}
