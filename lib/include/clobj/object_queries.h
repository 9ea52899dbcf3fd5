/* The info queries of contexts and what belongs to them. clobj/info.h explains a row. */
/* clang-format off */

CLOBJ_INFO(context, num_devices, CL_CONTEXT_NUM_DEVICES, UINT, 0, NULL, "How many devices it has.")
CLOBJ_INFO(context, devices, CL_CONTEXT_DEVICES, HANDLES, 0, NULL, "Its devices.")
CLOBJ_INFO(context, properties, CL_CONTEXT_PROPERTIES, PROPERTIES, 0, NULL,
  "The keys and values that it was made with.")
CLOBJ_INFO(context, reference_count, CL_CONTEXT_REFERENCE_COUNT, UINT, 0, NULL,
  "The driver's count of references.")

CLOBJ_INFO(queue, context, CL_QUEUE_CONTEXT, HANDLE, 0, NULL, "Its context.")
CLOBJ_INFO(queue, device, CL_QUEUE_DEVICE, HANDLE, 0, NULL, "Its device.")
CLOBJ_INFO(queue, device_default, CL_QUEUE_DEVICE_DEFAULT, HANDLE, 210, NULL,
  "The default queue on its device.")
CLOBJ_INFO(queue, properties, CL_QUEUE_PROPERTIES, FLAGS(QUEUE_PROPERTIES), 0, NULL,
  "Whether it profiles, or runs out of order.")
CLOBJ_INFO(queue, properties_array, CL_QUEUE_PROPERTIES_ARRAY, ULONGS, 300, NULL,
  "The keys and values that it was made with.")
CLOBJ_INFO(queue, reference_count, CL_QUEUE_REFERENCE_COUNT, UINT, 0, NULL,
  "The driver's count of references.")

CLOBJ_INFO(program, context, CL_PROGRAM_CONTEXT, HANDLE, 0, NULL, "Its context.")
CLOBJ_INFO(program, num_devices, CL_PROGRAM_NUM_DEVICES, UINT, 0, NULL,
  "How many devices it is for.")
CLOBJ_INFO(program, devices, CL_PROGRAM_DEVICES, HANDLES, 0, NULL, "Its devices.")
CLOBJ_INFO(program, source, CL_PROGRAM_SOURCE, TEXT, 0, NULL,
  "The source that the driver was given.")
CLOBJ_INFO(program, il, CL_PROGRAM_IL, BYTES, 210, "cl_khr_il_program",
  "The SPIR-V that it was made from; empty for others.")
CLOBJ_INFO(program, binary_sizes, CL_PROGRAM_BINARY_SIZES, SIZES, 0, NULL,
  "The bytes of each device's binary.")
CLOBJ_INFO(program, num_kernels, CL_PROGRAM_NUM_KERNELS, SIZE, 0, NULL,
  "How many kernels it has, once built.")
CLOBJ_INFO(program, kernel_names, CL_PROGRAM_KERNEL_NAMES, ITEMS, 0, NULL,
  "The names of its kernels, once built.")
CLOBJ_INFO(program, scope_global_ctors_present, CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, BOOL, 220,
  NULL, "Whether its variables have constructors.")
CLOBJ_INFO(program, scope_global_dtors_present, CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, BOOL, 220,
  NULL, "Whether its variables have destructors.")
CLOBJ_INFO(program, reference_count, CL_PROGRAM_REFERENCE_COUNT, UINT, 0, NULL,
  "The driver's count of references.")
CLOBJ_INFO_PER_DEVICE(program, build_status, CL_PROGRAM_BUILD_STATUS, STATUS(BUILD_STATUS), 0,
  NULL, "How its last build ended.")
CLOBJ_INFO_PER_DEVICE(program, build_options, CL_PROGRAM_BUILD_OPTIONS, TEXT, 0, NULL,
  "The options that its last build gave the driver.")
CLOBJ_INFO_PER_DEVICE(program, build_log, CL_PROGRAM_BUILD_LOG, TEXT, 0, NULL,
  "What the compiler said in its last build.")
CLOBJ_INFO_PER_DEVICE(program, binary_type, CL_PROGRAM_BINARY_TYPE, ENUM(BINARY_TYPE), 0, NULL,
  "What kind of binary it holds.")
CLOBJ_INFO_PER_DEVICE(program, build_global_variable_total_size,
  CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, SIZE, 200, NULL,
  "The bytes of its program-scope variables.")

