/* Finding the kernels in a syntax tree, and reading their parameters. */
#include "source/source.h"
#include "source/tree.h"

#include <clobj/names.h>

#include <string.h>

#ifdef LIBCLANG_LIBRARY

typedef struct reader {
  clobj_source *source;
  clobj_records records;
  clobj_error *error;
  clobj_status status;
} reader;

static clobj_status keep(reader *self, CXString string, const char **kept) {
  return clobj_source_keep(self->source, clobj_libclang_text(string, self->error), kept,
                           self->error);
}

/* What a pointer or an array parameter points to, as the source names it. */
static CXType written_pointee(CXType type, CXType otherwise) {
  while (libclang.getTypeDeclaration(type).kind == CXCursor_TypedefDecl)
    type = libclang.getTypedefDeclUnderlyingType(libclang.getTypeDeclaration(type));
  type = type.kind == CXType_Pointer ? libclang.getPointeeType(type)
                                     : libclang.getArrayElementType(type);
  return type.kind == CXType_Invalid ? otherwise : type;
}

static void read_image(clobj_parameter *parameter, enum CXTypeKind kind) {
  /* libclang numbers its image types in this order, first for read_only, then for write_only and
   * read_write. Depth and multi-sample images count as 2-D. */
  enum { PLANE = CL_MEM_OBJECT_IMAGE2D, PLANES = CL_MEM_OBJECT_IMAGE2D_ARRAY };
  static const cl_mem_object_type types[] = {CL_MEM_OBJECT_IMAGE1D,
                                             CL_MEM_OBJECT_IMAGE1D_ARRAY,
                                             CL_MEM_OBJECT_IMAGE1D_BUFFER,
                                             PLANE,
                                             PLANES,
                                             PLANE,
                                             PLANES,
                                             PLANE,
                                             PLANES,
                                             PLANE,
                                             PLANES,
                                             CL_MEM_OBJECT_IMAGE3D};
  unsigned index = kind - CXType_OCLImage1dRO;
  parameter->kind = CLOBJ_PARAMETER_IMAGE;
  parameter->space = CLOBJ_SPACE_GLOBAL;
  parameter->image_type = types[index % COUNT_OF(types)];
  parameter->access = CL_KERNEL_ARG_ACCESS_READ_ONLY + index / COUNT_OF(types);
}

static enum CXChildVisitResult find_type(CXCursor cursor, CXCursor parent, CXClientData type) {
  (void)parent;
  if (cursor.kind == CXCursor_TypeRef)
    *(CXType *)type = libclang.getCursorType(cursor);
  return CXChildVisit_Continue;
}

/* libclang cannot be asked for a pipe's access or packet type, so they are read from the type's
 * name. */
static clobj_status read_pipe(reader *self, clobj_parameter *parameter, CXCursor cursor,
                              CXType type) {
  const char *spelling;
  CLOBJ_TRY(keep(self, libclang.getTypeSpelling(type), &spelling));
  parameter->kind = CLOBJ_PARAMETER_PIPE;
  parameter->space = CLOBJ_SPACE_GLOBAL;
  parameter->access = strstr(spelling, "write_only pipe") ? CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                                                          : CL_KERNEL_ARG_ACCESS_READ_ONLY;
  if ((parameter->type = clobj_type_named(parameter->type_name)))
    return CLOBJ_OK;
  libclang.visitChildren(cursor, find_type, &type);
  return clobj_tree_type(&self->records, type, &parameter->type, self->error);
}

static clobj_status read_kind(reader *self, clobj_parameter *parameter, CXCursor cursor,
                              CXType type) {
  if (type.kind == CXType_Pointer) {
    type = libclang.getPointeeType(type);
    unsigned space = libclang.getAddressSpace(type);
    parameter->kind = CLOBJ_PARAMETER_POINTER;
    parameter->space = space <= CLOBJ_SPACE_CONSTANT ? (clobj_space)space : CLOBJ_SPACE_GLOBAL;
  } else if (type.kind >= CXType_OCLImage1dRO && type.kind <= CXType_OCLImage3dRW) {
    read_image(parameter, type.kind);
  } else if (type.kind == CXType_Pipe) {
    return read_pipe(self, parameter, cursor, type);
  } else if (type.kind == CXType_OCLSampler) {
    parameter->kind = CLOBJ_PARAMETER_SAMPLER;
  } else if (type.kind > CXType_OCLSampler && type.kind <= CXType_OCLReserveID) {
    parameter->kind = CLOBJ_PARAMETER_OTHER;
  }
  return clobj_tree_type(&self->records, type, &parameter->type, self->error);
}

