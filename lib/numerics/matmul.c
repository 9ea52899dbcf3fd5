/* Matrix products, through CLBlast. */
#include <clobj/numerics.h>

#include "core/optional.h"
#include "object/memory.h"

#include <limits.h>

/* What is used of clblast_c.h. */
enum { ROW_MAJOR = 101, AS_STORED = 111, TRANSPOSED = 112 };

#define MATRIX cl_mem, size_t, size_t, size_t /* a buffer, an offset, a row's length, a stride */
#define GEMM(name, number)                                                                         \
  int (*(name))(int, int, int, size_t, size_t, size_t, number, MATRIX, MATRIX, number, MATRIX,     \
                size_t, cl_command_queue *, cl_event *)

static struct {
  GEMM(S, cl_float);
  GEMM(D, cl_double);
  GEMM(C, cl_float2);
  GEMM(Z, cl_double2);
} gemm;

#define SYMBOL(letter)                                                                             \
  { "CLBlast" #letter "gemmStridedBatched", &gemm.letter }
static const clobj_symbol symbols[] = {SYMBOL(S), SYMBOL(D), SYMBOL(C), SYMBOL(Z), {NULL, NULL}};

static const char *const files[] = {"libclblast.so.1", NULL};
static clobj_optional_library clblast = {.feature = "matmul",
                                         .name = "CLBlast",
                                         .package = "libclblast-dev",
                                         .variable = "CLOBJ_CLBLAST",
                                         .files = files,
                                         .symbols = symbols};

/* A stack of matrices as CLBlast takes it. */
typedef struct operand {
  cl_mem handle;
  int order;
  size_t row_length, stride;
} operand;

static clobj_status describe(const clobj_queue *queue, clobj_matrices stack, const clobj_type *type,
                             size_t count, size_t rows, size_t columns, operand *result,
                             clobj_error *error) {
  CLOBJ_TRY(clobj_child_check(queue->child.context, stack.buffer, CLOBJ_CLASS_BUFFER, error));
  if (!stack.buffer->type || !clobj_type_equal(stack.buffer->type, type))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "the buffers of a product must have one type");

  /* CLBlast's kernels count elements in an int. */
  size_t each, all;
  if (__builtin_mul_overflow(rows, columns, &each) ||
      __builtin_mul_overflow(each, stack.repeated ? 1 : count, &all) || all > INT_MAX)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "CLBlast takes at most 2^31 - 1 elements in an array; multiply in parts");
  if (all == 0 || all > stack.buffer->size / clobj_type_size(type))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "a buffer does not hold the matrices of a product");

  *result = (operand){.handle = clobj_handle(stack.buffer),
                      .order = stack.transposed ? TRANSPOSED : AS_STORED,
                      .row_length = stack.transposed ? rows : columns,
                      .stride = stack.repeated ? 0 : each};
  return CLOBJ_OK;
}

static bool is_type(const clobj_type *type, clobj_scalar scalar, size_t lanes) {
  return clobj_type_equal(type, clobj_type_builtin(scalar, lanes));
}

static int multiply(cl_command_queue queue, const clobj_type *type, operand a, operand b, operand c,
                    clobj_product_shape shape) {
#define CALL(letter, one, zero)                                                                    \
  gemm.letter(ROW_MAJOR, a.order, b.order, shape.rows, shape.columns, shape.inner, one, a.handle,  \
              0, a.row_length, a.stride, b.handle, 0, b.row_length, b.stride, zero, c.handle, 0,   \
              c.row_length, c.stride, shape.count, &queue, NULL)

  if (is_type(type, CLOBJ_FLOAT, 1))
    return CALL(S, 1, 0);
  if (is_type(type, CLOBJ_DOUBLE, 1))
    return CALL(D, 1, 0);
  if (is_type(type, CLOBJ_FLOAT, 2))
    return CALL(C, (cl_float2){{1}}, (cl_float2){{0}});
  return CALL(Z, (cl_double2){{1}}, (cl_double2){{0}});
}

static bool is_supported(const clobj_type *type) {
  for (size_t lanes = 1; type && lanes <= 2; lanes++)
    if (is_type(type, CLOBJ_FLOAT, lanes) || is_type(type, CLOBJ_DOUBLE, lanes))
      return true;
  return false;
}

clobj_status clobj_queue_matmul(clobj_queue *queue, clobj_matrices a, clobj_matrices b,
                                clobj_memory *product, clobj_product_shape shape,
                                clobj_error *error) {
  CLOBJ_TRY(clobj_child_check(queue->child.context, product, CLOBJ_CLASS_BUFFER, error));
  const clobj_type *type = product->type;
  if (!is_supported(type))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "a product needs float, double, float2 or double2");

  operand left, right, result;
  CLOBJ_TRY(describe(queue, a, type, shape.count, shape.rows, shape.inner, &left, error));
  CLOBJ_TRY(describe(queue, b, type, shape.count, shape.inner, shape.columns, &right, error));
  CLOBJ_TRY(describe(queue, (clobj_matrices){.buffer = product}, type, shape.count, shape.rows,
                     shape.columns, &result, error));
  CLOBJ_TRY(clobj_optional_load(&clblast, error));

  /* The marker lets the queue know of the commands that CLBlast has enqueued. */
  clobj_command command;
  CLOBJ_TRY(clobj_command_begin(&command, queue, NULL, error));
  int code = CLOBJ_WITH_SIMULATOR_LOCK(queue->simulated,
                                       multiply(command.handle, type, left, right, result, shape));
  CLOBJ_TRY(clobj_command_end_as_marker(&command, error));
  return clobj_driver_status(code, "CLBlast's gemm", error);
}