CLOBJ_INFO(kernel, function_name, CL_KERNEL_FUNCTION_NAME, TEXT, 0, NULL, "Its name.")
CLOBJ_INFO(kernel, num_args, CL_KERNEL_NUM_ARGS, UINT, 0, NULL, "How many arguments it takes.")
CLOBJ_INFO(kernel, context, CL_KERNEL_CONTEXT, HANDLE, 0, NULL, "Its context.")
CLOBJ_INFO(kernel, program, CL_KERNEL_PROGRAM, HANDLE, 0, NULL, "Its program.")
CLOBJ_INFO(kernel, attributes, CL_KERNEL_ATTRIBUTES, TEXT, 0, NULL,
  "The attributes that it was declared with.")
CLOBJ_INFO(kernel, reference_count, CL_KERNEL_REFERENCE_COUNT, UINT, 0, NULL,
  "The driver's count of references.")
CLOBJ_INFO_PER_DEVICE(kernel, work_group_size, CL_KERNEL_WORK_GROUP_SIZE, SIZE, 0, NULL,
  "The most work-items in one of its work-groups.")
CLOBJ_INFO_PER_DEVICE(kernel, compile_work_group_size, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, SIZES, 0,
  NULL, "Its reqd_work_group_size, or three zeros.")
CLOBJ_INFO_PER_DEVICE(kernel, preferred_work_group_size_multiple,
  CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, SIZE, 0, NULL,
  "What a fast work-group's size is a multiple of.")
CLOBJ_INFO_PER_DEVICE(kernel, local_mem_size, CL_KERNEL_LOCAL_MEM_SIZE, ULONG, 0, NULL,
  "The bytes of local memory that it uses, as its arguments stand.")
CLOBJ_INFO_PER_DEVICE(kernel, private_mem_size, CL_KERNEL_PRIVATE_MEM_SIZE, ULONG, 0, NULL,
  "The bytes of private memory that a work-item uses.")
CLOBJ_INFO_PER_DEVICE(kernel, global_work_size, CL_KERNEL_GLOBAL_WORK_SIZE, SIZES, 0, NULL,
  "The largest global size of a built-in kernel, or on a custom device.")

CLOBJ_INFO(arg, name, CL_KERNEL_ARG_NAME, TEXT, 0, NULL, "Its name.")
CLOBJ_INFO(arg, type_name, CL_KERNEL_ARG_TYPE_NAME, TEXT, 0, NULL,
  "Its type, as the driver spells it.")
CLOBJ_INFO(arg, address_qualifier, CL_KERNEL_ARG_ADDRESS_QUALIFIER, ENUM(ADDRESS_QUALIFIER), 0,
  NULL, "Its address space.")
CLOBJ_INFO(arg, access_qualifier, CL_KERNEL_ARG_ACCESS_QUALIFIER, ENUM(ACCESS_QUALIFIER), 0, NULL,
  "How an image or a pipe is used.")
CLOBJ_INFO(arg, type_qualifier, CL_KERNEL_ARG_TYPE_QUALIFIER, FLAGS(TYPE_QUALIFIER), 0, NULL,
  "Its type's qualifiers.")

CLOBJ_INFO(memory, object_type, CL_MEM_TYPE, ENUM(MEM_TYPE), 0, NULL,
  "What kind of memory object it is.")
CLOBJ_INFO(memory, flags, CL_MEM_FLAGS, FLAGS(MEM_FLAGS), 0, NULL,
  "The flags that the driver was given.")
CLOBJ_INFO(memory, size, CL_MEM_SIZE, SIZE, 0, NULL, "Its size in bytes.")
CLOBJ_INFO(memory, offset, CL_MEM_OFFSET, SIZE, 0, NULL, "The bytes before a sub-buffer's start.")
CLOBJ_INFO(memory, context, CL_MEM_CONTEXT, HANDLE, 0, NULL, "Its context.")
CLOBJ_INFO(memory, associated_memobject, CL_MEM_ASSOCIATED_MEMOBJECT, HANDLE, 0, NULL,
  "The memory that it lies in.")
CLOBJ_INFO(memory, host_ptr, CL_MEM_HOST_PTR, HANDLE, 0, NULL, "The host memory that it lies in.")
CLOBJ_INFO(memory, map_count, CL_MEM_MAP_COUNT, UINT, 0, NULL, "How many mappings of it are open.")
CLOBJ_INFO(memory, uses_svm_pointer, CL_MEM_USES_SVM_POINTER, BOOL, 200, NULL,
  "Whether it lies in shared virtual memory.")
CLOBJ_INFO(memory, properties, CL_MEM_PROPERTIES, ULONGS, 300, NULL,
  "The keys and values that it was made with.")
CLOBJ_INFO(memory, reference_count, CL_MEM_REFERENCE_COUNT, UINT, 0, NULL,
  "The driver's count of references.")

