// Each work-group adds up a part of the n numbers in a, and writes the result to its element of sums.
// The local size is GROUP, which must be a power of two.
#ifndef GROUP
#define GROUP 8
#endif

kernel void sum(global const int *a, global int *sums, int n) {
  local int parts[GROUP];
  int item = get_local_id(0);
  parts[item] = 0;
  for (int i = get_global_id(0); i < n; i += get_global_size(0))
    parts[item] += a[i];

  for (int step = GROUP / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < step)
      parts[item] += parts[item + step];
  }
  if (item == 0)
    sums[get_group_id(0)] = parts[0];
}
