/* Workers: processes that start the driver, build and run, so that the caller survives whatever a
 * kernel does. Requests and replies are json-c objects, whose members are listed below. Arrays are
 * passed separately.
 *
 * A worker's process starts at the first request and stays warm. When it crashes, runs out of time
 * or may have damaged its memory, it is ended and the next request starts another.
 *
 * THE MEMBERS OF A REQUEST
 *
 * An unknown member is an error. Each request is complete in itself: "run" repeats the members of
 * "build", and builds only if it has to. A size is an integer that is not negative.
 *
 *   action    string   Required: "devices", "choose", "build" or "run".
 *
 * For "choose", "build" and "run":
 *   device    object   The strings name, platform and device, as in clobj_selector, and type:
 *                      "cpu", "gpu", "accelerator" or "all". Each may be left out.
 *   sanitize  boolean  Use Oclgrind, whatever `device` says, and report its findings.
 *
 * For "build" and "run":
 *   source    string   Required: the text to build.
 *   name      string   What messages call the source.
 *   options   string   Build options, including -D and -I.
 *   program_binary  string   The bytes of a binary to build in place of `source`, which then only
 *                            declares the kernel.
 *   program_il      string   Likewise, of SPIR-V.
 *   link_options    string   Compile `source` and `units`, and link them with these options.
 *   units           objects  Each has the strings source, name and options.
 *   check_bounds    boolean  Make a checked build, and launch that; see checks.h. If the source
 *                            cannot be checked, the reply is CLOBJ_ERROR_UNSUPPORTED.
 *   check_races     boolean  The same, and find data races too.
 *   check_arithmetic  boolean  The same, and find signed overflow and invalid conversions too.
 *   counts          boolean  The same, and count what a launch does.
 *   max_iterations  size     With checks: in place of CLOBJ_DEFAULT_MAX_ITERATIONS.
 *   quick_compile   boolean  With checks: prefer a quick compile to quick launches.
 *
 * For "run":
 *   kernel    string   Required: the kernel's name.
 *   gsize     sizes    Required: the global size, in one to three dimensions.
 *   lsize     sizes    The local size, in as many. Without it, the driver chooses.
 *   offset    sizes    The global offset.
 *   args      objects  One argument for each parameter; see below.
 *   runs      size     How many timed runs, each from the same inputs: 1 by default. If it is
 *                      given, they first wait until no other worker is timing on the device.
 *   warm_up   boolean  On a GPU, wait as timed runs do, and make them wait.
 *   guard     boolean  false turns off the search for overruns and division by zero.
 *   margins   boolean  Guard a CPU's buffers with margins, as on other devices.
 *   fill      size     With `sanitize`: the byte that new private and local memory holds.
 *   serial    boolean  With `sanitize`: run one work-group after another.
 *   trace     boolean  With `sanitize`: also find where uninitialized values are used. This gives
 *                      some false findings, and may crash.
 *   any_local_size  boolean  Prefer code that serves every local size to the fastest for this one.
 *   pause_checks  boolean  With checks: launch the plain build, as for timing.
 *
 * An argument is an object in `args`, and the item of clobj_worker_send's `arrays` at that index:
 *   buffer         An empty object, and an array, or NULL for a null pointer.
 *   value          An empty object, and an array of one element.
 *   local pointer  The size `bytes`, and no array.
 *   image          The sizes width, height, depth and array_size, the strings channel_order
 *                  ("rgba" by default) and channel_type ("float"), and an array.
 *   alias          The size same_as: the position, from 1, of the buffer or image that it is given.
 *                  For a part of a buffer, also the sizes origin and bytes. No array, and no
 * output. sampler        The boolean normalized_coords, the strings addressing_mode
 * ("clamp_to_edge" by default) and filter_mode ("nearest"), and no array.
 *
 * THE MEMBERS OF A REPLY
 *
 * These are in clobj_reply.fields. A member in [brackets] is present only where it applies. Times
 * are in nanoseconds.
 *
 * In every reply:
 *   output               string   What the kernel printed in its first launch.
 *   diagnostics          string   What the driver wrote to stderr.
 *   [truncated]          boolean  The output was longer than CLOBJ_MAX_OUTPUT_BYTES.
 *   [suspended_ns]       size     How long the caller or the worker was suspended.
 *   [damaged]            boolean  The process was ended, because its memory could not be trusted.
 *                                 `overruns` may then be incomplete.
 *
 * After a failure, in place of all that follow:
 *   stage                string   "starting", "building", "waiting", "compiling" or "running".
 *   [device]             device   The device, if a build or a run had begun on it.
 *
 * From "devices":
 *   devices              devices  All of them, in order.
 *   problems             strings  For each installed driver that offers no device, the reason.
 *
 * From "choose", "build" and "run":
 *   device               device   The chosen one.
 *
 * From "build":
 *   kernels              object   Under each kernel's name, the sizes work_group_size,
 *                                 [local_mem_size] and [private_mem_size].
 *   includes             objects  For each included file, the strings path and digest.
 *   log                  string   The build log.
 *   build_ns             size     How long the build took.
 *   cached               boolean  The signatures came from the cache.
 *   from_binary          boolean  The program came from the cache too.
 *   listing              string   If the request has the boolean `listing`, and clang can read the
 *                                 source: its syntax trees, in a form that may change.
 *   binary               string   If the request has the boolean `binary`: the plain build's
 *                                 binary, with two hexadecimal digits for each byte.
 *
 * From "run":
 *   kernel_ns            sizes    The time of each timed run.
 *   upload_ns            size     The time of one run's transfers to the device.
 *   download_ns          size     The time of one run's transfers from the device.
 *   [host_clock]         boolean  The times are the host's, as the device's timer is false.
 *   transferred_bytes    size     The bytes of one run's transfers, in both directions.
 *   [overruns]           objects  One for each argument that was accessed out of bounds. There are
 *                                 then no outputs.
 *   [division_by_zero]   boolean  The kernel divided an integer by zero.
 *   [division_overflow]  boolean  The kernel divided the smallest int or long by -1.
 *   [findings]           objects  What Oclgrind found, without repeats.
 *   [faulted]            boolean  A checked launch had a fault, which is then the only finding.
 *                                 There are no outputs.
 *   [counts]             object   What clobj_kernel_counts gives, also after a fault.
 *
 * A device has:
 *   strings   id (such as "0:1"), name, type, version, driver_version, platform, platform_version,
 *             [build_environment] (lines NAME=VALUE of the variables that change a build), and
 *             [note] (the other devices that the request's choice fits)
 *   booleans  simulator, image_support
 *   sizes     platform_index, device_index, max_work_group_size, max_work_item_sizes (a list),
 *             local_mem_size, global_mem_size, max_mem_alloc_size, max_constant_buffer_size,
 *             compute_units
 *
 * An overrun has the following. Indexes count elements from 0, and are negative before the start.
 *   argument, name   The argument's position, from 1, and its name.
 *   count            How many elements it has.
 *   element, write   One index that was out of bounds, and whether that access was a write.
 *   lowest, highest  A range of indexes that holds the buffer and every access that was seen.
 *   message          For example, "kernel blur wrote out[64], but out has 64 elements".
 *
 * A finding has:
 *   kind                    "invalid_access", "data_race", "barrier_divergence", "uninitialized" or
 *                           "other". For a fault, it is from clobj_fault_kind_name.
 *   message                 One line of text.
 *   [file], [line], [code]  Where it is, and the text of that line.
 *   [work_item]             For a fault: the global id, with a size for each dimension.
 *   [name], [index], [size], [write]  For a faulty access to a known object: as in clobj_fault.
 *   [space], [other_file], [other_line], [other_work_item], [other_write]  For a race: likewise.
 */