CLOBJ_INFO(image, format, CL_IMAGE_FORMAT, FORMAT, 0, NULL, "Its channels' order and type.")
CLOBJ_INFO(image, element_size, CL_IMAGE_ELEMENT_SIZE, SIZE, 0, NULL, "The bytes of a pixel.")
CLOBJ_INFO(image, width, CL_IMAGE_WIDTH, SIZE, 0, NULL, "Its width in pixels.")
CLOBJ_INFO(image, height, CL_IMAGE_HEIGHT, SIZE, 0, NULL,
  "Its height in pixels; 0 for a 1D image.")
CLOBJ_INFO(image, depth, CL_IMAGE_DEPTH, SIZE, 0, NULL,
  "Its depth in pixels; 0 but for a 3D image.")
CLOBJ_INFO(image, array_size, CL_IMAGE_ARRAY_SIZE, SIZE, 0, NULL,
  "Its layers; 0 but for an array.")
CLOBJ_INFO(image, row_pitch, CL_IMAGE_ROW_PITCH, SIZE, 0, NULL,
  "The bytes from a row to the next.")
CLOBJ_INFO(image, slice_pitch, CL_IMAGE_SLICE_PITCH, SIZE, 0, NULL,
  "The bytes from a slice or layer to the next.")
CLOBJ_INFO(image, buffer, CL_IMAGE_BUFFER, HANDLE, 0, NULL, "The buffer that it lies in.")
CLOBJ_INFO(image, num_mip_levels, CL_IMAGE_NUM_MIP_LEVELS, UINT, 0, NULL, "Its mip levels.")
CLOBJ_INFO(image, num_samples, CL_IMAGE_NUM_SAMPLES, UINT, 0, NULL, "Its samples.")

CLOBJ_INFO(pipe, packet_size, CL_PIPE_PACKET_SIZE, UINT, 200, NULL, "The bytes of a packet.")
CLOBJ_INFO(pipe, max_packets, CL_PIPE_MAX_PACKETS, UINT, 200, NULL,
  "The most packets that it holds.")
CLOBJ_INFO(pipe, properties, CL_PIPE_PROPERTIES, PROPERTIES, 300, NULL,
  "The keys and values that it was made with.")

CLOBJ_INFO(sampler, context, CL_SAMPLER_CONTEXT, HANDLE, 0, NULL, "Its context.")
CLOBJ_INFO(sampler, normalized_coords, CL_SAMPLER_NORMALIZED_COORDS, BOOL, 0, NULL,
  "Whether coordinates run from 0 to 1.")
CLOBJ_INFO(sampler, addressing_mode, CL_SAMPLER_ADDRESSING_MODE, ENUM(ADDRESSING_MODE), 0, NULL,
  "What lies beyond an image's edge.")
CLOBJ_INFO(sampler, filter_mode, CL_SAMPLER_FILTER_MODE, ENUM(FILTER_MODE), 0, NULL,
  "What lies between pixels.")
CLOBJ_INFO(sampler, properties, CL_SAMPLER_PROPERTIES, ULONGS, 300, NULL,
  "The keys and values that it was made with.")
CLOBJ_INFO(sampler, reference_count, CL_SAMPLER_REFERENCE_COUNT, UINT, 0, NULL,
  "The driver's count of references.")

CLOBJ_INFO(event, context, CL_EVENT_CONTEXT, HANDLE, 0, NULL, "Its context.")
CLOBJ_INFO(event, command_queue, CL_EVENT_COMMAND_QUEUE, HANDLE, 0, NULL, "Its queue.")
CLOBJ_INFO(event, command_type, CL_EVENT_COMMAND_TYPE, ENUM(COMMAND_TYPE), 0, NULL,
  "The kind of its command.")
CLOBJ_INFO(event, command_execution_status, CL_EVENT_COMMAND_EXECUTION_STATUS,
  STATUS(EXECUTION_STATUS), 0, NULL, "How far its command is; a negative code once it has failed.")
CLOBJ_INFO(event, reference_count, CL_EVENT_REFERENCE_COUNT, UINT, 0, NULL,
  "The driver's count of references.")
CLOBJ_INFO(event, profiling_command_queued, CL_PROFILING_COMMAND_QUEUED, ULONG, 0, NULL,
  "When its command was enqueued, in the device's nanoseconds.")
CLOBJ_INFO(event, profiling_command_submit, CL_PROFILING_COMMAND_SUBMIT, ULONG, 0, NULL,
  "When its command went to the device.")
CLOBJ_INFO(event, profiling_command_start, CL_PROFILING_COMMAND_START, ULONG, 0, NULL,
  "When its command started.")
CLOBJ_INFO(event, profiling_command_end, CL_PROFILING_COMMAND_END, ULONG, 0, NULL,
  "When its command ended.")
CLOBJ_INFO(event, profiling_command_complete, CL_PROFILING_COMMAND_COMPLETE, ULONG, 200, NULL,
  "When its command's children had ended too.")
