-- Checks the shape of decoded JSON.
--
-- A schema is a string, which is a type for check.type; or `{ schema }`, which is a list; or a table of schemas by key.
-- A key that ends in "?" may be missing. Other keys are ignored, because later releases may add some.
local check = require "opencl.check"

local schema = {}

local function check_value(value, wanted, path, is_root)
  if type(wanted) == "string" then return check.type(value, wanted, path) end
  check.type(value, "table", path)

  if wanted[1] then
    for position = 1, #value do
      value[position] = check_value(value[position], wanted[1], ("%s[%d]"):format(path, position))
    end
    return value
  end

  for _, rule in ipairs(check.keys(wanted)) do
    local key, question_mark = rule:match("^(.-)(%??)$")
    if value[key] ~= nil or question_mark == "" then
      value[key] = check_value(value[key], wanted[rule], is_root and key or path .. "." .. key)
    end
  end
  return value
end

---Raises unless a value matches a schema. Returns the value, in which whole floats have become integers where needed.
---@param value any
---@param wanted string|table
---@param name string What messages call the value. If it is a phrase, and no path such as "plan", its keys go by their
---own names.
---@return any
function schema.check(value, wanted, name) return check_value(value, wanted, name, name:find(" ") ~= nil) end

return schema
