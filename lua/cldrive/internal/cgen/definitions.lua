-- Chooses the library's C definitions that a reproducer needs: those that its own code names, and those that they name.
-- The build generates this module from lib/reproducer and lib/data.
local pasted = require "cldrive.internal.cgen.pasted"

local definitions = {}

---Adds the identifiers of some C, apart from those in its comments and strings, to a set.
local function add_identifiers(set, text)
  local code = text:gsub("\\.", ""):gsub('"[^"\n]*"', ""):gsub("/%*.-%*/", "")
  for identifier in code:gmatch("[%a_][%w_]*") do set[identifier] = true end
end

local function is_used(definition, used)
  for name in definition.names:gmatch("%S+") do
    if used[name] then return true end
  end
  return false
end

---Returns the definitions that some code needs, in an order in which they compile.
---@param code string
---@return string
function definitions.used_by(code)
  local used, texts = {}, {}
  add_identifiers(used, code)

  -- A definition uses only those before it, so one pass from the end finds them all.
  for position = #pasted, 1, -1 do
    local definition = pasted[position]
    if is_used(definition, used) then
      add_identifiers(used, definition.text)
      -- A blank line follows each function.
      local gap = definition.text:find("\n}") and texts[1] and "\n" or ""
      table.insert(texts, 1, definition.text .. gap)
    end
  end
  return table.concat(texts)
end

return definitions
