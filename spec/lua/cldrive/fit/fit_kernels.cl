// The usual shapes of kernel, each of which leaves its buffers or does nothing on default inputs.

kernel void matmul(global const float *a, global const float *b, global float *c, int m, int n, int k) {
  int row = get_global_id(1), column = get_global_id(0);
  if (row >= m || column >= n) return;
  float sum = 0;
  for (int i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + column];
  c[row * n + column] = sum;
}

#define TILE 16
kernel void tiled(global const float *a, global const float *b, global float *c, int n) {
  local float ta[TILE][TILE], tb[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1);
  int column = get_group_id(0) * TILE + x, row = get_group_id(1) * TILE + y;
  float sum = 0;
  for (int t = 0; t < n; t += TILE) {
    ta[y][x] = a[row * n + t + x];
    tb[y][x] = b[(t + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < TILE; i++) sum += ta[y][i] * tb[i][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}

kernel void matvec(global const float *a, global const float *x, global float *y, int rows, int columns) {
  int row = get_global_id(0);
  if (row < rows) {
    float sum = 0;
    for (int i = 0; i < columns; i++) sum += a[row * columns + i] * x[i];
    y[row] = sum;
  }
}

kernel void sparse(global const int *starts, global const int *columns, global const float *values,
                   global const float *x, global float *y, int rows) {
  int row = get_global_id(0);
  if (row >= rows) return;
  float sum = 0;
  for (int i = starts[row]; i < starts[row + 1]; i++) sum += values[i] * x[columns[i]];
  y[row] = sum;
}

kernel void stencil(global const float *in, global float *out, int nx, int ny, int nz) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), i = (z * ny + y) * nx + x;
  if (x > 0 && y > 0 && x < nx - 1 && y < ny - 1 && z < nz)
    out[i] = in[i - 1] + in[i + 1] + in[i - nx] + in[i + nx];
}

kernel void convolve(global const uchar4 *in, global uchar4 *out, constant float *mask, int2 size, int radius) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  if (any(at >= size)) return;
  float4 sum = 0;
  for (int j = -radius; j <= radius; j++)
    for (int i = -radius; i <= radius; i++) {
      int2 from = clamp(at + (int2)(i, j), (int2)0, size - 1);
      sum += convert_float4(in[from.y * size.x + from.x]) * mask[(j + radius) * (2 * radius + 1) + i + radius];
    }
  out[at.y * size.x + at.x] = convert_uchar4_sat(sum / 16);
}

kernel void bitonic(global uint *keys, uint stage, uint pass) {
  uint id = get_global_id(0), distance = 1 << (stage - pass);
  uint left = id % distance + id / distance * 2 * distance, right = left + distance;
  uint a = keys[left], b = keys[right];
  bool rising = (id >> stage) % 2;
  keys[left] = rising ? min(a, b) : max(a, b);
  keys[right] = rising ? max(a, b) : min(a, b);
}

kernel void scan(global const int *in, global int *out, local int *part) {
  int id = get_local_id(0), size = get_local_size(0);
  part[id] = 0;
  part[size + id] = in[get_global_id(0)];
  for (int step = 1; step < size; step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = part[size + id] + part[size + id - step];
    barrier(CLK_LOCAL_MEM_FENCE);
    part[size + id] = sum;
  }
  out[2 * get_global_id(0)] = part[size + id];
}

kernel void histogram(global const uint *data, global uint *bins, uint count) {
  local uint own[16];
  if (get_local_id(0) < 16) own[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_global_id(0); i < 4 * count; i += get_global_size(0)) atomic_inc(&own[data[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) < 16) atomic_add(&bins[16 * get_group_id(0) + get_local_id(0)], own[get_local_id(0)]);
}

kernel void window(global const float *in, global float *out, int length) {
  float kept[5];
  for (int i = 0; i < length; i++) kept[i] = in[get_global_id(0) + i];
  out[get_global_id(0)] = kept[0] + kept[length - 1];
}

kernel void flattened(global const float *in, global float *out, int width, int height) {
  int id = get_global_id(0), x = id % width, y = id / width;
  if (id < width * height) out[x * height + y] = in[id];
}

typedef struct { int width, height, left, top; float gain; } region;
static int place(global const region *r, int x, int y) { return (y - r->top) * r->width + x - r->left; }

kernel void settings(global const region *r, global float *pixels) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < r->width && y < r->height) pixels[place(r, x, y)] *= r->gain;
}

enum mode { KEEP, NEGATE = 37 };
kernel void switched(global float *a, enum mode mode) {
  switch (mode) {
  case NEGATE: a[get_global_id(0)] = -a[get_global_id(0)]; break;
  default: break;
  }
}

kernel void frontier(global const int *edges, global const char *open, global int *cost, int nodes) {
  int node = get_global_id(0);
  if (node < nodes && open[node] == 1) cost[edges[node] + 1] = -1;
}

kernel void halving(global float *a, float step) {
  float x = 1;
  while (x > 0.1f) x *= step;
  a[get_global_id(0)] = x;
}

kernel void enlarge(read_only image2d_t in, write_only image2d_t out, sampler_t sampler, int width, int height) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  if (at.x >= width || at.y >= height) return;
  for (int i = 0; i < 4; i++) write_imageui(out, 2 * at + (int2)(i & 1, i >> 1), read_imageui(in, sampler, at) + 1);
}

kernel void bytes(global char *memory, ulong from, ulong to) {
  global float *in = (global float *)(memory + from), *out = (global float *)(memory + to);
  out[get_global_id(0)] = in[get_global_id(0)] + 1;
}

kernel void ancestor(global const int *parents, global int *depths) {
  int depth = 100;
  for (int node = get_global_id(0); parents[node] != -1; node = parents[node]) depth++;
  depths[get_global_id(0)] = depth;
}

typedef struct { int kind; float radius; } shape;

kernel void tagged(global const shape *shapes, global float *areas) {
  int id = get_global_id(0);
  if (shapes[id].kind == 77) areas[id] = M_PI_F * shapes[id].radius * shapes[id].radius;
}

kernel void claim(global int *next, global float *a, int n) {
  local int first;
  for (;;) {
    if (get_local_id(0) == 0) first = atomic_add(next, get_local_size(0));
    barrier(CLK_LOCAL_MEM_FENCE);
    int mine = first;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (mine >= n) break;
    a[mine + get_local_id(0)] += 1;
  }
}

kernel void converge(global float *a) {
  local int again;
  do {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) again = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if ((a[get_global_id(0)] /= 2) > 0.01f) atomic_or(&again, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
  } while (again);
}
