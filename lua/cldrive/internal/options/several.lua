-- Options of a single run that a batch or a comparison takes more than once.
local check = require "opencl.check"
local options = require "cldrive.internal.options"

local several = {}

---The options of a single run that have an attribute, changed so that each takes a list of values.
---@param attribute "per_record"|"per_side"
---@param help_suffix string What the help of each option gains.
---@return cldrive.Option[]
function several.rows(attribute, help_suffix)
  local rows = {}
  for position, row in ipairs(options.having(options.run, attribute)) do
    rows[position] = options.merge(row, { kind = "several", of = row.kind, help = row.help .. help_suffix })
  end
  return rows
end

---The length that the lists share. Lists of one value do not count.
---@param lists table<string, any[]>
---@return integer
local function common_length(lists)
  local length, longest = 1, nil
  for _, name in ipairs(check.keys(lists)) do
    local count = #lists[name]
    if count > 1 then
      if longest and count ~= length then
        check.fail("value", "%s has %d values and %s has %d; they go in step, so give as many of each, or one",
          longest, length, name, count)
      end
      length, longest = count, name
    end
  end
  return length
end

---Pairs lists up: the first result has the first value of each list, the second has the second, and so on.
---A list of one value gives that value to every result.
---@param lists table<string, any[]> By the name of the option.
---@return table<string, any>[]
function several.in_step(lists)
  local steps = {}
  for position = 1, common_length(lists) do
    steps[position] = {}
    for name, list in pairs(lists) do steps[position][name] = list[position] or list[1] end
  end
  return steps
end

return several
