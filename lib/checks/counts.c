#include "checks/counts.h"

#include "core/object.h"

#include <clobj/json.h>

#include <float.h>
#include <json.h>
#include <math.h>
#include <string.h>

/* A larger launch has several copies of the sums, so that its groups do not wait for each other. */
enum { MAX_ITEMS_FOR_ONE_STRIPE = 1 << 16, STRIPES = 64 };
/* The share of neighbours that must have the same distance, for that to be the stride. */
static const double USUAL_SHARE = 0.7;

/* What is summed for each line, and for the whole. */
enum {
  GLOBAL_READ,
  GLOBAL_WRITTEN,
  LOCAL_READ,
  LOCAL_WRITTEN,
  CONSTANT_READ,
  IMAGE_READ,
  IMAGE_WRITTEN,
  FLOPS,
  BARRIERS,
  ATOMICS,
  TOTAL_COUNT
};
static const char *const total_names[TOTAL_COUNT] = {"global_read_bytes",
                                                     "global_written_bytes",
                                                     "local_read_bytes",
                                                     "local_written_bytes",
                                                     "constant_read_bytes",
                                                     "image_read_bytes",
                                                     "image_written_bytes",
                                                     "flops",
                                                     "barriers",
                                                     "atomics"};

/* A site that the kernel can reach. */
typedef struct counted_site {
  const clobj_site *site;
  const clobj_function_use *use;
} counted_site;

typedef struct reader {
  const clobj_kernel_layout *layout;
  const clobj_ndrange *range;
  const unsigned char *report;
  counted_site *sites;
  size_t site_count;
  bool failed; /* memory ran out */
} reader;

static uint64_t count_items(const clobj_ndrange *range) {
  uint64_t items = 1;
  for (unsigned i = 0; i < range->dimensions; i++)
    items *= range->global[i];
  return items;
}

size_t clobj_plan_counts(const clobj_kernel_layout *layout, const clobj_ndrange *range,
                         clobj_report_header *header) {
  uint64_t items = count_items(range);
  header->stripe_count = items > MAX_ITEMS_FOR_ONE_STRIPE ? STRIPES : 1;

  /* A period that is no power of two spreads the runs over the columns of an image. */
  uint64_t period =
      (items < CLOBJ_NO_ITEM ? items : CLOBJ_NO_ITEM) * 5 / (5 * CLOBJ_SAMPLED_RUNS + 1);
  header->sample_period = period > CLOBJ_RUN_LENGTH ? (unsigned)period : CLOBJ_RUN_LENGTH;
  return layout->sums_offset +
         (size_t)header->stripe_count * layout->counter_count * sizeof(uint64_t);
}

/* ---- Reading the report ---- */

/* The kernel could have overwritten the report's own header, so this works it out again. */
static clobj_report_header header_of(const reader *self) {
  clobj_report_header header;
  clobj_plan_counts(self->layout, self->range, &header);
  return header;
}

static uint64_t sum_of(const reader *self, const clobj_function_use *use, unsigned counter) {
  const uint32_t *words = (const void *)(self->report + self->layout->sums_offset);
  unsigned stripes = header_of(self).stripe_count;
  uint64_t sum = 0;
  for (size_t stripe = 0; stripe < stripes; stripe++) {
    size_t index = stripe * self->layout->counter_count + use->first_counter + counter;
    sum += (uint64_t)words[2 * index + 1] << 32 | words[2 * index];
  }
  return sum;
}

static uint64_t runs_of(const reader *self, counted_site at) {
  return sum_of(self, at.use, at.site->counter);
}

static bool is_read(const clobj_site *site) {
  return site->how & CLOBJ_READS && !site->lanes.is_assigned;
}

static size_t written_size(const clobj_site *site) {
  return site->lanes.size > 0 ? site->lanes.size : site->size;
}

static void add_totals(const reader *self, counted_site at, uint64_t totals[TOTAL_COUNT]) {
  static const int reads_of[SPACE_COUNT] = {
      [IN_GLOBAL] = GLOBAL_READ, [IN_LOCAL] = LOCAL_READ, [IN_CONSTANT] = CONSTANT_READ};
  const clobj_site *site = at.site;
  uint64_t runs = runs_of(self, at);
  if (site->kind == CLOBJ_SITE_FLOPS) {
    totals[FLOPS] += runs * site->size;
  } else if (site->kind == CLOBJ_SITE_BARRIER) {
    totals[BARRIERS] += runs;
  } else if (site->kind == CLOBJ_SITE_PIXEL) {
    totals[site->how & CLOBJ_WRITES ? IMAGE_WRITTEN : IMAGE_READ] += runs;
  } else if (site->kind == CLOBJ_SITE_ACCESS && site->space != IN_PRIVATE) {
    if (is_read(site))
      totals[reads_of[site->space]] += runs * site->size;
    if (site->how & CLOBJ_WRITES)
      totals[site->space == IN_LOCAL ? LOCAL_WRITTEN : GLOBAL_WRITTEN] += runs * written_size(site);
    if (site->how & CLOBJ_ATOMIC)
      totals[ATOMICS] += runs;
  }
}

