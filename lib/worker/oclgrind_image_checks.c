/* The OpenCL C that wraps the image built-ins in checks, and the decoding of a failed check. */
#include "worker/oclgrind_image_checks.h"
#include "worker/oclgrind_prelude.h"

#include <stdio.h>

/* A failed check accesses an address that encodes the failure. From the top, it holds 16 bits of
 * MARK, 2 for the axis, 22 for the image's extent along it, and 24 for the coordinate. Oclgrind
 * keeps a buffer's number in those top 16 bits, so MARK is far from the small numbers, and from the
 * 0xFFFF of a negative index on a null pointer. */
#define MARK 0xC10B
#define AXIS_SHIFT 46
#define EXTENT_SHIFT 24
#define EXTENT_MAX 0x3FFFFF
#define COORDINATE_MAX 0x7FFFFF
enum { MARK_SHIFT = 48, AXIS_MASK = 3 };

#define QUOTE(text) #text
#define TEXT(macro) QUOTE(macro)

/* A read with a sampler is not checked, since most samplers allow any coordinates. While Oclgrind
 * traces uninitialized values, the checks are left out, because it wrongly reports an image's size
 * as uninitialized. It also overlooks an uninitialized color in a write, so the color is passed to
 * `max`, where it is noticed. */
/* clang-format off */
static const char source[] =
  "#define __CLOBJ_INLINE " PRELUDE_INLINE "\n"
  "#ifdef __CLOBJ_TRACE\n"
  "#define __CLOBJ_IF(inside, color) (void)max(color, color);\n"
  "#else\n"
  "#define __CLOBJ_IF(inside, color) if (inside)\n"
  "#endif\n"
  "__CLOBJ_INLINE int __clobj_inside(int __write, ulong __axis, int __at, int __extent) {\n"
  "  if (__at >= 0 && __at < __extent) return 1;\n"
  "  __at = clamp(__at, -" TEXT(COORDINATE_MAX) ", " TEXT(COORDINATE_MAX) ");\n"
  "  volatile __global char *__mark = (volatile __global char *)((ulong)" TEXT(MARK) " << 48\n"
  "    | __axis << " TEXT(AXIS_SHIFT) "\n"
  "    | (ulong)min(__extent, " TEXT(EXTENT_MAX) ") << " TEXT(EXTENT_SHIFT) "\n"
  "    | (ulong)(__at + " TEXT(COORDINATE_MAX) "));\n"
  "  if (__write) *__mark = 0; else (void)*__mark;\n"
  "  return 0;\n"
  "}\n"
  "#define __CLOBJ_X(at) __clobj_inside(__write, 0, at, get_image_width(__image))\n"
  "#define __CLOBJ_Y(at) __clobj_inside(__write, 1, at, get_image_height(__image))\n"
  "#define __CLOBJ_Z(at) __clobj_inside(__write, 2, at, get_image_depth(__image))\n"
  "#define __CLOBJ_LAYER(at) __clobj_inside(__write, 3, at, get_image_array_size(__image))\n"
  "#define __CLOBJ_WRITE(name, Color, Image, Place, inside) \\\n"
  "  __CLOBJ_INLINE void __clobj_##name(Image __image, Place __at, Color __color) { \\\n"
  "    int __write = 1; __CLOBJ_IF(inside, __color) name(__image, __at, __color); } \\\n"
  "  __CLOBJ_INLINE void name(Image __image, Place __at, Color __color) \\\n"
  "    " PRELUDE_PREFERRED " { __clobj_##name(__image, __at, __color); }\n"
  "#define __CLOBJ_READ(name, Color, Image, Place, inside) \\\n"
  "  __CLOBJ_INLINE Color __clobj_##name(Image __image, Place __at) { \\\n"
  "    int __write = 0; __CLOBJ_IF(inside, 0) return name(__image, __at); return 0; } \\\n"
  "  __CLOBJ_INLINE Color name(Image __image, Place __at) \\\n"
  "    " PRELUDE_PREFERRED " { return __clobj_##name(__image, __at); }\n"
  "#define __CLOBJ_SHAPES(define, name, Color, access) \\\n"
  "  define(name, Color, access image1d_t, int, __CLOBJ_X(__at)) \\\n"
  "  define(name, Color, access image1d_buffer_t, int, __CLOBJ_X(__at)) \\\n"
  "  define(name, Color, access image1d_array_t, int2, \\\n"
  "    __CLOBJ_X(__at.x) && __CLOBJ_LAYER(__at.y)) \\\n"
  "  define(name, Color, access image2d_t, int2, __CLOBJ_X(__at.x) && __CLOBJ_Y(__at.y)) \\\n"
  "  define(name, Color, access image2d_array_t, int4, \\\n"
  "    __CLOBJ_X(__at.x) && __CLOBJ_Y(__at.y) && __CLOBJ_LAYER(__at.z)) \\\n"
  "  define(name, Color, access image3d_t, int4, \\\n"
  "    __CLOBJ_X(__at.x) && __CLOBJ_Y(__at.y) && __CLOBJ_Z(__at.z))\n"
  "#define __CLOBJ_COLORS(define, verb, access) \\\n"
  "  __CLOBJ_SHAPES(define, verb##_imagef, float4, access) \\\n"
  "  __CLOBJ_SHAPES(define, verb##_imagei, int4, access) \\\n"
  "  __CLOBJ_SHAPES(define, verb##_imageui, uint4, access)\n"
  "__CLOBJ_COLORS(__CLOBJ_WRITE, write, __write_only)\n"
  "__CLOBJ_COLORS(__CLOBJ_READ, read, __read_only)\n"
  "#if __OPENCL_C_VERSION__ >= 200\n"
  "__CLOBJ_COLORS(__CLOBJ_WRITE, write, __read_write)\n"
  "__CLOBJ_COLORS(__CLOBJ_READ, read, __read_write)\n"
  "#endif\n";
/* clang-format on */

clobj_status image_checks_install(clobj_error *error) { return prelude_add(source, error); }

bool image_checks_explain(uint64_t address, bool write, char *text, size_t size) {
  static const char *const axes[] = {"x", "y", "z", "layer"};
  static const char *const extents[] = {"width", "height", "depth", "number of layers"};
  if (address >> MARK_SHIFT != MARK)
    return false;

  size_t axis = address >> AXIS_SHIFT & AXIS_MASK;
  int extent = (int)(address >> EXTENT_SHIFT & EXTENT_MAX);
  int coordinate = (int)(address & ((1 << EXTENT_SHIFT) - 1)) - COORDINATE_MAX;
  bool clamped = coordinate == COORDINATE_MAX || coordinate == -COORDINATE_MAX;
  snprintf(text, size, "an image is %s at %s = %d%s, but its %s is %d", write ? "written" : "read",
           axes[axis], coordinate, clamped ? " or beyond" : "", extents[axis], extent);
  return true;
}
