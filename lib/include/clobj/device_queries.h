/* The info queries of platforms and devices. clobj/info.h explains a row, and reads them. */
/* clang-format off */

CLOBJ_INFO(platform, name, CL_PLATFORM_NAME, TEXT, 0, NULL, "Its name.")
CLOBJ_INFO(platform, vendor, CL_PLATFORM_VENDOR, TEXT, 0, NULL, "Who makes it.")
CLOBJ_INFO(platform, version, CL_PLATFORM_VERSION, TEXT, 0, NULL,
  "Its OpenCL version, then the vendor's own words.")
CLOBJ_INFO(platform, profile, CL_PLATFORM_PROFILE, TEXT, 0, NULL,
  "FULL_PROFILE or EMBEDDED_PROFILE.")
CLOBJ_INFO(platform, extensions, CL_PLATFORM_EXTENSIONS, WORDS, 0, NULL,
  "The extensions that it has.")
CLOBJ_INFO(platform, icd_suffix_khr, CL_PLATFORM_ICD_SUFFIX_KHR, TEXT, 0, "cl_khr_icd",
  "The suffix of its extension functions' names.")
CLOBJ_INFO(platform, host_timer_resolution, CL_PLATFORM_HOST_TIMER_RESOLUTION, ULONG, 210, NULL,
  "The host timer's step in nanoseconds; 0 without timers.")
CLOBJ_INFO(platform, numeric_version, CL_PLATFORM_NUMERIC_VERSION, VERSION, 300, NULL,
  "Its OpenCL version.")
CLOBJ_INFO(platform, extensions_with_version, CL_PLATFORM_EXTENSIONS_WITH_VERSION, VERSIONS, 300,
  NULL, "Its extensions, each with its version.")
CLOBJ_INFO(platform, external_memory_import_handle_types_khr,
  CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR, ENUMS(MEMORY_HANDLE_TYPE), 0,
  "cl_khr_external_memory", "The kinds of other APIs' memory that all its devices can import.")
CLOBJ_INFO(platform, semaphore_types_khr, CL_PLATFORM_SEMAPHORE_TYPES_KHR, ENUMS(SEMAPHORE_TYPE), 0,
  "cl_khr_semaphore", "The kinds of semaphore that all its devices can use.")
CLOBJ_INFO(platform, semaphore_import_handle_types_khr,
  CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR, ENUMS(SEMAPHORE_HANDLE_TYPE), 0,
  "cl_khr_external_semaphore", "The kinds of semaphore handle that all its devices can import.")
CLOBJ_INFO(platform, semaphore_export_handle_types_khr,
  CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, ENUMS(SEMAPHORE_HANDLE_TYPE), 0,
  "cl_khr_external_semaphore", "The kinds of semaphore handle that all its devices can export.")

CLOBJ_INFO(device, name, CL_DEVICE_NAME, TEXT, 0, NULL, "Its name.")
CLOBJ_INFO(device, type, CL_DEVICE_TYPE, FLAGS(DEVICE_TYPE), 0, NULL, "What kind of device it is.")
CLOBJ_INFO(device, vendor, CL_DEVICE_VENDOR, TEXT, 0, NULL, "Who makes it.")
CLOBJ_INFO(device, vendor_id, CL_DEVICE_VENDOR_ID, UINT, 0, NULL,
  "The vendor's PCI or Khronos number.")
CLOBJ_INFO(device, version, CL_DEVICE_VERSION, TEXT, 0, NULL,
  "Its OpenCL version, then the vendor's own words.")
CLOBJ_INFO(device, numeric_version, CL_DEVICE_NUMERIC_VERSION, VERSION, 300, NULL,
  "Its OpenCL version.")
CLOBJ_INFO(device, driver_version, CL_DRIVER_VERSION, TEXT, 0, NULL, "The driver's version.")
CLOBJ_INFO(device, profile, CL_DEVICE_PROFILE, TEXT, 0, NULL, "FULL_PROFILE or EMBEDDED_PROFILE.")
CLOBJ_INFO(device, platform, CL_DEVICE_PLATFORM, HANDLE, 0, NULL, "Its platform.")
CLOBJ_INFO(device, opencl_c_version, CL_DEVICE_OPENCL_C_VERSION, TEXT, 110, NULL,
  "The newest OpenCL C that it has in full.")
CLOBJ_INFO(device, opencl_c_all_versions, CL_DEVICE_OPENCL_C_ALL_VERSIONS, VERSIONS, 300, NULL,
  "Each OpenCL C that it compiles.")
CLOBJ_INFO(device, opencl_c_features, CL_DEVICE_OPENCL_C_FEATURES, VERSIONS, 300, NULL,
  "The optional parts of OpenCL C that it has.")
CLOBJ_INFO(device, latest_conformance_version_passed, CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED,
  TEXT, 300, NULL, "The newest conformance suite that it passed.")