#ifndef CLOBJ_WORKER_H
#define CLOBJ_WORKER_H

#include <clobj/array.h>
#include <clobj/owner.h>
#include <clobj/source.h>

CLOBJ_BEGIN_API

/* How much is kept of what a kernel prints, and of what the driver writes to stderr. */
#define CLOBJ_MAX_OUTPUT_BYTES ((size_t)16 << 20)
#define CLOBJ_MAX_DIAGNOSTIC_BYTES ((size_t)64 << 10)
#define CLOBJ_MAX_RUNS 1000000
/* For a timeout: wait as long as it takes. */
#define CLOBJ_NO_TIMEOUT (-1.0)

/* Zero is a good default for every member. */
typedef struct clobj_worker_options {
  /* The worker's executable. Otherwise it is what CLOBJ_WORKER names in the environment, or
   * clobj/worker in the library's folder. */
  const char *program;
  bool no_cache; /* neither read nor write the build cache */
} clobj_worker_options;

typedef struct clobj_reply {
  clobj_error error;          /* its kind is CLOBJ_OK unless the request failed */
  struct json_object *fields; /* the members listed above; NULL only if memory ran out */
  clobj_source *source;       /* from "build": the kernels' signatures */
  clobj_array **outputs;      /* from "run": an array for each buffer and image, else NULL */
  size_t output_count;        /* the number of arguments, or 0 if there are no outputs */
} clobj_reply;

/* `owner` and `options` may be NULL. Releasing a worker ends its process. */
clobj_status clobj_worker_create(clobj_owner *owner, const clobj_worker_options *options,
                                 clobj_worker **worker, clobj_error *error);

/* Sets an environment variable for the processes that the worker starts from now on. With
 * OCL_ICD_VENDORS, each worker can have a driver of its own. */
clobj_status clobj_worker_set_variable(clobj_worker *worker, const char *name, const char *value,
                                       clobj_error *error);

/* Starts the process ahead of a request, if there is none. */
clobj_status clobj_worker_start(clobj_worker *worker, clobj_error *error);

/* Ends the process and its children, and forgets any request that it was working on. */
void clobj_worker_stop(clobj_worker *worker);

/* Whether a request has been sent and its reply not yet received. */
bool clobj_worker_busy(const clobj_worker *worker);
/* How many processes it has started. */
size_t clobj_worker_starts(const clobj_worker *worker);

/* Sends a request without waiting. `arrays` has an item, which may be NULL, for each of its "args".
 * They are never changed, and must be left alone until the reply has been received. The reply is
 * CLOBJ_ERROR_TIMEOUT when a build's building, or a run's running, takes `timeout` seconds. What
 * has to come first, such as starting the process, may take 30 seconds more. */
clobj_status clobj_worker_send(clobj_worker *worker, struct json_object *request,
                               clobj_array *const *arrays, size_t array_count, double timeout,
                               clobj_error *error);

/* Waits until one of the busy workers has a reply to receive, and stores it in `*ready` without
 * retaining it. `*ready` is NULL if `timeout` seconds have passed or no worker is busy. An
 * interruption stops the busy workers. */
clobj_status clobj_worker_wait(clobj_worker *const *workers, size_t count, double timeout,
                               clobj_worker **ready, clobj_error *error);

/* Waits for the reply, which belongs to the worker and is valid until the worker is next used. A
 * request that failed has a reply too: this call fails only if it is interrupted or nothing has
 * been sent. */
clobj_status clobj_worker_receive(clobj_worker *worker, clobj_reply **reply, clobj_error *error);

/* Frees what a reply holds. This is optional: the worker does it at its next request. */
void clobj_reply_clear(clobj_reply *reply);

CLOBJ_END_API
#endif
