-- Inputs for a kernel, made from what its source declares.
local check = require "opencl.check"
local args = require "cldrive.args"
local generators = require "cldrive.internal.options.generators"
local recipes = require "cldrive.internal.plan.recipe"

---@class cldrive.data
local data = {}

---The generators. Each is its own name, so `Generator.ARANGE` and "arange" are the same.
---@enum cldrive.Generator
data.Generator = { ARANGE = "arange", ZEROS = "zeros", ONES = "ones", RAND = "rand", NORMAL = "normal", EDGE = "edge",
  FULL = "full" }

---@class cldrive.DataOptions: cldrive.ParseOptions
---@field scalar_val? number The value of each scalar, in place of the size.
---@field seed? integer For the random generators; 0 by default.

local OPTIONS = { scalar_val = "number", seed = "integer", file = "string", build_options = "string",
  kernel = "string" }

---Makes what the command would give a kernel, as `drive` takes it: an array for each argument but
---local memory and samplers. A buffer has `size` elements, and a scalar has one, whose value is `size`.
---@param src string|table OpenCL C, or a tree from `opencl.ir`.
---@param size integer
---@param data_generator cldrive.Generator|string A name such as "rand", or a range such as "-5..5".
---@param options? cldrive.DataOptions
---@return opencl.Array[]
function data.make_data(src, size, data_generator, options)
  options = check.options(options, OPTIONS)
  size = check.type(size, "integer", "the size")
  local generator = check.type(data_generator, "string", "the generator"):lower()
  if size < 1 then check.fail("value", "the size must be at least 1, not %d", size) end
  if not generators.exists(generator) then
    check.fail("value", "there is no generator '%s'; use %s, or a range such as -5..5", data_generator,
      table.concat(generators.NAMES, ", "))
  end

  local settings = { size = size, scalar_val = options.scalar_val, generator = generator }
  local parse_options = { file = options.file, build_options = options.build_options, kernel = options.kernel }
  local arrays = {}
  for position, parameter in ipairs(args.extract_args(src, parse_options)) do
    if parameter.kind == "pipe" then check.fail("value", "no input can be made for '%s'", parameter.declaration) end
    arrays[#arrays + 1] = recipes.array(recipes.default(parameter, settings), parameter, options.seed or 0, position)
  end
  return arrays
end

return data
