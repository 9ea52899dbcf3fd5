-- Lists the Lua variables and fields that the user's code reads while it is recorded. As long as
-- they keep their values, recording it again would give the same kernel.
--
-- The list is complete or it is not used. When the code touches something whose state cannot be
-- seen, such as a buffer or an unknown C function, the list is marked as incomplete.
local check = require "opencl.check"
local debug = require("opencl.core").debug
local inspect = require "opencl.ir.inspect"

local dependencies = {}

-- The C functions and those of ours whose result depends on their arguments alone.
local trusted = {}

---Lua's functions that read all of the table that is their first argument.
dependencies.TABLE_READERS = { ipairs, pairs, next, table.unpack, table.insert }

---Declares that a function has no state, and reads no table without calling `read_all`.
function dependencies.trust(f)
  trusted[f] = true
end

for _, f in ipairs(dependencies.TABLE_READERS) do dependencies.trust(f) end
for _, f in ipairs { assert, error, select, tonumber, type, table.pack } do dependencies.trust(f) end
for name in ("abs acos asin atan ceil cos deg exp floor fmod log max min modf rad sin sqrt tan tointeger type ult")
  :gmatch("%S+") do
  if math[name] and debug.getinfo(math[name], "S").what == "C" then dependencies.trust(math[name]) end
end

---@class opencl.ir.Dependencies
---@field package is_complete boolean
---@field package keys table For each table or function, the set of its keys or upvalue numbers that were read.
---@field package sizes table The number of fields of each table that was read as a whole.
---@field package lengths table The length of each table that was given to `#`.
---@field package metatables table The metatable of each table that was met, or false.
---@field package reads table[] After the recording: for each holder, the keys that were read and their values.
local Dependencies = {}
Dependencies.__index = Dependencies

---The list that is being collected, while it is complete.
---@type opencl.ir.Dependencies?
local active

---Marks the list that is being collected as incomplete.
local function give_up()
  if active then active.is_complete = false end
  active = nil
end
dependencies.give_up = give_up

