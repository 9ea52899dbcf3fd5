#include "checks/assemble.h"

#include "checks/report.h"
#include "core/object.h"
#include "source/stream.h"

#include <string.h>

/* Declares `name` as the text of a file. */
#define EMBED(name, file)                                                                          \
  __asm__(".pushsection .rodata\n" #name ":\n.incbin \"lib/checks/" file "\"\n.byte 0\n"           \
          ".popsection");                                                                          \
  extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(clobj_report_text, "report.h");
EMBED(clobj_state_text, "runtime/state.cl");
EMBED(clobj_counts_text, "runtime/counts.cl");
EMBED(clobj_races_text, "runtime/races.cl");
EMBED(clobj_bounds_text, "runtime/bounds.cl");
EMBED(clobj_arithmetic_text, "runtime/arithmetic.cl");
EMBED(clobj_loops_text, "runtime/loops.cl");
EMBED(clobj_barriers_text, "runtime/barriers.cl");
EMBED(clobj_kernel_text, "runtime/kernel.cl");

enum { LEAST_ARRAY_ALIGNMENT = 16, MAX_GRANULE = 16, CELL_WORDS = 3, CELL_WORDS_WITH_ATOMICS = 5 };
/* The first two bounds of a function are declared by CLOBJ_BEGIN_FUNCTION. */
enum { FIRST_DECLARED_SLOT = 2 };

/* ---- Which functions ---- */

static const clobj_function *find_kernel(const clobj_checked_source *source, const char *name) {
  for (size_t i = 0; i < source->function_count; i++)
    if (source->functions[i].is_kernel && strcmp(source->functions[i].name, name) == 0)
      return &source->functions[i];
  return NULL;
}

/* `pending` has room for every function. */
static void mark_reachable(const clobj_checked_source *source, size_t kernel, bool *reached,
                           size_t *pending) {
  size_t count = 0;
  pending[count++] = kernel;
  reached[kernel] = true;
  while (count > 0) {
    const clobj_function *function = &source->functions[pending[--count]];
    for (size_t i = 0; i < function->callee_count; i++) {
      size_t callee = source->callees[function->first_callee + i];
      if (!reached[callee])
        pending[count++] = callee;
      reached[callee] = true;
    }
  }
}

/* `callers` has a zero for every function. Those that nothing calls are taken away, one after
 * another. Any that are left then are part of a circle of calls, or are called from one. */
static bool is_recursive(const clobj_kernel_layout *layout, size_t *callers, size_t *pending) {
  const clobj_checked_source *source = layout->source;
  for (size_t i = 0; i < layout->use_count; i++) {
    const clobj_function *function = layout->uses[i].function;
    for (size_t j = 0; j < function->callee_count; j++)
      callers[source->callees[function->first_callee + j]]++;
  }

  size_t count = 0, left = layout->use_count;
  pending[count++] = (size_t)(layout->kernel - source->functions);
  for (; count > 0; left--) {
    const clobj_function *function = &source->functions[pending[--count]];
    for (size_t i = 0; i < function->callee_count; i++) {
      size_t callee = source->callees[function->first_callee + i];
      if (--callers[callee] == 0)
        pending[count++] = callee;
    }
  }
  return left > 0;
}

static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

static void add_use(clobj_kernel_layout *layout, const clobj_function *function) {
  layout->uses[layout->use_count++] =
      (clobj_function_use){function, layout->counter_count, layout->sample_count,
                           layout->comparison_count, layout->variable_count};
  layout->variable_count += function->variable_count;
  layout->counter_count += function->counter_count;
  layout->sample_count += function->sample_count;
  layout->comparison_count += function->comparison_count;

  clobj_needs *needs = &layout->needs;
  needs->features |= function->needs.features;
  needs->private_bytes += function->needs.private_bytes;
  needs->cast_alignment = larger(needs->cast_alignment, function->needs.cast_alignment);
  for (int space = 0; space < SPACE_COUNT; space++) {
    needs->scratch[space] = larger(needs->scratch[space], function->needs.scratch[space]);
    needs->write_units[space] |= function->needs.write_units[space];
  }
}

static clobj_status find_uses(clobj_kernel_layout *layout, clobj_error *error) {
  const clobj_checked_source *source = layout->source;
  bool *reached = clobj_allocate(source->function_count, sizeof *reached, error);
  size_t *pending = clobj_allocate(source->function_count, sizeof *pending, error);
  layout->uses = clobj_allocate(source->function_count, sizeof *layout->uses, error);
  size_t *callers = clobj_allocate(source->function_count, sizeof *callers, error);
  clobj_status status = CLOBJ_ERROR_MEMORY;

  if (reached && pending && layout->uses && callers) {
    mark_reachable(source, (size_t)(layout->kernel - source->functions), reached, pending);
    for (size_t i = 0; i < source->function_count; i++)
      if (reached[i])
        add_use(layout, &source->functions[i]);

    /* POCL's compiler crashes on recursion, and no check limits its depth. */
    status = CLOBJ_OK;
    if (is_recursive(layout, callers, pending))
      status = CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                          "kernel %s uses recursion, which OpenCL C does not allow; use a loop",
                          layout->kernel->name);
  }
  free(callers);
  free(reached);
  free(pending);
  return status;
}

