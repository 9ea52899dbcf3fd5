/* Element types: OpenCL C's scalars and vectors, and the structs, unions and fixed arrays made of
 * them. A type never changes, so threads may share it. Typedefs and enums are already resolved. */
#ifndef CLOBJ_TYPE_H
#define CLOBJ_TYPE_H

#include <clobj/error.h>

CLOBJ_BEGIN_API

/* The deepest nesting of structs, unions and fixed arrays. */
#define CLOBJ_MAX_TYPE_DEPTH 64
/* The most fields in a type, those of nested types included. A fixed array counts as one item. */
#define CLOBJ_MAX_TYPE_FIELDS 65536
/* The largest element, in bytes. */
#define CLOBJ_MAX_TYPE_SIZE ((size_t)1 << 30)

typedef enum clobj_scalar {
  CLOBJ_CHAR,
  CLOBJ_UCHAR,
  CLOBJ_SHORT,
  CLOBJ_USHORT,
  CLOBJ_INT,
  CLOBJ_UINT,
  CLOBJ_LONG,
  CLOBJ_ULONG,
  CLOBJ_HALF,
  CLOBJ_FLOAT,
  CLOBJ_DOUBLE,
  CLOBJ_BOOL, /* one byte; only behind a pointer or in a struct */
  CLOBJ_SCALAR_COUNT
} clobj_scalar;

typedef enum clobj_type_kind {
  CLOBJ_TYPE_SCALAR,
  CLOBJ_TYPE_VECTOR,
  CLOBJ_TYPE_STRUCT,
  CLOBJ_TYPE_UNION,
  CLOBJ_TYPE_ARRAY /* a member of fixed length, such as `int a[4]` */
} clobj_type_kind;

typedef struct clobj_field {
  const char *name; /* "" for an anonymous struct or union */
  const clobj_type *type;
  size_t offset;
} clobj_field;

typedef struct clobj_layout {
  clobj_type_kind kind;
  const char *name; /* "float4", "struct particle", "int[4]" */
  size_t size, alignment;
  clobj_scalar scalar;       /* of a scalar or a vector */
  size_t count;              /* 1, or the lanes, fields or members */
  const clobj_type *element; /* of a vector or a fixed array */
  const clobj_field *fields; /* of a struct or a union */
} clobj_layout;

const clobj_layout *clobj_type_layout(const clobj_type *type);
const char *clobj_type_name(const clobj_type *type);
size_t clobj_type_size(const clobj_type *type);

/* Built-in types live for ever. `width` is 1 for a scalar. NULL where there is no such type. */
const clobj_type *clobj_type_builtin(clobj_scalar scalar, size_t width);
/* Takes "float4", "uint", and C's spellings such as "unsigned int". NULL for any other name. */
const clobj_type *clobj_type_named(const char *name);

/* The type "pointer32" or "pointer64", for a `size` of 4 or 8; NULL for another size. It stands for
 * a pointer inside a struct or behind another pointer. It holds an unsigned integer, which
 * generators leave null. */
const clobj_type *clobj_type_pointer(size_t size);
/* Whether the type is a pointer, or has one among its members at any depth. */
bool clobj_type_has_pointers(const clobj_type *type);
/* The type "byte". An array of these stands for a type that the host lacks, such as `long long`. */
const clobj_type *clobj_type_byte(void);
/* Whether the type has pointers or such bytes. A caller may describe those in any way, so a
 * kernel's parameter of this type takes data of any type. */
bool clobj_type_is_opaque(const clobj_type *type);

/* What numpy calls a scalar: "float32", "uint8", "bool". */
const char *clobj_scalar_dtype(clobj_scalar scalar);

/* Makes a struct, union or fixed array from a copy of `layout`, whose members must lie inside it.
 * A fixed array needs only `element` and `count`. A struct's `name` may be NULL. */
clobj_status clobj_type_create(const clobj_layout *layout, const clobj_type **type,
                               clobj_error *error);

/* The lane, item or field at `index`, which must be below the layout's count. */
clobj_field clobj_type_member(const clobj_type *type, size_t index);
/* Whether generators and flat lists fill that member. Of a union they fill one, its main member:
 * the first of the largest. */
bool clobj_type_fills(const clobj_type *type, size_t index);
/* How many numbers fill one element: 3 for float3. */
size_t clobj_type_numbers(const clobj_type *type);

/* Finds a field, also inside anonymous members; `field->offset` is from the start of `type`. */
bool clobj_type_find_field(const clobj_type *type, const char *name, clobj_field *field);

/* A type as JSON text, for free(), and back again. Reading is safe on any bytes. */
clobj_status clobj_type_to_json(const clobj_type *type, char **text, clobj_error *error);
clobj_status clobj_type_from_json(const char *text, size_t length, const clobj_type **type,
                                  clobj_error *error);

/* Whether both have the same members at the same offsets. The names of structs are ignored. */
bool clobj_type_equal(const clobj_type *a, const clobj_type *b);
/* Whether memory that holds `held` may be used as `wanted`: they are equal, or are scalars or
 * vectors of the same scalar. */
bool clobj_type_serves(const clobj_type *held, const clobj_type *wanted);

CLOBJ_END_API
#endif
