// c = a * b, for matrices of N by N floats in row-major order.
//
// A work-group has ITEMS_X by ITEMS_Y work-items, and each computes WORK_X by WORK_Y elements. They go through the inner
// dimension in steps of DEPTH. No index is checked, so N must be a multiple of DEPTH and of both sides of a group's tile.
//
// STAGE_A, STAGE_B    Copy each step's part of that matrix to local memory first.
// PAD                 Add a column to the copy of a, against bank conflicts.
// STRIDE_X, STRIDE_Y  A work-item's elements are a group apart, and not next to each other.
// UNROLL              Unroll the loop over a step.

#define TILE_X (ITEMS_X * WORK_X)
#define TILE_Y (ITEMS_Y * WORK_Y)

#if N % TILE_X != 0 || N % TILE_Y != 0 || N % DEPTH != 0
#error N must be a multiple of the sides of a tile, and of DEPTH
#endif

// Where a work-item's i-th column and row are in the tile.
#define COLUMN(i) (STRIDE_X ? (i) * ITEMS_X + x : x * WORK_X + (i))
#define ROW(i) (STRIDE_Y ? (i) * ITEMS_Y + y : y * WORK_Y + (i))

kernel __attribute__((reqd_work_group_size(ITEMS_X, ITEMS_Y, 1)))
void gemm(global const float *restrict a, global const float *restrict b, global float *restrict c) {
  const int x = get_local_id(0), y = get_local_id(1), item = y * ITEMS_X + x;
  const int left = get_group_id(0) * TILE_X, top = get_group_id(1) * TILE_Y;
#if STAGE_A
  local float staged_a[DEPTH][TILE_Y + PAD];
#endif
#if STAGE_B
  local float staged_b[DEPTH][TILE_X];
#endif

  float sums[WORK_Y][WORK_X] = {{0}};
  for (int step = 0; step < N; step += DEPTH) {
#if STAGE_A
    for (int i = item; i < TILE_Y * DEPTH; i += ITEMS_X * ITEMS_Y)
      staged_a[i % DEPTH][i / DEPTH] = a[(top + i / DEPTH) * N + step + i % DEPTH];
#endif
#if STAGE_B
    for (int i = item; i < TILE_X * DEPTH; i += ITEMS_X * ITEMS_Y)
      staged_b[i / TILE_X][i % TILE_X] = b[(step + i / TILE_X) * N + left + i % TILE_X];
#endif
    if (STAGE_A || STAGE_B)
      barrier(CLK_LOCAL_MEM_FENCE);

#if UNROLL
#pragma unroll
#else
#pragma unroll 1
#endif
    for (int k = 0; k < DEPTH; k++) {
      float from_b[WORK_X];
      for (int j = 0; j < WORK_X; j++) {
#if STAGE_B
        from_b[j] = staged_b[k][COLUMN(j)];
#else
        from_b[j] = b[(step + k) * N + left + COLUMN(j)];
#endif
      }

      for (int i = 0; i < WORK_Y; i++) {
#if STAGE_A
        const float from_a = staged_a[k][ROW(i)];
#else
        const float from_a = a[(top + ROW(i)) * N + step + k];
#endif
        for (int j = 0; j < WORK_X; j++)
          sums[i][j] += from_a * from_b[j];
      }
    }

    if (STAGE_A || STAGE_B)
      barrier(CLK_LOCAL_MEM_FENCE);
  }

  for (int i = 0; i < WORK_Y; i++)
    for (int j = 0; j < WORK_X; j++)
      c[(top + ROW(i)) * N + left + COLUMN(j)] = sums[i][j];
}
