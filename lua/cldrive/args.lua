-- What a kernel's source says about its arguments. None of this needs a device.
local check = require "opencl.check"
local core = require "opencl.core"
local signature = require "cldrive.internal.engine.signature"

---@class cldrive.args
local args = {}

---The name of numpy's dtype for each scalar type: `NUMPY_TYPES.float` is "float32".
---@type table<string, string>
args.NUMPY_TYPES = {}

---The inverse of `NUMPY_TYPES`: `OPENCL_TYPES.uint8` is "uchar".
---@type table<string, string>
args.OPENCL_TYPES = {}

local SCALARS = { "bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
  "half", "float", "double" }

for _, name in ipairs(SCALARS) do
  local dtype = core.type(name).dtype --[[@as string]]
  args.NUMPY_TYPES[name], args.OPENCL_TYPES[dtype] = dtype, name
  if name:sub(1, 1) == "u" then args.NUMPY_TYPES["unsigned " .. name:sub(2)] = dtype end
end
args.NUMPY_TYPES.unsigned = args.NUMPY_TYPES.uint

---@class cldrive.ParseOptions
---@field file? string The source's path. Messages give it, and includes are looked for beside it.
---@field build_options? string Such as "-DN=4 -I include".
---@field kernel? string Which kernel is meant, where the source has several.

local PARSE_OPTIONS = { file = "string", build_options = "string", kernel = "string" }

---Finds the kernels that a source defines, with their arguments. Macros, includes and typedefs are
---followed. Raises `syntax` or `preprocess`, with the compiler's `log`.
---@param src string|table OpenCL C, or a tree from `opencl.ir`.
---@param options? cldrive.ParseOptions
---@return cldrive.Kernel[]
function args.parse(src, options)
  if type(src) == "table" and src.to_source then src = src:to_source() end
  options = check.options(options, PARSE_OPTIONS)
  local source <close> = core.parse_source(src --[[@as string]],
    { name = options.file, options = options.build_options })
  return signature.kernels(source)
end

---The kernel that the options name or, without a name, the only one. Raises `lookup` otherwise.
---@param src string|table
---@param options? cldrive.ParseOptions
local function find_kernel(src, options)
  local kernels = args.parse(src, options)
  local wanted = options and options.kernel

  local names = {}
  for position, kernel in ipairs(kernels) do
    if kernel.name == wanted or (not wanted and #kernels == 1) then return kernel end
    names[position] = kernel.name
  end

  local listed = table.concat(names, ", ")
  if #names == 0 then
    check.fail("lookup", "the source defines no kernel")
  elseif wanted then
    check.fail("lookup", "the source has no kernel named '%s'; it has %s", wanted, listed)
  end
  check.fail("lookup", "the source defines %d kernels (%s); name one with the option 'kernel'",
    #names, listed)
end

---The arguments of a source's one kernel, in order. Raises `lookup` where there is no kernel or
---more than one, and `value` for a parameter of a type that the host cannot supply.
---@param src string|table OpenCL C, or a tree from `opencl.ir`.
---@param options? cldrive.ParseOptions
---@return cldrive.KernelArg[]
function args.extract_args(src, options)
  local kernel = find_kernel(src, options)
  for _, arg in ipairs(kernel.args) do
    if arg.kind == "other" or (arg.kind == "value" and not arg.type) then
      check.fail("value", "kernel %s: the type of '%s' is unsupported", kernel.name, tostring(arg))
    end
  end
  return kernel.args
end

---The name of a source's one kernel. Raises `lookup` where there is no kernel or more than one.
---@param src string|table OpenCL C, or a tree from `opencl.ir`.
---@param options? cldrive.ParseOptions
---@return string
function args.kernel_name(src, options) return find_kernel(src, options).name end

return args
