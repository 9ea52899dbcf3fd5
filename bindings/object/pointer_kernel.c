/* A kernel's methods for shared memory. */
#include "object/objects.h"

#include <clobj/pointer.h>

#include <CL/cl_ext.h>

static clobj_kernel *check_kernel(lua_State *L) { return bind_check(L, 1, CLOBJ_CLASS_KERNEL); }

static int set_arg_pointer(lua_State *L) {
  clobj_kernel *kernel = check_kernel(L);
  size_t index = bind_check_parameter(L, kernel, 2);
  BIND_TRY(L,
           clobj_kernel_set_pointer(kernel, index, bind_check(L, 3, CLOBJ_CLASS_POINTER), &error));
  return 0;
}

static int set_arg_svm_pointer(lua_State *L) {
  BIND_TRY(L, clobj_pointer_require(clobj_device_of(check_kernel(L)), CLOBJ_POINTER_SVM, &error));
  return set_arg_pointer(L);
}

static int set_arg_mem_pointer(lua_State *L) {
  BIND_TRY(L,
           clobj_pointer_require(clobj_device_of(check_kernel(L)), CLOBJ_POINTER_SHARED, &error));
  return set_arg_pointer(L);
}

/* Declares the memory that a kernel reaches through pointers which are not its arguments. */
static int set_indirect(lua_State *L, cl_kernel_exec_info what) {
  bind_arity(L, 2);
  clobj_kernel *kernel = check_kernel(L);
  size_t count;
  clobj_pointer **pointers = bind_objects(L, 2, CLOBJ_CLASS_POINTER, &count, "the list");
  BIND_TRY(L, clobj_kernel_set_indirect(kernel, what, pointers, count, &error));
  return 0;
}

static int set_svm_ptrs(lua_State *L) { return set_indirect(L, CL_KERNEL_EXEC_INFO_SVM_PTRS); }

static int set_usm_ptrs(lua_State *L) {
  return set_indirect(L, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL);
}

static int set_access(lua_State *L, cl_kernel_exec_info what) {
  clobj_kernel *kernel = check_kernel(L);
  BIND_TRY(L, clobj_kernel_set_access(kernel, what, bind_boolean(L, 2, "the setting"), &error));
  return 0;
}

static int set_system_access(lua_State *L) {
  return set_access(L, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM);
}

static int set_host_access(lua_State *L) {
  return set_access(L, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL);
}

static int set_device_access(lua_State *L) {
  return set_access(L, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL);
}

static int set_shared_access(lua_State *L) {
  return set_access(L, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL);
}

void bind_open_pointer_kernel(lua_State *L) {
  static const luaL_Reg methods[] = {{"set_arg_svm_pointer", set_arg_svm_pointer},
                                     {"set_arg_mem_pointer_intel", set_arg_mem_pointer},
                                     {"clSetKernelArgMemPointerINTEL", set_arg_mem_pointer},
                                     {"set_svm_ptrs", set_svm_ptrs},
                                     {"set_usm_ptrs_intel", set_usm_ptrs},
                                     {"set_svm_fine_grain_system", set_system_access},
                                     {"set_indirect_host_access_intel", set_host_access},
                                     {"set_indirect_device_access_intel", set_device_access},
                                     {"set_shared_device_access_intel", set_shared_access},
                                     {NULL, NULL}};

  bind_add_methods(L, CLOBJ_CLASS_KERNEL, methods);
}
