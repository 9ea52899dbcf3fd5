-- The sizes that suit a device, and building kernels with them.
--
-- Most primitives have two shapes. On a CPU, one work-item goes through a long run of neighbouring elements. On a GPU,
-- a work-group shares the run, so that neighbouring work-items read neighbouring elements. In neither does a
-- work-group wait for another: whatever one needs from the others comes from an earlier launch.
local dtypes = require "opencl.runtime.dtypes"
local memo = require "opencl.runtime.memo"

local tuning = {}

---@class opencl.primitives.Tuning
---@field uses_groups boolean Whether the kernels have the GPU's shape.
---@field group integer The most work-items in a work-group. It is a power of two.
---@field chain integer The most elements that are added one after another, which bounds a sum's rounding error.
---@field run integer The most elements of one work-item on a CPU.
---@field short_line integer Lines up to this length are sorted by comparing all pairs.
---@field narrow_count integer Up to this many elements are counted in 32 bits.

local MAX_INT = 0x7fffffff
local CPU = { uses_groups = false, group = 64, chain = 32, run = 32768, short_line = 128, narrow_count = MAX_INT }
local GPU = { uses_groups = true, group = 256, chain = 32, run = 32768, short_line = 80, narrow_count = MAX_INT }

---The bytes of local memory that are left to the compiler and to checked builds.
tuning.SPARE_LOCAL_BYTES = 1024

local tunings = setmetatable({}, { __mode = "k" })

---The largest power of two that is at most `limit`, which is at least 1.
function tuning.power_of_two_within(limit)
  local power = 1
  while power * 16 <= limit do power = power * 16 end
  while power * 2 <= limit do power = power * 2 end
  return power
end

---How many parts of `size` it takes to cover `count`.
function tuning.parts(count, size)
  return (count + size - 1) // size
end

---The least multiple of `step` that is at least `count`.
function tuning.round_up(count, step)
  return (count + step - 1) // step * step
end

---Gives a session its device's own sizes, with some of them changed. The specs use this to run the GPU's shape on a
---CPU, and to reach the paths of long arrays with short ones.
---@param changes table Some fields of `opencl.primitives.Tuning`.
---@return opencl.primitives.Tuning
function tuning.set(session, changes)
  local uses_groups = changes.uses_groups
  if uses_groups == nil then uses_groups = not session.is_cpu end

  local sizes = {}
  for name, value in pairs(uses_groups and GPU or CPU) do sizes[name] = value end
  for name, value in pairs(changes) do sizes[name] = value end
  sizes.group = tuning.power_of_two_within(math.min(sizes.group, session.max_group_size))

  tunings[session] = sizes
  return sizes
end

---@return opencl.primitives.Tuning
function tuning.of(session)
  return tunings[session] or tuning.set(session, {})
end

---The type in which positions and counts up to `count` are kept.
function tuning.count_type(session, count)
  if count <= tuning.of(session).narrow_count then return dtypes.get("uint") end
  return dtypes.get("ulong")
end

---Lines of C that define a macro for each field of a table, in the order of their names.
function tuning.defines(macros)
  local lines = {}
  for name, value in pairs(macros) do lines[#lines + 1] = ("#define %s %s\n"):format(name, value) end
  table.sort(lines)
  return table.concat(lines)
end

-- How a program's key begins, by shape and size of group. Turning those into text at each call would be slow.
local KEY_STARTS = memo(function(uses_groups)
  return memo(function(group) return ("%s %d "):format(uses_groups and "GPU" or "CPU", group) end)
end)

---Returns the kernel `name` of the source that `write(group, ...)` gives, and the size of its work-groups. That is
---`group`, unless the device allows this kernel only smaller ones.
---@param key string Differs for each source that `write` may give for one shape and one size of group.
---@param group integer A power of two.
---@return opencl.Kernel kernel
---@return integer group
function tuning.kernel(session, name, key, group, write, ...)
  local start = KEY_STARTS[tuning.of(session).uses_groups][group]
  local kernel = session:kernels(start .. name .. " " .. key, write, group, ...)[name]
  local allowed = session:group_size(kernel, group)
  if allowed == group then return kernel, group end
  return tuning.kernel(session, name, key, allowed, write, ...)
end

---Launches at least `count` work-items, in groups of `group`. The other arguments are as for `session:launch`.
function tuning.launch(session, kernel, count, group, ...)
  session:launch(kernel, (count + group - 1) // group * group, group, ...)
end

return tuning