CLOBJ_INFO(device, extensions, CL_DEVICE_EXTENSIONS, WORDS, 0, NULL, "The extensions that it has.")
CLOBJ_INFO(device, extensions_with_version, CL_DEVICE_EXTENSIONS_WITH_VERSION, VERSIONS, 300, NULL,
  "Its extensions, each with its version.")
CLOBJ_INFO(device, built_in_kernels, CL_DEVICE_BUILT_IN_KERNELS, ITEMS, 120, NULL,
  "The names of its built-in kernels.")
CLOBJ_INFO(device, built_in_kernels_with_version, CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION,
  VERSIONS, 300, NULL, "Its built-in kernels, each with its version.")
CLOBJ_INFO(device, il_version, CL_DEVICE_IL_VERSION, WORDS, 210, "cl_khr_il_program",
  "The intermediate languages that it takes.")
CLOBJ_INFO(device, ils_with_version, CL_DEVICE_ILS_WITH_VERSION, VERSIONS, 300, NULL,
  "Those languages, each with its version.")
CLOBJ_INFO(device, spir_versions, CL_DEVICE_SPIR_VERSIONS, WORDS, 0, "cl_khr_spir",
  "The versions of SPIR that it takes.")
CLOBJ_INFO(device, available, CL_DEVICE_AVAILABLE, BOOL, 0, NULL, "Whether it can run commands.")
CLOBJ_INFO(device, compiler_available, CL_DEVICE_COMPILER_AVAILABLE, BOOL, 0, NULL,
  "Whether it can build from source.")
CLOBJ_INFO(device, linker_available, CL_DEVICE_LINKER_AVAILABLE, BOOL, 120, NULL,
  "Whether it can link programs.")
CLOBJ_INFO(device, execution_capabilities, CL_DEVICE_EXECUTION_CAPABILITIES,
  FLAGS(EXEC_CAPABILITIES), 0, NULL, "The kinds of kernel that it runs.")
CLOBJ_INFO(device, max_compute_units, CL_DEVICE_MAX_COMPUTE_UNITS, UINT, 0, NULL,
  "How many work-groups it runs side by side.")
CLOBJ_INFO(device, max_clock_frequency, CL_DEVICE_MAX_CLOCK_FREQUENCY, UINT, 0, NULL,
  "Its fastest clock, in MHz.")
CLOBJ_INFO(device, max_work_item_dimensions, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, UINT, 0, NULL,
  "The most dimensions of a launch.")
CLOBJ_INFO(device, max_work_item_sizes, CL_DEVICE_MAX_WORK_ITEM_SIZES, SIZES, 0, NULL,
  "The largest local size in each dimension.")
CLOBJ_INFO(device, max_work_group_size, CL_DEVICE_MAX_WORK_GROUP_SIZE, SIZE, 0, NULL,
  "The most work-items in a work-group.")
CLOBJ_INFO(device, preferred_work_group_size_multiple,
  CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, SIZE, 300, NULL,
  "What a fast work-group's size is a multiple of.")
CLOBJ_INFO(device, non_uniform_work_group_support, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, BOOL,
  300, NULL, "Whether a last work-group may be smaller.")
CLOBJ_INFO(device, work_group_collective_functions_support,
  CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, BOOL, 300, NULL,
  "Whether it has work_group_reduce and the like.")
CLOBJ_INFO(device, max_num_sub_groups, CL_DEVICE_MAX_NUM_SUB_GROUPS, UINT, 210, NULL,
  "The most sub-groups in a work-group; 0 without them.")
CLOBJ_INFO(device, sub_group_independent_forward_progress,
  CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, BOOL, 210, NULL,
  "Whether sub-groups advance on their own.")
CLOBJ_INFO(device, preferred_vector_width_char, CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, UINT, 0,
  NULL, "The best width of a char vector.")
CLOBJ_INFO(device, preferred_vector_width_short, CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, UINT, 0,
  NULL, "The best width of a short vector.")
CLOBJ_INFO(device, preferred_vector_width_int, CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, UINT, 0, NULL,
  "The best width of an int vector.")
CLOBJ_INFO(device, preferred_vector_width_long, CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, UINT, 0,
  NULL, "The best width of a long vector.")
CLOBJ_INFO(device, preferred_vector_width_half, CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, UINT, 110,
  NULL, "The best width of a half vector; 0 without the type.")
CLOBJ_INFO(device, preferred_vector_width_float, CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, UINT, 0,
  NULL, "The best width of a float vector.")
CLOBJ_INFO(device, preferred_vector_width_double, CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, UINT, 0,
  NULL, "The best width of a double vector; 0 without the type.")
CLOBJ_INFO(device, native_vector_width_char, CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, UINT, 110, NULL,
  "The width of its own char vectors.")
CLOBJ_INFO(device, native_vector_width_short, CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, UINT, 110, NULL,
  "The width of its own short vectors.")
CLOBJ_INFO(device, native_vector_width_int, CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, UINT, 110, NULL,
  "The width of its own int vectors.")
CLOBJ_INFO(device, native_vector_width_long, CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, UINT, 110, NULL,
  "The width of its own long vectors.")
