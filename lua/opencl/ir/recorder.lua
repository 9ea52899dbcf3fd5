-- Records what a Lua function computes, in Lua's order, and lowers that to statements.
--
-- Each expression is noted where it is made. Time moves on at each statement, and on entering or
-- leaving a block. Lowering writes an expression where it is used if that gives the same value and
-- repeats no work; otherwise it goes to a temporary, at the place where it was made.
local check = require "opencl.check"
local expressions = require "opencl.ir.expressions"
local names = require "opencl.ir.names"
local node = require "opencl.ir.node"
local nodes = require "opencl.ir.nodes"
local symbols = require "opencl.ir.symbols"

local recorder = {}

local MAX_ENTRIES = 500000
local MAX_NESTING = 24 -- Compilers limit the depth of brackets.
local NEVER = -1 -- A time at which nothing was read.

local Recorder = {}
Recorder.__index = Recorder

---@type table
local active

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
  active = setmetatable({ symtab = symtab, time = 0, timeline = {}, entries = {}, mutable = {}, suffixes = {},
    assigned = {}, must_be_used = {} }, Recorder)
  local self = active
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

  block.open, block.loop = true, block.loop or outer and outer.loop
  self.block, self.time = block, self.time + 1
  return block, body()
end

---A name that no symbol, extent or function has: `name` itself if it can be.
function Recorder:fresh_name(name)
  local candidate = names.identifier(name, "a variable's name")
  while self.symtab:lookup(candidate) or self.symtab:lookup(candidate:match("^(.*)LEN%d+$"))
    or names.is_function(candidate) and not candidate:find("^v_") do
    self.suffixes[name] = (self.suffixes[name] or 1) + 1
    candidate = (names.is_function(name .. "_2") and "v_" or "") .. name .. "_" .. self.suffixes[name]
  end
  return candidate
end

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

---Notes an expression, and whichever of its operands are new.
function Recorder:note(expression)
  if self.entries[expression] then return expression end
  for _, child in ipairs(expression:children()) do self:note(child) end
  if expression.type then
    local symbol = expressions.is_reference(expression) and expression.symbol
    self.entries[expression] = self:append {
      expression = expression,
      reads = symbol and (symbol.shape ~= nil or self.mutable[symbol]),
      uses = 0,
    }
  end
  return expression
end

---Whether the expression would have the same value if it were made now.
function Recorder:is_fresh(expression)
  local entry = self.entries[expression]
  return not entry.reads or entry.time == self.time
end

---A reference to a temporary that holds the expression.
function Recorder:pin(expression)
  local entry = self.entries[expression]
  entry.temporary = entry.temporary or self:declare("t", expression.type)
  return expressions.reference(entry.temporary)
end

---Adds a statement, which evaluates `now` once and `repeatedly` after other statements have run.
---The caller sets the result's `build`, a function that returns the statement's nodes.
function Recorder:statement(now, repeatedly)
  for _, expression in ipairs(now) do self:note(expression) end
  for _, expression in ipairs(repeatedly or {}) do self:note(expression) end
  local entry = self:append { now = now, repeatedly = repeatedly or {} }
  self.time = self.time + 1
  return entry
end

---Adds a statement that writes to `target`: an assignment, or an atomic that `make` builds.
function Recorder:write(target, operands, make)
  local entry = self:statement(table.move(operands, 1, #operands, #target:children() + 1, target:children()))
  entry.build = function()
    local lowered = {}
    for i, operand in ipairs(operands) do lowered[i] = self:lower(operand) end
    return { make(self:lower_operands(target), table.unpack(lowered)) }
  end
end

function Recorder:use(expression, time, depth)
  local entry = self.entries[expression]
  if not entry then -- A member is part of its reference.
    for _, child in ipairs(expression:children()) do self:use(child, time, depth) end
    return
  end
  entry.uses, entry.used_at, entry.depth = entry.uses + 1, time, math.max(depth, entry.depth or 0)
  entry.stale = entry.stale or entry.reads and time ~= entry.time
end

-- Whether it is a name or a constant, or a member of one, and so costs nothing to repeat.
local function is_cheap(expression)
  for _, child in ipairs(expression:children()) do
    if child.kind ~= "member" or not is_cheap(child) then return false end
  end
  return true
end

function Recorder:place_expression(entry)
  local expression = entry.expression
  if entry.stale or not is_cheap(expression) and (entry.uses > 1 or entry.uses == 1 and entry.depth > MAX_NESTING) then
    entry.named_late = entry.temporary == nil
  end
  if entry.temporary or entry.named_late then entry.used_at, entry.depth = entry.time, 0 end
  if not entry.used_at then return end
  for _, child in ipairs(expression:children()) do self:use(child, entry.used_at, entry.depth + 1) end
end

-- Goes backwards, so that all the uses of an expression are known when it is reached.
function Recorder:place_temporaries()
  for i = #self.timeline, 1, -1 do
    local entry = self.timeline[i]
    if entry.expression then
      self:place_expression(entry)
    else
      for _, expression in ipairs(entry.now) do self:use(expression, entry.time, 0) end
      for _, expression in ipairs(entry.repeatedly) do self:use(expression, NEVER, 0) end
    end
  end
  for _, entry in ipairs(self.timeline) do
    if entry.named_late then self:pin(entry.expression) end
  end
end

function Recorder:lower_operands(expression)
  return node.map(expression, function(child) return self:lower(child) end)
end

function Recorder:lower(expression)
  local entry = self.entries[expression]
  return entry and entry.temporary and expressions.reference(entry.temporary) or self:lower_operands(expression)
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
