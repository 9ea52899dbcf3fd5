-- The module `cldrive`, which gathers the public modules. Those are the files directly in this folder. Everything in
-- internal/ is private, and may change in any release.
local core = require "opencl.core"
local check = require "opencl.check"

---Reads any kernel, makes inputs for it, and runs it in a worker.
---@class cldrive: cldrive.args, cldrive.cgen, cldrive.data, cldrive.env, cldrive.driver
---@field args cldrive.args
---@field cgen cldrive.cgen
---@field data cldrive.data
---@field env cldrive.env
---@field driver cldrive.driver
local cldrive = {
  ---The version, such as "1.0.0".
  version = core.version,
}
cldrive.__version__ = cldrive.version

-- Each of these modules is a member of `cldrive`, and so are the listed members of it: `cldrive.driver.run` is also
-- `cldrive.run`.
local PARTS = {
  args = { "NUMPY_TYPES", "OPENCL_TYPES", "parse", "extract_args", "kernel_name" },
  cgen = { "emit_c", "escape_c_string" },
  data = { "Generator", "make_data" },
  env = { "make_env", "all_envs", "has_cpu", "has_gpu", "device_type", "opencl_version", "host_os", "clinfo" },
  driver = { "NDRange", "drive", "run", "replay", "to_json" },
}

for name, members in pairs(PARTS) do
  cldrive[name] = require("cldrive." .. name)
  for _, member in ipairs(members) do cldrive[member] = cldrive[name][member] end
end

---Runs every kernel of some files on a pool of workers, and gives one record for each kernel, size and
---device, whatever the kernels do. The records have a digest of each output in place of its values.
---@param options cldrive.BatchOptions
---@return cldrive.BatchResult
function cldrive.batch(options) return require("cldrive.internal.batch").run(options) end

---Runs two kernels, or one on two devices or with two sets of build options, on identical inputs.
---@param options cldrive.CompareOptions
---@return cldrive.Comparison
function cldrive.compare(options) return require("cldrive.internal.compare").run(options) end

---Runs every kernel of some files on every driver and device with identical inputs, and names the odd one out.
---@param options cldrive.VoteOptions
---@return cldrive.VoteResult
function cldrive.vote(options) return require("cldrive.internal.vote").run(options) end

---Makes the source and the launch of a failing record small while the same failure stays, and writes a folder for a
---bug report. It needs C-Vise.
---@param options cldrive.ShrinkOptions
---@return cldrive.ShrinkResult
function cldrive.shrink(options) return require("cldrive.internal.shrink").run(options) end

---Searches a kernel's macros and local sizes for the fastest variant whose results are right.
---@param options cldrive.TuneOptions
---@return cldrive.TuneResult
function cldrive.tune(options) return require("cldrive.internal.tune").run(options) end

---Runs an application, and writes a folder with a record of each kernel that it launches, with its source and data.
---The application shares this process's stdin, stdout and stderr.
---@param options cldrive.CaptureOptions
---@return cldrive.CaptureResult
function cldrive.capture(options) return require("cldrive.internal.capture").run(options) end

---Runs a kernel with counting, and times its plain build. The record has `counts` and `performance`, and prints as
---[the report](explain.md). A kernel that fails gets the record of a run.
---@param options cldrive.ExplainOptions
---@return cldrive.Record
function cldrive.explain(options) return require("cldrive.internal.explain").run(options) end

---Raises unless `statement` holds.
---@param statement any
---@param kind opencl.ErrorKind|fun(...): any The kind of error, or a function that makes the error from `...`.
---@param ... any For a kind: the message, and what string.format needs for it.
function cldrive.assert_or_raise(statement, kind, ...)
  if statement then return end
  if type(kind) == "function" then error(kind(...), 0) end

  check.type(kind, "string", "the kind of error")
  if select("#", ...) > 1 then check.fail(kind, ...) end
  check.fail(kind, "%s", tostring(... or "assertion failed"))
end

return cldrive
