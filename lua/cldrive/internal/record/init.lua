-- Makes the record of a run, and writes it as JSON. docs/records.md defines its keys.
local core = require "opencl.core"
local options = require "cldrive.internal.options"
local plans = require "cldrive.internal.plan"
local recipe_text = require "cldrive.internal.plan.text"
local sizes = require "cldrive.internal.plan.sizes"

---What became of one kernel on one device, and all that repeating it needs.
---@class cldrive.Record
---@field format integer The version of this layout: 1.
---@field file? string
---@field kernel? string
---@field device? string
---@field platform? string
---@field driver? string The driver's version.
---@field outcome cldrive.Outcome
---@field message string Empty where the kernel passed.
---@field stage? "build"|"run" Where a `CRASH` or a `TIMEOUT` happened.
---@field refused_by? "driver"|"libclang"|"cldrive" Who refused a source that does not build.
---@field log? string The compiler's output, where the build failed.
---@field status? integer How a crashed worker ended: its exit status, or minus the signal.
---@field seed integer
---@field gsize integer[]
---@field lsize? integer[]
---@field build_ns integer
---@field kernel_ns integer[] One for each timed run.
---@field upload_ns? integer
---@field download_ns? integer
---@field host_clock? boolean True if the times are the host's, because the device's timer is false.
---@field transferred_bytes? integer Both ways, for one run.
---@field local_mem_size? integer What the kernel declares, in bytes.
---@field private_mem_size? integer
---@field printf? string What the kernel printed.
---@field notes? string[] What else the user should know, such as the flags that `fit` chose.
---@field overruns? opencl.Overrun[]
---@field findings? opencl.Finding[] What Oclgrind reported, or the fault that `check_bounds` found.
---@field mismatches? cldrive.Mismatch[] Where the results differ from the expected ones, or from a search's reference.
---@field captured? cldrive.Captured In a record that `cldrive capture` wrote.
---@field options table The options that the plan does not hold.
---@field plan cldrive.Plan Where no launch was planned, it describes only the source and has no `args`.
---@field args cldrive.RecordArg[]

---One argument of the kernel in a record.
---@class cldrive.RecordArg
---@field name string
---@field type string
---@field space "private"|"global"|"local"|"constant"
---@field count integer
---@field shape? integer[] Of an image.
---@field image_format? cldrive.ImageFormat Of an image, unless it is RGBA of 32 bits.
---@field changed? integer How many elements differ from the input.
---@field digest? string Of the values.
---@field values? opencl.Array|string[] After the run. A sampler has its description.

local records = { FORMAT = 1 }

records.HOST_CLOCK_NOTE = "the device's timer is false, so the times are by the host's clock, and include the launch"

-- These members of a worker's reply go into the record unchanged.
local REPLY_KEYS = { "kernel_ns", "upload_ns", "download_ns", "host_clock", "transferred_bytes", "overruns",
  "findings" }

-- In every JSON object of a record, these keys come first and in this order.
local KEY_ORDER = { "format", "name", "file", "kernel", "device", "platform", "driver", "outcome", "message", "stage",
  "refused_by", "seed", "gsize", "lsize", "build_ns", "kernel_ns", "kind", "type", "space", "count", "shape", "changed",
  "digest" }

---A shallow copy of a record that is ready for `core.json_encode`, also as part of a larger table.
---@param record cldrive.Record
---@return table
function records.for_json(record)
  -- These keys are always written, as null where the run ended before they were known.
  local whole = { file = core.json_null, kernel = core.json_null, device = core.json_null, lsize = core.json_null }
  for key, value in pairs(record) do whole[key] = value end
  return setmetatable(whole, { __jsonorder = KEY_ORDER })
end

---A record as one line of JSON, without the newline.
---@param record cldrive.Record
---@param write? fun(piece: string) Takes the text piece by piece, in place of the result.
---@return string
function records.to_json(record, write)
  return core.json_encode(records.for_json(record), { order = KEY_ORDER, write = write })
end

---The `options` of a record.
---@param settings cldrive.RunOptions
---@param plan cldrive.Plan
---@return table
local function recorded_options(settings, plan)
  local recorded = plans.copy(options.for_record(settings, plan.args ~= nil))

  -- Arguments may be named by position, but the keys of a JSON object must be text.
  for _, name in ipairs { "args", "expect" } do
    local by_text = recorded[name] and {}
    for key, value in pairs(recorded[name] or {}) do by_text[tostring(key)] = value end
    recorded[name] = by_text
  end
  return recorded
end

