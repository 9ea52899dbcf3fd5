#include "source/assertions.h"

#include "core/object.h"

#include <string.h>

static size_t round_up(size_t size, size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

static bool fields_are_portable(const clobj_layout *layout) {
  size_t end = 0, alignment = 1;
  for (size_t i = 0; i < layout->count; i++) {
    const clobj_field *field = &layout->fields[i];
    const clobj_layout *member = clobj_type_layout(field->type);
    size_t offset = layout->kind == CLOBJ_TYPE_UNION ? 0 : round_up(end, member->alignment);
    if (field->offset != offset || !clobj_layout_is_portable(field->type))
      return false;
    if (offset + member->size > end)
      end = offset + member->size;
    if (member->alignment > alignment)
      alignment = member->alignment;
  }
  return layout->alignment == alignment && layout->size == round_up(end, alignment);
}

bool clobj_layout_is_portable(const clobj_type *type) {
  const clobj_layout *layout = clobj_type_layout(type);
  if (clobj_type_is_opaque(type))
    return false;
  if (layout->kind == CLOBJ_TYPE_SCALAR || layout->kind == CLOBJ_TYPE_VECTOR)
    return layout->scalar != CLOBJ_BOOL;
  if (layout->kind == CLOBJ_TYPE_ARRAY)
    return clobj_layout_is_portable(layout->element);
  return fields_are_portable(layout);
}

void clobj_write_prologue(FILE *out, const clobj_strings *defined) {
  fputs("\n\n#line 1 \"<layout check>\"\n", out);
  for (size_t i = 0; i < defined->count; i++)
    fprintf(out, "#undef %s\n", defined->items[i]);

  /* CLOBJ_IS tests a value's type, and no single way works everywhere. On NVIDIA _Generic matches
   * nothing, but only _Generic sees through an atomic type. It cannot take a half without
   * cl_khr_fp16. C++ lacks the other way, and there an enum is none of the integer types. */
  fputs(
      "#ifdef cl_khr_fp64\n"
      "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
      "#endif\n"
      "#ifdef __cplusplus\n"
      "#define CLOBJ_IS_HALF(value, type) 1\n"
      "#define CLOBJ_IS(value, type) _Generic((value), type: 1, default: \\\n"
      "  sizeof(type) == sizeof(value) && __is_enum(__typeof__(value)))\n"
      "#else\n"
      "#define CLOBJ_IS_HALF(value, type) __builtin_types_compatible_p(__typeof__(value), type)\n"
      "#define CLOBJ_IS(value, type) (__builtin_types_compatible_p(__typeof__(value), type) || \\\n"
      "  _Generic((value), type: 1, default: 0))\n"
      "#endif\n",
      out);
}

typedef struct writer {
  FILE *out;
  size_t number, assertions;
  clobj_error *error;
} writer;

/* An array cannot have a negative length, and every compiler knows that. */
static void begin_assertion(writer *self) {
  fprintf(self->out, "typedef char clobj_check_%zu_%zu[(", self->number, self->assertions++);
}

static void end_assertion(writer *self) { fputs(") ? 1 : -1];\n", self->out); }

static void assert_builtin(writer *self, const char *path, const clobj_type *type) {
  const clobj_layout *layout = clobj_type_layout(type);
  const char *test = layout->scalar == CLOBJ_HALF ? "CLOBJ_IS_HALF" : "CLOBJ_IS";
  begin_assertion(self);
  fprintf(self->out, "%s(CLOBJ_VALUE%s, %s)", test, path, layout->name);
  if (layout->kind == CLOBJ_TYPE_SCALAR && layout->scalar == CLOBJ_CHAR)
    fprintf(self->out, " || CLOBJ_IS(CLOBJ_VALUE%s, signed char)", path);
  end_assertion(self);
}

static clobj_status assert_member(writer *self, const char *path, size_t offset,
                                  const clobj_type *type);

static clobj_status assert_part(writer *self, char *path, size_t offset, const clobj_type *type) {
  clobj_status status = path ? assert_member(self, path, offset, type) : CLOBJ_ERROR_MEMORY;
  free(path);
  return status;
}

static clobj_status assert_fields(writer *self, const char *path, size_t offset,
                                  const clobj_layout *layout) {
  for (size_t i = 0; i < layout->count; i++) {
    const clobj_field *field = &layout->fields[i];
    /* The members of an anonymous struct or union are named as if they were the parent's. */
    if (!field->name[0])
      CLOBJ_TRY(assert_fields(self, path, offset + field->offset, clobj_type_layout(field->type)));
    else
      CLOBJ_TRY(assert_part(self, clobj_format_text(self->error, "%s.%s", path, field->name),
                            offset + field->offset, field->type));
  }
  return CLOBJ_OK;
}

/* `path` leads from the whole value to a part of it: "", ".position" or ".items[0].x". */
static clobj_status assert_member(writer *self, const char *path, size_t offset,
                                  const clobj_type *type) {
  const clobj_layout *layout = clobj_type_layout(type);
  begin_assertion(self);
  fprintf(self->out, "sizeof(CLOBJ_VALUE%s) == %zu", path, layout->size);
  if (path[0] == '.')
    fprintf(self->out, " && __builtin_offsetof(clobj_type_%zu, %s) == %zu", self->number, path + 1,
            offset);
  end_assertion(self);

  if (clobj_type_is_opaque(type))
    return CLOBJ_OK;
  if (layout->kind == CLOBJ_TYPE_ARRAY)
    return assert_part(self, clobj_format_text(self->error, "%s[0]", path), offset,
                       layout->element);
  if (layout->kind == CLOBJ_TYPE_STRUCT || layout->kind == CLOBJ_TYPE_UNION)
    return assert_fields(self, path, offset, layout);
  assert_builtin(self, path, type);
  return CLOBJ_OK;
}

clobj_status clobj_write_assertions(FILE *out, size_t number, const char *name,
                                    const clobj_type *type, bool members, clobj_error *error) {
  writer self = {.out = out, .number = number, .error = error};
  fprintf(out,
          "typedef __typeof__(%s) clobj_type_%zu;\n"
          "#undef CLOBJ_VALUE\n"
          "#define CLOBJ_VALUE (*(clobj_type_%zu *)0)\n",
          name, number, number);
  if (type && members)
    return assert_member(&self, "", 0, type);

  begin_assertion(&self);
  if (type)
    fprintf(out, "sizeof(CLOBJ_VALUE) == %zu", clobj_type_size(type));
  else
    fputs("sizeof(CLOBJ_VALUE) && CLOBJ_IS(*(int *)0, int)", out);
  end_assertion(&self);
  return CLOBJ_OK;
}

static void write_tests(FILE *out, clobj_scalar scalar) {
  static const size_t widths[] = {1, 2, 3, 4, 8, 16};
  for (size_t i = 0; i < COUNT_OF(widths); i++) {
    const char *builtin = clobj_type_name(clobj_type_builtin(scalar, widths[i]));
    fprintf(out, "CLOBJ_IS(CLOBJ_VALUE, %s) ? \"%s\" : ", builtin, builtin);
  }
  fputc('\n', out);
}

void clobj_write_builtin_name(FILE *out, const char *name) {
  fprintf(out, "\n#define CLOBJ_VALUE (*(__typeof__(%s) *)0)\n", name);
  for (clobj_scalar scalar = CLOBJ_CHAR; scalar <= CLOBJ_ULONG; scalar++)
    write_tests(out, scalar);
  write_tests(out, CLOBJ_FLOAT);
  fputs("#ifdef cl_khr_fp64\n", out);
  write_tests(out, CLOBJ_DOUBLE);
  fputs("#endif\n\"\"", out);
}
