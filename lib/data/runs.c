#include "data/runs.h"

static clobj_status add_run(clobj_runs *runs, scalar_run run, clobj_error *error) {
  scalar_run *last = runs->count ? &runs->items[runs->count - 1] : NULL;
  if (last && last->scalar == run.scalar &&
      last->offset + last->count * scalar_rows[run.scalar].size == run.offset) {
    last->count += run.count;
    return CLOBJ_OK;
  }
  CLOBJ_TRY(clobj_reserve(&runs->items, &runs->capacity, runs->count + 1, sizeof run, error));
  runs->items[runs->count++] = run; // NOLINT(clang-analyzer-core.NullDereference): just reserved
  return CLOBJ_OK;
}

static bool is_left_out(const clobj_type *type, clobj_selection selection) {
  if (!clobj_type_has_pointers(type))
    return selection == SELECT_POINTERS;

  clobj_type_kind kind = clobj_type_layout(type)->kind;
  if (kind == CLOBJ_TYPE_SCALAR)
    return selection == SELECT_GENERATED || selection == SELECT_VALUES;
  return kind == CLOBJ_TYPE_UNION && selection == SELECT_GENERATED;
}

clobj_status clobj_runs_append(clobj_runs *runs, const clobj_type *type, size_t offset,
                               clobj_selection selection, clobj_error *error) {
  const clobj_layout *layout = clobj_type_layout(type);
  if (layout->size == 0 || is_left_out(type, selection))
    return CLOBJ_OK;
  if (layout->kind <= CLOBJ_TYPE_VECTOR)
    return add_run(runs, (scalar_run){offset, layout->scalar, layout->count}, error);

  bool main_members_only = selection == SELECT_LISTED || selection == SELECT_GENERATED;
  for (size_t i = 0; i < layout->count; i++) {
    clobj_field member = clobj_type_member(type, i);
    if (!main_members_only || clobj_type_fills(type, i))
      CLOBJ_TRY(clobj_runs_append(runs, member.type, offset + member.offset, selection, error));
  }
  return CLOBJ_OK;
}

clobj_status clobj_type_runs(const clobj_type *type, clobj_selection selection, clobj_runs *runs,
                             clobj_error *error) {
  *runs = (clobj_runs){0};
  clobj_status status = clobj_runs_append(runs, type, 0, selection, error);
  if (status != CLOBJ_OK) {
    free(runs->items);
    *runs = (clobj_runs){0};
  }
  return status;
}

size_t clobj_runs_numbers(const clobj_runs *runs) {
  size_t count = 0;
  for (size_t i = 0; i < runs->count; i++)
    count += runs->items[i].count;
  return count;
}

clobj_status clobj_type_mask(const clobj_type *type, unsigned char **mask, clobj_error *error) {
  clobj_runs runs;
  size_t size = clobj_type_size(type);
  CLOBJ_TRY(clobj_type_runs(type, SELECT_ALL, &runs, error));
  *mask = clobj_allocate(size, 1, error);
  for (size_t i = 0; *mask && i < runs.count; i++) {
    const scalar_run *run = &runs.items[i];
    memset(*mask + run->offset, 0xff, run->count * scalar_rows[run->scalar].size);
  }
  free(runs.items);
  if (!*mask)
    return CLOBJ_ERROR_MEMORY;
  if (!memchr(*mask, 0, size)) {
    free(*mask);
    *mask = NULL;
  }
  return CLOBJ_OK;
}
