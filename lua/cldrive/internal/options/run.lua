-- The options of a single run, one row for each. A row is the only place where an option is declared: the flag,
-- the key in Lua, the help, the man page, the completion and the annotations all come from it, and so do the lists
-- of what a record keeps and of what `--resume` compares. See cldrive.Option in init.lua for the attributes.
local generators = require "cldrive.internal.options.generators"

local MAX_ELEMENTS = 1 << 36
local MAX_RUNS = 1000000

---@type cldrive.Option[]
local rows = {}

---Adds rows under one heading of the help.
---@param heading string
---@param members cldrive.Option[]
local function group(heading, members)
  for _, row in ipairs(members) do
    row.group = heading
    table.insert(rows, row)
  end
end

group("Source", {
  { name = "file", kind = "text",
    help = "the source's path, or that of a record",
    resume = "elsewhere", record = "never", per_side = true },

  { name = "source", kind = "source",
    help = "the source itself, in place of `file`: text, or a tree from `opencl.ir`",
    resume = "elsewhere", record = "never", per_side = true },

  { name = "kernel", flags = "-k --kernel", kind = "text", value = "NAME",
    help = "the kernel to run, where the source has several",
    record = "never", per_side = true, drive = true, emit_c = true },

  { name = "record", flags = "--record", kind = "integer", value = "N", min = 1,
    help = "where FILE holds several records: the N-th, from 1",
    resume = "elsewhere", record = "never", of_record = true },

  { name = "source_file", flags = "--source", kind = "text", value = "FILE",
    help = "where FILE is a record: run this source in place of the recorded one, on the same inputs",
    resume = "elsewhere", record = "never", of_record = true, replay = true },

  { name = "defines", flags = "-D --define", kind = "defines", value = "NAME[=VALUE]",
    help = "define a macro", doc = 'the macros to define: `{ "N=4" }` or `{ N = 4 }`',
    resume = "elsewhere", record = "never", drive = true, emit_c = true },

  { name = "include_dirs", flags = "-I --include-dir", kind = "texts", value = "DIR",
    help = "look for includes here too, after the file's own folder",
    resume = "elsewhere", record = "never", drive = true, emit_c = true },

  { name = "build_options", flags = "--build-options", kind = "text", joined = true, value = "TEXT",
    help = "more options for the OpenCL compiler",
    resume = "elsewhere", record = "never", per_side = true, drive = true, emit_c = true },

  { name = "optimizations", flags = "--no-opts", kind = "switch", default = true,
    help = "build without optimizations",
    resume = "elsewhere", record = "never", drive = true, emit_c = true },

  { name = "cache", flags = "--no-cache", kind = "switch", default = true,
    help = "neither read nor write the cache of built programs",
    resume = "ignored", record = "never", replay = true, drive = true, emit_c = true },
})

group("Device", {
  { name = "driver", flags = "--driver", kind = "text", value = "PATH[,NAME=VALUE]",
    help = "use only this driver, an .icd file or a library, with these environment variables",
    resume = "elsewhere", replay = true, per_side = true, per_record = true },

  { name = "platform", flags = "-p --platform", kind = "text", value = "NAME",
    help = "the platform: its whole name, or a part in upper or lower case",
    resume = "elsewhere", record = "never", replay = true, per_side = true, per_record = true },

  { name = "device", flags = "-d --device", kind = "text", value = "NAME",
    help = "the device: its whole name, a part, or numbers such as 0:1",
    resume = "elsewhere", record = "never", replay = true, per_side = true, per_record = true },

  { name = "devtype", flags = "--devtype", kind = "choice", choices = { "all", "cpu", "gpu" }, default = "all",
    help = "the type of device",
    resume = "elsewhere", record = "never", replay = true, per_side = true, per_record = true },
})

