---@meta

---@class opencl.core
local core = {}

---A process that starts the driver, builds and runs, so that the caller survives whatever a kernel
---does. It starts at the first request and keeps running. When it crashes, runs out of time or may have
---damaged its memory, it is ended and the next request starts another, so a Worker is always usable.
---@class opencl.Worker: opencl.Object
---@field busy boolean Whether a request has been sent and its reply not yet received.
---@field starts integer How many processes it has started.
local Worker = {}

---@class opencl.WorkerOptions
---@field cache? boolean false neither reads nor writes the cache of signatures and binaries.
---@field program? string The executable. By default it is `CLOBJ_WORKER`, or the one beside the library.

---@param options? opencl.WorkerOptions
---@return opencl.Worker
function core.create_worker(options) end

---Sets an environment variable for the processes that it starts from now on.
---@param name string
---@param value string
function Worker:set_variable(name, value) end

---Starts the process now, so that it gets ready while the caller does something else.
function Worker:start() end

---Sends a request and returns at once. The request's arrays are never changed, and must be left
---alone until the reply has been received.
---@param request opencl.WorkerRequest
---@param timeout? number Seconds that the build or the run itself may take, after which the reply is a
---`timeout` error. What has to come first, such as starting the process, may take 30 seconds more.
function Worker:send(request, timeout) end

---Waits for the reply to the last request. Whatever went wrong in the worker is in the reply's
---`error`; this raises only when it is interrupted, which ends the process.
---@return opencl.WorkerReply
function Worker:receive() end

---Ends the process, and forgets any request that it was working on.
function Worker:stop() end

---Waits until one of the busy workers has its reply, has crashed or has run out of time, so that its
---`receive` will not wait. An interruption ends their processes and raises.
---@param workers opencl.Worker[]
---@param timeout? number Seconds; without it, as long as it takes.
---@return opencl.Worker? ready nil when the time is up or none is busy.
function core.wait_workers(workers, timeout) end

---Which device to use. An empty table means the default one. Naming "oclgrind" finds that simulator
---wherever it is installed, even if it is not a registered platform.
---@class opencl.DeviceChoice
---@field name? string As `cl.device` takes it.
---@field platform? string A platform's whole name or a part of it, in upper or lower case.
---@field device? string Likewise for the device, or its `id`.
---@field type? string "cpu", "gpu", "accelerator" or "all".

---Requests stand alone: "run" repeats the fields of "build", and builds only if it has to.
---@class opencl.WorkerRequest
---@field action "devices"|"choose"|"build"|"run"
---@field device? opencl.DeviceChoice For all but "devices".
---@field sanitize? boolean Use Oclgrind, whatever `device` says, and report its findings.
---@field source? string The text to build.
---@field name? string What messages call the source.
---@field options? string Build options, with -D and -I among them.
---@field program_binary? string A binary to build in place of `source`, which then only declares the kernel.
---@field program_il? string Likewise, SPIR-V.
---@field link_options? string Compile `source` and `units`, and link them with these options.
---@field units? { source: string, name?: string, options?: string }[]
---@field check_bounds? boolean Make a checked build, and launch that.
---@field check_races? boolean The same, and find data races too.
---@field check_arithmetic? boolean The same, and find signed overflow and invalid conversions too.
---@field counts? boolean The same, and count what a launch does.
---@field max_iterations? integer With checks: how many loop iterations one work-item may make.
---@field quick_compile? boolean With checks: prefer a quick compile to quick launches.
---@field binary? boolean For "build": ask for the reply's `binary`.
---@field listing? boolean For "build": ask for the reply's `listing`.
---@field kernel? string This and the rest are for "run".
---@field gsize? integer[] One to three sizes.
---@field lsize? integer[] As many; left out, the driver chooses.
---@field offset? integer[] The global offset.
---@field args? opencl.WorkerArgument[] One for each parameter.
---@field runs? integer How many timed runs, each from the same inputs: 1 by default. With it,
---they first wait until no other worker is timing on the device, which the timeout does not count.
---@field warm_up? boolean On a GPU, wait as timed runs do, and make them wait.
---@field pause_checks? boolean With checks: launch the plain build, as for timing.
---@field any_local_size? boolean Prefer code that serves every local size to the fastest for this one.
---@field guard? boolean false stops looking for overruns and division by zero.
---@field margins? boolean Guard a CPU as other devices are: with margins that show stray writes.
---@field fill? integer With `sanitize`: the byte that new private and local memory holds, in place of 0.
---@field serial? boolean With `sanitize`: run one work-group after another.
---@field trace? boolean With `sanitize`: also find where uninitialized values are used. That has false findings
---and may crash.

---What a parameter is given. A global or constant pointer takes `array`, or nothing for NULL; a value
---takes an `array` of one element; a local pointer takes `bytes`; an image takes `array` and its
---shape and format; a sampler takes the last three.
---@class opencl.WorkerArgument
---@field array? opencl.Array
---@field same_as? integer In place of `array`: the position of the argument whose buffer or image it is given.
---@field origin? integer With `same_as` and `bytes`: where its part of that buffer begins.
---@field bytes? integer
---@field width? integer
---@field height? integer
---@field depth? integer
---@field array_size? integer
---@field channel_order? string "rgba" by default.
---@field channel_type? string "float" by default.
---@field normalized_coords? boolean
---@field addressing_mode? string "clamp_to_edge" by default.
---@field filter_mode? string "nearest" by default.