/* ---- The layout ---- */

static size_t scratch_size(const clobj_kernel_layout *layout, clobj_memory_space space) {
  size_t blocks =
      (layout->needs.scratch[space] + CLOBJ_SCRATCH_ALIGNMENT - 1) / CLOBJ_SCRATCH_ALIGNMENT;
  return larger(blocks, 1) * CLOBJ_SCRATCH_ALIGNMENT;
}

/* The granule is the largest at which every write covers whole cells. A read need not. */
static clobj_cell_shape shape_cells(const clobj_needs *needs, clobj_memory_space space,
                                    unsigned atomics) {
  size_t units = needs->write_units[space];
  clobj_cell_shape shape = {0, needs->features & atomics ? CELL_WORDS_WITH_ATOMICS : CELL_WORDS};
  if (units != 0)
    shape.granule = (size_t)1 << __builtin_ctzl(units | MAX_GRANULE);
  return shape;
}

static void lay_out(clobj_kernel_layout *layout) {
  const clobj_checked_source *source = layout->source;
  if (layout->kernel->region_count > 0)
    layout->regions = &source->regions[layout->kernel->first_region];
  layout->region_end = (unsigned)layout->kernel->region_count + 1;
  layout->cells[IN_GLOBAL] = shape_cells(&layout->needs, IN_GLOBAL, CLOBJ_NEEDS_GLOBAL_ATOMICS);
  layout->cells[IN_LOCAL] = shape_cells(&layout->needs, IN_LOCAL, CLOBJ_NEEDS_LOCAL_ATOMICS);

  /* OpenCL C has no empty arrays. */
  layout->counter_count += layout->counter_count == 0;
  layout->sample_count += layout->sample_count == 0;

  size_t offset = CLOBJ_SCRATCH_OFFSET + 2 * scratch_size(layout, IN_GLOBAL);
  layout->races_offset = offset;
  if (source->finds_races)
    offset += sizeof(clobj_race_report) + layout->region_end * sizeof(uint64_t);
  layout->ranges_offset = offset;
  if (source->counts)
    offset += (size_t)(layout->region_end + layout->comparison_count) * CLOBJ_RANGE_PAIR_WORDS *
              sizeof(uint32_t);
  layout->samples_offset = offset;
  if (source->counts)
    offset +=
        (size_t)layout->sample_count * CLOBJ_SAMPLED_RUNS * CLOBJ_RUN_LENGTH * sizeof(uint64_t);
  layout->sums_offset = offset;
}

/* ---- The text ---- */

static unsigned first_region_in(const clobj_kernel_layout *layout, clobj_memory_space space) {
  unsigned number = 1;
  for (; number < layout->region_end; number++) {
    clobj_memory_space found = layout->regions[number - 1].space;
    if (found == space || found == IN_LOCAL)
      break;
  }
  return number;
}

/* The macros by which the runtime leaves out what this kernel does not need. */
static void define_needs(const clobj_kernel_layout *layout, FILE *out) {
  const clobj_checked_source *source = layout->source;
  const clobj_needs *needs = &layout->needs;
  unsigned first_local = first_region_in(layout, IN_LOCAL);
  bool searches_private =
      needs->features & CLOBJ_NEEDS_PRIVATE_SEARCH && !(needs->features & CLOBJ_NEEDS_UNLISTED);
  const struct {
    const char *name;
    size_t value;
  } macros[] = {
      {"COUNTS", source->counts},
      {"RACES", source->finds_races},
      {"GLOBAL_SCRATCH", scratch_size(layout, IN_GLOBAL)},
      {"CONSTANT_SCRATCH", scratch_size(layout, IN_CONSTANT)},
      {"LOCAL_SCRATCH", needs->scratch[IN_LOCAL]},
      {"PRIVATE_SCRATCH", needs->scratch[IN_PRIVATE]},
      {"SEARCHES", (needs->features & CLOBJ_NEEDS_SEARCH) != 0},
      {"SEARCHES_PRIVATE", searches_private},
      {"SEARCHES_GENERIC", (needs->features & CLOBJ_NEEDS_GENERIC_SEARCH) != 0},
      {"VARIABLE_COUNT", larger(layout->variable_count, 1)},
      {"HAS_GROUP_LOOPS", (needs->features & CLOBJ_NEEDS_GROUP_LOOPS) != 0},
      {"HAS_MASKS", (needs->features & CLOBJ_NEEDS_MASKS) != 0},
      {"HAS_BARRIERS", (needs->features & CLOBJ_NEEDS_EPOCHS) != 0},
      {"ORDERS_BY_ATOMICS", (needs->features & CLOBJ_NEEDS_ATOMIC_ORDER) != 0},
      {"HAS_GLOBAL_VARIABLES", source->has_global_variables},
      {"CHECKS_ALIGNMENT", needs->cast_alignment > 0},
      {"FIRST_GLOBAL_REGION", first_region_in(layout, IN_GLOBAL)},
      {"FIRST_LOCAL_REGION", first_local},
      {"REGION_END", layout->region_end},
      {"SITE_BITS", (size_t)(64 - __builtin_clzl(source->site_count | 1))},
      {"WATCHES_LOCAL", first_local < layout->region_end && layout->cells[IN_LOCAL].granule > 0},
      {"GLOBAL_GRANULE", larger(layout->cells[IN_GLOBAL].granule, 1)},
      {"LOCAL_GRANULE", larger(layout->cells[IN_LOCAL].granule, 1)},
      {"GLOBAL_CELL_WORDS", layout->cells[IN_GLOBAL].words},
      {"LOCAL_CELL_WORDS", layout->cells[IN_LOCAL].words},
      {"COUNTER_COUNT", layout->counter_count},
      {"SAMPLE_COUNT", layout->sample_count},
      {"COMPARISON_COUNT", layout->comparison_count},
      {"RACES_OFFSET", layout->races_offset},
      {"RANGES_OFFSET", layout->ranges_offset},
      {"SAMPLES_OFFSET", layout->samples_offset},
      {"SUMS_OFFSET", layout->sums_offset}};
  for (size_t i = 0; i < COUNT_OF(macros); i++)
    fprintf(out, "#define CLOBJ_%s %zu\n", macros[i].name, macros[i].value);

  if (needs->cast_alignment == 0)
    fputs("#define CLOBJ_ALIGNED\n", out);
  else
    fprintf(out, "#define CLOBJ_ALIGNED __attribute__((aligned(%zu)))\n",
            larger(needs->cast_alignment, LEAST_ARRAY_ALIGNMENT));
}