CLOBJ_INFO(device, native_vector_width_half, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, UINT, 110, NULL,
  "The width of its own half vectors; 0 without the type.")
CLOBJ_INFO(device, native_vector_width_float, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, UINT, 110, NULL,
  "The width of its own float vectors.")
CLOBJ_INFO(device, native_vector_width_double, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, UINT, 110,
  NULL, "The width of its own double vectors; 0 without the type.")
CLOBJ_INFO(device, half_fp_config, CL_DEVICE_HALF_FP_CONFIG, FLAGS(FP_CONFIG), 0, "cl_khr_fp16",
  "What its half arithmetic has.")
CLOBJ_INFO(device, single_fp_config, CL_DEVICE_SINGLE_FP_CONFIG, FLAGS(FP_CONFIG), 0, NULL,
  "What its float arithmetic has.")
CLOBJ_INFO(device, double_fp_config, CL_DEVICE_DOUBLE_FP_CONFIG, FLAGS(FP_CONFIG), 120,
  "cl_khr_fp64", "What its double arithmetic has.")
CLOBJ_INFO(device, address_bits, CL_DEVICE_ADDRESS_BITS, UINT, 0, NULL,
  "The bits of a global address.")
CLOBJ_INFO(device, endian_little, CL_DEVICE_ENDIAN_LITTLE, BOOL, 0, NULL,
  "Whether it is little-endian.")
CLOBJ_INFO(device, global_mem_size, CL_DEVICE_GLOBAL_MEM_SIZE, ULONG, 0, NULL,
  "The bytes of global memory.")
CLOBJ_INFO(device, max_mem_alloc_size, CL_DEVICE_MAX_MEM_ALLOC_SIZE, ULONG, 0, NULL,
  "The bytes of the largest buffer.")
CLOBJ_INFO(device, global_mem_cache_type, CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, ENUM(CACHE_TYPE), 0,
  NULL, "The kind of its global memory's cache.")
CLOBJ_INFO(device, global_mem_cache_size, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, ULONG, 0, NULL,
  "The bytes of its global memory's cache.")
CLOBJ_INFO(device, global_mem_cacheline_size, CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, UINT, 0, NULL,
  "The bytes of a cache line.")
CLOBJ_INFO(device, local_mem_type, CL_DEVICE_LOCAL_MEM_TYPE, ENUM(LOCAL_MEM_TYPE), 0, NULL,
  "Where its local memory lies.")
CLOBJ_INFO(device, local_mem_size, CL_DEVICE_LOCAL_MEM_SIZE, ULONG, 0, NULL,
  "The bytes of local memory for a work-group.")
CLOBJ_INFO(device, max_constant_buffer_size, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, ULONG, 0, NULL,
  "The bytes of the largest constant buffer.")
CLOBJ_INFO(device, max_constant_args, CL_DEVICE_MAX_CONSTANT_ARGS, UINT, 0, NULL,
  "The most constant arguments of a kernel.")
CLOBJ_INFO(device, max_parameter_size, CL_DEVICE_MAX_PARAMETER_SIZE, SIZE, 0, NULL,
  "The most bytes of a kernel's arguments together.")
CLOBJ_INFO(device, max_global_variable_size, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, SIZE, 200, NULL,
  "The bytes of the largest program-scope variable.")
CLOBJ_INFO(device, global_variable_preferred_total_size,
  CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, SIZE, 200, NULL,
  "The bytes that program-scope variables should stay within.")
CLOBJ_INFO(device, mem_base_addr_align, CL_DEVICE_MEM_BASE_ADDR_ALIGN, UINT, 0, NULL,
  "The alignment of a sub-buffer's origin, in bits.")
CLOBJ_INFO(device, min_data_type_align_size, CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, UINT, 0, NULL,
  "The alignment that suits any type, in bytes.")
CLOBJ_INFO(device, error_correction_support, CL_DEVICE_ERROR_CORRECTION_SUPPORT, BOOL, 0, NULL,
  "Whether its memory corrects errors.")
CLOBJ_INFO(device, host_unified_memory, CL_DEVICE_HOST_UNIFIED_MEMORY, BOOL, 110, NULL,
  "Whether it shares the host's memory.")
CLOBJ_INFO(device, generic_address_space_support, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, BOOL,
  300, NULL, "Whether it has the generic address space.")
CLOBJ_INFO(device, svm_capabilities, CL_DEVICE_SVM_CAPABILITIES, FLAGS(SVM_CAPABILITIES), 200,
  NULL, "The kinds of shared virtual memory that it has.")
CLOBJ_INFO(device, atomic_memory_capabilities, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES,
  FLAGS(ATOMIC_CAPABILITIES), 300, NULL, "The orders and scopes of its atomics.")
CLOBJ_INFO(device, atomic_fence_capabilities, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES,
  FLAGS(ATOMIC_CAPABILITIES), 300, NULL, "The orders and scopes of its fences.")
