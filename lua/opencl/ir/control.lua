-- Records branches, loops and the other statements. Each function adds an entry to the recording, and
-- gives it a function `build`, which makes the statement's nodes once the whole kernel is known.
local access = require "opencl.ir.access"
local assignments = require "opencl.ir.assignments"
local check = require "opencl.check"
local expressions = require "opencl.ir.expressions"
local names = require "opencl.ir.names"
local nodes = require "opencl.ir.nodes"
local recorder = require "opencl.ir.recorder"
local types = require "opencl.ir.types"
local values = require "opencl.ir.values"
local widening = require "opencl.ir.widening"

local control = {}

local call_once = assignments.call_once

---Raises if a body has returned a value, which the kernel would lose.
function control.refuse_result(result)
  if values.is_computed(result) then
    check.fail("value", "a body cannot return a value; store it in an ir.var, or use ir.select or ir.break_")
  end
end

local function record_block(body)
  local block = {}
  recorder.current():within(block, function() control.refuse_result(call_once(body)) end)
  return block
end

local function branch(condition, block, else_block)
  local recording = recorder.current()
  return { nodes.ifblock(recording:lower(condition), recording:lower_block(block),
    else_block and recording:lower_block(else_block)) }
end

---Adds a statement that has no operands.
function control.add_statement(statement)
  recorder.current():statement({}).build = function() return { statement } end
end

---Records `ir.if_`.
function control.if_(condition, body, else_body)
  condition = expressions.condition(values.unwrap(condition))
  local entry = recorder.current():statement { condition }
  local block, else_block = record_block(body), else_body and record_block(else_body)
  if #block == 0 and not else_block then
    check.fail("value", "this branch records nothing; Lua's return leaves only the function: use ir.return_()")
  end
  entry.build = function() return branch(condition, block, else_block) end
end

-- The node and the wide form of an operand, which may be given as a function that returns it.
local function evaluate(value)
  if type(value) == "function" then value = call_once(value) end
  return values.unwrap(value), values.wide_form(value)
end

---Records `ir.select`. If either side is a function, the choice becomes a branch.
function control.select(condition, if_true, if_false)
  if type(if_true) ~= "function" and type(if_false) ~= "function" then
    return values.compute("select", expressions.conditional, condition, if_true, if_false)
  end

  condition = expressions.condition(values.unwrap(condition))
  local recording = recorder.current()
  local entry = recording:statement { condition }
  local block, a, wide_a = recording:within({}, function() return evaluate(if_true) end)
  local else_block, b, wide_b = recording:within({}, function() return evaluate(if_false) end)
  entry.build = function() return branch(condition, block, else_block) end

  -- Each branch ends by storing its side of the choice in a temporary.
  local function store_in_temporary(choice)
    local result = expressions.reference(recording:declare("t", choice.type))
    recording:within(block, function() recording:write(result, { choice.if_true }, nodes.assignment) end)
    recording:within(else_block, function() recording:write(result, { choice.if_false }, nodes.assignment) end)
    return result
  end

  local choice, wide = widening.apply(recording.widening, "select", expressions.conditional, { condition, a, b },
    { nil, wide_a, wide_b })
  return values.wrap_both(store_in_temporary(choice), wide and store_in_temporary(wide))
end

-- `left && right()` or `left || right()`, as a branch that evaluates `right` only if it decides the result.
local function short_circuit(operator, left, right)
  local function checked_right() return values.wrap(expressions.condition((evaluate(right)))) end
  local constant = values.wrap(expressions.literal(operator == "||"))
  if operator == "&&" then return control.select(left, checked_right, constant) end
  return control.select(left, constant, checked_right)
end

---Joins conditions with && or ||. One that is a function is evaluated only where it is needed.
function control.logic(operator, first, ...)
  local result = values.wrap(expressions.condition(values.unwrap(first), true))
  for i = 1, select("#", ...) do
    local other = select(i, ...)
    if type(other) == "function" then
      result = short_circuit(operator, result, other)
    else
      result = values.wrap(expressions.binaryoperation(operator, values.unwrap(result), values.unwrap(other)))
    end
  end
  return result
