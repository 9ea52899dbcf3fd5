#include "layer/timing.h"
#include "layer/user_events.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* An application that never waits has its commands looked at when this many have gathered. */
enum { MIN_BATCH = 256 };
/* Sampling begins after this many timed launches, if their mean time is below SHORT_LAUNCH_NS. */
enum { EXACT_LAUNCHES = 500, SHORT_LAUNCH_NS = 100 * 1000 };
enum { SAMPLE_BITS = 4, SAMPLE_WEIGHT = 1 << SAMPLE_BITS };
/* No launch takes less. rusticl's timer always says 1 ns. */
enum { SHORTEST_LAUNCH_NS = 10 };
enum { MAX_LINE_BYTES = 256, TRACE_BYTES = 4096 };

typedef struct pending {
  struct pending *next;
  timed_command command;
} pending;

/* The oldest command is first. `last` is the link at the end. */
static pending *first, **last = &first;
static size_t pending_count, next_batch = MIN_BATCH;

/* Lines for the trace, which are written several at a time. */
typedef struct trace_lines {
  char text[TRACE_BYTES];
  size_t length;
} trace_lines;

static void flush_lines(trace_lines *lines) {
  if (lines->length > 0)
    store_trace(lines->text, lines->length);
  lines->length = 0;
}

/* `times` are when the command was queued, began and ended, on the device's clock. */
static void add_line(trace_lines *lines, const char *name, uintptr_t track, uint64_t enqueued_ns,
                     const cl_ulong times[3]) {
  if (lines->length + MAX_LINE_BYTES > sizeof lines->text)
    flush_lines(lines);
  lines->length += (size_t)snprintf(
      lines->text + lines->length, MAX_LINE_BYTES,
      "%d %" PRIxPTR " %s %" PRIu64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", (int)getpid(), track,
      name, enqueued_ns, (int64_t)times[0], (int64_t)times[1], (int64_t)times[2]);
}

bool timing_is_possible(cl_ulong start, cl_ulong end) {
  return end >= start && end - start >= SHORTEST_LAUNCH_NS;
}

static void count(const timed_command *command, trace_lines *lines) {
  cl_ulong queued, start, end;
  if (!QUERY(clGetEventProfilingInfo, &start, command->event, CL_PROFILING_COMMAND_START) ||
      !QUERY(clGetEventProfilingInfo, &end, command->event, CL_PROFILING_COMMAND_END))
    return;

  if (end < start || (command->counters && !timing_is_possible(start, end))) {
    totals->false_times++;
    end = start;
  } else if (command->counters) {
    command->counters->timed++;
    command->counters->device_ns += (end - start) * command->weight;
  } else {
    totals->transfer_ns += end - start;
  }

  if (is_tracing &&
      QUERY(clGetEventProfilingInfo, &queued, command->event, CL_PROFILING_COMMAND_QUEUED))
    add_line(lines, command->name, (uintptr_t)command->queue, command->enqueued_ns,
             (cl_ulong[]){queued, start, end});
}

/* Returns false if the command has not ended. */
static bool count_if_ended(const timed_command *command, trace_lines *lines) {
  cl_int status = user_events_status_of(command->event);
  if (status > CL_COMPLETE)
    return false;

  if (status == CL_COMPLETE)
    count(command, lines);
  driver.clReleaseEvent(command->event);
  return true;
}

/* The list is taken out while the driver is asked about it, and what is left is then put back.
 * With `is_thorough`, it also looks beyond a command that has not ended. */
static void collect(bool is_thorough) {
  pthread_mutex_lock(&layer_mutex);
  pending *taken = first, **taken_last = last;
  first = NULL;
  last = &first;
  pthread_mutex_unlock(&layer_mutex);
  if (!taken)
    return;

  trace_lines lines;
  lines.length = 0;
  size_t ended = 0;
  pending **link = &taken;
  while (*link) {
    pending *item = *link;
    if (count_if_ended(&item->command, &lines)) {
      *link = item->next;
      free(item);
      ended++;
    } else if (is_thorough) {
      link = &item->next;
    } else {
      break;
    }
  }
  if (!*link)
    taken_last = link;
  flush_lines(&lines);

  pthread_mutex_lock(&layer_mutex);
  if (taken) {
    *taken_last = first;
    if (!first)
      last = taken_last;
    first = taken;
  }
  pending_count -= ended;
  if (is_thorough || 2 * pending_count + MIN_BATCH < next_batch)
    next_batch = 2 * pending_count + MIN_BATCH;
  pthread_mutex_unlock(&layer_mutex);
}

void timing_collect(void) { collect(false); }

static void collect_all(void) { collect(true); }

/* This comes after the driver has started, so at the exit it runs before the driver's own clean-up.
 */
static void collect_at_exit(void) { atexit(collect_all); }

unsigned timing_weight(const kernel_counters *counters, uint64_t number) {
  if (is_tracing || counters->timed < EXACT_LAUNCHES ||
      counters->device_ns > (counters->timed + counters->estimated) * SHORT_LAUNCH_NS)
    return 1;

  /* A hash chooses the sample, so that it does not fall into step with the application's loops. */
  return number * FIBONACCI_MULTIPLIER >> (64 - SAMPLE_BITS) == 0 ? SAMPLE_WEIGHT : 0;
}

cl_event *timing_begin(timed_command *command, const char *name, kernel_counters *counters,
                       cl_command_queue queue, cl_event *application_event) {
  command->counters = counters;
  command->queue = queue;
  command->weight = 1;
  command->event = NULL;
  command->application_event = application_event;
  if (is_tracing) {
    snprintf(command->name, sizeof command->name, "%s", name);
    command->enqueued_ns = layer_clock();
  }
  return &command->event;
}

void timing_add(timed_command *command) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, collect_at_exit);
  if (!command->counters)
    totals->transfers++;
  if (!command->event)
    return;

  if (command->application_event) {
    driver.clRetainEvent(command->event);
    *command->application_event = command->event;
  }
  pending *item = malloc(sizeof *item);
  if (!item) {
    driver.clReleaseEvent(command->event);
    return;
  }
  *item = (pending){.command = *command};

  pthread_mutex_lock(&layer_mutex);
  *last = item;
  last = &item->next;
  bool is_due = ++pending_count >= next_batch;
  pthread_mutex_unlock(&layer_mutex);
  if (is_due)
    collect_all();
}

void timing_add_build(uint64_t start_ns) {
  uint64_t end_ns = layer_clock();
  totals->builds++;
  totals->build_ns += end_ns - start_ns;
  if (!is_tracing)
    return;

  trace_lines lines = {.length = 0};
  add_line(&lines, "build", 0, start_ns, (cl_ulong[]){start_ns, start_ns, end_ns});
  flush_lines(&lines);
}

void timing_forget(void) {
  first = NULL;
  last = &first;
  pending_count = 0;
}