CLOBJ_INFO(device, preferred_platform_atomic_alignment,
  CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, UINT, 200, NULL,
  "The best alignment of an SVM atomic, in bytes.")
CLOBJ_INFO(device, preferred_global_atomic_alignment, CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT,
  UINT, 200, NULL, "The best alignment of a global atomic, in bytes.")
CLOBJ_INFO(device, preferred_local_atomic_alignment, CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT,
  UINT, 200, NULL, "The best alignment of a local atomic, in bytes.")
CLOBJ_INFO(device, image_support, CL_DEVICE_IMAGE_SUPPORT, BOOL, 0, NULL, "Whether it has images.")
CLOBJ_INFO(device, image2d_max_width, CL_DEVICE_IMAGE2D_MAX_WIDTH, SIZE, 0, NULL,
  "The greatest width of a 1D or 2D image.")
CLOBJ_INFO(device, image2d_max_height, CL_DEVICE_IMAGE2D_MAX_HEIGHT, SIZE, 0, NULL,
  "The greatest height of a 2D image.")
CLOBJ_INFO(device, image3d_max_width, CL_DEVICE_IMAGE3D_MAX_WIDTH, SIZE, 0, NULL,
  "The greatest width of a 3D image.")
CLOBJ_INFO(device, image3d_max_height, CL_DEVICE_IMAGE3D_MAX_HEIGHT, SIZE, 0, NULL,
  "The greatest height of a 3D image.")
CLOBJ_INFO(device, image3d_max_depth, CL_DEVICE_IMAGE3D_MAX_DEPTH, SIZE, 0, NULL,
  "The greatest depth of a 3D image.")
CLOBJ_INFO(device, image_max_buffer_size, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, SIZE, 120, NULL,
  "The most pixels of an image in a buffer.")
CLOBJ_INFO(device, image_max_array_size, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, SIZE, 120, NULL,
  "The most layers of an image array.")
CLOBJ_INFO(device, image_pitch_alignment, CL_DEVICE_IMAGE_PITCH_ALIGNMENT, UINT, 200,
  "cl_khr_image2d_from_buffer", "The row alignment of a 2D image in a buffer, in pixels.")
CLOBJ_INFO(device, image_base_address_alignment, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, UINT, 200,
  "cl_khr_image2d_from_buffer", "The alignment of a 2D image in a buffer, in pixels.")
CLOBJ_INFO(device, max_read_image_args, CL_DEVICE_MAX_READ_IMAGE_ARGS, UINT, 0, NULL,
  "The most read_only images of a kernel.")
CLOBJ_INFO(device, max_write_image_args, CL_DEVICE_MAX_WRITE_IMAGE_ARGS, UINT, 0, NULL,
  "The most write_only images of a kernel.")
CLOBJ_INFO(device, max_read_write_image_args, CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, UINT, 200, NULL,
  "The most read_write images of a kernel.")
CLOBJ_INFO(device, max_samplers, CL_DEVICE_MAX_SAMPLERS, UINT, 0, NULL,
  "The most samplers of a kernel.")
CLOBJ_INFO(device, pipe_support, CL_DEVICE_PIPE_SUPPORT, BOOL, 300, NULL, "Whether it has pipes.")
CLOBJ_INFO(device, max_pipe_args, CL_DEVICE_MAX_PIPE_ARGS, UINT, 200, NULL,
  "The most pipes of a kernel.")
CLOBJ_INFO(device, pipe_max_active_reservations, CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, UINT, 200,
  NULL, "The most reservations of a pipe by a work-item.")
CLOBJ_INFO(device, pipe_max_packet_size, CL_DEVICE_PIPE_MAX_PACKET_SIZE, UINT, 200, NULL,
  "The bytes of the largest packet.")
CLOBJ_INFO(device, queue_properties, CL_DEVICE_QUEUE_PROPERTIES, FLAGS(QUEUE_PROPERTIES), 0, NULL,
  "What a command queue may have.")
CLOBJ_INFO(device, queue_on_host_properties, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
  FLAGS(QUEUE_PROPERTIES), 200, NULL, "What a queue on the host may have.")
CLOBJ_INFO(device, queue_on_device_properties, CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES,
  FLAGS(QUEUE_PROPERTIES), 200, NULL, "What a queue on the device may have.")
CLOBJ_INFO(device, queue_on_device_preferred_size, CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, UINT,
  200, NULL, "The best size of a queue on the device, in bytes.")
CLOBJ_INFO(device, queue_on_device_max_size, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, UINT, 200, NULL,
  "The bytes of the largest queue on the device.")
CLOBJ_INFO(device, max_on_device_queues, CL_DEVICE_MAX_ON_DEVICE_QUEUES, UINT, 200, NULL,
  "The most queues on the device for a context.")
CLOBJ_INFO(device, max_on_device_events, CL_DEVICE_MAX_ON_DEVICE_EVENTS, UINT, 200, NULL,
  "The most events of a queue on the device.")
CLOBJ_INFO(device, device_enqueue_capabilities, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES,
  FLAGS(ENQUEUE_CAPABILITIES), 300, NULL, "Whether its kernels can enqueue kernels.")
