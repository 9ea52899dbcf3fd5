-- Runs one work-item of a kernel at a time: statements, calls, and the tally of what they do.
local builtins = require "cldrive.internal.fit.model.builtins"
local expressions = require "cldrive.internal.fit.model.expressions"
local memory = require "cldrive.internal.fit.model.memory"
local types = require "cldrive.internal.fit.model.types"

---@class cldrive.fit.Machine
---@field launch { dimensions: integer, gsize: integer[], lsize: integer[] }
---@field id integer[] The work-item's global id.
---@field turns integer How often it has gone round a loop.
---@field looped boolean Whether any work-item has come to a loop.
---@field turn_limit integer Beyond this, it raises `Machine.ENDLESS`.
---@field effort integer About how many statements all work-items have run so far.
---@field barriers integer How many it has passed.
---@field signals table[] The cells of the `local` scalars, by which work-items tell each other things.
---@field halts? boolean Whether it stops at a barrier.
---@field active boolean Whether it has used a buffer or an image.
---@field faults table<string, number> What it did wrong, and by how many bytes or elements.
---@field [string] any
local Machine = { ENDLESS = "never ends" }
Machine.__index = Machine

-- A loop with a barrier may wait for a signal that no work-item alone gives, so it ends after this.
local SIGNALLED_ROUNDS = 16

-- By a node's op. A compiled statement returns nothing, or where it jumps to.
local STATEMENTS = {}

local function compile(machine, node) return STATEMENTS[node.op](machine, node) end

function STATEMENTS.evaluate(machine, node)
  local run = expressions.compile(machine, node[1])
  return function() run() end
end

function STATEMENTS.declare(machine, node)
  local variable = node.variable
  local region = expressions.region(machine, variable)
  local fill = variable.initializer and expressions.initializer(machine, variable.type, variable.initializer)
  if variable.is_local and variable.type.format then table.insert(machine.signals, region.cells) end
  local wiped = variable.type.kind == "array" or variable.type.kind == "struct"
  return function()
    if wiped then region.cells = {} end
    if fill then fill(region, 0) end
  end
end

function STATEMENTS.jump(_, node) return function() return node.to end end
function STATEMENTS.label() return function() end end
STATEMENTS.case = STATEMENTS.label

STATEMENTS["return"] = function(machine, node)
  local run = expressions.compile(machine, node[1])
  return function()
    machine.result = run()
    return "return"
  end
end

function STATEMENTS.block(machine, node)
  local steps, labels = {}, {}
  for i, item in ipairs(node) do
    steps[i] = compile(machine, item)
    if item.op == "label" then labels[item.name] = i end
  end
  local function run(first)
    machine.effort = machine.effort + #steps
    for i = first or 1, #steps do
      local jump = steps[i]()
      if labels[jump] then return run(machine:turn() and labels[jump]) end
      if jump then return jump end
    end
  end
  return run
end

STATEMENTS["if"] = function(machine, node)
  local test, yes = expressions.compile(machine, node[1]), compile(machine, node[2])
  local no = compile(machine, node[3] or { op = "block" })
  return function() return (test() ~= 0 and yes or no)() end
end

function STATEMENTS.loop(machine, node)
  local test, body = expressions.compile(machine, node[1]), compile(machine, node[2])
  local step = expressions.compile(machine, node[3])
  return function()
    local rounds, barriers = 0, machine.barriers
    machine.looped = true
    while (rounds == 0 and node.body_first or test() ~= 0) and machine:turn() do
      local jump = body()
      if jump and jump ~= "continue" then return jump ~= "break" and jump or nil end
      step()
      rounds = rounds + 1
      if rounds == SIGNALLED_ROUNDS and machine.signals[1] and machine.barriers > barriers then return end
    end
  end
end

function STATEMENTS.switch(machine, node)
  local test, body, starts = expressions.compile(machine, node[1]), compile(machine, node[2]), {}
  for i, item in ipairs(node[2]) do
    if item.op == "case" then starts[item.is_default and "default" or expressions.compile(machine, item[1])()] = i end
  end
  return function()
    local start = starts[test()] or starts.default
    local jump = start and body(start)
    return jump ~= "break" and jump or nil
  end
end

---@param functions table<string, cldrive.fit.Function[]>
---@return cldrive.fit.Machine
function Machine.create(functions)
  local machine = setmetatable({ functions = functions, compiled = {}, faults = {}, shows = {}, signals = {},
    effort = 0 }, Machine)
  machine.nowhere = memory.region(machine, "a null pointer", 0)
  return machine
end

---@param what string
---@param distance? number
---@param shows? boolean Whether a real run would show it.
function Machine:fault(what, distance, shows)
  self.faults[what], self.shows[what] = math.max(self.faults[what] or 0, distance or 0), shows
end

function Machine:turn()
  self.turns, self.effort = self.turns + 1, self.effort + 1
  return self.turns <= self.turn_limit or error(Machine.ENDLESS, 0)
end

---@param definition cldrive.fit.Function
function Machine:define(definition)
  local body, setters = compile(self, definition.body()), {}
  for i, parameter in ipairs(definition.parameters) do
    local region, type = expressions.region(self, parameter), parameter.type
    local store, convert = memory.storer(type), types.converter(type)
    setters[i] = function(value) store(region, 0, convert(value)) end
  end
  local convert = types.converter(definition.result)
  return function(...)
    for i, value in ipairs { ... } do setters[i](value) end
    self.result = 0
    body()
    return convert(self.result)
  end
end

local function likeness(definition, argument_types)
  local score = #definition.parameters == #argument_types and 0 or -math.huge
  for i, parameter in ipairs(definition.parameters) do
    local given = argument_types[i] or types.void
    score = score + (given.kind == parameter.type.kind and 1 or 0) + (given.size == parameter.type.size and 1 or 0)
  end
  return score
end

---The source's function of that name which suits the arguments best, or else OpenCL's own.
---@return function
---@return cldrive.fit.Type result
function Machine:callee(name, argument_types)
  local best
  for _, definition in ipairs(self.functions[name] or {}) do
    if not best or likeness(definition, argument_types) > likeness(best, argument_types) then best = definition end
  end
  if not best then return builtins.find(self, name, argument_types) end
  if self.compiled[best] == false then error(name .. " calls itself") end
  if not self.compiled[best] then
    self.compiled[best] = false
    self.compiled[best] = self:define(best)
  end
  return self.compiled[best], best.result
end

return Machine
