-- What `drive` and `emit_c` share: their parameters, and raising where `run` would return a record.
local core = require "opencl.core"
local check = require "opencl.check"
local kinds = require "cldrive.internal.options.kinds"
local options = require "cldrive.internal.options"

local call = {}

---The options that both take.
call.options = options.select(options.run,
  "timeout optimizations profiling debug kernel defines include_dirs build_options cache")

---@param env cldrive.Env
---@param src string|table
---@param given table Options that have been checked.
---@return cldrive.RunOptions
function call.settings(env, src, given)
  local settings = options.resolve(options.run, given)
  settings.platform = check.type(check.type(env, "table", "the environment").platform, "string", "its platform")
  settings.device = check.type(env.id or env.device, "string", "the environment's device")
  settings.source = kinds.source.check(src, "the source")
  if not settings.source:find("%S") then check.fail("lookup", "the source defines no kernel") end
  return settings
end

---Adds a launch to the settings. Local memory takes no input, and nor does a sampler.
---@param settings cldrive.RunOptions
---@param kernel cldrive.Kernel
---@param inputs any
---@param gsize any
---@param lsize any
function call.add_launch(settings, kernel, inputs, gsize, lsize)
  settings.gsize, settings.lsize = kinds.sizes.check(gsize, "gsize"), kinds.sizes.check(lsize, "lsize")
  local names, positions = {}, {}
  for position, parameter in ipairs(kernel.args) do
    if parameter.address_space ~= "local" and parameter.kind ~= "sampler" then
      names[#names + 1], positions[#positions + 1] = parameter.name, position
    end
  end
  -- In `{ cl.load_array(path) }`, the array's shape follows it.
  if #check.type(inputs, "table", "the inputs") > #names and #inputs <= #names + 2 then
    inputs = { core.without_shape(table.unpack(inputs)) }
  end
  if #inputs ~= #names then
    check.fail("value", "kernel %s takes %d input%s (%s), but got %d", kernel.name, #names, #names == 1 and "" or "s",
      table.concat(names, ", "), #inputs)
  end
  settings.args = {}
  for index, position in ipairs(positions) do
    local input = inputs[index]
    if input ~= core.null then check.type(input, "number|table|Array|Value", "the input for " .. names[index]) end
    settings.args[position] = input
  end
end

---Raises a failure, if there is one.
---@param failure cldrive.StepResult?
---@param overruns? opencl.Overrun[] Their own messages suggest no flags, which these functions do not have.
function call.raise(failure, overruns)
  if not failure then return end
  if failure.error then error(failure.error) end
  local kind = failure.outcome == "NO_KERNELS_IN_PROGRAM" and "lookup" or "crash"
  local message = (overruns and overruns[1] or failure).message
  error(core.make_error { kind = kind, message = message, outcome = failure.outcome })
end

return call