CLOBJ_INFO(device, profiling_timer_resolution, CL_DEVICE_PROFILING_TIMER_RESOLUTION, SIZE, 0, NULL,
  "Its timer's step, in nanoseconds.")
CLOBJ_INFO(device, printf_buffer_size, CL_DEVICE_PRINTF_BUFFER_SIZE, SIZE, 120, NULL,
  "The most bytes that one launch can print.")
CLOBJ_INFO(device, preferred_interop_user_sync, CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, BOOL, 120,
  NULL, "Whether the user should order access by other APIs.")
CLOBJ_INFO(device, parent_device, CL_DEVICE_PARENT_DEVICE, HANDLE, 120, NULL,
  "What a sub-device is a part of.")
CLOBJ_INFO(device, partition_max_sub_devices, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, UINT, 120, NULL,
  "The most sub-devices that it divides into.")
CLOBJ_INFO(device, partition_properties, CL_DEVICE_PARTITION_PROPERTIES, SCHEMES, 120, NULL,
  "The ways in which it can be divided.")
CLOBJ_INFO(device, partition_affinity_domain, CL_DEVICE_PARTITION_AFFINITY_DOMAIN,
  FLAGS(AFFINITY_DOMAIN), 120, NULL, "The domains by which it can be divided.")
CLOBJ_INFO(device, partition_type, CL_DEVICE_PARTITION_TYPE, PARTITION, 120, NULL,
  "How a sub-device was made: the way, then its values.")
CLOBJ_INFO(device, reference_count, CL_DEVICE_REFERENCE_COUNT, UINT, 120, NULL,
  "The driver's count of references.")
CLOBJ_INFO(device, uuid_khr, CL_DEVICE_UUID_KHR, UUID, 0, "cl_khr_device_uuid",
  "Its identity across processes and APIs.")
CLOBJ_INFO(device, driver_uuid_khr, CL_DRIVER_UUID_KHR, UUID, 0, "cl_khr_device_uuid",
  "Its driver's identity.")
CLOBJ_INFO(device, luid_valid_khr, CL_DEVICE_LUID_VALID_KHR, BOOL, 0, "cl_khr_device_uuid",
  "Whether it has a LUID, as devices on Windows do.")
CLOBJ_INFO(device, luid_khr, CL_DEVICE_LUID_KHR, UUID, 0, "cl_khr_device_uuid",
  "Its locally unique identity, where that is valid.")
CLOBJ_INFO(device, node_mask_khr, CL_DEVICE_NODE_MASK_KHR, UINT, 0, "cl_khr_device_uuid",
  "Its Direct3D 12 node, where its LUID is valid.")
CLOBJ_INFO(device, pci_bus_info_khr, CL_DEVICE_PCI_BUS_INFO_KHR, PCI_BUS_INFO, 0,
  "cl_khr_pci_bus_info", "Its PCI domain, bus, device and function.")
CLOBJ_INFO(device, opencl_c_numeric_version_khr, CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR, VERSION, 0,
  "cl_khr_extended_versioning", "The newest OpenCL C that it has in full.")
CLOBJ_INFO(device, cxx_for_opencl_numeric_version_ext, CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT,
  VERSION, 0, "cl_ext_cxx_for_opencl", "The C++ for OpenCL that it compiles.")
CLOBJ_INFO(device, max_named_barrier_count_khr, CL_DEVICE_MAX_NAMED_BARRIER_COUNT_KHR, UINT, 0,
  "cl_khr_subgroup_named_barrier", "The most named barriers in a work-group.")
CLOBJ_INFO(device, terminate_capability_khr, CL_DEVICE_TERMINATE_CAPABILITY_KHR,
  FLAGS(TERMINATE_CAPABILITIES), 0, "cl_khr_terminate_context", "What it can end early.")
CLOBJ_INFO(device, kernel_clock_capabilities_khr, CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR,
  FLAGS(KERNEL_CLOCK_CAPABILITIES), 0, "cl_khr_kernel_clock", "The clocks that a kernel can read.")
CLOBJ_INFO(device, integer_dot_product_capabilities_khr,
  CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR, FLAGS(DOT_PRODUCT_CAPABILITIES), 0,
  "cl_khr_integer_dot_product", "The inputs that its integer dot products take.")
CLOBJ_INFO(device, integer_dot_product_acceleration_properties_8bit_khr,
  CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR, DOT_PRODUCT_ACCELERATION, 0,
  "cl_khr_integer_dot_product", "Which dot products of 8-bit vectors are fast.")
CLOBJ_INFO(device, integer_dot_product_acceleration_properties_4x8bit_packed_khr,
  CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR, DOT_PRODUCT_ACCELERATION,
  0, "cl_khr_integer_dot_product", "Which dot products of packed 8-bit vectors are fast.")
CLOBJ_INFO(device, half_fp_atomic_capabilities_ext, CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT,
  FLAGS(FP_ATOMIC_CAPABILITIES), 0, "cl_ext_float_atomics", "Its atomic operations on half.")
