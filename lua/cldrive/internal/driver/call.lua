-- What `cldrive.drive` and `cldrive.emit_c` share: their options, the conversion of their parameters to the settings
-- of a run, and raising an error where `cldrive.run` would return the record of a failure.
local core = require "opencl.core"
local check = require "opencl.check"
local kinds = require "cldrive.internal.options.kinds"
local options = require "cldrive.internal.options"

local call = {}

-- `cl.load_array` returns up to this many values after the array, which describe its shape.
local MAX_SHAPE_VALUES = 2

---What `cldrive.drive` takes.
---@class cldrive.DriveOptions

call.drive_options = options.having(options.run, "drive")

---What `cldrive.emit_c` takes.
---@class cldrive.EmitOptions

call.emit_options = options.join(options.having(options.run, "emit_c"), {
  { name = "compile_only", kind = "switch", help = "only build the source, so that inputs and sizes may be nil" },
  { name = "create_kernel", kind = "switch", help = "with `compile_only`, false leaves out creating the kernel" },
})

---The settings for building `src` on the device `env`.
---@param env cldrive.Env
---@param src string|table
---@param given table Options that have been checked.
---@return cldrive.RunOptions
function call.settings(env, src, given)
  local settings = options.resolve(options.run, given)

  check.type(env, "table", "the environment")
  settings.platform = check.type(env.platform, "string", "its platform")
  settings.device = check.type(env.id or env.device, "string", "the environment's device")
  settings.driver = check.type(env.driver, "string?", "the environment's driver")

  settings.source = kinds.source.check(src, "the source")
  if not settings.source:find("%S") then check.fail("lookup", "the source defines no kernel") end
  return settings
end

---The names and positions of the parameters that take an input: all but local memory and samplers.
---@param kernel cldrive.Kernel
---@return string[] names
---@return integer[] positions
local function input_parameters(kernel)
  local names, positions = {}, {}
  for position, parameter in ipairs(kernel.args) do
    if parameter.address_space ~= "local" and parameter.kind ~= "sampler" then
      table.insert(names, parameter.name)
      table.insert(positions, position)
    end
  end
  return names, positions
end

---Checks the inputs and sizes of a launch, and adds them to the settings.
---@param settings cldrive.RunOptions
---@param kernel cldrive.Kernel
---@param inputs any
---@param gsize any
---@param lsize any
function call.add_launch(settings, kernel, inputs, gsize, lsize)
  settings.gsize = kinds.sizes.check(gsize, "gsize")
  settings.lsize = kinds.sizes.check(lsize, "lsize")

  local names, positions = input_parameters(kernel)
  check.type(inputs, "table", "the inputs")
  -- A list that ends in `cl.load_array(path)` has the array's shape as extra items.
  if #inputs > #names and #inputs <= #names + MAX_SHAPE_VALUES then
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

---Raises a failure as an error, if there is one.
---@param failure cldrive.StepResult?
---@param overruns? opencl.Overrun[] The first one gives the message, since the failure's own suggests command flags.
function call.raise(failure, overruns)
  if not failure then return end
  if failure.error then error(failure.error) end

  local kind = failure.outcome == "NO_KERNELS_IN_PROGRAM" and "lookup" or "crash"
  local message = failure.message
  if overruns and overruns[1] then message = overruns[1].message end
  error(core.make_error { kind = kind, message = message, outcome = failure.outcome })
end

return call
