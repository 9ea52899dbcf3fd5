-- Records branches, loops and the other statements that have a body.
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

function control.refuse_result(result)
  if values.is_computed(result) then
    check.fail("value", "a body cannot return a value; store it in an ir.var, or use ir.select or ir.break_")
  end
end

local function record_block(body)
  return (recorder.current():within({}, function() control.refuse_result(call_once(body)) end))
end

local function branch(condition, block, else_block)
  local recording = recorder.current()
  return { nodes.ifblock(recording:lower(condition), recording:lower_block(block),
    else_block and recording:lower_block(else_block)) }
end

---Adds a statement that has no operands.
function control.plain(statement)
  recorder.current():statement({}).build = function() return { statement } end
end

function control.if_(condition, body, else_body)
  condition = expressions.condition(values.unwrap(condition))
  local entry = recorder.current():statement { condition }
  local block, else_block = record_block(body), else_body and record_block(else_body)
  if #block == 0 and not else_block then
    check.fail("value", "this branch records nothing; Lua's return leaves only the function: use ir.return_()")
  end
  entry.build = function() return branch(condition, block, else_block) end
end

local function arm(value)
  if type(value) == "function" then value = call_once(value) end
  return values.unwrap(value), values.wide_form(value)
end

function control.select(condition, if_true, if_false)
  if type(if_true) ~= "function" and type(if_false) ~= "function" then
    return values.compute("select", expressions.conditional, condition, if_true, if_false)
  end

  condition = expressions.condition(values.unwrap(condition))
  local recording = recorder.current()
  local entry = recording:statement { condition }
  local block, a, wide_a = recording:within({}, function() return arm(if_true) end)
  local else_block, b, wide_b = recording:within({}, function() return arm(if_false) end)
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

---Joins conditions with && or ||. One that is a function is evaluated only where it is needed.
function control.logic(operator, result, ...)
  result = values.wrap(expressions.condition(values.unwrap(result), true))
  for i = 1, select("#", ...) do
    local other = select(i, ...)
    if type(other) == "function" then
      local function checked() return values.wrap(expressions.condition((arm(other)))) end
      local decided = values.wrap(expressions.literal(operator == "||"))
      result = operator == "&&" and control.select(result, checked, decided) or control.select(result, decided, checked)
    else
      result = values.wrap(expressions.binaryoperation(operator, values.unwrap(result), values.unwrap(other)))
    end
  end
  return result
end

-- The counter is signed, so that it can pass below 0, and is long where an int might overflow.
local function counter_type(bounds)
  local type = types.int
  for i, bound in ipairs(bounds) do
    bounds[i] = math.type(bound) and math.tointeger(bound) or bound
    local each = expressions.operand(bounds[i]).type
    if each.class ~= "integer" or each.lanes > 1 then check.fail("type", "a loop counts in integers, not %s", each) end
    if types.promote(each) ~= types.int then type = types.long end
  end
  local stop, step = bounds[2], bounds[3]
  return math.type(stop) and math.type(step) and not types.holds(type, stop + step) and types.long or type
end

local function new_loop()
  local block = {}
  block.loop = block
  return block
end

function control.loop(first, last, step, body)
  local recording, bounds = recorder.current(), values.unwrap_all(first, last, step)
  local counter = recording:declare("k", counter_type(bounds))
  local head = nodes.loop(counter, bounds[1], bounds[2], bounds[3], {})
  local entry = recording:statement({ head.start }, { head.stop, head.step })
  local block = recording:within(new_loop(), function()
    control.refuse_result(call_once(body, values.of_symbol(counter)))
  end)
  entry.build = function()
    local loop = recording:lower_operands(head)
    loop.body = recording:lower_block(block)
    return { loop }
  end
end

function control.while_(test, body)
  if type(test) ~= "function" then
    check.fail("type", "a while loop's condition must be a function, as it is evaluated before every pass")
  end
  local recording = recorder.current()
  local entry, condition, exit = recording:statement {}, nil, nil
  local block = recording:within(new_loop(), function()
    condition = expressions.condition((arm(test)))
    recording:statement({ condition }).build = function()
      exit = nodes.ifblock(expressions.unaryoperation("!", recording:lower(condition)), { nodes.break_() })
      return { exit }
    end
    control.refuse_result(call_once(body))
  end)
  entry.build = function()
    local statements = recording:lower_block(block)
    -- A condition that needs statements of its own stays inside the loop.
    if statements[1] ~= exit then return { nodes.whileloop(expressions.literal(true), statements) } end
    table.remove(statements, 1)
    return { nodes.whileloop(recording:lower(condition), statements) }
  end
end

function control.pragma(text, body)
  local directive, recording = nodes.standalonedirective(text), recorder.current()
  if body == nil then return control.plain(directive) end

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
  local call = expressions.intrinsiccall(name, { values.claim(target), table.unpack(arguments) })
  local old = recording:declare("t", call.type)
  recording:write(call.arguments[1], { table.unpack(call.arguments, 2) }, function(...)
    return nodes.assignment(old, expressions.intrinsiccall(name, { ... }))
  end)
  return values.of_symbol(old)
end

return control
