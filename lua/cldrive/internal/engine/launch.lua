-- Runs one plan on a worker: makes the inputs, sends the request, and collects the outputs.
local core = require "opencl.core"
local aliases = require "cldrive.internal.plan.aliases"
local oclgrind = require "cldrive.internal.engine.oclgrind"
local outcome = require "cldrive.internal.record.outcome"
local programs = require "cldrive.internal.engine.program"
local recipes = require "cldrive.internal.plan.recipe"
local sizes = require "cldrive.internal.plan.sizes"

---What became of one run of a plan. `plan`, `inputs` and `outputs` are set only where the kernel passed.
---@class cldrive.Launch: cldrive.StepResult
---@field reply? opencl.WorkerReply Nil where the plan never reached the worker.
---@field plan? cldrive.Plan
---@field counts? opencl.Counts Of a counting build that passed.
---@field inputs? table<integer, opencl.Array> By position. Local memory and samplers have none.
---@field outputs? table<integer, opencl.Array> By position. That of a scalar is a copy of its input.

---@class opencl.Error
---@field in_compiler? boolean From `cldrive`: a launch failed in the driver's compiler, before the kernel ran.

local launch = {}

-- The time that a run gets when the build has already used up the whole timeout.
local MIN_SECONDS = 1e-3

---@param built cldrive.Program
---@param plan cldrive.Plan
---@return opencl.WorkerRequest request
---@return table<integer, opencl.Array> inputs
local function make_request(built, plan)
  local kernel = programs.kernel(built, plan.kernel)
  sizes.check_memory(plan, kernel, built.device)

  local request = programs.request(built, "run")
  request.kernel, request.args = plan.kernel, {}
  request.gsize = table.move(plan.gsize, 1, plan.dimensions, 1, {})
  if not plan.auto_lsize then request.lsize = table.move(plan.lsize, 1, plan.dimensions, 1, {}) end
  if plan.offset then request.offset = table.move(plan.offset, 1, plan.dimensions, 1, {}) end
  aliases.fit_to_owners(plan, kernel)

  local inputs = {}
  for position, recipe in ipairs(plan.args) do
    local parameter = kernel.args[position]
    if recipe.same_as then
      request.args[position] = aliases.argument(plan, recipe, parameter)
    else
      inputs[position] = recipes.array(recipe, parameter, plan.seed, position)
      request.args[position] = recipes.argument(recipe, parameter, inputs[position])
    end
  end
  return request, inputs
end

---Sends a request with its time limit. An error in the reply is marked if it happened in the driver's compiler.
---@param built cldrive.Program
---@param request opencl.WorkerRequest
---@param timeout number?
---@return opencl.WorkerReply
local function send(built, request, timeout)
  local seconds
  if timeout and timeout ~= 0 then
    -- The timeout covers the build and one run, so the warm-up and each timed run get what the build has left.
    seconds = math.max(timeout - built.seconds, MIN_SECONDS) * ((request.runs or 0) + 1)
  end

  local reply = built.session:ask(request, seconds)
  if not reply.error then return reply end

  -- A run can fail in the compiler: a restarted worker builds again, and POCL also compiles at the first launch.
  local in_compiler = reply.stage == "building" or reply.stage == "compiling"
  if timeout and reply.error.kind == "timeout" then
    local who = in_compiler and "the driver's compiler, or its set-up for kernel %s," or "kernel %s"
    reply.error = outcome.timeout(who:format(request.kernel), timeout)
  end
  reply.error.in_compiler = in_compiler or nil
  return reply
end

---Sends a request, and finds the outcome from the reply.
---@param built cldrive.Program
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions
---@param request opencl.WorkerRequest
---@return cldrive.Launch
local function attempt(built, plan, settings, request)
  local reply = send(built, request, settings.timeout)
  if built.device.simulator then oclgrind.explain_refusal(request, reply) end
  local result = outcome.of_reply(reply, plan, settings) --[[@as cldrive.Launch]]

  -- A driver gives an unclear error for too much constant memory, so that cause is looked for here.
  if result.outcome == "CL_ERROR" then
    local excess = sizes.excess_constant(plan, programs.kernel(built, plan.kernel), built.device)
    if excess then
      result = outcome.of_error(core.make_error { kind = "value", message = excess }) --[[@as cldrive.Launch]]
    end
  end

  result.reply = reply
  return result
end

---Runs a plan, and returns what became of it whatever the kernel does. With `runs`, the plan is first
---run once as a warm-up, and is timed only if that passes. A checked run comes before both, and they use the plain
---build.
---@param built cldrive.Program
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions Only `timeout`, `guard`, `sanitize`, `fit` and `runs` are used.
---@param extra? table More fields for the request.
---@return cldrive.Launch
function launch.run(built, plan, settings, extra)
  local made, request, inputs = pcall(make_request, built, plan)
  if not made then return outcome.of_error(request) --[[@as cldrive.Launch]] end
  request.guard = settings.guard
  if settings.runs then request.warm_up = true end
  for key, value in pairs(extra or {}) do request[key] = value end

  local result = attempt(built, plan, settings, request)
  local counts = result.reply.counts
  local function repeat_if_passed()
    if result.outcome ~= "PASS" then return end
    for _, array in pairs(result.reply.outputs) do array:release() end
    result = attempt(built, plan, settings, request)
  end

  if settings.runs and request.check_bounds then
    request.pause_checks = true
    repeat_if_passed()
  end
  if settings.runs then
    request.runs, request.warm_up = settings.runs, nil
    repeat_if_passed()
  end

  if result.outcome == "PASS" then
    result.plan, result.inputs, result.outputs, result.counts = plan, inputs, {}, counts
    for position, input in pairs(inputs) do
      result.outputs[position] = result.reply.outputs[position] or input:copy()
    end

    local kernel = programs.kernel(built, plan.kernel)
    aliases.add_arrays(plan, kernel, result.inputs)
    aliases.add_arrays(plan, kernel, result.outputs)
  end
  return result
end

---Frees a launch's arrays now. The garbage collector might keep those of several launches alive at once.
---@param result cldrive.Launch
function launch.discard(result)
  for _, array in pairs(result.outputs or {}) do array:release() end
  for position, array in pairs(result.inputs or {}) do
    -- Only generated inputs are freed, because any other may be the user's own array.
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