/* ---- Writing JSON ---- */

/* Adds a value to an object, or to a list if `key` is NULL, and returns it. */
static json_object *put(reader *self, json_object *container, const char *key, json_object *value) {
  if (container && value &&
      (key ? json_object_object_add(container, key, value)
           : json_object_array_add(container, value)) == 0)
    return value;
  json_object_put(value);
  self->failed = true;
  return NULL;
}

static void put_integer(reader *self, json_object *container, const char *key, int64_t value) {
  put(self, container, key, json_object_new_int64(value));
}

static void put_count(reader *self, json_object *container, const char *key, uint64_t value) {
  put_integer(self, container, key, (int64_t)value);
}

static void put_text(reader *self, json_object *container, const char *key, const char *text) {
  put(self, container, key, clobj_json_string(text, strlen(text)));
}

/* Adds an entry with the site's place to a list. */
static json_object *put_entry(reader *self, json_object *list, const clobj_site *site) {
  json_object *entry = put(self, list, NULL, json_object_new_object());
  put_text(self, entry, "file", site->file);
  put_count(self, entry, "line", site->line);
  return entry;
}

static void put_totals(reader *self, json_object *object, const uint64_t totals[TOTAL_COUNT]) {
  for (int i = 0; i < TOTAL_COUNT; i++)
    put_count(self, object, total_names[i], totals[i]);
}

/* ---- Branches and blocks ---- */

static void put_conditions(reader *self, json_object *counts) {
  json_object *list = put(self, counts, "conditions", json_object_new_array());
  uint64_t branches = 0, taken = 0;
  for (size_t i = 0; i < self->site_count; i++) {
    counted_site at = self->sites[i];
    if (at.site->kind != CLOBJ_SITE_CONDITION && at.site->kind != CLOBJ_SITE_SWITCH)
      continue;
    json_object *entry = put_entry(self, list, at.site);
    put_text(self, entry, "kind", at.site->text);
    json_object *outcomes = put(self, entry, "taken", json_object_new_array());

    uint64_t last = runs_of(self, at);
    if (at.site->kind == CLOBJ_SITE_CONDITION) {
      put_count(self, outcomes, NULL, last);
      last = sum_of(self, at.use, at.site->counter + 1);
    }
    int number = (int)(at.site - self->layout->source->sites) + 1;
    for (size_t j = i; at.site->kind == CLOBJ_SITE_SWITCH && j < self->site_count; j++) {
      if (self->sites[j].site->kind == CLOBJ_SITE_CASE && self->sites[j].site->link == number) {
        put_count(self, outcomes, NULL, runs_of(self, self->sites[j]));
        last -= runs_of(self, self->sites[j]);
      }
    }
    put_count(self, outcomes, NULL, last);

    for (size_t j = 0; outcomes && j < json_object_array_length(outcomes); j++) {
      branches++;
      taken += json_object_get_int64(json_object_array_get_idx(outcomes, j)) > 0;
    }
  }
  put_count(self, counts, "branches", branches);
  put_count(self, counts, "branches_taken", taken);
}

static void put_blocks(reader *self, json_object *counts) {
  bool *seen = calloc(self->layout->counter_count, sizeof *seen);
  self->failed |= !seen;
  uint64_t blocks = 0, run = 0;
  for (size_t i = 0; seen && i < self->site_count; i++) {
    counted_site at = self->sites[i];
    bool *is_seen = &seen[at.use->first_counter + at.site->counter];
    if (at.site->kind == CLOBJ_SITE_STATEMENT && !*is_seen) {
      *is_seen = true;
      blocks++;
      run += runs_of(self, at) > 0;
    }
  }
  free(seen);
  put_count(self, counts, "blocks", blocks);
  put_count(self, counts, "blocks_run", run);
}

/* ---- Accesses ---- */