group("Inputs", {
  { name = "size", flags = "-s --size", kind = "integer", value = "N", min = 1, max = MAX_ELEMENTS, default = 64,
    help = "the number of elements in each generated buffer",
    resume = "elsewhere", record = "without_plan", per_record = true },

  { name = "generator", flags = "-i --generator", kind = "generator", choices = generators.NAMES,
    help = "what fills the buffers, in place of arange; a range such as -5..5, or a name",
    doc = "what fills the buffers: arange by default, zeros, ones, rand, normal, edge, full or a range such as -5..5",
    record = "without_plan" },

  { name = "scalar_val", flags = "--scalar-val", kind = "number", value = "NUMBER",
    help = "the value of each scalar (default: the size)",
    record = "without_plan" },

  { name = "seed", flags = "--seed", kind = "integer", value = "N", default = 0,
    help = "the seed of the random generators",
    resume = "always", record = "never" },

  { name = "args", flags = "--arg", kind = "assignments", value = "NAME=VALUE",
    help = "one argument: a number, a comma list, GENERATOR:COUNT (WxH for an image), same:OTHER, null or "
      .. "@FILE (.npy, .npz, PNG or raw); an image may begin with its format, as in r/unorm_int8:rand:8x8",
    doc = "inputs of your own, by the parameter's name or position",
    resume = "elsewhere", record = "without_plan" },

  { name = "gsize", flags = "-g --gsize", kind = "sizes", value = "X[,Y[,Z]]",
    help = "the global size (default: 64,1,1)",
    resume = "elsewhere", record = "without_plan", per_side = true, per_record = true },

  { name = "lsize", flags = "-l --lsize", kind = "sizes", value = "X[,Y[,Z]]",
    help = "the local size (default: what the kernel requires, else 32,1,1 or the nearest that fits)",
    resume = "elsewhere", record = "without_plan", per_side = true, per_record = true },

  { name = "offset", flags = "--offset", kind = "offsets", value = "X[,Y[,Z]]",
    help = "the global offset, at which get_global_id begins (default: 0)",
    record = "without_plan", per_side = true },

  { name = "clsmith", flags = "--clsmith", kind = "switch",
    help = "take -g and -l from the source's first line, and give a CLSmith program the inputs of its launcher" },

  { name = "fit", flags = "--fit", kind = "switch",
    help = "find sizes and inputs that keep the kernel in bounds and free of races, and print them as flags",
    record = "without_plan" },
})

group("Running", {
  { name = "timeout", flags = "-t --timeout", kind = "seconds", value = "SECONDS",
    help = "give up when building and running take longer (default: never)",
    doc = "give up when building and running take more seconds than this; nil, 0 or less means never",
    resume = "always", replay = true, drive = true, emit_c = true },

  { name = "runs", flags = "--runs", kind = "integer", value = "N", min = 1, max = MAX_RUNS,
    help = "time N runs after a warm-up, each from the same inputs",
    resume = "always", replay = true, needs_run = true },

  { name = "guard", flags = "--no-guard", kind = "switch", default = true,
    help = "do not look for accesses out of bounds",
    resume = "always", replay = true, drive = true },

  { name = "check", flags = "--check", kind = "switch",
    help = "fail a kernel that has no output, the same output for any input, or an output that varies between runs",
    replay = true, needs_run = true },

  { name = "check_bounds", flags = "--check-bounds", kind = "switch",
    help = "build with checks, and report the line of an access out of bounds, a division by zero, an endless loop "
      .. "or a divergent barrier",
    replay = true, needs_run = true, excludes = "sanitize" },

  { name = "check_races", flags = "--check-races", kind = "switch",
    help = "as --check-bounds, and also report both lines of a data race",
    replay = true, needs_run = true, excludes = "sanitize" },

  { name = "counts", flags = "--counts", kind = "switch",
    help = "as --check-bounds, and put the kernel's bytes, flops and branches in the record",
    replay = true, needs_run = true, excludes = "sanitize" },

  { name = "max_iterations", flags = "--max-iterations", kind = "integer", value = "N", min = 1,
    help = "with checks: stop a work-item after N loop iterations (default: 1000000000)",
    replay = true, needs_run = true, requires = { "check_bounds", "check_races", "counts" } },

  { name = "sanitize", flags = "--sanitize", kind = "switch",
    help = "run on Oclgrind, and report invalid accesses, data races, barrier divergence and uninitialized values",
    replay = true },
})

group("Expected results", {
  { name = "expect", flags = "--expect", kind = "assignments", value = "NAME=VALUE",
    help = "fail with MISMATCH unless an argument ends as this: a comma list, one number for all, or @FILE",
    doc = "what arguments must hold after the run, by name or position; otherwise the outcome is `MISMATCH`",
    resume = "elsewhere", replay = true },

  { name = "ulp", flags = "--ulp", kind = "integer", value = "N",
    help = "floats agree when they are at most N steps of their type apart",
    resume = "elsewhere", replay = true, tolerance = true },

  { name = "rtol", flags = "--rtol", kind = "amount", value = "X",
    help = "or when they differ by at most X times the larger magnitude",
    resume = "elsewhere", replay = true, tolerance = true },

  { name = "atol", flags = "--atol", kind = "amount", value = "X",
    help = "or when they differ by at most X",
    resume = "elsewhere", replay = true, tolerance = true },
})

group("Output", {
  { name = "profiling", flags = "--profiling", kind = "switch",
    help = "print the times of the transfers and the kernel to stderr",
    resume = "ignored", record = "never", replay = true, drive = true, emit_c = true },

  { name = "debug", flags = "--debug", kind = "switch",
    help = "print the device, the plan and the compiler's log to stderr",
    resume = "ignored", record = "never", replay = true, drive = true, emit_c = true },

  { name = "save", flags = "--save", kind = "text", value = "DIR",
    help = "write each output to this folder as .npy, and 2-D images as PNG too",
    record = "never", replay = true, needs_run = true },
})

return rows