CLOBJ_INFO(device, single_fp_atomic_capabilities_ext, CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT,
  FLAGS(FP_ATOMIC_CAPABILITIES), 0, "cl_ext_float_atomics", "Its atomic operations on float.")
CLOBJ_INFO(device, double_fp_atomic_capabilities_ext, CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT,
  FLAGS(FP_ATOMIC_CAPABILITIES), 0, "cl_ext_float_atomics", "Its atomic operations on double.")
CLOBJ_INFO(device, command_buffer_capabilities_khr, CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR,
  FLAGS(COMMAND_BUFFER_CAPABILITIES), 0, "cl_khr_command_buffer",
  "What its command buffers can do.")
CLOBJ_INFO(device, command_buffer_required_queue_properties_khr,
  CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR, FLAGS(QUEUE_PROPERTIES), 0,
  "cl_khr_command_buffer", "What a command buffer's queue must have.")
CLOBJ_INFO(device, command_buffer_supported_queue_properties_khr,
  CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR, FLAGS(QUEUE_PROPERTIES), 0,
  "cl_khr_command_buffer", "What a command buffer's queue may have.")
CLOBJ_INFO(device, command_buffer_num_sync_devices_khr,
  CL_DEVICE_COMMAND_BUFFER_NUM_SYNC_DEVICES_KHR, UINT, 0, "cl_khr_command_buffer_multi_device",
  "How many devices its command buffers synchronize with.")
CLOBJ_INFO(device, mutable_dispatch_capabilities_khr, CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR,
  FLAGS(MUTABLE_DISPATCH_FIELDS), 0, "cl_khr_command_buffer_mutable_dispatch",
  "What can be changed in a recorded launch.")
CLOBJ_INFO(device, spirv_extended_instruction_sets_khr,
  CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR, STRINGS, 0, "cl_khr_spirv_queries",
  "The SPIR-V instruction sets that it takes.")
CLOBJ_INFO(device, spirv_extensions_khr, CL_DEVICE_SPIRV_EXTENSIONS_KHR, STRINGS, 0,
  "cl_khr_spirv_queries", "The SPIR-V extensions that it takes.")
CLOBJ_INFO(device, spirv_capabilities_khr, CL_DEVICE_SPIRV_CAPABILITIES_KHR, UINTS, 0,
  "cl_khr_spirv_queries", "The numbers of the SPIR-V capabilities that it has.")
CLOBJ_INFO(device, external_memory_import_handle_types_khr,
  CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR, ENUMS(MEMORY_HANDLE_TYPE), 0,
  "cl_khr_external_memory", "The kinds of other APIs' memory that it can import.")
CLOBJ_INFO(device, semaphore_types_khr, CL_DEVICE_SEMAPHORE_TYPES_KHR, ENUMS(SEMAPHORE_TYPE), 0,
  "cl_khr_semaphore", "The kinds of semaphore that it can use.")
CLOBJ_INFO(device, semaphore_import_handle_types_khr, CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR,
  ENUMS(SEMAPHORE_HANDLE_TYPE), 0, "cl_khr_external_semaphore",
  "The kinds of semaphore handle that it can import.")
CLOBJ_INFO(device, semaphore_export_handle_types_khr, CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
  ENUMS(SEMAPHORE_HANDLE_TYPE), 0, "cl_khr_external_semaphore",
  "The kinds of semaphore handle that it can export.")
CLOBJ_INFO(device, external_memory_import_assume_linear_images_handle_types_khr,
  CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR, ENUMS(MEMORY_HANDLE_TYPE),
  0, "cl_khr_external_memory", "The kinds of imported memory whose images it takes to be linear.")

CLOBJ_INFO(device, compute_capability_major_nv, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, UINT, 0,
  "cl_nv_device_attribute_query", "The major number of its CUDA compute capability.")
CLOBJ_INFO(device, compute_capability_minor_nv, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, UINT, 0,
  "cl_nv_device_attribute_query", "The minor number of its CUDA compute capability.")
CLOBJ_INFO(device, registers_per_block_nv, CL_DEVICE_REGISTERS_PER_BLOCK_NV, UINT, 0,
  "cl_nv_device_attribute_query", "The 32-bit registers for a work-group.")
CLOBJ_INFO(device, warp_size_nv, CL_DEVICE_WARP_SIZE_NV, UINT, 0, "cl_nv_device_attribute_query",
  "The work-items in a warp.")
CLOBJ_INFO(device, gpu_overlap_nv, CL_DEVICE_GPU_OVERLAP_NV, BOOL, 0,
  "cl_nv_device_attribute_query", "Whether it copies while a kernel runs.")
CLOBJ_INFO(device, kernel_exec_timeout_nv, CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, BOOL, 0,
  "cl_nv_device_attribute_query", "Whether kernels have a time limit.")
