/* Matrix products and Fourier transforms, for opencl.ndarray. */
#include "object/objects.h"

#include <clobj/numerics.h>

/* Reads a buffer, whether it is transposed, and whether it is repeated. */
static clobj_matrices check_matrices(lua_State *L, int index) {
  clobj_matrices stack = {.buffer = bind_check(L, index, CLOBJ_CLASS_BUFFER)};
  stack.transposed = bind_boolean(L, index + 1, "transposed");
  stack.repeated = bind_boolean(L, index + 2, "repeated");
  return stack;
}

static int core_matmul(lua_State *L) {
  enum { QUEUE = 1, PRODUCT, COUNT, ROWS, INNER, COLUMNS, A, B = A + 3 };
  clobj_queue *queue = bind_check(L, QUEUE, CLOBJ_CLASS_QUEUE);
  clobj_memory *product = bind_check(L, PRODUCT, CLOBJ_CLASS_BUFFER);
  clobj_product_shape shape = {bind_size(L, COUNT, "the count"), bind_size(L, ROWS, "the rows"),
                               bind_size(L, INNER, "the inner length"),
                               bind_size(L, COLUMNS, "the columns")};
  clobj_matrices a = check_matrices(L, A), b = check_matrices(L, B);
  BIND_TRY(L, clobj_queue_matmul(queue, a, b, product, shape, &error));
  return 0;
}

static int core_fft(lua_State *L) {
  clobj_queue *queue = bind_check(L, 1, CLOBJ_CLASS_QUEUE);
  clobj_memory *buffer = bind_check(L, 2, CLOBJ_CLASS_BUFFER);
  size_t length = bind_size(L, 3, "the length");
  BIND_TRY(L, clobj_queue_fft(queue, buffer, length, bind_boolean(L, 4, "inverse"), &error));
  return 0;
}

static int core_fft_takes_length(lua_State *L) {
  lua_pushboolean(L, clobj_fft_takes_length(bind_size(L, 1, "the length")));
  return 1;
}

void bind_open_numerics(lua_State *L) {
  static const luaL_Reg functions[] = {{"matmul", core_matmul},
                                       {"fft", core_fft},
                                       {"fft_takes_length", core_fft_takes_length},
                                       {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
}
