// c = a * b, for row-major matrices, a square tile at a time. The local size is TILE by TILE, and the
// global size is c's columns and rows, rounded up to that.
#ifndef TILE
#define TILE 8
#endif

typedef struct {
  int rows, inner, columns;
} shape;

kernel void matmul(global float *c, global const float *a, global const float *b, shape n) {
  local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1);
  int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n.inner; k += TILE) {
    a_tile[y][x] = row < n.rows && k + x < n.inner ? a[row * n.inner + k + x] : 0;
    b_tile[y][x] = k + y < n.inner && column < n.columns ? b[(k + y) * n.columns + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < TILE; i++)
      sum += a_tile[y][i] * b_tile[i][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < n.rows && column < n.columns)
    c[row * n.columns + column] = sum;
}
