-- The benchmark's work on arrays, in opencl.ndarray: COUNT CASE..., as for arrays.py.
-- For each case it prints a line with the name and the median seconds, up to the end of the work on the device.
local cl = require "opencl"
local core = require "opencl.core"
local ir = require "opencl.ir"
local nd = require "opencl.ndarray"

local SMALL_COUNT = 1024
local WARM_UPS, MIN_REPEATS, MAX_REPEATS, SECONDS = 3, 3, 2000, 0.25

local count, queue = math.tointeger(tonumber(arg[1])), nd.default_queue()
local x, y = nd.rand(count, { seed = 1 }), nd.rand(count, { seed = 2 })
local small_x, small_y = nd.rand(SMALL_COUNT, { seed = 1 }), nd.rand(SMALL_COUNT, { seed = 2 })

local function expression(a, b) return (nd.sqrt(a * a + b * b) * 0.5 + 1):eval() end
local function new_buffer() return queue.context:create_buffer("float", count) end

-- Each case prepares its work. It returns the action to time, and may add a function that makes a number of the
-- action's result, and what that number should be, to within TOLERANCE.
local cases = {}
local TOLERANCE, MEAN_OF_EXPRESSION = 0.05, 1.3826

function cases.copy()
  local source, target = new_buffer(), new_buffer()
  queue:enqueue_copy_buffer(x, source)
  return function() queue:enqueue_copy_buffer(source, target, { event = false }) end
end

function cases.expression() return function() return expression(x, y) end, nd.mean, MEAN_OF_EXPRESSION end
function cases.sum() return function() return x:sum() end, math.abs, count / 2 end
function cases.small_sum() return function() return small_x:sum() end, math.abs, SMALL_COUNT / 2 end
function cases.dot() return function() return x:dot(y) end, math.abs, count / 4 end
function cases.cumsum() return function() return x:cumsum() end, nd.mean, count / 4 end
function cases.mask() return function() return x[x:gt(0.5)] end, nd.mean, 0.75 end
function cases.rand() return function() return nd.rand(count) end, nd.mean, 0.5 end

function cases.small_expression()
  return function() return expression(small_x, small_y) end, nd.mean, MEAN_OF_EXPRESSION
end

function cases.sort()
  local keys = nd.randint(0, 1 << 32, count, { seed = 3, type = "uint" })
  local function share_in_order(sorted) return sorted:slice(1, count - 1):le(sorted:slice(2, count)):mean() end
  return function() return keys:sort() end, share_in_order, 1
end

function cases.elementwise()
  local run, result = cl.elementwise(function(a, b) return ir.sqrt(a * a + b * b) * 0.5 + 1 end), new_buffer()
  return function() run(queue, result, x, y) end, function() return nd.array(result):mean() end, MEAN_OF_EXPRESSION
end

function cases.reduce()
  local sum = cl.reduce(function(a, b) return a + b end)
  return function() return sum(queue, x) end, math.abs, count / 2
end

local function median_seconds(action)
  for _ = 1, WARM_UPS do action() end
  queue:finish()

  local times, total = {}, 0
  while #times < MIN_REPEATS or total < SECONDS and #times < MAX_REPEATS do
    local began = core.clock()
    action()
    queue:finish()
    table.insert(times, core.clock() - began)
    total = total + times[#times]
  end
  table.sort(times)
  return times[(#times + 1) // 2]
end

for i = 2, #arg do
  local action, summarize, expected = cases[arg[i]]()
  print(arg[i], median_seconds(action))
  if summarize then
    assert(math.abs(summarize(action()) / expected - 1) < TOLERANCE, arg[i] .. " gave a wrong result")
  end
end
