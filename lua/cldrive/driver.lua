-- Running a kernel from Lua: over inputs of your own with `drive`, or as the command does with `run`.
local core = require "opencl.core"
local check = require "opencl.check"
local call = require "cldrive.internal.driver.call"
local engine = require "cldrive.internal.engine"
local launch = require "cldrive.internal.engine.launch"
local options = require "cldrive.internal.options"
local planner = require "cldrive.internal.plan.planner"
local programs = require "cldrive.internal.engine.program"
local sessions = require "cldrive.internal.engine.session"

---@class cldrive.driver
local driver = { NDRange = require "cldrive.internal.driver.ndrange" }

-- The record keeps the inputs for a replay, whatever the caller does with them next.
local function detach_inputs(record)
  for _, recipe in ipairs(record.plan.args or {}) do
    if check.class_of(recipe.values) == "Array" then recipe.values = recipe.values:copy() end
  end
  return record
end

---Builds and runs a kernel as the command does, and returns the record whatever the kernel does.
---Raises only for a bad option, for a missing device or other trouble with the machine, and where the
---source has several kernels and `kernel` names none of them.
---@param given cldrive.RunOptions
---@return cldrive.Record
function driver.run(given)
  local settings = options.resolve(options.run, given)
  local session <close> = sessions.open(settings)
  local record = engine.run(engine.build(session, settings), settings.kernel, settings)
  return engine.save_and_profile(detach_inputs(record), settings)
end

---@class cldrive.DriveOptions
---@field timeout? number Seconds for building and running; 0 or less is for ever.
---@field optimizations? boolean False builds with `-cl-opt-disable`.
---@field profiling? boolean Print the times of the transfers and the kernel.
---@field debug? boolean Print the device and the compiler's log.
---@field kernel? string Which one, where the source has several.
---@field defines? string[]|table<string, string|number|boolean>
---@field include_dirs? string[]
---@field build_options? string
---@field guard? boolean False stops looking for overruns.
---@field cache? boolean False neither reads nor writes the cache of built programs.

local DRIVE_OPTIONS = options.join(call.options, options.select(options.run, "guard"))

---Runs a kernel in a worker, over inputs that it leaves untouched. Raises `syntax` or `build`, `lookup`
---unless there is one kernel, `type` or `value` for inputs and sizes that cannot work, `timeout`, and
---`crash`, which an access out of bounds is too.
---@param env cldrive.Env
---@param src string|table OpenCL C, or a tree from `opencl.ir`.
---@param inputs (opencl.Array|table|number|lightuserdata)[] One for each argument but local memory and samplers.
---@param gsize cldrive.NDRange|integer[]|integer
---@param lsize cldrive.NDRange|integer[]|integer
---@param given? cldrive.DriveOptions
---@return opencl.Array[] outputs What each input holds afterwards; `cl.null` stays as it is.
function driver.drive(env, src, inputs, gsize, lsize, given)
  local settings = call.settings(env, src, options.resolve(DRIVE_OPTIONS, given))
  local session <close> = sessions.open(settings)
  local built = engine.build(session, settings)
  call.raise(built.failure)
  local kernel = programs.kernel(built, settings.kernel)
  call.add_launch(settings, kernel, inputs, gsize, lsize)
  local plan = planner.make(built, kernel, settings)
  local result = launch.run(built, plan, settings)
  if result.reply then core.write("messages", result.reply.output) end
  if not result.outputs then call.raise(result, result.reply and result.reply.overruns) end
  if settings.profiling then require("cldrive.internal.record.report").times(result.reply) end
  local outputs = {}
  for position, recipe in ipairs(plan.args) do
    outputs[#outputs + 1] = recipe.kind == "null" and core.null or result.outputs[position]
  end
  return outputs
end

---Repeats the run that a record describes, and returns the new record, whose `notes` say what has changed.
---@param record cldrive.Record|string A record, or its JSON.
---@param given? cldrive.RunOptions Options about the device, running and output, in place of the record's.
---@return cldrive.Record
function driver.replay(record, given)
  local replay, reader = require "cldrive.internal.replay", require "cldrive.internal.record.reader"
  local session <close> = sessions.open(options.resolve(replay.options, given))
  return replay.run(session, reader.check(type(record) == "string" and core.json_decode(record) or record), given or {})
end

---A record as one line of JSON, as `--format json` prints it.
---@param record cldrive.Record
---@return string
function driver.to_json(record) return require("cldrive.internal.record").to_json(check.type(record, "table", "the record")) end

return driver
