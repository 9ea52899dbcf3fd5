-- Aliases: arguments that are given the memory of another argument, their owner. An alias has no contents of its own.
local check = require "opencl.check"
local recipes = require "cldrive.internal.plan.recipe"

local aliases = {}

---The position of an alias's owner. Raises unless that is an argument of the same kind with contents of its own.
---@param plan cldrive.Plan
---@param alias cldrive.Recipe
---@return integer
function aliases.owner(plan, alias)
  local position = 1
  while plan.args[position] and plan.args[position].name ~= alias.same_as do position = position + 1 end

  local owner = plan.args[position]
  if not owner then
    check.fail("value", "argument %s is to be the same as '%s', but the kernel has no such argument",
      alias.name, alias.same_as)
  elseif owner.kind ~= alias.kind or owner.same_as then
    check.fail("value", "argument %s cannot be the same as %s, which is no %s with contents of its own",
      alias.name, owner.name, alias.kind)
  end
  return position
end

---Gives each alias of a whole buffer or image the size of its owner, and checks that each part lies inside its owner.
---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
function aliases.fit_to_owners(plan, kernel)
  for position, alias in ipairs(plan.args) do
    local owner_position = alias.same_as and aliases.owner(plan, alias)
    local owner = plan.args[owner_position]

    if owner and alias.kind == "image" then
      alias.type, alias.count, alias.shape, alias.format = owner.type, owner.count, owner.shape, owner.format
    elseif owner then
      local owner_bytes = owner.count * recipes.type(owner, kernel.args[owner_position]).size
      local room = (owner_bytes - (alias.origin or 0)) // recipes.type(alias, kernel.args[position]).size
      if not alias.origin then alias.count = room end
      if alias.count < 1 or alias.count > room then
        check.fail("value", "argument %s does not fit in the %d bytes of %s", alias.name, owner_bytes, owner.name)
      end
    end
  end
end

---Gives each alias a copy of its part of the owner's array.
---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
---@param arrays table<integer, opencl.Array> The inputs or the outputs, by position.
function aliases.add_arrays(plan, kernel, arrays)
  for position, alias in ipairs(plan.args) do
    if alias.same_as then
      local type, origin = recipes.type(alias, kernel.args[position]), alias.origin or 0
      local bytes <close> = arrays[aliases.owner(plan, alias)]:as("uchar")
      local part <close> = bytes:slice(origin + 1, origin + alias.count * type.size)
      arrays[position] = part:copy():as(type)
    end
  end
end

---Describes an alias as a worker's request needs it.
---@param plan cldrive.Plan
---@param alias cldrive.Recipe
---@param parameter cldrive.KernelArg
---@return opencl.WorkerArgument
function aliases.argument(plan, alias, parameter)
  local argument = { same_as = aliases.owner(plan, alias) }
  if alias.origin then
    argument.origin, argument.bytes = alias.origin, alias.count * recipes.type(alias, parameter).size
  end
  return argument
end

return aliases
