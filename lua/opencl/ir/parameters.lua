-- Checks the parameter list of a user's function against what it will be called with.
local check = require "opencl.check"
local debug = require("opencl.core").debug

local parameters = {}

---Raises if a parameter is named after a symbol, but is not in that symbol's position.
function parameters.check_names(body, symtab)
  local all, names = symtab:all(), {}
  for i, symbol in ipairs(all) do names[i] = symbol.name end
  for i = 1, debug.getinfo(body, "u").nparams do
    local name = debug.getlocal(body, i)
    if symtab:lookup(name) and name ~= names[i] then
      check.fail("value", "the parameter '%s' would get %s; the function is called with (%s)", name,
        names[i] and "'" .. names[i] .. "'" or "nil", table.concat(names, ", "))
    end
  end
end

---Raises unless `f` has a parameter for each operand, and no more.
function parameters.check_count(f, count, what)
  local info = debug.getinfo(f, "u")
  if not info.isvararg and info.nparams ~= count then
    check.fail("value", "%s takes %d operand%s, but was given %d", what, info.nparams, info.nparams == 1 and "" or "s",
      count)
  end
end

return parameters
