/* The kernel queries that take more than a device: sub-groups, and Intel's binaries. */
#include "object/objects.h"

/* What a query takes, besides the device. */
typedef enum query_input { NO_INPUT, LOCAL_SIZE, COUNT } query_input;

typedef struct sub_group_query {
  const char *name;
  cl_kernel_sub_group_info query;
  query_input input;
  bool khr; /* Whether it goes through cl_khr_subgroups, instead of OpenCL 2.1's function */
} sub_group_query;

static const sub_group_query queries[] = {
    {"max_sub_group_size_for_ndrange", CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, LOCAL_SIZE, false},
    {"sub_groups_count_for_ndrange", CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, LOCAL_SIZE, false},
    {"max_sub_group_size_for_ndrange_khr", CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, LOCAL_SIZE,
     true},
    {"sub_groups_count_for_ndrange_khr", CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, LOCAL_SIZE, true},
    {"local_size_for_sub_group_count", CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, COUNT, false},
    {"max_num_sub_groups", CL_KERNEL_MAX_NUM_SUB_GROUPS, NO_INPUT, false},
    {"compile_num_sub_groups", CL_KERNEL_COMPILE_NUM_SUB_GROUPS, NO_INPUT, false}};

/* Its upvalue is a row of the table above. */
static int kernel_sub_group_query(lua_State *L) {
  const sub_group_query *row = lua_touserdata(L, lua_upvalueindex(1));
  clobj_kernel *kernel = bind_check(L, 1, CLOBJ_CLASS_KERNEL);
  size_t input[3] = {0}, inputs = 0;
  if (row->input == LOCAL_SIZE)
    inputs = bind_sizes(L, 2, input, "the local size");
  else if (row->input == COUNT)
    input[inputs++] = bind_size(L, 2, "the count of sub-groups");
  clobj_device *device = bind_optional(L, inputs ? 3 : 2, CLOBJ_CLASS_DEVICE);

  /* The query that takes a count answers with a local size. The others answer with one number. */
  size_t output[3] = {0}, outputs = row->input == COUNT ? 3 : 1;
  BIND_TRY(L, clobj_kernel_sub_group_info(kernel, device, row->khr, row->query, input, inputs,
                                          output, outputs, &error));

  if (outputs == 1) {
    lua_pushinteger(L, (lua_Integer)output[0]);
    return 1;
  }
  lua_newtable(L);
  for (int i = 0; i < 3; i++) {
    lua_pushinteger(L, (lua_Integer)output[i]);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static int kernel_binary_program_intel(lua_State *L) {
  clobj_kernel *kernel = bind_check(L, 1, CLOBJ_CLASS_KERNEL);
  clobj_device *device = bind_optional(L, 2, CLOBJ_CLASS_DEVICE);
  void **binary = bind_auto_free(L);
  size_t size;
  BIND_TRY(L, clobj_kernel_binary_program_intel(kernel, device, binary, &size, &error));
  lua_pushlstring(L, *binary, size);
  return 1;
}

static int push_intel_binaries(lua_State *L, bool sizes_only) {
  clobj_kernel *kernel = bind_check(L, 1, CLOBJ_CLASS_KERNEL);
  const clobj_program *program = clobj_kernel_program(kernel);
  lua_newtable(L);
  for (size_t i = 0; i < clobj_program_device_count(program); i++) {
    void **binary = bind_auto_free(L);
    size_t size;
    BIND_TRY(L, clobj_kernel_binary_intel(kernel, clobj_program_device(program, i), binary, &size,
                                          &error));
    if (sizes_only)
      lua_pushinteger(L, (lua_Integer)size);
    else
      lua_pushlstring(L, *binary, size);
    lua_rawseti(L, -3, (lua_Integer)i + 1);
    lua_pop(L, 1);
  }
  return 1;
}

static int kernel_binaries_intel(lua_State *L) { return push_intel_binaries(L, false); }
static int kernel_binary_sizes_intel(lua_State *L) { return push_intel_binaries(L, true); }

void bind_open_kernel_queries(lua_State *L) {
  static const luaL_Reg methods[] = {{"binary_program_intel", kernel_binary_program_intel},
                                     {NULL, NULL}};
  static const luaL_Reg fields[] = {{"binaries_intel", kernel_binaries_intel},
                                    {"binary_sizes_intel", kernel_binary_sizes_intel},
                                    {NULL, NULL}};

  bind_add_methods(L, CLOBJ_CLASS_KERNEL, methods);
  bind_add_fields(L, CLOBJ_CLASS_KERNEL, fields);

  lua_getfield(L, -1, "classes");
  lua_getfield(L, -1, "Kernel");
  for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
    lua_pushlightuserdata(L, (void *)&queries[i]);
    lua_pushcclosure(L, kernel_sub_group_query, 1);
    lua_setfield(L, -2, queries[i].name);
  }
  lua_pop(L, 2);
}
