-- Refuses assignments to outer Lua variables in a branch or a loop. The kernel may run such a body
-- any number of times, but Lua runs it once, so the assignment would take effect exactly once. The
-- function of an element may store plain Lua values, but not recorded ones.
local check = require "opencl.check"
local debug = require("opencl.core").debug
local dependencies = require "opencl.ir.dependencies"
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

local call_and_list_changes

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
    if not frame or frame.func == call_and_list_changes then return false end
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
local function is_harmless(change)
  local old, new = change.old, change.new
  if change.kind == "other" then return false end
  if change.kind == "upvalue" then return old == nil and not values.is_computed(new) end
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

-- Lists what was changed. A change has its `place`, as `reachable_from` knows it, a `name` for messages, the `old` and
-- `new` values if they are known, and a `kind`: "field", "upvalue" or "other".
local function list_changes(before, forwarded)
  local changes = {}
  local function compare(holder, key)
    local old, new = before[holder][key], inspect.read(holder, key)
    if inspect.is_same(old, new) then return end

    local change = { old = old, new = new }
    if type(holder) == "table" then
      change.kind, change.place, change.name = "field", holder, ("field or global '%s'"):format(tostring(key))
    else
      local name = debug.getupvalue(holder, key)
      change.kind, change.place, change.name = "upvalue", debug.upvalueid(holder, key), ("variable '%s'"):format(name)
    end
    table.insert(changes, change)
  end

  for holder, old in next, before do
    if type(holder) == "userdata" then
      table.insert(changes, { kind = "other", place = holder, name = check.class_of(holder) .. "'s element" })
    else
      for key in next, old do compare(holder, key) end
      for key in next, inspect.copy(holder) do
        if old[key] == nil then compare(holder, key) end
      end
    end
  end

  for _, write in ipairs(forwarded) do
    local new = write.holder[write.name]
    if write.old ~= nil and not inspect.is_same(write.old, new) then
      table.insert(changes, { kind = "other", place = write.holder, name = ("variable '%s'"):format(write.name),
        old = write.old, new = new })
    end
  end
  return changes
end

-- Calls `body`. Returns its packed results, and its changes to the outside that are not harmless.
function call_and_list_changes(body, ...)
  local outer, this = running, { created = {}, before = {}, forwarded = {} }
  local _ <close> = recorder.on_close(function() running = outer end)

  running = this
  local results = table.pack(body(...))
  if outer then
    for new_table in next, this.created do outer.created[new_table] = true end
  end

  -- A change to something that the body cannot reach any more was a change to one of its own locals.
  local changes, reachable = {}, nil
  for _, change in ipairs(list_changes(this.before, this.forwarded)) do
    if not is_harmless(change) then
      reachable = reachable or reachable_from(body)
      if reachable[change.place] then table.insert(changes, change) end
    end
  end
  return results, changes
end

---Calls the body of a branch or a loop, and returns its results. Raises if it has assigned to anything outside itself.
function assignments.call_once(body, ...)
  check.type(body, "function", "the body")
  local results, changes = call_and_list_changes(body, ...)
  if changes[1] then
    check.fail("value", "the Lua %s is assigned in a branch or a loop, which is recorded only once; use an ir.var",
      changes[1].name)
  end
  return table.unpack(results, 1, results.n)
end

---Calls the function of an element, and returns its results. Raises if it has assigned a recorded value to anything
---outside itself. If it has changed a plain value, as a counter does, it will be recorded again the next time.
---@param what string Names `f` in messages.
function assignments.call_for_elements(what, f, ...)
  local results, changes = call_and_list_changes(f, ...)
  for _, change in ipairs(changes) do
    if values.is(change.new) then
      check.fail("value", "%s assigns a recorded value to the outer Lua %s, but it is called once for all the "
        .. "elements; use a local variable, or cl.reduce to combine elements", what, change.name)
    end
    dependencies.give_up()
  end
  return table.unpack(results, 1, results.n)
end

return assignments
