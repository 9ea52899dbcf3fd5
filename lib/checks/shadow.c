#include "checks/shadow.h"

#include <clobj/device.h>

#include <unistd.h>

/* No compute unit of a GPU has more local memory than this, or runs more groups at once. */
enum { MAX_UNIT_LOCAL_BYTES = 256 << 10, MAX_UNIT_GROUPS = 64 };
enum { ORDER_TABLES = 3 };

typedef struct planner {
  const clobj_kernel_layout *layout;
  const clobj_extent *extents;
  unsigned long *cells; /* the plan's, for each region */
  uint64_t words;       /* of shadow memory so far */
} planner;

static uint64_t divide_up(uint64_t count, uint64_t unit) { return (count + unit - 1) / unit; }
static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

static const clobj_kernel_region *region_at(const planner *self, unsigned number) {
  return &self->layout->regions[number - 1];
}

/* ---- Global memory ---- */

static bool may_be_written(const planner *self, const clobj_kernel_region *region) {
  bool keeps_const = !(self->layout->needs.features & CLOBJ_NEEDS_CONST_WATCHED);
  return region->space == IN_GLOBAL && !region->only_read && !(region->is_const && keeps_const);
}

/* Whether the region is a global one that has bytes in `span`. */
static bool overlaps(const planner *self, unsigned number, const clobj_extent *span) {
  if (region_at(self, number)->space != IN_GLOBAL)
    return false;
  const clobj_extent *extent = &self->extents[region_at(self, number)->argument];
  return extent->root == span->root && extent->size > 0 &&
         extent->offset < span->offset + span->size && span->offset < extent->offset + extent->size;
}

/* Widens a span until it holds the whole of every argument that overlaps it. */
static clobj_extent widen(const planner *self, clobj_extent span) {
  for (size_t size = 0; size != span.size;) {
    size = span.size;
    for (unsigned number = 1; number < self->layout->region_end; number++) {
      if (!overlaps(self, number, &span))
        continue;
      const clobj_extent *extent = &self->extents[region_at(self, number)->argument];
      size_t end = span.offset + span.size;
      if (extent->offset + extent->size > end)
        end = extent->offset + extent->size;
      span.offset = smaller(span.offset, extent->offset);
      span.size = end - span.offset;
    }
  }
  return span;
}

/* Arguments that overlap share their cells. Memory that the kernel cannot write needs none. */
static void place_global_regions(planner *self) {
  clobj_cell_shape shape = self->layout->cells[IN_GLOBAL];
  for (unsigned number = 1; number < self->layout->region_end && shape.granule > 0; number++) {
    if (self->cells[number] || !may_be_written(self, region_at(self, number)))
      continue;

    clobj_extent span = widen(self, self->extents[region_at(self, number)->argument]);
    for (unsigned other = 1; other < self->layout->region_end; other++) {
      if (!overlaps(self, other, &span))
        continue;
      size_t offset = self->extents[region_at(self, other)->argument].offset - span.offset;
      self->cells[other] = self->words + offset / shape.granule * shape.words;
    }
    self->words += divide_up(span.size, shape.granule) * shape.words;
  }
}

/* ---- Local memory ---- */

/* More than the number of groups that the device can run at once. */
static uint64_t count_blocks(const clobj_device *device, uint64_t local_bytes) {
  cl_uint units = 1;
  clGetDeviceInfo(clobj_handle(device), CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
  const clobj_device_facts *facts = clobj_device_facts_of(device);
  if (facts->type & CL_DEVICE_TYPE_CPU) {
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return 2 * (uint64_t)(cores > (long)units ? cores : (long)units);
  }
  return units * smaller(MAX_UNIT_GROUPS, MAX_UNIT_LOCAL_BYTES / local_bytes + 1);
}

static void place_local_regions(planner *self, const clobj_device *device, uint64_t groups,
                                clobj_race_report *plan) {
  clobj_cell_shape shape = self->layout->cells[IN_LOCAL];
  uint64_t block_words = 1, local_bytes = 1;
  for (unsigned number = 1; number < self->layout->region_end && shape.granule > 0; number++) {
    const clobj_kernel_region *region = region_at(self, number);
    if (region->space != IN_LOCAL)
      continue;
    size_t size = region->argument < 0 ? region->size : self->extents[region->argument].size;
    self->cells[number] = block_words;
    block_words += divide_up(size, shape.granule) * shape.words;
    local_bytes += size;
  }

  plan->block_count = (unsigned)smaller(groups, count_blocks(device, local_bytes));
  plan->block_words = block_words;
  plan->block_states = self->words;
  plan->first_block = plan->block_states + plan->block_count;
  self->words = plan->first_block + plan->block_count * block_words;
}

/* ---- The whole ---- */

/* Stores the most groups that the launch can have, and the most work-items if all were full. */
static void count_work(const clobj_ndrange *range, const clobj_device_facts *facts,
                       uint64_t *groups, uint64_t *items) {
  *groups = *items = 1;
  for (unsigned i = 0; i < range->dimensions; i++) {
    uint64_t global = range->global[i], local = range->local[i];
    if (local > 0) {
      *groups *= divide_up(global, local);
      *items *= divide_up(global, local) * local;
    } else {
      *groups *= global;
      *items *= global + smaller(global, facts->max_item_sizes[i]) - 1;
    }
  }
}

clobj_status clobj_plan_shadow(const clobj_kernel_layout *layout, const clobj_extent *extents,
                               const clobj_ndrange *range, const clobj_device *device,
                               clobj_race_report *plan, size_t *bytes, clobj_error *error) {
  const clobj_device_facts *facts = clobj_device_facts_of(device);
  uint64_t groups, items;
  count_work(range, facts, &groups, &items);
  if (items >= CLOBJ_NO_ITEM - 1)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "races cannot be found among 2^32 work-items; use a smaller global size");

  /* Position 0 stands for none. */
  planner self = {layout, extents, (unsigned long *)(plan + 1), 1};
  place_global_regions(&self);
  place_local_regions(&self, device, groups, plan);
  plan->order_tables = self.words;
  plan->item_count = items;
  if (layout->needs.features & CLOBJ_NEEDS_ATOMIC_ORDER)
    self.words += divide_up(ORDER_TABLES * items * sizeof(uint32_t), sizeof(uint64_t));

  *bytes = self.words * sizeof(uint64_t);
  if (*bytes > facts->max_allocation)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "finding races in kernel %s needs %zu MiB, but the device allocates at most "
                      "%llu MiB at once; use smaller buffers",
                      layout->kernel->name, *bytes >> 20,
                      (unsigned long long)(facts->max_allocation >> 20));
  return CLOBJ_OK;
}