static void write_runtime(const clobj_checked_source *source, FILE *out) {
  fputs(clobj_report_text, out);
  fputs(clobj_state_text, out);
  if (source->counts)
    fputs(clobj_counts_text, out);
  if (source->finds_races)
    fputs(clobj_races_text, out);
  fputs(clobj_bounds_text, out);
  if (source->checks_arithmetic)
    fputs(clobj_arithmetic_text, out);
  fputs(clobj_loops_text, out);
  fputs(clobj_barriers_text, out);
  fputs(clobj_kernel_text, out);
}

/* Which variables a function needs was known only at its end, so they are declared here. */
static void write_body(const clobj_checked_source *source, const clobj_function_use *use,
                       FILE *out) {
  const clobj_function *function = use->function;
  fwrite(source->text + function->body_start, 1, function->code_start - function->body_start, out);
  fprintf(out,
          "enum { clobj_first_counter = %u, clobj_first_sample = %u, clobj_first_comparison = "
          "%u, clobj_first_variable = %u }; CLOBJ_BEGIN_FUNCTION",
          use->first_counter, use->first_sample, use->first_comparison, use->first_variable);
  for (unsigned slot = FIRST_DECLARED_SLOT; slot < function->slot_count; slot++)
    fprintf(out, " CLOBJ_SLOT(%u)", slot);
  for (unsigned loop = 0; loop < function->loop_count; loop++)
    fprintf(out, " CLOBJ_LOOP(%u)", loop);
  fputc(' ', out);
  fwrite(source->text + function->code_start, 1, function->body_end - function->code_start, out);
}

/* A function that the kernel cannot reach becomes a prototype. */
static void write_source(const clobj_kernel_layout *layout, FILE *out) {
  const clobj_checked_source *source = layout->source;
  size_t copied = 0, next_use = 0;
  for (size_t i = 0; i < source->function_count; i++) {
    const clobj_function *function = &source->functions[i];
    fwrite(source->text + copied, 1, function->body_start - copied, out);
    if (next_use < layout->use_count && layout->uses[next_use].function == function)
      write_body(source, &layout->uses[next_use++], out);
    else
      fputc(';', out);
    copied = function->body_end;
  }
  fputs(source->text + copied, out);
}

clobj_status clobj_assemble(const clobj_checked_source *source, const char *kernel,
                            clobj_kernel_layout *layout, char **text, clobj_error *error) {
  *text = NULL;
  *layout = (clobj_kernel_layout){.source = source, .kernel = find_kernel(source, kernel)};
  /* POCL adds a prefix to a kernel that has the name of a built-in function. */
  if (!layout->kernel && strncmp(kernel, "_cl_", strlen("_cl_")) == 0)
    layout->kernel = find_kernel(source, kernel + strlen("_cl_"));
  if (!layout->kernel)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "kernel %s cannot be checked, since libclang does not find it", kernel);
  CLOBJ_TRY(find_uses(layout, error));
  lay_out(layout);

  FILE *out;
  size_t length;
  CLOBJ_TRY(clobj_stream_open(&out, text, &length, error));
  /* Oclgrind ignores -w, and would print a count of warnings. */
  fputs("#pragma clang diagnostic ignored \"-Weverything\"\n", out);
  define_needs(layout, out);
  write_runtime(source, out);
  write_source(layout, out);
  return clobj_stream_close(out, text, CLOBJ_OK, error);
}
