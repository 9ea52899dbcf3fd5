-- Running one plan on a worker.
local core = require "opencl.core"
local outcome = require "cldrive.internal.record.outcome"
local programs = require "cldrive.internal.engine.program"
local recipes = require "cldrive.internal.plan.recipe"
local sizes = require "cldrive.internal.plan.sizes"

---@class cldrive.Launch: cldrive.StepResult
---@field reply? opencl.WorkerReply Unless the plan never reached the worker.
---@field plan? cldrive.Plan Where the kernel passed.
---@field inputs? table<integer, opencl.Array> Likewise, by position; local memory and samplers have none.
---@field outputs? table<integer, opencl.Array> Likewise. A value's is a copy of its input.

---@class opencl.Error
---@field in_compiler? boolean From `cldrive`: a launch failed in the driver's compiler, before the kernel ran.

local launch = {}

---@param built cldrive.Program
---@param plan cldrive.Plan
---@param inputs table<integer, opencl.Array> Filled here.
---@return opencl.WorkerRequest
local function make_request(built, plan, inputs)
  local kernel, request = programs.kernel(built, plan.kernel), programs.request(built, "run")
  sizes.check_memory(plan, kernel, built.device)
  request.kernel, request.args = plan.kernel, {}
  request.gsize = table.move(plan.gsize, 1, plan.dimensions, 1, {})
  request.lsize = table.move(plan.lsize, 1, plan.dimensions, 1, {})
  for position, recipe in ipairs(plan.args) do
    inputs[position] = recipes.array(recipe, kernel.args[position], plan.seed, position)
    request.args[position] = recipes.argument(recipe, kernel.args[position], inputs[position])
  end
  return request
end

---@param built cldrive.Program
---@param request opencl.WorkerRequest
---@param timeout number?
---@return opencl.WorkerReply
local function ask(built, request, timeout)
  local seconds
  if timeout and timeout ~= 0 then
    -- The timeout covers the build and one execution.
    seconds = math.max(timeout - built.seconds, 1e-3) * ((request.runs or 0) + 1)
  end

  local reply = built.session:ask(request, seconds)
  if not reply.error then return reply end

  -- A new worker builds the program again, and POCL runs its compiler once more at the first launch.
  local in_compiler = reply.stage == "building" or reply.stage == "compiling"
  if timeout and reply.error.kind == "timeout" then
    local who = in_compiler and "the driver's compiler, or its set-up for kernel %s," or "kernel %s"
    reply.error = outcome.timeout(who:format(request.kernel), timeout)
  end
  reply.error.in_compiler = in_compiler or nil
  return reply
end

---@param built cldrive.Program
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions
---@param request opencl.WorkerRequest
---@return cldrive.Launch
local function attempt(built, plan, settings, request)
  local reply = ask(built, request, settings.timeout)
  local result = outcome.of_reply(reply, plan, settings) --[[@as cldrive.Launch]]
  local excess = result.outcome == "CL_ERROR"
    and sizes.excess_constant(plan, programs.kernel(built, plan.kernel), built.device)
  if excess then
    result = outcome.of_error(core.make_error { kind = "value", message = excess }) --[[@as cldrive.Launch]]
  end
  result.reply = reply
  return result
end

---Runs a plan, and returns what became of it whatever the kernel does. With `runs`, that first run is
---the warm-up of the timed ones.
---@param built cldrive.Program
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions Of which `timeout`, `guard`, `sanitize` and `runs` count.
---@param extra? table More fields for the request.
---@return cldrive.Launch
function launch.run(built, plan, settings, extra)
  local inputs = {}
  local made, request = pcall(make_request, built, plan, inputs)
  if not made then return outcome.of_error(request) --[[@as cldrive.Launch]] end
  request.guard = settings.guard
  for key, value in pairs(extra or {}) do request[key] = value end
  local result = attempt(built, plan, settings, request)
  if settings.runs and result.outcome == "PASS" then
    for _, array in pairs(result.reply.outputs) do array:release() end
    request.runs = settings.runs
    result = attempt(built, plan, settings, request)
  end
  if result.outcome == "PASS" then
    result.plan, result.inputs, result.outputs = plan, inputs, {}
    for position, input in pairs(inputs) do
      result.outputs[position] = result.reply.outputs[position] or input:copy()
    end
  end
  return result
end

---Frees a launch's memory now, where the collector might let several pile up.
---@param result cldrive.Launch
function launch.discard(result)
  for _, array in pairs(result.outputs or {}) do array:release() end
  for position, array in pairs(result.inputs or {}) do
    -- Listed values may be the user's own array.
    if result.plan.args[position].generator then array:release() end
  end
end

---How many of an argument's elements the kernel changed.
---@param result cldrive.Launch Of a kernel that passed.
---@param position integer
---@return integer
function launch.changed(result, position)
  return result.inputs[position]:changed(result.outputs[position])
end

return launch
