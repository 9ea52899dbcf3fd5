-- Adds to a parsed source's kernels and parameters the fields and the printed form that `cldrive` documents.

local signature = {}

---A kernel's parameter. It prints as its declaration: `global float * a`.
---@class cldrive.KernelArg: opencl.Parameter
---@field typename string The same as `type_name`.
---@field is_pointer boolean
---@field is_vector boolean Whether the value or the pointee is a vector, even through a typedef.
---@field vector_width integer 1 for a type that is not a vector.
local KernelArg = { __name = "KernelArg" }

function KernelArg:__tostring() return self.declaration end

local function declarations(list)
  local texts = {}
  for position, arg in ipairs(list) do texts[position] = tostring(arg) end
  return table.concat(texts, ", ")
end

local ArgList = { __tostring = function(list) return "[" .. declarations(list) .. "]" end }

---A kernel's signature. It prints as `name(declarations)`.
---@class cldrive.Kernel: opencl.Signature
---@field args cldrive.KernelArg[]
local Kernel = {}

function Kernel:__tostring() return ("%s(%s)"):format(self.name, declarations(self.args)) end

---The kernels of a source that this process or a worker has parsed. They are changed in place.
---@param source opencl.Source
---@return cldrive.Kernel[]
function signature.kernels(source)
  local kernels = source.kernels --[[@as cldrive.Kernel[] ]]
  for _, kernel in ipairs(kernels) do
    for _, arg in ipairs(kernel.args) do
      arg.typename = arg.type_name
      arg.is_pointer = arg.kind == "pointer"
      arg.is_vector = arg.type ~= nil and arg.type.kind == "vector"
      arg.vector_width = arg.is_vector and arg.type.count or 1
      setmetatable(arg, KernelArg)
    end
    setmetatable(kernel.args, ArgList)
    setmetatable(kernel, Kernel)
  end
  return kernels
end

return signature