CLOBJ_INFO(device, integrated_memory_nv, CL_DEVICE_INTEGRATED_MEMORY_NV, BOOL, 0,
  "cl_nv_device_attribute_query", "Whether it shares the host's memory.")
CLOBJ_INFO(device, attribute_async_engine_count_nv, CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV,
  UINT, 0, "cl_nv_device_attribute_query", "How many copy engines it has.")
CLOBJ_INFO(device, pci_bus_id_nv, CL_DEVICE_PCI_BUS_ID_NV, UINT, 0, "cl_nv_device_attribute_query",
  "Its PCI bus.")
CLOBJ_INFO(device, pci_slot_id_nv, CL_DEVICE_PCI_SLOT_ID_NV, UINT, 0,
  "cl_nv_device_attribute_query", "Its PCI slot.")
CLOBJ_INFO(device, pci_domain_id_nv, CL_DEVICE_PCI_DOMAIN_ID_NV, UINT, 0,
  "cl_nv_device_attribute_query", "Its PCI domain.")

CLOBJ_INFO(device, board_name_amd, CL_DEVICE_BOARD_NAME_AMD, TEXT, 0,
  "cl_amd_device_attribute_query", "The board's name.")
CLOBJ_INFO(device, topology_amd, CL_DEVICE_TOPOLOGY_AMD, TOPOLOGY, 0,
  "cl_amd_device_attribute_query", "Its PCI bus, device and function.")
CLOBJ_INFO(device, pcie_id_amd, CL_DEVICE_PCIE_ID_AMD, UINT, 0, "cl_amd_device_attribute_query",
  "Its PCI device number.")
CLOBJ_INFO(device, gfxip_major_amd, CL_DEVICE_GFXIP_MAJOR_AMD, UINT, 0,
  "cl_amd_device_attribute_query", "The major number of its graphics IP.")
CLOBJ_INFO(device, gfxip_minor_amd, CL_DEVICE_GFXIP_MINOR_AMD, UINT, 0,
  "cl_amd_device_attribute_query", "The minor number of its graphics IP.")
CLOBJ_INFO(device, profiling_timer_offset_amd, CL_DEVICE_PROFILING_TIMER_OFFSET_AMD, ULONG, 0,
  "cl_amd_device_attribute_query", "The nanoseconds from the epoch to its timer's zero.")
CLOBJ_INFO(device, global_free_memory_amd, CL_DEVICE_GLOBAL_FREE_MEMORY_AMD, SIZES, 0,
  "cl_amd_device_attribute_query", "The kilobytes that are free, in all and in one piece.")
CLOBJ_INFO(device, simd_per_compute_unit_amd, CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD, UINT, 0,
  "cl_amd_device_attribute_query", "The SIMD units in a compute unit.")
CLOBJ_INFO(device, simd_width_amd, CL_DEVICE_SIMD_WIDTH_AMD, UINT, 0,
  "cl_amd_device_attribute_query", "The lanes of a SIMD unit.")
CLOBJ_INFO(device, simd_instruction_width_amd, CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD, UINT, 0,
  "cl_amd_device_attribute_query", "The width of a SIMD instruction.")
CLOBJ_INFO(device, wavefront_width_amd, CL_DEVICE_WAVEFRONT_WIDTH_AMD, UINT, 0,
  "cl_amd_device_attribute_query", "The work-items in a wavefront.")
CLOBJ_INFO(device, global_mem_channels_amd, CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD, UINT, 0,
  "cl_amd_device_attribute_query", "The channels to global memory.")
CLOBJ_INFO(device, global_mem_channel_banks_amd, CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD, UINT, 0,
  "cl_amd_device_attribute_query", "The banks in a channel.")
CLOBJ_INFO(device, global_mem_channel_bank_width_amd, CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD,
  UINT, 0, "cl_amd_device_attribute_query", "The width of a bank, in bytes.")
CLOBJ_INFO(device, local_mem_size_per_compute_unit_amd,
  CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD, UINT, 0, "cl_amd_device_attribute_query",
  "The bytes of local memory in a compute unit.")
CLOBJ_INFO(device, local_mem_banks_amd, CL_DEVICE_LOCAL_MEM_BANKS_AMD, UINT, 0,
  "cl_amd_device_attribute_query", "The banks of local memory.")
CLOBJ_INFO(device, thread_trace_supported_amd, CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD, BOOL, 0,
  "cl_amd_device_attribute_query", "Whether it can trace threads.")
CLOBJ_INFO(device, available_async_queues_amd, CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD, UINT, 0,
  "cl_amd_device_attribute_query", "How many hardware queues it has.")
CLOBJ_INFO(device, preferred_work_group_size_amd, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD, SIZE, 0,
  "cl_amd_device_attribute_query", "The best size of a work-group.")
CLOBJ_INFO(device, max_work_group_size_amd, CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD, SIZE, 0,
  "cl_amd_device_attribute_query", "The largest work-group that a kernel may require.")
CLOBJ_INFO(device, preferred_constant_buffer_size_amd,
  CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD, SIZE, 0, "cl_amd_device_attribute_query",
  "The bytes that a constant buffer should stay within.")

