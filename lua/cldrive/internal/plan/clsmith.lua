-- `--clsmith`: takes a launch from a source's first line, as CLSmith writes it:
--
--   // --atomics 70 ---fake_divergence -g 57,67,1 -l 19,1,1
--
-- Such a program is free of undefined behaviour only with the inputs that CLSmith's own launcher gives it.
local check = require "opencl.check"
local kinds = require "cldrive.internal.options.kinds"
local merge = require("cldrive.internal.options").merge
local sizes = require "cldrive.internal.plan.sizes"

local clsmith = {}

local EMI_VALUES = 1024
local FIRST_IN_SEQUENCE = 10

---Returns the word that follows one of some flags on a line.
local function value_of(line, ...)
  for _, flag in ipairs { ... } do
    local value = line:match("[%s/]" .. flag:gsub("%-", "%%-") .. "%s+(%S+)")
    if value then return value end
  end
  return nil
end

local function sequence(first, step, count)
  local list = {}
  for index = 1, count do list[index] = first + (index - 1) * step end
  return table.concat(list, ",") .. ":" .. count
end

---Returns the launcher's input for each parameter that CLSmith may give a kernel, as a function that makes the text.
local function launcher_inputs(gsize, lsize, atomics)
  local items = sizes.product(gsize)
  local groups = sizes.divide_up(items, sizes.product(lsize))
  local function fixed(generator, count) return function() return generator .. ":" .. count end end

  return {
    result = fixed("zeros", items),
    g_atomic_input = fixed("zeros", atomics * groups),
    g_special_values = fixed("zeros", atomics * groups),
    g_atomic_reduction = fixed("zeros", groups),
    g_comm_values = fixed("ones", items),
    emi_input = function() return sequence(EMI_VALUES, -1, EMI_VALUES) end,
    sequence_input = function() return sequence(FIRST_IN_SEQUENCE, 1, math.max(table.unpack(gsize))) end,
  }
end

---Returns the settings with the sizes and inputs of the first line, where the user gave none.
---Raises if it has no sizes.
---@param built cldrive.Program
---@param kernel cldrive.Kernel
---@param settings cldrive.RunOptions
---@return cldrive.RunOptions
function clsmith.settings(built, kernel, settings)
  local line = built.unit.text:gsub("^#line [^\n]*\n", ""):match("^%s*(/[/*][^\n]*)") or ""
  local global, group = value_of(line, "-g", "--groups"), value_of(line, "-l", "--locals")
  if not global and not settings.gsize then
    check.fail("value", "--clsmith needs a first line such as // -g 4,46,50 -l 4,1,2; without one, give -g")
  end

  local gsize = settings.gsize or kinds.sizes.check(global, "-g on the first line")
  local lsize = settings.lsize or group and kinds.sizes.check(group, "-l on the first line")
  local atomics = math.tointeger(tonumber(value_of(line, "--atomics") or "")) or 1
  local inputs = launcher_inputs(sizes.three(gsize), sizes.three(lsize or { 1 }), math.max(atomics, 1))

  local args = merge(settings.args or {})
  for position, parameter in ipairs(kernel.args) do
    local is_given = args[parameter.name] or args[position] or args[tostring(position)]
    if inputs[parameter.name] and parameter.kind == "pointer" and not is_given then
      args[parameter.name] = inputs[parameter.name]()
    end
  end
  return merge(settings, { gsize = gsize, lsize = lsize, args = args })
end

return clsmith
