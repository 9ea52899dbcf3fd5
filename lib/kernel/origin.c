/* What a program or a kernel was built from, for callers that build it again in another way. */
#include "kernel/kernel.h"

const char *clobj_program_name(const clobj_program *program) { return program->name; }

clobj_status clobj_program_unit(const clobj_program *program, const clobj_unit **unit,
                                clobj_error *error) {
  if (!program->text)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "this needs the program's source, but it is a binary, SPIR-V or linked");
  if (!program->built)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "the program is not built; build it first");
  if (!program->unit.text)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "the host built this program, so its includes are unknown; build it again");

  *unit = &program->unit;
  return CLOBJ_OK;
}

clobj_status clobj_kernel_unit(const clobj_kernel *kernel, const clobj_unit **unit,
                               clobj_error *error) {
  cl_program own;
  CLOBJ_TRY(CLOBJ_QUERY(error, clGetKernelInfo, &own, clobj_handle(kernel), CL_KERNEL_PROGRAM));
  if (own != clobj_handle(kernel->program))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "kernel %s is from an earlier build; take it from its program again",
                      kernel->name);
  return clobj_program_unit(kernel->program, unit, error);
}