static int compare_magnitudes(const void *left, const void *right) {
  long long a = llabs(*(const int64_t *)left), b = llabs(*(const int64_t *)right);
  return (a > b) - (a < b);
}

static void put_stride(reader *self, json_object *entry, counted_site at) {
  const clobj_kernel_layout *layout = self->layout;
  const uint64_t *samples = (const void *)(self->report + layout->samples_offset);
  samples += at.use->first_sample + (unsigned)at.site->link;
  uint64_t period = header_of(self).sample_period;

  int64_t distances[CLOBJ_SAMPLED_RUNS * CLOBJ_RUN_LENGTH];
  size_t count = 0;
  for (size_t i = 1; i < COUNT_OF(distances); i++) {
    uint64_t item = i / CLOBJ_RUN_LENGTH * period + i % CLOBJ_RUN_LENGTH;
    uint64_t before = samples[(i - 1) * layout->sample_count],
             own = samples[i * layout->sample_count];
    if (i % CLOBJ_RUN_LENGTH > 0 && item % self->range->global[0] > 0 && before && own)
      distances[count++] = (int64_t)(own - before);
  }

  for (size_t i = 0; i < count; i++) {
    size_t equal = 0;
    for (size_t j = 0; j < count; j++)
      equal += distances[j] == distances[i];
    if ((double)equal >= USUAL_SHARE * (double)count) {
      put_integer(self, entry, "stride", distances[i]);
      return;
    }
  }
  if (count == 0)
    return;

  qsort(distances, count, sizeof *distances, compare_magnitudes);
  put(self, entry, "irregular", json_object_new_boolean(true));
  put_integer(self, entry, "distance", llabs(distances[count / 2]));
}

static void put_accesses(reader *self, json_object *counts) {
  static const char *const spaces[SPACE_COUNT] = {"private", "global", "local", "constant"};
  json_object *list = put(self, counts, "accesses", json_object_new_array());
  for (size_t i = 0; i < self->site_count; i++) {
    counted_site at = self->sites[i];
    const clobj_site *site = at.site;
    if (site->kind != CLOBJ_SITE_ACCESS || site->space == IN_PRIVATE)
      continue;
    json_object *entry = put_entry(self, list, site);
    put_text(self, entry, "space", spaces[site->space]);
    put(self, entry, "read", json_object_new_boolean(is_read(site)));
    put(self, entry, "write", json_object_new_boolean((site->how & CLOBJ_WRITES) != 0));
    put(self, entry, "atomic", json_object_new_boolean((site->how & CLOBJ_ATOMIC) != 0));
    size_t size = is_read(site) ? site->size : written_size(site);
    put_count(self, entry, "size", size);
    put_count(self, entry, "runs", runs_of(self, at));
    put_count(self, entry, "bytes", runs_of(self, at) * size);
    if (site->link >= 0)
      put_stride(self, entry, at);
  }
}

/* ---- Ranges ---- */

static const uint32_t *range_pair(const reader *self, size_t number) {
  const uint32_t *ranges = (const void *)(self->report + self->layout->ranges_offset);
  return ranges + CLOBJ_RANGE_PAIR_WORDS * number;
}

/* JSON has no infinity, so the largest float stands for it. */
static json_object *value_of_key(uint32_t key, bool is_real) {
  if (!is_real)
    return json_object_new_int64((int32_t)(key ^ CLOBJ_SIGN_BIT));
  uint32_t bits = key & CLOBJ_SIGN_BIT ? key ^ CLOBJ_SIGN_BIT : ~key;
  float value;
  memcpy(&value, &bits, sizeof value);
  return json_object_new_double(fmaxf(-FLT_MAX, fminf(value, FLT_MAX)));
}

static void put_range(reader *self, json_object *entry, const char *key, const uint32_t range[2],
                      bool is_real) {
  if (range[1] == 0)
    return;
  json_object *ends = put(self, entry, key, json_object_new_array());
  put(self, ends, NULL, value_of_key(~range[0], is_real));
  put(self, ends, NULL, value_of_key(range[1], is_real));
}

static void put_region_ranges(reader *self, json_object *counts) {
  json_object *arguments = put(self, counts, "ranges", json_object_new_array());
  json_object *variables = put(self, counts, "local_ranges", json_object_new_array());
  for (unsigned number = 1; number < self->layout->region_end; number++) {
    const uint32_t *pair = range_pair(self, number);
    int argument = self->layout->regions[number - 1].argument;
    if (pair[1] == 0 && pair[3] == 0)
      continue;

    json_object *entry =
        put(self, argument < 0 ? variables : arguments, NULL, json_object_new_object());
    if (argument >= 0)
      put_integer(self, entry, "argument", argument + 1);
    put_range(self, entry, "read", pair, false);
    put_range(self, entry, "written", pair + 2, false);
  }
}