CLOBJ_INFO(device, ip_version_intel, CL_DEVICE_IP_VERSION_INTEL, VERSION, 0,
  "cl_intel_device_attribute_query", "The version of its architecture.")
CLOBJ_INFO(device, id_intel, CL_DEVICE_ID_INTEL, UINT, 0, "cl_intel_device_attribute_query",
  "The number of its model, such as its PCI device number.")
CLOBJ_INFO(device, num_slices_intel, CL_DEVICE_NUM_SLICES_INTEL, UINT, 0,
  "cl_intel_device_attribute_query", "How many slices it has.")
CLOBJ_INFO(device, num_sub_slices_per_slice_intel, CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL, UINT,
  0, "cl_intel_device_attribute_query", "The most sub-slices in a slice.")
CLOBJ_INFO(device, num_eus_per_sub_slice_intel, CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL, UINT, 0,
  "cl_intel_device_attribute_query", "The most execution units in a sub-slice.")
CLOBJ_INFO(device, num_threads_per_eu_intel, CL_DEVICE_NUM_THREADS_PER_EU_INTEL, UINT, 0,
  "cl_intel_device_attribute_query", "The most threads of an execution unit.")
CLOBJ_INFO(device, feature_capabilities_intel, CL_DEVICE_FEATURE_CAPABILITIES_INTEL,
  FLAGS(INTEL_FEATURES), 0, "cl_intel_device_attribute_query",
  "The special instructions that it has.")
CLOBJ_INFO(device, queue_family_properties_intel, CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL,
  QUEUE_FAMILIES, 0, "cl_intel_command_queue_families", "Its families of hardware queues.")
CLOBJ_INFO(device, planar_yuv_max_width_intel, CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL, SIZE, 0,
  "cl_intel_planar_yuv", "The greatest width of a planar YUV image.")
CLOBJ_INFO(device, planar_yuv_max_height_intel, CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL, SIZE, 0,
  "cl_intel_planar_yuv", "The greatest height of a planar YUV image.")
CLOBJ_INFO(device, num_simultaneous_interops_intel, CL_DEVICE_NUM_SIMULTANEOUS_INTEROPS_INTEL, UINT,
  0, "cl_intel_simultaneous_sharing", "How many groups of APIs it can share memory with at once.")
CLOBJ_INFO(device, simultaneous_interops_intel, CL_DEVICE_SIMULTANEOUS_INTEROPS_INTEL, UINTS, 0,
  "cl_intel_simultaneous_sharing", "Those groups, each as context properties that end with 0.")
CLOBJ_INFO(device, me_version_intel, CL_DEVICE_ME_VERSION_INTEL, UINT, 0,
  "cl_intel_advanced_motion_estimation", "The version of its motion estimation.")
CLOBJ_INFO(device, avc_me_version_intel, CL_DEVICE_AVC_ME_VERSION_INTEL, UINT, 0,
  "cl_intel_device_side_avc_motion_estimation", "The version of its AVC motion estimation.")
CLOBJ_INFO(device, avc_me_supports_texture_sampler_use_intel,
  CL_DEVICE_AVC_ME_SUPPORTS_TEXTURE_SAMPLER_USE_INTEL, BOOL, 0,
  "cl_intel_device_side_avc_motion_estimation",
  "Whether a kernel that estimates motion may use samplers.")
CLOBJ_INFO(device, avc_me_supports_preemption_intel, CL_DEVICE_AVC_ME_SUPPORTS_PREEMPTION_INTEL,
  BOOL, 0, "cl_intel_device_side_avc_motion_estimation",
  "Whether a kernel that estimates motion can be preempted.")
CLOBJ_INFO(device, sub_group_sizes_intel, CL_DEVICE_SUB_GROUP_SIZES_INTEL, SIZES, 0,
  "cl_intel_required_subgroup_size", "The sub-group sizes that a kernel may require.")

CLOBJ_INFO(device, host_mem_capabilities_intel, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL,
  FLAGS(USM_CAPABILITIES), 0, "cl_intel_unified_shared_memory", "How it can use host allocations.")
CLOBJ_INFO(device, device_mem_capabilities_intel, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL,
  FLAGS(USM_CAPABILITIES), 0, "cl_intel_unified_shared_memory",
  "How it can use device allocations.")
CLOBJ_INFO(device, single_device_shared_mem_capabilities_intel,
  CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, FLAGS(USM_CAPABILITIES), 0,
  "cl_intel_unified_shared_memory", "How it can use its own shared allocations.")
CLOBJ_INFO(device, cross_device_shared_mem_capabilities_intel,
  CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, FLAGS(USM_CAPABILITIES), 0,
  "cl_intel_unified_shared_memory", "How it can use other devices' shared allocations.")
CLOBJ_INFO(device, shared_system_mem_capabilities_intel,
  CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, FLAGS(USM_CAPABILITIES), 0,
  "cl_intel_unified_shared_memory", "How it can use memory from malloc.")
