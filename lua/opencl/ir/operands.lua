-- What cl.elementwise and cl.reduce share: operands as a kernel's arguments, and kernels by their types.
local check = require "opencl.check"
local closures = require "opencl.ir.closures"
local symbols = require "opencl.ir.symbols"
local types = require "opencl.ir.types"

local operands = {}

local GROUP = 64 -- Launches are padded to a multiple of this, so that any length gets good work-groups.

---The element type of a typed buffer of numbers.
function operands.element_type(buffer, what)
  local element = check.type(buffer, "Buffer", what).type
  if not element then check.fail("type", "%s is raw bytes; give it a type with buffer:as(type)", what) end
  if not element.scalar then
    check.fail("unsupported", "%s must hold scalars or vectors, not %s", what, element.name)
  end
  return types.get(element.name)
end

local function is_buffer(value)
  return check.class_of(value) == "Buffer"
end

---Checks a packed list of buffers, numbers and typed values. Returns a symbol for each, the length
---of the buffers, and a key that tells lists apart by their types. A number is typed as a literal
---beside the widest of the buffers would be, but is a uint only where the `result` type wraps too.
function operands.describe(list, count, result)
  local arguments, key, widest = {}, {}, nil
  for i = 1, list.n do
    if is_buffer(check.type(list[i], "Buffer|Value|number", "operand " .. i)) then
      local element = operands.element_type(list[i], "operand " .. i)
      count = count or #list[i]
      if #list[i] ~= count then check.fail("value", "operand %d has %d elements, not %d", i, #list[i], count) end
      arguments[i] = symbols.array("x" .. i, element, { "n" }, { const = true, restrict = false })
      if not widest or element.class == widest.class and element.bits > widest.bits
        or element.class == "real" and widest.class ~= "real" then
        widest = element
      end
    end
  end
  if not count then check.fail("value", "at least one operand must be a buffer") end
  if widest and widest.scalar == "uint" and not (result and result.unsigned) then widest = types.long end
  for i = 1, list.n do
    arguments[i] = arguments[i]
      or symbols.scalar("x" .. i, math.type(list[i]) and types.of_number(list[i], widest) or list[i].type.name)
    key[i] = tostring(arguments[i]) .. (arguments[i].type.weak and "?" or "")
  end
  return arguments, count, table.concat(key, ",")
end

---Inside a kernel: each buffer's element at `index`, and the other operands as they are.
function operands.at(index, ...)
  local list = table.pack(...)
  for i = 1, list.n do
    if check.class_of(list[i]) == "ir.Array" then list[i] = list[i][index] end
  end
  return table.unpack(list, 1, list.n)
end

---Returns a function that finds a queue's kernel by key. `make` records its tree from the given functions:
---at first need, and again once a Lua variable that they can reach has changed.
function operands.kernel_cache(...)
  local functions, contexts, in_use = { ... }, setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" })
  return function(queue, key, make)
    local context = queue.context
    local kernels = contexts[context] or {}
    contexts[context], in_use[queue] = kernels, context -- The script may hold only the queue.
    local known = kernels[key]
    if not known or closures.find_change(known.snapshot) then
      local tree = make()
      local source = tree:to_source()
      local kernel = known and known.source == source and known.kernel
        or context:create_program_with_source(source):build():create_kernel(tree.name)
      known = { kernel = kernel, tree = tree, source = source,
        snapshot = closures.weaken(closures.snapshot(table.unpack(functions))) }
      kernels[key] = known
    end
    return known.kernel, known.tree
  end
end

---The global size for `count` work-items.
function operands.global_size(count)
  return (count + GROUP - 1) // GROUP * GROUP
end

return operands
