/* The bugs that FAKE_ICD_PLANTED gives the driver's compiler, for cldrive vote and shrink to find.
 *
 *   x / 2      is compiled as x >> 1, which is wrong for odd negative numbers
 *   rotate     fails an assertion, unless optimization is off
 *   clz        crashes the compiler without a message
 *   mul_hi     does not build
 *   popcount   makes the launch hang
 *   rhadd      makes the launch crash, and leaves a file in the current folder as POCL does */
#include "fake.h"

#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static cl_icd_dispatch real;

/* The next text after blanks and line ends. */
static const char *skip_space(const char *text) { return text + strspn(text, " \t\n"); }

static bool is_in_name(char c) { return isalnum((unsigned char)c) || c == '_' || c == '.'; }

static bool calls(const char *text, const char *name) {
  for (const char *at = text; (at = strstr(at, name)); at++)
    if ((at == text || !is_in_name(at[-1])) && *skip_space(at + strlen(name)) == '(')
      return true;
  return false;
}

static bool program_calls(cl_program program, const char *name) {
  size_t size = 0;
  real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
  char *text = calloc(size + 1, 1);
  if (!text)
    abort();
  real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, text, NULL);
  bool found = calls(text, name);
  free(text);
  return found;
}

static void write_miscompiled(FILE *out, const char *text) {
  for (const char *at = text; *at; at++) {
    const char *divisor = skip_space(at + 1);
    bool ends_comment = at > text && (at[-1] == '*' || at[-1] == '/');
    if (*at == '/' && !ends_comment && divisor[0] == '2' && !is_in_name(divisor[1])) {
      fputs(">> 1", out);
      at = divisor;
    } else {
      fputc(*at, out);
    }
  }
  if (calls(text, "mul_hi"))
    fputs("\n#error cannot select an instruction\n", out);
}

static cl_program create_program(cl_context context, cl_uint count, const char **texts,
                                 const size_t *lengths, cl_int *code) {
  char *changed = NULL;
  size_t size;
  FILE *out = open_memstream(&changed, &size);
  for (cl_uint i = 0; out && i < count; i++) {
    char *text = strndup(texts[i], lengths && lengths[i] ? lengths[i] : SIZE_MAX);
    if (!text)
      abort();
    write_miscompiled(out, text);
    free(text);
  }
  if (!out || fclose(out) != 0)
    abort();

  cl_program program =
      real.clCreateProgramWithSource(context, 1, (const char **)&changed, NULL, code);
  free(changed);
  return program;
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, void (*notify)(cl_program, void *), void *data) {
  if (program_calls(program, "rotate") && !(options && strstr(options, "-cl-opt-disable"))) {
    fputs("lowering.cpp:42: void lower(): Assertion `is_legal(rotate)' failed.\n", stderr);
    abort();
  }
  if (program_calls(program, "clz"))
    raise(SIGSEGV);
  return real.clBuildProgram(program, count, devices, options, notify, data);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local, cl_uint count,
                     const cl_event *events, cl_event *event) {
  cl_program program = NULL;
  real.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
  if (program_calls(program, "rhadd")) {
    close(creat("broken.dot", S_IRUSR | S_IWUSR));
    raise(SIGILL);
  }
  while (program_calls(program, "popcount"))
    pause();
  return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count,
                                     events, event);
}

void fake_plant(cl_icd_dispatch *table) {
  real = *table;
  table->clCreateProgramWithSource = create_program;
  table->clBuildProgram = build_program;
  table->clEnqueueNDRangeKernel = launch;
}