static void put_comparisons(reader *self, json_object *counts) {
  json_object *list = put(self, counts, "comparisons", json_object_new_array());
  for (size_t i = 0; i < self->site_count; i++) {
    const clobj_site *site = self->sites[i].site;
    if (site->kind != CLOBJ_SITE_COMPARISON)
      continue;
    const uint32_t *pair =
        range_pair(self, self->layout->region_end + self->sites[i].use->first_comparison +
                             (unsigned)site->link);
    if (pair[1] == 0)
      continue;

    json_object *entry = put_entry(self, list, site);
    put_text(self, entry, "operator", site->text);
    put_range(self, entry, "left", pair, site->is_real);
    uint32_t length = (uint32_t)site->size ^ CLOBJ_SIGN_BIT;
    const uint32_t of_row[2] = {~length, length};
    put_range(self, entry, "right", site->size > 0 ? of_row : pair + 2, site->is_real);
  }
}

/* ---- Lines ---- */

static int compare_places(const void *left, const void *right) {
  const clobj_site *a = ((const counted_site *)left)->site,
                   *b = ((const counted_site *)right)->site;
  int order = strcmp(a->file, b->file);
  return order ? order : (a->line > b->line) - (a->line < b->line);
}

/* A line runs as often as the most frequent statement that begins on it. A line in the middle of a
 * statement runs as often as what it computes. */
static void put_line(reader *self, json_object *list, const counted_site *sites, size_t count) {
  uint64_t totals[TOTAL_COUNT] = {0}, statement_runs = 0, other_runs = 0;
  bool has_statement = false, has_other = false;
  for (size_t i = 0; i < count; i++) {
    const clobj_site *site = sites[i].site;
    uint64_t runs = runs_of(self, sites[i]);
    add_totals(self, sites[i], totals);
    if (site->kind == CLOBJ_SITE_STATEMENT) {
      has_statement = true;
      statement_runs = runs > statement_runs ? runs : statement_runs;
    } else if (site->kind != CLOBJ_SITE_CASE && site->kind != CLOBJ_SITE_CONDITION &&
               site->kind != CLOBJ_SITE_PIXEL && !site->is_copy) {
      has_other = true;
      other_runs = runs > other_runs ? runs : other_runs;
    }
  }
  if (!has_statement && !has_other)
    return;

  json_object *entry = put_entry(self, list, sites[0].site);
  put_count(self, entry, "runs", has_statement ? statement_runs : other_runs);
  put_totals(self, entry, totals);
}

/* This sorts the sites, so it comes last. */
static void put_lines(reader *self, json_object *counts) {
  json_object *list = put(self, counts, "lines", json_object_new_array());
  qsort(self->sites, self->site_count, sizeof *self->sites, compare_places);
  for (size_t first = 0, end = 0; first < self->site_count; first = end) {
    while (end < self->site_count && compare_places(&self->sites[first], &self->sites[end]) == 0)
      end++;
    put_line(self, list, &self->sites[first], end - first);
  }
}

clobj_status clobj_read_counts(const clobj_kernel_layout *layout, const clobj_ndrange *range,
                               const clobj_report *report, json_object **counts,
                               clobj_error *error) {
  reader self = {.layout = layout, .range = range, .report = (const void *)report};
  self.sites = clobj_allocate(layout->source->site_count + 1, sizeof *self.sites, error);
  if (!self.sites)
    return CLOBJ_ERROR_MEMORY;

  uint64_t totals[TOTAL_COUNT] = {0};
  for (const clobj_function_use *use = layout->uses; use < layout->uses + layout->use_count;
       use++) {
    for (size_t i = 0; i < use->function->site_count; i++) {
      counted_site at = {&layout->source->sites[use->function->first_site + i], use};
      self.sites[self.site_count++] = at;
      add_totals(&self, at, totals);
    }
  }

  json_object *result = json_object_new_object();
  put_totals(&self, result, totals);
  put_conditions(&self, result);
  put_blocks(&self, result);
  put_accesses(&self, result);
  put_region_ranges(&self, result);
  put_comparisons(&self, result);
  put_lines(&self, result);
  free(self.sites);
  if (self.failed) {
    json_object_put(result);
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
  }
  *counts = result;
  return CLOBJ_OK;
}