static char *declaration_of(const clobj_parameter *parameter, clobj_error *error) {
  bool pointer = parameter->kind == CLOBJ_PARAMETER_POINTER;
  const char *first = pointer ? clobj_space_name(parameter->space) : NULL;
  if (parameter->access != CL_KERNEL_ARG_ACCESS_NONE)
    first = clobj_name_of(CLOBJ_NAMES_ACCESS_QUALIFIER, parameter->access);
  return clobj_format_text(
      error, "%s%s%s%s%s%s%s%s%s%s", first ? first : "", first ? " " : "",
      parameter->is_const ? "const " : "", parameter->is_volatile ? "volatile " : "",
      parameter->kind == CLOBJ_PARAMETER_PIPE ? "pipe " : "", parameter->type_name,
      pointer ? " *" : "", parameter->is_restrict ? " restrict" : "", *parameter->name ? " " : "",
      parameter->name);
}

/* `type` comes from the canonical function type, where an array has decayed to a pointer but the
 * parameter's own qualifiers are gone. */
static clobj_status read_parameter(reader *self, clobj_parameter *parameter, CXCursor cursor,
                                   CXType type) {
  CXType written = libclang.getCursorType(cursor), qualified = libclang.getCanonicalType(written);
  parameter->access = CL_KERNEL_ARG_ACCESS_NONE;
  parameter->is_restrict = libclang.isRestrictQualifiedType(qualified);
  if (type.kind == CXType_Pointer) {
    qualified = libclang.getPointeeType(type);
    written = written_pointee(written, qualified);
  }
  parameter->is_const = libclang.isConstQualifiedType(qualified);
  parameter->is_volatile = libclang.isVolatileQualifiedType(qualified);
  CLOBJ_TRY(keep(self, libclang.getCursorSpelling(cursor), &parameter->name));
  CLOBJ_TRY(clobj_source_keep(self->source, clobj_tree_type_name(written, self->error),
                              &parameter->type_name, self->error));
  CLOBJ_TRY(read_kind(self, parameter, cursor, type));
  CLOBJ_TRY(clobj_source_keep(self->source, declaration_of(parameter, self->error),
                              &parameter->declaration, self->error));
  parameter->is_const |= parameter->space == CLOBJ_SPACE_CONSTANT;
  return CLOBJ_OK;
}

/* Evaluates the three expressions in `list`, which begins "(x, y, z)". It parses a small kernel
 * that uses them as the lengths of char arrays, and reads the arrays' sizes. */
static clobj_status evaluate_sizes(const char *list, size_t size[3], clobj_error *error) {
  int length = 0;
  for (int depth = 0; list[length] && (depth || !length); length++)
    depth += (list[length] == '(') - (list[length] == ')');
  char *text = clobj_format_text(error,
                                 "#define SIZES(x, y, z) kernel void sizes(global char (*a)[x], "
                                 "global char (*b)[y], global char (*c)[z]) {}\nSIZES%.*s",
                                 length, list);
  if (!text)
    return CLOBJ_ERROR_MEMORY;
  clobj_source *source = NULL;
  /* One that names a constant of the source cannot be worked out, and stays unknown. */
  clobj_status status = clobj_source_parse(text, strlen(text), NULL, &source, NULL);
  for (int i = 0; i < 3; i++) {
    const clobj_type *type = status == CLOBJ_OK ? source->kernels[0].parameters[i].type : NULL;
    size[i] = type ? clobj_type_size(type) : 0;
  }
  clobj_release(source);
  free(text);
  return status == CLOBJ_ERROR_MEMORY ? CLOBJ_FAIL(error, status, "out of host memory") : CLOBJ_OK;
}

/* Reads reqd_work_group_size. Its tokens in the source may be macros, so it is taken from the
 * declaration as clang prints it. That has three numbers or, in newer versions, three expressions.
 */