end

-- A counter is signed, so that it can go below 0. It is a long if an int might overflow.
local function counter_type(first, last, step)
  local type = types.int
  for _, bound in ipairs { first, last, step } do
    local each = expressions.operand(bound).type
    if each.class ~= "integer" or each.lanes > 1 then check.fail("type", "a loop counts in integers, not %s", each) end
    if types.promote(each) ~= types.int then type = types.long end
  end

  if math.type(last) and math.type(step) and not types.holds(type, last + step) then return types.long end
  return type
end

-- A block's field `loop` is the innermost loop that it is in.
local function new_loop_block()
  local block = {}
  block.loop = block
  return block
end

---Records `ir.loop`.
function control.loop(first, last, step, body)
  local recording, bounds = recorder.current(), values.unwrap_all(first, last, step)
  for i, bound in ipairs(bounds) do bounds[i] = expressions.integer_if_whole(bound) end
  local counter = recording:declare("k", counter_type(table.unpack(bounds)))
  for i, bound in ipairs { first, last, step } do
    if values.wide_form(bound) then bounds[i] = expressions.cast(counter.type, values.wide_form(bound)) end
  end
  local head = nodes.loop(counter, bounds[1], bounds[2], bounds[3], {})

  local entry = recording:statement({ head.start }, { head.stop, head.step })
  local block = recording:within(new_loop_block(), function()
    control.refuse_result(call_once(body, access.of_symbol(counter)))
  end)
  entry.build = function()
    local loop = recording:lower_operands(head)
    loop.body = recording:lower_block(block)
    return { loop }
  end
end

---Records `ir.while_`.
function control.while_(test, body)
  if type(test) ~= "function" then
    check.fail("type", "a while loop's condition must be a function, as it is evaluated before every iteration")
  end

  -- The loop is recorded as `while (true) { if (!condition) break; ... }`.
  local recording = recorder.current()
  local entry = recording:statement {}
  local condition, exit
  local block = recording:within(new_loop_block(), function()
    condition = expressions.condition((evaluate(test)))
    recording:statement({ condition }).build = function()
      exit = nodes.ifblock(expressions.unaryoperation("!", recording:lower(condition)), { nodes.break_() })
      return { exit }
    end
    control.refuse_result(call_once(body))
  end)

  entry.build = function()
    local statements = recording:lower_block(block)
    -- The condition moves to the loop's head, unless it needs statements of its own before it.
    if statements[1] ~= exit then return { nodes.whileloop(expressions.literal(true), statements) } end
    table.remove(statements, 1)
    return { nodes.whileloop(recording:lower(condition), statements) }
  end
end

---Records `ir.pragma`.
function control.pragma(text, body)
  local directive, recording = nodes.standalonedirective(text), recorder.current()
  if body == nil then return control.add_statement(directive) end

  local entry = recording:statement {}
  local block = record_block(body)
  local function governing(statements)
    local region = nodes.regiondirective(text, nil, statements)
    region.where = directive.where
    return region
  end

  entry.build = function()
    local statements, recorded = recording:lower_block(block), 0
    for _, each in ipairs(block) do
      if not each.expression then recorded = recorded + 1 end
    end
    local governs_last = recorded == 1 or recorded > 1 and names.is_loop_pragma(text)
    if not governs_last then return { governing(statements) } end

    -- The temporaries that the last statement needs come before the pragma.
    statements[#statements] = governing { statements[#statements] }
    return statements
  end
end

---Records an atomic at once, whether or not its result is used.
function control.atomic(name, target, ...)
  local arguments, recording = values.unwrap_all(...), recorder.current()
  check.type(target, "ir.Expression", "an atomic's target, such as a[i],")
  local place = values.mark_written(values.state_of(target))
  local call = expressions.intrinsiccall(name, { place, table.unpack(arguments) })

  local old = recording:declare("t", call.type)
  recording:write(call.arguments[1], { table.unpack(call.arguments, 2) }, function(...)
    return nodes.assignment(old, expressions.intrinsiccall(name, { ... }))
  end)
  return access.of_symbol(old)
end

return control