local function is_recorded_value(value)
  local metatable = getmetatable(value)
  return type(metatable) == "string" and metatable:sub(1, #"ir.") == "ir."
end

-- A cl.array is the one userdata that can be watched, as reading an element has no effect.
local function is_array(value)
  return type(value) == "userdata" and check.class_of(value) == "Array"
end

local function read_element(array, index)
  return array[index]
end

-- An array may have been released.
local function try_to_read_element(array, index)
  return (select(2, pcall(read_element, array, index)))
end

-- The function `(holder, key)` that gives the present values of a holder.
local function reader_for(holder)
  if type(holder) == "table" then return rawget end
  if is_array(holder) then return try_to_read_element end
  return inspect.read
end

-- The metatable of the module `opencl` only looks up constants and loads other modules, so it is left out.
local function metatable_of(holder)
  if rawequal(holder, package.loaded.opencl) then return nil end
  return getmetatable(holder)
end

-- Whether getmetatable has given the real metatable. It has not if that is protected, and then setmetatable fails.
local function is_real_metatable(holder, metatable)
  return type(metatable) == "table" and not rawget(metatable, "__gc") and pcall(setmetatable, holder, metatable)
end

local function read_fields(holder)
  if not active or active.sizes[holder] then return end
  active.sizes[holder] = 0
  for key in next, holder do
    dependencies.obtain(key)
    dependencies.read(holder, key)
    if not active then return end
  end
end

local function obtain_table(holder)
  if not active or active.metatables[holder] ~= nil then return end
  active.metatables[holder] = getmetatable(holder) or false

  local metatable = metatable_of(holder)
  if metatable == nil then return end
  if not is_real_metatable(holder, metatable) then return give_up() end
  read_fields(metatable)
end

---Notes that the user's code holds a value, and so may call it or use its metamethods.
function dependencies.obtain(value)
  local kind = type(value)
  if not active or is_recorded_value(value) or is_array(value) then return end

  if kind == "table" then
    obtain_table(value)
  elseif kind == "userdata" or kind == "thread" then
    give_up()
  elseif kind == "function" and not trusted[value] and not inspect.is_users(value) then
    give_up()
  end
end

-- Adds a read to the list, and returns whether it is new.
local function add(holder, key)
  if not active or key == nil or key ~= key then return false end
  local keys = active.keys[holder] or {}
  if keys[key] then return false end

  active.keys[holder], keys[key] = keys, true
  return true
end

---Notes the read of `holder[key]`.
function dependencies.read(holder, key)
  if not active or is_recorded_value(holder) then return end
  if is_array(holder) and math.type(key) then return add(holder, key) end
  if type(holder) ~= "table" then return give_up() end
  if not add(holder, key) then return end

  local value = rawget(holder, key)
  if value ~= nil then return dependencies.obtain(value) end

  -- Lua now asks the metatable. If `__index` is a function, its own reads will be reported.
  obtain_table(holder)
  local metatable = active and metatable_of(holder)
  local parent = metatable and rawget(metatable, "__index")
  if parent and type(parent) ~= "function" then dependencies.read(parent, key) end
end

---Notes the read of an upvalue, or of the field `key` of that upvalue.
function dependencies.read_upvalue(f, index, key)
  add(f, index)
  if key then
    dependencies.read(inspect.read(f, index), key)
  else
    dependencies.obtain(inspect.read(f, index))
  end
end

---Notes that all the fields of a value are read, if it is a table.
function dependencies.read_all(value)
  if not active or is_recorded_value(value) then return end
  if type(value) == "userdata" or type(value) == "table" and getmetatable(value) ~= nil then
    give_up() -- A metatable may add any fields.
  elseif type(value) == "table" then
    obtain_table(value)
    read_fields(value)
  end
end

---Notes that `#` is applied to a value. The length of a cl.array is fixed, and a `__len` reports its own reads.
function dependencies.read_length(value)
  if not active or is_array(value) then return end
  if type(value) ~= "table" then return dependencies.obtain(value) end

  active.lengths[value] = rawlen(value)
  obtain_table(value)
end

---Notes a call of `table.unpack`, which may take a few items of a long list.
function dependencies.read_range(list, first, last)
  if math.type(first) ~= "integer" or math.type(last) ~= "integer" or type(list) ~= "table" or last > rawlen(list)
    or first < 0 then
    return dependencies.read_all(list)
  end
  for index = first, last do dependencies.read(list, index) end
end

local function count_fields(holder)
  local count = 0
  for _ in next, holder do count = count + 1 end
  return count
end

-- The values are taken after the recording, so that a table which the code makes on first need counts as unchanged.
function Dependencies:take_values()
  for holder in next, self.sizes do
    self.sizes[holder] = count_fields(holder)
    self.keys[holder] = inspect.copy(holder)
  end
  for holder in next, self.lengths do self.lengths[holder] = rawlen(holder) end

  for holder, key_set in next, self.keys do
    local read, keys, values = reader_for(holder), {}, {}
    for key in next, key_set do
      keys[#keys + 1] = key
      values[#keys] = read(holder, key)
    end
    table.insert(self.reads, { holder = holder, read = read, keys = keys, values = values })
  end
  self.keys = {}
end

---Whether everything that was read still has the same value.
function Dependencies:are_unchanged()
  local is_same = inspect.is_same
  for _, each in ipairs(self.reads) do
    local holder, read, keys, values = each.holder, each.read, each.keys, each.values
    for i = 1, #keys do
      if not is_same(values[i], read(holder, keys[i])) then return false end
    end
  end

  for holder, length in next, self.lengths do
    if rawlen(holder) ~= length then return false end
  end
  for holder, size in next, self.sizes do
    if count_fields(holder) ~= size then return false end
  end
  for holder, metatable in next, self.metatables do
    if not rawequal(getmetatable(holder) or false, metatable) then return false end
  end
  return true
end

---Whether reads are being collected.
function dependencies.are_wanted()
  return active ~= nil
end

---Calls `record`. Returns its result, and what it depends on unless that is not known in full.
---@return any
---@return opencl.ir.Dependencies?
function dependencies.collect(record)
  give_up() -- An outer recording would miss the reads of this one.
  local list = setmetatable({ is_complete = true, keys = {}, sizes = {}, lengths = {}, metatables = {}, reads = {} },
    Dependencies)
  local _ <close> = setmetatable({}, { __close = function() active = nil end })

  active = list
  local result = record()
  if not list.is_complete then return result end

  list:take_values()
  return result, list
end

return dependencies