static clobj_status read_required_size(CXCursor cursor, size_t size[3], clobj_error *error) {
  CXPrintingPolicy policy = libclang.getCursorPrintingPolicy(cursor);
  libclang.PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
  CXString printed = libclang.getCursorPrettyPrinted(cursor, policy);
  char *at = strstr(libclang.getCString(printed), "((reqd_work_group_size(");
  clobj_status status = CLOBJ_OK;
  if (at) {
    at = strchr(at + strlen("(("), '(');
    bool only_numbers = at[1 + strspn(at + 1, "0123456789, ")] == ')';
    if (only_numbers) {
      for (int i = 0; i < 3; i++)
        size[i] = strtoul(at + 1, &at, 10);
    } else {
      status = evaluate_sizes(at, size, error);
    }
  }

  libclang.disposeString(printed);
  libclang.PrintingPolicy_dispose(policy);
  return status;
}

static clobj_status read_kernel(reader *self, CXCursor cursor) {
  clobj_signature *kernel;
  clobj_parameter *parameters;
  size_t count = (size_t)libclang.Cursor_getNumArguments(cursor);
  CLOBJ_TRY(clobj_source_add(self->source, count, &kernel, &parameters, self->error));
  CXString file;
  libclang.getPresumedLocation(libclang.getCursorLocation(cursor), &file, &kernel->line, NULL);
  CLOBJ_TRY(keep(self, file, &kernel->file));
  CLOBJ_TRY(keep(self, libclang.getCursorSpelling(cursor), &kernel->name));
  CLOBJ_TRY(read_required_size(cursor, kernel->required_size, self->error));
  if (!kernel->required_size[0])
    CLOBJ_TRY(read_required_size(libclang.getCanonicalCursor(cursor), kernel->required_size,
                                 self->error));
  CXType function = libclang.getCanonicalType(libclang.getCursorType(cursor));
  for (unsigned i = 0; i < count; i++) {
    CXCursor parameter = libclang.Cursor_getArgument(cursor, i);
    clobj_status status =
        read_parameter(self, &parameters[i], parameter, libclang.getArgType(function, i));
    if (parameters[i].kind == CLOBJ_PARAMETER_IMAGE)
      parameters[i].pixel = clobj_tree_pixel(cursor, parameter);
    if (status != CLOBJ_OK) {
      clobj_error_prefix(self->error, "kernel %s, argument %u: ", kernel->name, i + 1);
      return status;
    }
  }
  return CLOBJ_OK;
}

/* A kernel is recognized by its calling convention, which libclang reports as "unexposed". Looking
 * for the word `kernel` would miss those that a macro declares. */
static bool is_kernel(CXCursor cursor) {
  return cursor.kind == CXCursor_FunctionDecl && libclang.isCursorDefinition(cursor) &&
         libclang.getFunctionTypeCallingConv(libclang.getCursorType(cursor)) ==
             CXCallingConv_Unexposed;
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  reader *self = data;
  /* In C++ for OpenCL, a kernel may stand in `extern "C" {}`, which older versions do not expose.
   */
  if (cursor.kind == CXCursor_LinkageSpec || cursor.kind == CXCursor_UnexposedDecl ||
      cursor.kind == CXCursor_Namespace)
    return CXChildVisit_Recurse;
  if (is_kernel(cursor))
    self->status = read_kernel(self, cursor);
  return self->status == CLOBJ_OK ? CXChildVisit_Continue : CXChildVisit_Break;
}

static clobj_status read_kernels(CXCursor root, void *source, clobj_error *error) {
  reader self = {.source = clobj_source_create(error), .error = error};
  if (self.source)
    libclang.visitChildren(root, visit, &self);
  clobj_records_clear(&self.records);
  return clobj_object_finish(self.source ? self.status : CLOBJ_ERROR_MEMORY, self.source, source);
}

clobj_status clobj_source_parse(const char *text, size_t length, const clobj_parse_options *options,
                                clobj_source **source, clobj_error *error) {
  return clobj_tree_read(text, length, options, read_kernels, source, error);
}

clobj_status clobj_source_parse_for(const clobj_unit *unit, const clobj_target *target,
                                    clobj_source **source, char **first_error, clobj_error *error) {
  return clobj_tree_read_for(unit, target, read_kernels, source, first_error, error);
}
#endif
