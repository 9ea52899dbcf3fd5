-- Options of a single run that a batch, a comparison or a search takes more than once.
local check = require "opencl.check"
local options = require "cldrive.internal.options"

local several = {}

---Rows whose settings are lists of what the single run's are.
---@param names string With spaces between.
---@param help string What the help adds to each.
---@return cldrive.Option[]
function several.rows(names, help)
  local rows = {}
  for position, row in ipairs(options.select(options.run, names)) do
    rows[position] = options.merge(row, { kind = "several", of = row.kind, help = row.help and row.help .. help })
  end
  return rows
end

---Takes the first value of each list, then the second, and so on. A list of one serves each time.
---@param lists table<string, any[]> By the name of the option.
---@return table<string, any>[]
function several.in_step(lists)
  local steps, longest = {}, nil
  for _, name in ipairs(check.keys(lists)) do
    local count = #lists[name]
    if count > 1 and longest and count ~= #lists[longest] then
      check.fail("value", "%s has %d values and %s has %d; they go in step, so give as many of each, or one",
        longest, #lists[longest], name, count)
    end
    longest = count > 1 and name or longest
  end
  for position = 1, longest and #lists[longest] or 1 do
    steps[position] = {}
    for name, list in pairs(lists) do steps[position][name] = list[position] or list[1] end
  end
  return steps
end

return several
