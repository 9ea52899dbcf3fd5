-- Refuses assignments to outer Lua variables in a branch or a loop. The kernel may run such a body
-- any number of times, but Lua runs it once, so the assignment would take effect exactly once.
local check = require "opencl.check"
local debug = require("opencl.core").debug
local inspect = require "opencl.ir.inspect"
local recorder = require "opencl.ir.recorder"
local values = require "opencl.ir.values"

local assignments = {}

---Lua's functions that change the table that is their first argument. `table.move` may change its last one instead.
assignments.TABLE_WRITERS = { table.insert, table.remove, table.sort, table.move, rawset }

-- The innermost body that is running. `created` is the set of tables that it has made. `before` has a copy of each
-- other table or function that it has written to, taken before the first write. `forwarded` lists the writes that
-- went to a metamethod which no trace follows, as those to some variables at clsh's prompt do.
local running

---Notes a table that the running body has made, and may therefore change.
function assignments.note_new_table(new_table)
  if running then running.created[new_table] = true end
end

local function is_forwarded(holder, name)
  local metatable = getmetatable(holder)
  if type(holder) ~= "table" or type(metatable) ~= "table" or rawget(holder, name) ~= nil then return false end
  local assign = rawget(metatable, "__newindex")
  return type(assign) == "function" and not inspect.is_users(assign)
end

-- Whether the running body has called `require`, and that has not returned. A module may set itself up freely.
local function is_loading_module()
  local level = 1
  while true do
    local frame = debug.getinfo(level, "f")
    if not frame or frame.func == assignments.call_once then return false end
    if frame.func == require then return true end
    level = level + 1
  end
end

---Notes that a field of a table or a userdata, or an upvalue of a function, is about to be assigned.
function assignments.note_write(holder, name)
  if not running or running.created[holder] then return end
  if name and is_forwarded(holder, name) then
    table.insert(running.forwarded, { holder = holder, name = name, old = holder[name] })
  end

  if running.before[holder] or is_loading_module() then return end
  if type(holder) == "table" or type(holder) == "function" then
    running.before[holder] = inspect.copy(holder)
  elseif type(holder) == "userdata" then
    running.before[holder] = {}
  end
end

-- A table or a function may be made on first need. An expression may be put in a new field, since it raises
-- if it is used after its block.
local function is_harmless(old, new, in_table)
  if inspect.is_same(old, new) then return true end
  if not in_table then return old == nil and not values.is_computed(new) end
  if old == nil or values.has_ended(old) then return values.is(new) or not values.is_computed(new) end
  return false
end

-- The set of the tables, userdata and upvalues (by their ids) that `body` can reach, at any depth.
local function reachable_from(body)
  local found, pending = { [body] = true }, { body }
  local function visit(value)
    local kind = type(value)
    local can_hold = kind == "table" or kind == "userdata" or kind == "function" and inspect.is_users(value)
    if can_hold and not found[value] then
      found[value] = true
      table.insert(pending, value)
    end
  end

  while #pending > 0 do
    local holder = table.remove(pending)
    visit(getmetatable(holder))
    if type(holder) == "table" then
      for key, value in next, holder do
        visit(key)
        visit(value)
      end
    elseif type(holder) == "function" then
      for index = 1, debug.getinfo(holder, "u").nups do
        found[debug.upvalueid(holder, index)] = true
        visit(inspect.read(holder, index))
      end
    end
  end
  return found
end

-- Lists what was changed, each as the place's identity in `reachable_from` and its name for a message.
local function list_changes(before, forwarded)
  local changes = {}
  local function compare(holder, key)
    if is_harmless(before[holder][key], inspect.read(holder, key), type(holder) == "table") then return end
    if type(holder) == "table" then
      table.insert(changes, { place = holder, name = ("field or global '%s'"):format(tostring(key)) })
    else
      local name = debug.getupvalue(holder, key)
      table.insert(changes, { place = debug.upvalueid(holder, key), name = ("variable '%s'"):format(name) })
    end
  end

  for holder, old in next, before do
    if type(holder) == "userdata" then
      table.insert(changes, { place = holder, name = check.class_of(holder) .. "'s element" })
    else
      for key in next, old do compare(holder, key) end
      for key in next, inspect.copy(holder) do
        if old[key] == nil then compare(holder, key) end
      end
    end
  end

  for _, write in ipairs(forwarded) do
    if write.old ~= nil and not inspect.is_same(write.old, write.holder[write.name]) then
      table.insert(changes, { place = write.holder, name = ("variable '%s'"):format(write.name) })
    end
  end
  return changes
end

---Calls the body of a branch or a loop, and returns its results. Raises if it has assigned to anything outside itself.
function assignments.call_once(body, ...)
  check.type(body, "function", "the body")
  local outer, this = running, { created = {}, before = {}, forwarded = {} }
  local _ <close> = recorder.on_close(function() running = outer end)

  running = this
  local results = table.pack(body(...))

  -- A change to something that the body cannot reach any more was a change to one of its own locals.
  local changes = list_changes(this.before, this.forwarded)
  local reachable = #changes > 0 and reachable_from(body) or {}
  for _, change in ipairs(changes) do
    if reachable[change.place] then
      check.fail("value", "the Lua %s is assigned in a branch or a loop, which is recorded only once; use an ir.var",
        change.name)
    end
  end

  if outer then
    for new_table in next, this.created do outer.created[new_table] = true end
  end
  return table.unpack(results, 1, results.n)
end

return assignments
