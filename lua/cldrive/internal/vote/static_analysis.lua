-- What libclang can tell about a source without running it: its warnings, and the code that a kernel can reach.
local core = require "opencl.core"
local check = require "opencl.check"

local analyses = {}

---Warnings that mean undefined behaviour.
analyses.UNDEFINED = { "uninitialized", "unsequenced", "return-type", "return-stack-address", "integer-overflow" }

-- The macros that a source tests to learn which device or compiler it is on.
local DEVICE_MACROS = { "^cl_%l+_", "^__%w", "^FP_FAST_FMA", "^POCL_" }
-- Those that it may also compute with.
local DEVICE_NUMBERS = { "__OPENCL_[%u_]*VERSION__", "__clang_%l+__", "__GNUC[%u_]*", "FP_ILOGB%w+" }

---@class cldrive.StaticAnalysis
---@field unit opencl.Unit
---@field name string
---@field printed? string|false The source without macros; false if libclang refuses it.
local Analysis = {}
Analysis.__index = Analysis

---Calls one of the parser's functions, and returns nil and the error if the source is not valid.
local function try_parser(parse, text, options)
  local ok, result = pcall(parse, text, options)
  if ok then return result end

  check.raise_if_interrupted(result)
  if not core.is_error(result) then error(result, 0) end
  return nil, result
end

---Returns the errors in the source when some warnings count as errors, each as "FILE:LINE:COLUMN: error: TEXT".
---@param warnings string[]
---@return string[] errors
---@return opencl.Source? source If there are none.
function Analysis:errors(warnings)
  local options = self.unit.options
  for _, warning in ipairs(warnings) do options = options .. " -Werror=" .. warning end

  local source, err = try_parser(core.parse_source, self.unit.text, { name = self.name, options = options })
  local lines = {}
  for line in (err and (err.log or err.message) or ""):gmatch("[^\n]+") do table.insert(lines, line) end
  return lines, source
end

function Analysis:print(prelude)
  return try_parser(core.print_source, prelude .. self.unit.text, { name = self.name, options = self.unit.options })
end

---Whether libclang accepts the source.
---@return boolean
function Analysis:is_valid()
  if self.printed == nil then self.printed = self:print("") or false end
  return self.printed ~= false
end

---Returns the definitions of a kernel and of the functions that it calls, from a printed source. The kernel's is first.
local function reachable_functions(printed, kernel)
  local definitions = {}
  for text in printed:gmatch("(.-\n}\n;\n)") do
    -- Other declarations may stand before the function, whose own first line ends in a brace.
    local head, body = text:match("([^\n]*%)[^\n]* {)(\n.*)")
    local name = head and head:gsub("__attribute__%b()", ""):match("([%w_]+)%(")
    if name then definitions[name] = (definitions[name] or "") .. head .. body end
  end

  local reached, is_reached = { definitions[kernel] or printed }, { [kernel] = true }
  for _, text in ipairs(reached) do
    for name in text:gmatch("([%w_]+)%(") do
      if definitions[name] and not is_reached[name] then table.insert(reached, definitions[name]) end
      is_reached[name] = true
    end
  end
  return reached
end

---The code that a kernel can reach, without comments and macros. It is the whole text if libclang refuses that.
---@param kernel string
---@return string
function Analysis:code_of(kernel)
  if not self:is_valid() then return self.unit.text end
  return table.concat(reachable_functions(self.printed, kernel))
end

---The kernel whose definition is the last to begin at or before a line.
local function kernel_at(kernels, file, line)
  local found
  for _, kernel in ipairs(kernels) do
    if kernel.file == file and kernel.line <= line then found = kernel end
  end
  return found
end

---The first of some warnings that is about a kernel, or that may be about a function that it calls.
---@param warnings string[]
---@param kernel cldrive.Kernel
---@param kernels cldrive.Kernel[] All those of the source.
---@return string?
function Analysis:warning_about(warnings, kernel, kernels)
  if not self:is_valid() then return nil end
  local helpers = table.concat(reachable_functions(self.printed, kernel.name), "", 2)

  for _, text in ipairs((self:errors(warnings))) do
    local file, line, message = text:match("^(.-):(%d+):%d+: error: (.*)")
    if message then
      local owner, variable = kernel_at(kernels, file, tonumber(line)), message:match("'([%w_]+)'")
      local may_be_in_helper = helpers:find(variable and "%f[%w_]" .. variable .. "%f[^%w_]" or ".")
      if may_be_in_helper or (owner and owner.name == kernel.name) then
        return ("%s:%s: %s"):format(file, line, message)
      end
    end
  end
  return nil
end

local function is_device_macro(name)
  for _, pattern in ipairs(DEVICE_MACROS) do
    if name:find(pattern) then return true end
  end
  return false
end

---A macro of the device's that changes a kernel's code, if there is one.
---@param kernel string
---@return string?
function Analysis:device_macro(kernel)
  if not self:is_valid() then return nil end

  local names, text = {}, "\n" .. self.unit.text:gsub("\\\n", "")
  for condition in text:gmatch("\n%s*#%s*e?l?if([^\n]*)") do
    for name in condition:gmatch("[%a_][%w_]*") do names[name] = is_device_macro(name) or nil end
  end
  for _, pattern in ipairs(DEVICE_NUMBERS) do
    for name in text:gmatch("%f[%w_]" .. pattern) do names[name] = true end
  end

  local usual = self:code_of(kernel)
  for _, name in ipairs(check.keys(names)) do
    for _, prelude in ipairs { "#undef %s\n", "#undef %s\n#define %s 999\n" } do
      local printed = self:print(prelude:format(name, name))
      if printed and table.concat(reachable_functions(printed, kernel)) ~= usual then return name end
    end
  end
  return nil
end

---@param program cldrive.Program One that has been read.
---@return cldrive.StaticAnalysis
function analyses.create(program)
  return setmetatable({ unit = program.unit, name = program.origin.file or "<stdin>" }, Analysis)
end

return analyses
