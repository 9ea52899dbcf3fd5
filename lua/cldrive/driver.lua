-- Running a kernel from Lua: over inputs of your own with `drive`, or as the command does with `run`.
local core = require "opencl.core"
local check = require "opencl.check"
local call = require "cldrive.internal.driver.call"
local engine = require "cldrive.internal.engine"
local launch = require "cldrive.internal.engine.launch"
local operand = require "cldrive.internal.replay.operand"
local options = require "cldrive.internal.options"
local planner = require "cldrive.internal.plan.planner"
local programs = require "cldrive.internal.engine.program"
local records = require "cldrive.internal.record"
local sessions = require "cldrive.internal.engine.session"

---@class cldrive.driver
local driver = { NDRange = require "cldrive.internal.driver.ndrange" }

---Gives the record its own copies of the caller's arrays, so that it still replays after the caller changes them.
---@param record cldrive.Record
local function copy_inputs(record)
  for _, recipe in ipairs(record.plan.args or {}) do
    if check.class_of(recipe.values) == "Array" then recipe.values = recipe.values:copy() end
  end
end

---Builds and runs a kernel as the command does, and returns the record whatever the kernel does.
---Raises only for a bad option, for a missing device or other trouble with the machine, and where the
---source has several kernels and `kernel` names none of them.
---@param given cldrive.RunOptions
---@return cldrive.Record
function driver.run(given)
  local settings = operand.resolve(options.run, given)
  local session <close> = sessions.open(settings)
  local built = engine.build(session, settings)

  local record = engine.run(built, settings.kernel, settings)
  copy_inputs(record)
  return engine.save_and_profile(record, settings)
end

---Runs a kernel in a worker, over inputs that it leaves untouched. Raises `syntax` or `build` for a source that
---does not build, `lookup` unless there is one kernel, `type` or `value` for inputs and sizes that cannot work,
---`timeout`, and `crash` for a crash or an access out of bounds.
---@param env cldrive.Env
---@param src string|table OpenCL C, or a tree from `opencl.ir`.
---@param inputs (opencl.Array|table|number|lightuserdata)[] One for each argument but local memory and samplers.
---@param gsize cldrive.NDRange|integer[]|integer
---@param lsize cldrive.NDRange|integer[]|integer
---@param given? cldrive.DriveOptions
---@return opencl.Array[] outputs What each input holds afterwards; `cl.null` stays as it is.
function driver.drive(env, src, inputs, gsize, lsize, given)
  local settings = call.settings(env, src, options.resolve(call.drive_options, given))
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
    if recipe.kind == "null" then
      table.insert(outputs, core.null)
    elseif result.outputs[position] then
      table.insert(outputs, result.outputs[position])
    end
  end
  return outputs
end

---Repeats the run that a record describes, and returns the new record, whose `notes` say what has changed.
---@param record cldrive.Record|string A record, or its JSON.
---@param given? cldrive.RunOptions Options about the device, running and output, in place of the record's.
---@return cldrive.Record
function driver.replay(record, given)
  local reader = require "cldrive.internal.record.reader"
  local replay = require "cldrive.internal.replay"
  local session <close> = sessions.open(options.resolve(replay.options, given))

  if type(record) == "string" then record = core.json_decode(record) end
  record = reader.check(record)
  reader.locate_files(record, "")
  return (replay.run(session, record, given or {}))
end

---A record as one line of JSON, as `--format json` prints it.
---@param record cldrive.Record
---@return string
function driver.to_json(record) return records.to_json(check.type(record, "table", "the record")) end

return driver