---@class opencl.WorkerDevice
---@field id string Such as "0:1"; "oclgrind" where that was found by its name.
---@field platform_index integer From 0.
---@field device_index integer From 0.
---@field name string
---@field type string "cpu", "gpu", "accelerator" or "custom".
---@field simulator boolean
---@field version string CL_DEVICE_VERSION.
---@field driver_version string
---@field platform string The platform's name.
---@field platform_version string CL_PLATFORM_VERSION.
---@field image_support boolean
---@field max_work_group_size integer
---@field max_work_item_sizes integer[]
---@field local_mem_size integer
---@field global_mem_size integer
---@field max_mem_alloc_size integer
---@field max_constant_buffer_size integer
---@field compute_units integer
---@field build_environment? string The environment variables that change a build, as sorted lines of NAME=VALUE.
---@field note? string Where the request's choice fits other devices as well: which, and how to choose.

---What the driver says of a built kernel, before it has arguments.
---@class opencl.WorkerKernel
---@field work_group_size integer
---@field local_mem_size? integer These two are missing where the driver will not say.
---@field private_mem_size? integer

---An argument that the kernel accessed out of bounds. Positions count the parameter's elements
---(bytes, for `void*`) from 0, and are negative before the start.
---@class opencl.Overrun
---@field argument integer Its position, from 1.
---@field name string
---@field count integer How many elements it has.
---@field write boolean Whether the access at `element` was a write.
---@field element integer The position of an access that was out of bounds.
---@field lowest integer With `highest`, a range that holds the buffer and every access seen. Writes
---@field highest integer are exact; reads are rounded outwards to a page of memory.
---@field message string "kernel blur wrote out[64], but out has 64 elements"

---@alias opencl.FindingKind
---| "invalid_access" # This and the next four are from Oclgrind.
---| "data_race"
---| "barrier_divergence"
---| "uninitialized"
---| "other"
---| "out_of_bounds" # This and the rest are the faults of a checked launch.
---| "null_pointer"
---| "misaligned"
---| "division_by_zero"
---| "endless_loop"
---| "signed_overflow"
---| "invalid_conversion"

---@class opencl.Finding
---@field kind opencl.FindingKind
---@field message string One line, with the file and line in it where they are known.
---@field file? string
---@field line? integer
---@field code? string The text of that line.
---@field work_item? integer[] For a fault: the global id.
---@field name? string For a faulty access: the buffer, array or image, where it is known.
---@field index? integer With `name`: the element that was accessed, from 0.
---@field size? integer With `name`: how many elements it has.
---@field write? boolean With `name`: whether the access was a write.
---@field space? "global"|"local" This and the rest are for a race that `check_races` found, as in `opencl.Error`.
---@field other_file? string
---@field other_line? integer
---@field other_work_item? integer[]
---@field other_write? boolean

---@class opencl.WorkerReply
---@field error? opencl.Error Of kind `lookup` (no such device or kernel), `build`, `syntax` or
---`preprocess` (with a `log`), `type`, `value`, `opencl`, `unsupported`, `memory`, `io`, `timeout`, or
---`crash` (with a `status`). The reply then has only `output` and `diagnostics` for certain, and
---`device` if one was chosen.
---@field output string What the kernel printed in its first run, up to 16 MiB.
---@field diagnostics string What the driver wrote to stderr, up to 64 KiB.
---@field stage? "starting"|"building"|"waiting"|"compiling"|"running" With an error: what the worker was doing.
---It is "compiling" while POCL makes a kernel's code, at the first launch.
---@field suspended_ns? integer How long this process or the worker was suspended, which the timeout does not count.
---@field truncated? boolean Whether `output` was cut at its limit.
---@field devices? opencl.WorkerDevice[] From "devices": all of them, in order.
---@field problems? string[] From "devices": why each installed driver that gives no device gives none.
---@field device? opencl.WorkerDevice From the other actions.
---@field source? opencl.Source From "build": the signatures, as this device's compiler sees them.
---@field kernels? table<string, opencl.WorkerKernel> From "build", by name.
---@field includes? { path: string, digest: string }[] From "build": the files that the source includes.
---@field binary? string From "build", if asked for: the plain build's binary, in hexadecimal digits.
---@field listing? string From "build", if asked for and clang can read the source: the syntax trees of its functions,
---in a form that may change.
---@field log? string From "build".
---@field build_ns? integer From "build".
---@field cached? boolean From "build": the signatures came from the cache.
---@field from_binary? boolean From "build": the program's binary came from the cache.
---@field outputs? table<integer, opencl.Array> From "run": a new array at the position of each buffer
---and image, unless there are overruns.
---@field kernel_ns? integer[] From "run": one for each timed run.
---@field upload_ns? integer From "run": the time of one run's transfers to the device.
---@field download_ns? integer From "run".
---@field host_clock? boolean From "run": the times are the host's, as the device's timer is false.
---@field transferred_bytes? integer From "run": both ways, for one run.
---@field overruns? opencl.Overrun[] From "run", where there are any; in the order of the arguments.
---@field division_by_zero? boolean From "run": the kernel divided an integer by zero.
---@field division_overflow? boolean From "run": it divided the smallest `int` or `long` by -1.
---@field findings? opencl.Finding[] From "run" on Oclgrind, where there are any; without repeats.
---@field counts? opencl.Counts From "run", with `counts`; also after a fault.
---@field faulted? boolean From "run": a checked launch had a fault. That is the only finding, and there are no outputs.
---@field damaged? boolean The process was ended, as its memory could no longer be trusted. Any
---`overruns` may then be incomplete.
