-- Records what a Lua function computes, in Lua's order, and then turns ("lowers") that into statements.
--
-- The recording is a timeline of entries, one for each expression and each statement. An entry also
-- belongs to a block: the body of the kernel, a branch or a loop. The time advances at each
-- statement and at each end of a block, since memory may change there.
--
-- Lowering writes an expression at the place where it is used, if that gives the same value and
-- repeats no work. Otherwise it stores the expression in a temporary at the place where it was made.
local check = require "opencl.check"
local expressions = require "opencl.ir.expressions"
local names = require "opencl.ir.names"
local node = require "opencl.ir.node"
local nodes = require "opencl.ir.nodes"
local symbols = require "opencl.ir.symbols"

local recorder = {}

local MAX_ENTRIES = 500000
local MAX_NESTING = 24 -- A deeper expression is split, since compilers limit the depth of brackets.
local ANY_TIME = -1 -- The time of a use that is repeated, such as a loop's limit. It equals no real time.

local Recorder = {}
Recorder.__index = Recorder

---@type table
local active

---The recording that is in progress.
function recorder.current()
  if not active then check.fail("value", "this works only inside the function given to ir.kernel") end
  return active
end

---Returns a value for a `<close>` variable, which calls `action` at the end of its scope, also after an error.
function recorder.on_close(action)
  return setmetatable({}, { __close = action })
end

---Records `body` and returns its statements. Locals are added to `symtab`.
function recorder.record(symtab, body)
  local outer = active
  local _ <close> = recorder.on_close(function() active = outer end)

  local self = setmetatable({
    symtab = symtab,
    time = 0,
    timeline = {},
    entries = {}, -- The entry of each expression's node
    mutable = {}, -- The set of the symbols of ir.var
    suffixes = {}, -- The last number that was added to each name to make it unique
    assigned_at = {}, -- The time of the last assignment to each place, by values.path_of
    must_be_used = {}, -- See values.require_use.
  }, Recorder)
  active = self

  self.outermost_block = {}
  local block = self:within(self.outermost_block, body)
  self:place_temporaries()
  return self:lower_block(block)
end

---Records `body` at the end of a block, and returns the block and what `body` returned.
function Recorder:within(block, body)
  local outer = self.block
  local _ <close> = recorder.on_close(function()
    block.open = false
    self.block, self.time = outer, self.time + 1
  end)

  block.open = true
  if outer and not block.loop then block.loop = outer.loop end
  self.block, self.time = block, self.time + 1
  return block, body()
end

-- Whether a symbol, the variable of an array's extent, or a function of OpenCL C has this name.
function Recorder:is_taken(name)
  local array_name = name:match("^(.*)LEN%d+$")
  return self.symtab:lookup(name) or self.symtab:lookup(array_name) or names.is_function(name)
end

---Returns `name` if it is free, and otherwise one like it, such as `name_2`.
function Recorder:fresh_name(name)
  local candidate = names.identifier(name, "a variable's name")
  while self:is_taken(candidate) do
    self.suffixes[name] = (self.suffixes[name] or 1) + 1
    candidate = name .. "_" .. self.suffixes[name]
    -- A whole family of names may be taken, such as all those that begin with atomic_.
    if names.is_function(name .. "_2") then candidate = "v_" .. candidate end
  end
  return candidate
end

---Adds a local scalar to the kernel, and returns its symbol.
function Recorder:declare(name, type)
  return self.symtab:add(symbols.scalar(self:fresh_name(name), type))
end

function Recorder:append(entry)
  if #self.timeline >= MAX_ENTRIES then
    check.fail("unsupported", "a kernel may record at most %d operations; Lua's own loops unroll, "
      .. "and never end on an expression or an array: use ir.loop or ir.while_", MAX_ENTRIES)
  end
  entry.time, entry.block = self.time, self.block
  table.insert(self.timeline, entry)
  table.insert(self.block, entry)
  return entry
end

---Adds an entry for an expression, and for those of its operands that have none yet. Returns the expression.
function Recorder:note(expression)
  if self.entries[expression] then return expression end
  for _, child in ipairs(expression:children()) do self:note(child) end

  if expression.type then -- A node of kind "member" has no type, and is only a part of its reference.
    local symbol = expressions.is_reference(expression) and expression.symbol
    self.entries[expression] = self:append {
      expression = expression,
      reads_memory = symbol and (symbol.shape ~= nil or self.mutable[symbol]),
      uses = 0,
    }
  end
  return expression
end

---Whether the expression would have the same value if it were made now.
function Recorder:is_current(expression)
  local entry = self.entries[expression]
  return not entry.reads_memory or entry.time == self.time
end

---A reference to a temporary that holds the expression.
function Recorder:temporary_for(expression)
  local entry = self.entries[expression]
  entry.temporary = entry.temporary or self:declare("t", expression.type)
  return expressions.reference(entry.temporary)
