/* The table of lower-case names for OpenCL's constants. */
#include <clobj/extensions.h>
#include <clobj/names.h>

#include "driver/driver.h"

#include <CL/cl_gl.h>
#include <stdio.h>
#include <string.h>

/* clang-format off */
#define N(name, constant) {#name, #constant, constant}
#define ROWS(...) (const clobj_name[]){__VA_ARGS__}, COUNT_OF(((const clobj_name[]){__VA_ARGS__}))
#define CHOICES(name, ...) {name, false, ROWS(__VA_ARGS__)}
#define FLAGS(name, ...) {name, true, ROWS(__VA_ARGS__)}

static const clobj_name_group groups[CLOBJ_NAMES_COUNT] = {
  [CLOBJ_NAMES_DEVICE_TYPE] = FLAGS("device_type",
    N(cpu, CL_DEVICE_TYPE_CPU), N(gpu, CL_DEVICE_TYPE_GPU),
    N(accelerator, CL_DEVICE_TYPE_ACCELERATOR), N(custom, CL_DEVICE_TYPE_CUSTOM),
    N(default, CL_DEVICE_TYPE_DEFAULT), N(all, CL_DEVICE_TYPE_ALL)),
  [CLOBJ_NAMES_FP_CONFIG] = FLAGS("fp_config",
    N(denorm, CL_FP_DENORM), N(inf_nan, CL_FP_INF_NAN), N(round_to_nearest, CL_FP_ROUND_TO_NEAREST),
    N(round_to_zero, CL_FP_ROUND_TO_ZERO), N(round_to_inf, CL_FP_ROUND_TO_INF), N(fma, CL_FP_FMA),
    N(soft_float, CL_FP_SOFT_FLOAT),
    N(correctly_rounded_divide_sqrt, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)),
  [CLOBJ_NAMES_CACHE_TYPE] = CHOICES("cache_type",
    N(none, CL_NONE), N(read_only_cache, CL_READ_ONLY_CACHE),
    N(read_write_cache, CL_READ_WRITE_CACHE)),
  [CLOBJ_NAMES_LOCAL_MEM_TYPE] = CHOICES("local_mem_type",
    N(none, CL_NONE), N(local, CL_LOCAL), N(global, CL_GLOBAL)),
  [CLOBJ_NAMES_EXEC_CAPABILITIES] = FLAGS("exec_capabilities",
    N(kernel, CL_EXEC_KERNEL), N(native_kernel, CL_EXEC_NATIVE_KERNEL)),
  [CLOBJ_NAMES_PARTITION] = CHOICES("partition",
    N(equally, CL_DEVICE_PARTITION_EQUALLY), N(by_counts, CL_DEVICE_PARTITION_BY_COUNTS),
    N(by_affinity_domain, CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN)),
  [CLOBJ_NAMES_AFFINITY_DOMAIN] = FLAGS("affinity_domain",
    N(numa, CL_DEVICE_AFFINITY_DOMAIN_NUMA), N(l4_cache, CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE),
    N(l3_cache, CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE),
    N(l2_cache, CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE),
    N(l1_cache, CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE),
    N(next_partitionable, CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE)),
  [CLOBJ_NAMES_SVM_CAPABILITIES] = FLAGS("svm_capabilities",
    N(coarse_grain_buffer, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
    N(fine_grain_buffer, CL_DEVICE_SVM_FINE_GRAIN_BUFFER),
    N(fine_grain_system, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM), N(atomics, CL_DEVICE_SVM_ATOMICS)),
  [CLOBJ_NAMES_USM_CAPABILITIES] = FLAGS("usm_capabilities",
    N(access, CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL),
    N(atomic_access, CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL),
    N(concurrent_access, CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL),
    N(concurrent_atomic_access, CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL)),
  [CLOBJ_NAMES_ATOMIC_CAPABILITIES] = FLAGS("atomic_capabilities",
    N(order_relaxed, CL_DEVICE_ATOMIC_ORDER_RELAXED),
    N(order_acq_rel, CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
    N(order_seq_cst, CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
    N(scope_work_item, CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
    N(scope_work_group, CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP),
    N(scope_device, CL_DEVICE_ATOMIC_SCOPE_DEVICE),
    N(scope_all_devices, CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)),
  [CLOBJ_NAMES_ENQUEUE_CAPABILITIES] = FLAGS("enqueue_capabilities",
    N(supported, CL_DEVICE_QUEUE_SUPPORTED),
    N(replaceable_default, CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT)),
  [CLOBJ_NAMES_QUEUE_PROPERTIES] = FLAGS("queue_properties",
    N(out_of_order_exec_mode_enable, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
    N(profiling_enable, CL_QUEUE_PROFILING_ENABLE), N(on_device, CL_QUEUE_ON_DEVICE),
    N(on_device_default, CL_QUEUE_ON_DEVICE_DEFAULT)),
  [CLOBJ_NAMES_MEM_FLAGS] = FLAGS("mem_flags",
    N(read_write, CL_MEM_READ_WRITE), N(write_only, CL_MEM_WRITE_ONLY),
    N(read_only, CL_MEM_READ_ONLY), N(use_host_ptr, CL_MEM_USE_HOST_PTR),
    N(alloc_host_ptr, CL_MEM_ALLOC_HOST_PTR), N(copy_host_ptr, CL_MEM_COPY_HOST_PTR),
    N(host_write_only, CL_MEM_HOST_WRITE_ONLY), N(host_read_only, CL_MEM_HOST_READ_ONLY),
    N(host_no_access, CL_MEM_HOST_NO_ACCESS),
    N(svm_fine_grain_buffer, CL_MEM_SVM_FINE_GRAIN_BUFFER), N(svm_atomics, CL_MEM_SVM_ATOMICS),
    N(kernel_read_and_write, CL_MEM_KERNEL_READ_AND_WRITE)),
  [CLOBJ_NAMES_MEM_TYPE] = CHOICES("mem_type",
    N(buffer, CL_MEM_OBJECT_BUFFER), N(image1d, CL_MEM_OBJECT_IMAGE1D),
    N(image1d_buffer, CL_MEM_OBJECT_IMAGE1D_BUFFER), N(image1d_array, CL_MEM_OBJECT_IMAGE1D_ARRAY),
    N(image2d, CL_MEM_OBJECT_IMAGE2D), N(image2d_array, CL_MEM_OBJECT_IMAGE2D_ARRAY),
    N(image3d, CL_MEM_OBJECT_IMAGE3D), N(pipe, CL_MEM_OBJECT_PIPE)),
  [CLOBJ_NAMES_MAP_FLAGS] = FLAGS("map_flags",
    N(read, CL_MAP_READ), N(write, CL_MAP_WRITE),
    N(write_invalidate_region, CL_MAP_WRITE_INVALIDATE_REGION)),
  [CLOBJ_NAMES_MIGRATION_FLAGS] = FLAGS("migration_flags",
    N(host, CL_MIGRATE_MEM_OBJECT_HOST),
    N(content_undefined, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)),
  [CLOBJ_NAMES_CHANNEL_ORDER] = CHOICES("channel_order",
    N(r, CL_R), N(a, CL_A), N(rg, CL_RG), N(ra, CL_RA), N(rgb, CL_RGB), N(rgba, CL_RGBA),
    N(bgra, CL_BGRA), N(argb, CL_ARGB), N(intensity, CL_INTENSITY), N(luminance, CL_LUMINANCE),
    N(rx, CL_Rx), N(rgx, CL_RGx), N(rgbx, CL_RGBx), N(depth, CL_DEPTH),
    N(depth_stencil, CL_DEPTH_STENCIL), N(srgb, CL_sRGB), N(srgbx, CL_sRGBx), N(srgba, CL_sRGBA),
    N(sbgra, CL_sBGRA), N(abgr, CL_ABGR)),
  [CLOBJ_NAMES_CHANNEL_TYPE] = CHOICES("channel_type",
    N(snorm_int8, CL_SNORM_INT8), N(snorm_int16, CL_SNORM_INT16), N(unorm_int8, CL_UNORM_INT8),
    N(unorm_int16, CL_UNORM_INT16), N(unorm_short_565, CL_UNORM_SHORT_565),
    N(unorm_short_555, CL_UNORM_SHORT_555), N(unorm_int_101010, CL_UNORM_INT_101010),
    N(signed_int8, CL_SIGNED_INT8), N(signed_int16, CL_SIGNED_INT16),
    N(signed_int32, CL_SIGNED_INT32), N(unsigned_int8, CL_UNSIGNED_INT8),
    N(unsigned_int16, CL_UNSIGNED_INT16), N(unsigned_int32, CL_UNSIGNED_INT32),
    N(half_float, CL_HALF_FLOAT), N(float, CL_FLOAT), N(unorm_int24, CL_UNORM_INT24),
    N(unorm_int_101010_2, CL_UNORM_INT_101010_2)),
  [CLOBJ_NAMES_ADDRESSING_MODE] = CHOICES("addressing_mode",
    N(none, CL_ADDRESS_NONE), N(clamp_to_edge, CL_ADDRESS_CLAMP_TO_EDGE),
    N(clamp, CL_ADDRESS_CLAMP), N(repeat, CL_ADDRESS_REPEAT),
    N(mirrored_repeat, CL_ADDRESS_MIRRORED_REPEAT)),
  [CLOBJ_NAMES_FILTER_MODE] = CHOICES("filter_mode",
    N(nearest, CL_FILTER_NEAREST), N(linear, CL_FILTER_LINEAR)),
  [CLOBJ_NAMES_BUILD_STATUS] = CHOICES("build_status",
    N(success, CL_BUILD_SUCCESS), N(none, CL_BUILD_NONE), N(error, CL_BUILD_ERROR),
    N(in_progress, CL_BUILD_IN_PROGRESS)),
  [CLOBJ_NAMES_BINARY_TYPE] = CHOICES("binary_type",
    N(none, CL_PROGRAM_BINARY_TYPE_NONE),
    N(compiled_object, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT),
    N(library, CL_PROGRAM_BINARY_TYPE_LIBRARY), N(executable, CL_PROGRAM_BINARY_TYPE_EXECUTABLE)),
  [CLOBJ_NAMES_ADDRESS_QUALIFIER] = CHOICES("address_qualifier",
    N(global, CL_KERNEL_ARG_ADDRESS_GLOBAL), N(local, CL_KERNEL_ARG_ADDRESS_LOCAL),
    N(constant, CL_KERNEL_ARG_ADDRESS_CONSTANT), N(private, CL_KERNEL_ARG_ADDRESS_PRIVATE)),
  [CLOBJ_NAMES_ACCESS_QUALIFIER] = CHOICES("access_qualifier",
    N(read_only, CL_KERNEL_ARG_ACCESS_READ_ONLY), N(write_only, CL_KERNEL_ARG_ACCESS_WRITE_ONLY),
    N(read_write, CL_KERNEL_ARG_ACCESS_READ_WRITE), N(none, CL_KERNEL_ARG_ACCESS_NONE)),
  [CLOBJ_NAMES_TYPE_QUALIFIER] = FLAGS("type_qualifier",
    N(none, CL_KERNEL_ARG_TYPE_NONE), N(const, CL_KERNEL_ARG_TYPE_CONST),
    N(restrict, CL_KERNEL_ARG_TYPE_RESTRICT), N(volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
    N(pipe, CL_KERNEL_ARG_TYPE_PIPE)),
  [CLOBJ_NAMES_EXECUTION_STATUS] = CHOICES("execution_status",
    N(complete, CL_COMPLETE), N(running, CL_RUNNING), N(submitted, CL_SUBMITTED),
    N(queued, CL_QUEUED)),
  [CLOBJ_NAMES_COMMAND_TYPE] = CHOICES("command_type",
    N(ndrange_kernel, CL_COMMAND_NDRANGE_KERNEL), N(task, CL_COMMAND_TASK),
    N(native_kernel, CL_COMMAND_NATIVE_KERNEL), N(read_buffer, CL_COMMAND_READ_BUFFER),
    N(write_buffer, CL_COMMAND_WRITE_BUFFER), N(copy_buffer, CL_COMMAND_COPY_BUFFER),
    N(read_image, CL_COMMAND_READ_IMAGE), N(write_image, CL_COMMAND_WRITE_IMAGE),
    N(copy_image, CL_COMMAND_COPY_IMAGE), N(copy_image_to_buffer, CL_COMMAND_COPY_IMAGE_TO_BUFFER),
    N(copy_buffer_to_image, CL_COMMAND_COPY_BUFFER_TO_IMAGE), N(map_buffer, CL_COMMAND_MAP_BUFFER),
    N(map_image, CL_COMMAND_MAP_IMAGE), N(unmap_mem_object, CL_COMMAND_UNMAP_MEM_OBJECT),
    N(marker, CL_COMMAND_MARKER), N(read_buffer_rect, CL_COMMAND_READ_BUFFER_RECT),
    N(write_buffer_rect, CL_COMMAND_WRITE_BUFFER_RECT),
    N(copy_buffer_rect, CL_COMMAND_COPY_BUFFER_RECT), N(user, CL_COMMAND_USER),
    N(barrier, CL_COMMAND_BARRIER), N(migrate_mem_objects, CL_COMMAND_MIGRATE_MEM_OBJECTS),
    N(fill_buffer, CL_COMMAND_FILL_BUFFER), N(fill_image, CL_COMMAND_FILL_IMAGE),
    N(svm_free, CL_COMMAND_SVM_FREE), N(svm_memcpy, CL_COMMAND_SVM_MEMCPY),
    N(svm_memfill, CL_COMMAND_SVM_MEMFILL), N(svm_map, CL_COMMAND_SVM_MAP),
    N(svm_unmap, CL_COMMAND_SVM_UNMAP), N(svm_migrate_mem, CL_COMMAND_SVM_MIGRATE_MEM),
    N(memfill_intel, CL_COMMAND_MEMFILL_INTEL), N(memcpy_intel, CL_COMMAND_MEMCPY_INTEL),
    N(migratemem_intel, CL_COMMAND_MIGRATEMEM_INTEL),
    N(memadvise_intel, CL_COMMAND_MEMADVISE_INTEL)),
  [CLOBJ_NAMES_FP_ATOMIC_CAPABILITIES] = FLAGS("fp_atomic_capabilities",
    N(global_load_store, CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT),
    N(global_add, CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT),
    N(global_min_max, CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT),
    N(local_load_store, CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT),
    N(local_add, CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT),
    N(local_min_max, CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT)),
  [CLOBJ_NAMES_DOT_PRODUCT_CAPABILITIES] = FLAGS("dot_product_capabilities",
    N(input_4x8bit_packed, CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR),
    N(input_4x8bit, CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR)),
  [CLOBJ_NAMES_COMMAND_BUFFER_CAPABILITIES] = FLAGS("command_buffer_capabilities",
    N(kernel_printf, CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR),
    N(device_side_enqueue, CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR),
    N(simultaneous_use, CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR),
    N(out_of_order, CL_COMMAND_BUFFER_CAPABILITY_OUT_OF_ORDER_KHR),
    N(multiple_queue, CL_COMMAND_BUFFER_CAPABILITY_MULTIPLE_QUEUE_KHR)),
  [CLOBJ_NAMES_MUTABLE_DISPATCH_FIELDS] = FLAGS("mutable_dispatch_fields",
    N(global_offset, CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR),
    N(global_size, CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR),
    N(local_size, CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR),
    N(arguments, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR),
    N(exec_info, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR)),
  [CLOBJ_NAMES_KERNEL_CLOCK_CAPABILITIES] = FLAGS("kernel_clock_capabilities",
    N(scope_device, CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR),
    N(scope_work_group, CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR),
    N(scope_sub_group, CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR)),
  [CLOBJ_NAMES_TERMINATE_CAPABILITIES] = FLAGS("terminate_capabilities",
    N(context, CL_DEVICE_TERMINATE_CAPABILITY_CONTEXT_KHR)),
  [CLOBJ_NAMES_INTEL_FEATURES] = FLAGS("intel_features",
    N(dp4a, CL_DEVICE_FEATURE_FLAG_DP4A_INTEL),
    N(dpas, CL_DEVICE_FEATURE_FLAG_DPAS_INTEL)),
  [CLOBJ_NAMES_MEMORY_HANDLE_TYPE] = CHOICES("memory_handle_type",
    N(opaque_fd, CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR),
    N(dma_buf, CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR),
    N(opaque_win32, CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_KHR),
    N(opaque_win32_kmt, CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_KMT_KHR),
    N(opaque_win32_name, CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_NAME_KHR)),
  [CLOBJ_NAMES_SEMAPHORE_TYPE] = CHOICES("semaphore_type",
    N(binary, CL_SEMAPHORE_TYPE_BINARY_KHR)),
  [CLOBJ_NAMES_SEMAPHORE_HANDLE_TYPE] = CHOICES("semaphore_handle_type",
    N(opaque_fd, CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR),
    N(sync_fd, CL_SEMAPHORE_HANDLE_SYNC_FD_KHR),
    N(opaque_win32, CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_KHR),
    N(opaque_win32_kmt, CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_KMT_KHR),
    N(opaque_win32_name, CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_NAME_KHR)),
};
/* clang-format on */

const clobj_name_group *clobj_names_of(clobj_names group) { return &groups[group]; }

const char *clobj_name_of(clobj_names group, cl_ulong value) {
  for (size_t i = 0; i < groups[group].count; i++)
    if ((cl_ulong)groups[group].names[i].value == value)
      return groups[group].names[i].name;
  return NULL;
}

clobj_status clobj_name_value(clobj_names group, const char *name, const char *what,
                              cl_ulong *value, clobj_error *error) {
  const clobj_name *names = groups[group].names;
  for (size_t i = 0; i < groups[group].count; i++)
    if (strcmp(names[i].name, name) == 0) {
      *value = (cl_ulong)names[i].value;
      return CLOBJ_OK;
    }

  char choices[sizeof error->message] = "";
  for (size_t i = 0; i < groups[group].count; i++) {
    size_t used = strlen(choices);
    snprintf(choices + used, sizeof choices - used, "%s%s", i ? ", " : "", names[i].name);
  }
  return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "%s cannot be '%.100s'; use one of: %s", what, name,
                    choices);
}
