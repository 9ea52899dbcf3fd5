-- The record of a run. docs/records.md is its definition.
local core = require "opencl.core"
local launch = require "cldrive.internal.engine.launch"
local plans = require "cldrive.internal.plan"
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
---@field transferred_bytes? integer Both ways, for one run.
---@field local_mem_size? integer What the kernel declares, in bytes.
---@field private_mem_size? integer
---@field printf? string What the kernel printed.
---@field notes? string[] What else the user should know, such as the flags that `fit` chose.
---@field overruns? opencl.Overrun[]
---@field findings? opencl.Finding[] What Oclgrind reported.
---@field options table The options that the plan does not hold.
---@field plan cldrive.Plan Without `args`, and only about the source, where no launch was planned.
---@field args cldrive.RecordArg[]

---@class cldrive.RecordArg
---@field name string
---@field type string
---@field space "private"|"global"|"local"|"constant"
---@field count integer
---@field shape? integer[] Of an image.
---@field changed? integer How many elements differ from the input.
---@field digest? string Of the values.
---@field values? opencl.Array|string[] After the run. A sampler has its description.

local records = { FORMAT = 1 }

---The options that a record keeps: those about running, and where there is no plan those that make one.
records.RUN_OPTIONS = "timeout runs guard check sanitize"
records.PLAN_OPTIONS = "size generator scalar_val args gsize lsize fit"

local KEY_ORDER = { "format", "name", "file", "kernel", "device", "platform", "driver", "outcome", "message", "stage",
  "refused_by", "seed", "gsize", "lsize", "build_ns", "kernel_ns", "kind", "type", "space", "count", "shape", "changed",
  "digest" }

---A record as `core.json_encode` should see it.
---@param record cldrive.Record
---@return table
function records.for_json(record)
  -- Readers may count on these keys, even where a run ended before they were known.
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

-- Inputs may be given by position, but the keys of a JSON object are text.
local function with_text_keys(map)
  local copy = {}
  for key, value in pairs(map) do copy[tostring(key)] = value end
  return copy
end

---Where a crash or a timeout happened. Other outcomes have no stage.
---@param built cldrive.Program
---@param verdict cldrive.StepResult
---@return ("build"|"run")?
local function stage_of(built, verdict)
  if verdict.outcome ~= "CRASH" and verdict.outcome ~= "TIMEOUT" then return nil end
  if verdict == built.failure then return "build" end
  if verdict.error and verdict.error.in_compiler then return "build" end
  return "run"
end

---@param built cldrive.Program
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions
---@param verdict cldrive.StepResult
---@return cldrive.Record
local function create(built, plan, settings, verdict)
  local device, err = built.device or {}, verdict.error or {}
  local facts = built.facts and built.facts[plan.kernel] or {}
  local gsize, lsize = plan.gsize or settings.gsize or sizes.USUAL_GLOBAL_SIZE, plan.lsize or settings.lsize
  local options = {}
  for name in (records.RUN_OPTIONS .. " " .. (plan.args and "" or records.PLAN_OPTIONS)):gmatch("%S+") do
    options[name] = plans.copy(settings[name])
  end
  options.args = options.args and with_text_keys(options.args)
  return {
    format = records.FORMAT, file = plan.file, kernel = plan.kernel,
    device = device.name, platform = device.platform, driver = device.driver_version,
    outcome = verdict.outcome, message = verdict.message, log = err.log, status = err.status,
    stage = stage_of(built, verdict), refused_by = verdict.refused_by,
    seed = plan.seed, gsize = sizes.three(gsize), lsize = lsize and sizes.three(lsize),
    build_ns = built.build_ns or 0, kernel_ns = {},
    local_mem_size = facts.local_mem_size, private_mem_size = facts.private_mem_size,
    options = options, plan = plans.copy(plan), args = {},
  }
end

---The record of a kernel, or of a whole file, that never got as far as a plan.
---@param built cldrive.Program
---@param kernel string?
---@param settings cldrive.RunOptions
---@param verdict cldrive.StepResult
---@return cldrive.Record
function records.of_failure(built, kernel, settings, verdict)
  local plan = plans.copy(built.origin)
  plan.kernel, plan.seed = kernel --[[@as string]], settings.seed
  return create(built, plan, settings, verdict)
end

---@param recipe cldrive.Recipe
---@param parameter cldrive.KernelArg
---@return cldrive.RecordArg
local function describe(recipe, parameter)
  local named = recipe.kind == "image" or recipe.kind == "sampler" or not parameter.type
  return { name = recipe.name, type = named and parameter.type_name or recipe.type, space = parameter.address_space,
    count = recipe.count or 1, shape = plans.copy(recipe.shape) }
end

---@param built cldrive.Program
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions|{ values_only: boolean? } That leaves out `changed` and `digest`.
---@param result cldrive.Launch
---@param verdict cldrive.StepResult That of the launch, or of the checks that followed it.
---@return cldrive.Record
function records.of_launch(built, plan, settings, result, verdict)
  local record, reply = create(built, plan, settings, verdict), result.reply or {}
  for key in ("kernel_ns upload_ns download_ns transferred_bytes overruns findings"):gmatch("%S+") do
    record[key] = reply[key] or record[key]
  end
  record.printf = reply.output ~= "" and reply.output or nil
  record.notes = reply.truncated and { "the kernel printed more than the limit; the rest was dropped" } or nil
  if verdict.outcome == "CRASH" and result.reply and reply.diagnostics ~= "" then record.log = reply.diagnostics end
  local parameters = require("cldrive.internal.engine.program").kernel(built, plan.kernel).args
  for position, recipe in ipairs(plan.args) do
    local arg, output = describe(recipe, parameters[position]), result.outputs and result.outputs[position]
    if output then
      arg.values = output
      if not settings.values_only then
        arg.changed, arg.digest = launch.changed(result, position), core.digest(output)
      end
    elseif result.outputs and recipe.kind == "sampler" then
      arg.values, arg.changed = { require("cldrive.internal.plan.text").format(recipe) }, 0
    end
    record.args[position] = arg
  end
  return record
end

---@param record cldrive.Record
---@param notes string[] They go before those that it has.
function records.add_notes(record, notes)
  for position, note in ipairs(notes) do
    record.notes = record.notes or {}
    table.insert(record.notes, position, note)
  end
end

---The arrays that a run left, as `cldrive.save` takes them.
---@param record cldrive.Record
---@return { name: string, array: opencl.Array, shape?: integer[] }[]
function records.outputs(record)
  local outputs = {}
  for _, arg in ipairs(record.args) do
    if type(arg.values) == "userdata" then
      outputs[#outputs + 1] = { name = arg.name, array = arg.values, shape = arg.shape }
    end
  end
  return outputs
end

return records
