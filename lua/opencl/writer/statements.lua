-- The writer's methods for statements.
local check = require "opencl.check"

---@class opencl.Writer
local Writer = require "opencl.writer.base"

local function braced(self, head, body)
  return self:line(head .. " {") .. self:block(body) .. self:line("}")
end

function Writer:assignment_node(node)
  return self:line(("%s = %s;"):format(self:visit(node.lhs), self:visit(node.rhs)))
end

function Writer:call_node(node)
  return self:line(self:visit(node.operand) .. ";")
end

function Writer:ifblock_node(node)
  local head = ("if (%s)"):format(self:visit(node.condition))
  if not node.else_body then return braced(self, head, node.body) end
  return self:line(head .. " {") .. self:block(node.body) .. braced(self, "} else", node.else_body)
end

function Writer:loop_node(node)
  local counter, stop, step = node.symbol.name, self:visit(node.stop), self:visit(node.step)
  if stop:find(" ") then stop = "(" .. stop .. ")" end

  local upwards, downwards = counter .. " <= " .. stop, counter .. " >= " .. stop
  local test
  if node.step.kind ~= "literal" then
    test = ("(%s) > 0 ? %s : (%s) < 0 && %s"):format(step, upwards, step, downwards)
  elseif node.step.value > 0 then
    test = upwards
  else
    test = downwards
  end

  return braced(self, ("for (%s = %s; %s; %s += %s)"):format(counter, self:visit(node.start), test, counter, step),
    node.body)
end

function Writer:whileloop_node(node)
  return braced(self, ("while (%s)"):format(self:visit(node.condition)), node.body)
end

function Writer:return_node()
  return self:line("return;")
end

function Writer:break_node()
  return self:line("break;")
end

local FENCES = { ["local"] = "CLK_LOCAL_MEM_FENCE", global = "CLK_GLOBAL_MEM_FENCE" }
local BOTH_FENCES = FENCES["local"] .. " | " .. FENCES.global

function Writer:barrier_node(node)
  return self:line(("barrier(%s);"):format(FENCES[node.memory] or BOTH_FENCES))
end

function Writer:clause_node(node)
  if #node.arguments == 0 then return node.name end
  return ("%s(%s)"):format(node.name, self:visit_all(node.arguments, ", "))
end

function Writer:standalonedirective_node(node)
  return self:line("#pragma " .. node.name .. (#node.clauses > 0 and " " or "") .. self:visit_all(node.clauses, " "))
end

function Writer:regiondirective_node(node)
  local pragma, first = self:standalonedirective_node(node), node.body[1]
  -- A loop's pragma must be followed by the loop itself.
  if #node.body == 1 and (first.kind == "loop" or first.kind == "whileloop") then return pragma .. self:visit(first) end
  return pragma .. self:line("{") .. self:block(node.body) .. self:line("}")
end

function Writer.codeblock_node()
  check.fail("unsupported", "a code block cannot be written as OpenCL C")
end