end

---Adds the entry of a statement, and returns it. The caller sets its field `build` to a function that returns the
---statement's nodes.
---@param evaluated_once table The expressions that the statement evaluates at its start.
---@param evaluated_repeatedly? table Those that it evaluates again after other statements have run.
function Recorder:statement(evaluated_once, evaluated_repeatedly)
  evaluated_repeatedly = evaluated_repeatedly or {}
  for _, expression in ipairs(evaluated_once) do self:note(expression) end
  for _, expression in ipairs(evaluated_repeatedly) do self:note(expression) end

  local entry = self:append { evaluated_once = evaluated_once, evaluated_repeatedly = evaluated_repeatedly }
  self.time = self.time + 1
  return entry
end

---Adds a statement that writes to `target`: an assignment or an atomic. `make(target, ...)` builds its node.
function Recorder:write(target, operands, make)
  local evaluated = target:children() -- The target's subscripts are read, but the target itself is not.
  table.move(operands, 1, #operands, #evaluated + 1, evaluated)

  self:statement(evaluated).build = function()
    local lowered = {}
    for i, operand in ipairs(operands) do lowered[i] = self:lower(operand) end
    return { make(self:lower_operands(target), table.unpack(lowered)) }
  end
end

-- Counts a use of an expression at a time, and at a depth inside another expression.
function Recorder:count_use(expression, time, depth)
  local entry = self.entries[expression]
  if not entry then -- It is a member, whose subscripts are used by its reference.
    for _, child in ipairs(expression:children()) do self:count_use(child, time, depth) end
    return
  end

  entry.uses = entry.uses + 1
  entry.evaluated_at = time
  entry.depth = math.max(depth, entry.depth or 0)
  if entry.reads_memory and time ~= entry.time then entry.may_have_changed = true end
end

-- Whether it is a name or a constant, or a member of one, and so costs nothing to repeat.
local function is_cheap(expression)
  for _, child in ipairs(expression:children()) do
    if child.kind ~= "member" or not is_cheap(child) then return false end
  end
  return true
end

local function needs_temporary(entry)
  if entry.temporary or entry.may_have_changed then return true end
  if entry.uses == 0 or is_cheap(entry.expression) then return false end
  return entry.uses > 1 or entry.depth > MAX_NESTING
end

-- Decides when an expression is evaluated, and counts the uses of its operands at that time.
function Recorder:place_expression(entry)
  entry.needs_temporary = needs_temporary(entry)
  if entry.needs_temporary then entry.evaluated_at, entry.depth = entry.time, 0 end
  if not entry.evaluated_at then return end -- Nothing uses it.

  for _, child in ipairs(entry.expression:children()) do
    self:count_use(child, entry.evaluated_at, entry.depth + 1)
  end
end

-- Decides which expressions go to temporaries. It goes backwards, so that all the uses of an expression are
-- known when it is reached.
function Recorder:place_temporaries()
  for i = #self.timeline, 1, -1 do
    local entry = self.timeline[i]
    if entry.expression then
      self:place_expression(entry)
    else
      for _, expression in ipairs(entry.evaluated_once) do self:count_use(expression, entry.time, 0) end
      for _, expression in ipairs(entry.evaluated_repeatedly) do self:count_use(expression, ANY_TIME, 0) end
    end
  end

  for _, entry in ipairs(self.timeline) do
    if entry.needs_temporary then self:temporary_for(entry.expression) end
  end
end

---A copy of a node in which each child is lowered.
function Recorder:lower_operands(expression)
  return node.map(expression, function(child) return self:lower(child) end)
end

---What to write where an expression is used: its temporary, or else the expression itself.
function Recorder:lower(expression)
  local entry = self.entries[expression]
  if entry and entry.temporary then return expressions.reference(entry.temporary) end
  return self:lower_operands(expression)
end

-- A loop's pragma moves down past the assignments that prepare the loop.
local function add_statement(statements, statement)
  local last = statements[#statements]
  local follows_pragma = last and last.kind == "standalonedirective" and names.is_loop_pragma(last.name)
  if follows_pragma and statement.kind == "assignment" then
    table.insert(statements, #statements, statement)
  else
    table.insert(statements, statement)
  end
end

---The statements of a block.
function Recorder:lower_block(block)
  local statements = {}
  for _, entry in ipairs(block) do
    if entry.temporary then
      add_statement(statements, nodes.assignment(entry.temporary, self:lower_operands(entry.expression)))
    elseif not entry.expression then
      if not entry.build then check.fail("value", "an error left a branch or a loop of this kernel unfinished") end
      for _, statement in ipairs(entry.build()) do add_statement(statements, statement) end
    end
  end
  return statements
end

return recorder