---Where a crash or a timeout happened. Other outcomes have no stage.
---@param built cldrive.Program
---@param result cldrive.StepResult
---@return ("build"|"run")?
local function stage_of(built, result)
  if result.outcome ~= "CRASH" and result.outcome ~= "TIMEOUT" then return nil end
  if result == built.failure then return "build" end
  if result.error and result.error.in_compiler then return "build" end
  return "run"
end

---The part of a record that does not depend on a launch.
---@param built cldrive.Program
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions
---@param result cldrive.StepResult
---@return cldrive.Record
local function create(built, plan, settings, result)
  local device, err = built.device or {}, result.error or {}
  local facts = (built.facts or {})[plan.kernel] or {}
  local gsize = plan.gsize or settings.gsize or sizes.USUAL_GLOBAL_SIZE
  local lsize = not plan.auto_lsize and (plan.lsize or settings.lsize) or nil

  return {
    format = records.FORMAT, file = plan.file, kernel = plan.kernel,
    device = device.name, platform = device.platform, driver = device.driver_version,
    outcome = result.outcome, message = result.message, log = err.log, status = err.status,
    stage = stage_of(built, result), refused_by = result.refused_by,
    seed = plan.seed, gsize = sizes.three(gsize), lsize = lsize and sizes.three(lsize),
    build_ns = built.build_ns or 0, kernel_ns = {},
    local_mem_size = facts.local_mem_size, private_mem_size = facts.private_mem_size,
    options = recorded_options(settings, plan), plan = plans.copy(plan), args = {},
  }
end

---The record of a kernel, or of a whole file, that failed before a launch was planned.
---@param built cldrive.Program
---@param kernel string?
---@param settings cldrive.RunOptions
---@param failure cldrive.StepResult
---@return cldrive.Record
function records.of_failure(built, kernel, settings, failure)
  local plan = plans.copy(built.origin)
  plan.kernel, plan.seed = kernel --[[@as string]], settings.seed
  return create(built, plan, settings, failure)
end

---An argument of a record, without its values.
---@param recipe cldrive.Recipe
---@param parameter cldrive.KernelArg
---@return cldrive.RecordArg
function records.describe_argument(recipe, parameter)
  local type = recipe.type
  if recipe.kind == "image" or recipe.kind == "sampler" or not parameter.type then type = parameter.type_name end
  return { name = recipe.name, type = type, space = parameter.address_space, count = recipe.count or 1,
    shape = plans.copy(recipe.shape), image_format = plans.copy(recipe.format) }
end

---Adds the times, the faults and the printed text from a worker's reply to a record.
---@param record cldrive.Record
---@param reply opencl.WorkerReply
local function add_reply(record, reply)
  for _, key in ipairs(REPLY_KEYS) do
    if reply[key] then record[key] = reply[key] end
  end
  if reply.output ~= "" then record.printf = reply.output end
  if reply.truncated then record.notes = { "the kernel printed more than the limit; the rest was dropped" } end
  if reply.host_clock then records.add_notes(record, { records.HOST_CLOCK_NOTE }) end
  if record.outcome == "CRASH" and reply.diagnostics ~= "" then record.log = reply.diagnostics end
end

---The record of a kernel whose launch was planned and tried.
---@param built cldrive.Program
---@param kernel cldrive.Kernel
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions
---@param launch cldrive.Launch
---@param failure cldrive.StepResult? From the checks that followed the launch. It replaces the launch's outcome.
---@return cldrive.Record
function records.of_launch(built, kernel, plan, settings, launch, failure)
  local record = create(built, plan, settings, failure or launch)
  if launch.reply then add_reply(record, launch.reply) end

  for position, recipe in ipairs(plan.args) do
    local arg = records.describe_argument(recipe, kernel.args[position])
    local output = launch.outputs and launch.outputs[position]
    if output then
      arg.values = output
      if not settings.values_only then
        arg.changed, arg.digest = launch.inputs[position]:changed(output), core.digest(output)
      end
    elseif launch.outputs and recipe.kind == "sampler" then
      arg.values, arg.changed = { recipe_text.format(recipe) }, 0
    end
    record.args[position] = arg
  end
  return record
end

---Puts notes before those that a record already has.
---@param record cldrive.Record
---@param notes string[]
function records.add_notes(record, notes)
  for position, note in ipairs(notes) do
    record.notes = record.notes or {}
    table.insert(record.notes, position, note)
  end
end

---The arguments' arrays after the run, in the form that `cldrive.save` takes.
---@param record cldrive.Record
---@return cldrive.Output[]
function records.outputs(record)
  local outputs = {}
  for _, arg in ipairs(record.args) do
    if type(arg.values) == "userdata" then
      outputs[#outputs + 1] = { name = arg.name, array = arg.values, shape = arg.shape, format = arg.image_format }
    end
  end
  return outputs
end

return records
