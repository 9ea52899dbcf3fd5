local cl = require "opencl"
local core = require "opencl.core"
local fixture = require "spec.support.opencl"
local helpers = require "spec.support.ndarray"
local ir = require "opencl.ir"
local nd = require "opencl.ndarray"

local context, queue, holds = fixture.context, fixture.queue, helpers.holds
local it_builds_many = helpers.unless_slow(it, pending)

describe("an expression on arrays", function()
  it("runs as one kernel, when it is first needed", function()
    local x, y = nd.array { 3, 5 }, nd.array { 4, 12 }
    local z
    assert.equal(0, helpers.count_launches(function() z = nd.sqrt(x * x + y * y) * 0.5 + 1 end))
    assert.equal(1, helpers.count_launches(function() holds({ 3.5, 7.5 }, z) end))
    assert.equal(0, helpers.count_launches(function() holds({ 3.5, 7.5 }, z) end))
  end)

  it("builds nothing for another scalar, length or offset", function()
    holds({ 2, 3 }, nd.array { 1, 2 } + 1)
    assert.equal(0, helpers.count_builds(function()
      for length = 1, 9 do
        assert.equal(1 + length / 4, (nd.ones(length * 7):slice(length) + length / 4)[-1])
      end
    end))
  end)

  it_builds_many("is fused into a reduction, and with a user's function", function()
    local x = nd.array { 1, 2, 3 }
    local cubes = nd.map(function(v) return v * v * v end, x + 1)
    assert.equal(1, helpers.count_launches(function() assert.equal(96, (cubes - 1):sum()) end))
  end)

  it_builds_many("rounds each step as if it had been stored", function()
    local x = nd.array { 1 + 2 ^ -12 }
    holds({ 0 }, x * x - (1 + 2 ^ -11)) -- A fused multiply-add would give 2^-24.
    holds({ 0 }, nd.array({ 2048 }, { type = "half" }) + 1 - 2048)
  end)

  it_builds_many("stays small in a long loop, which repeats a few kernels", function()
    local x, step = nd.zeros(1), nd.ones(1)
    local function heap_after(count)
      for _ = 1, count do x = x + step end
      queue:finish()
      collectgarbage()
      return collectgarbage("count")
    end

    local before = heap_after(500)
    assert.equal(0, helpers.count_builds(function() assert.is_true(heap_after(20000) - before < 200) end))
    assert.equal(20500, x:item())
  end)

  it_builds_many("does not double its work where each step uses the last one twice", function()
    local x = nd.ones(1)
    for _ = 1, 120 do x = x + x end
    assert.equal(2 ^ 120, x:item())
  end)

  it_builds_many("takes any number of arrays and numbers", function()
    local total = nd.zeros(2)
    for i = 1, 80 do total = total + nd.array({ i, 0, 1 }):slice(1, 3, 2) * 2 end
    holds({ 80 * 81, 160 }, total)
  end)
end)

describe("after y = x + 1, y keeps its elements when x is written", function()
  local fill = fixture.build("kernel void fill(global float *x) { x[get_global_id(0)] = 9; }").fill
  local other_queue = context:create_command_queue()
  local function nines() return cl.array("float", { 9, 9 }) end

  local ROUTES = {
    ["element by element"] = function(x) x[1], x[2] = 9, 9 end,
    ["as a whole"] = function(x) x[{}] = 9 end,
    ["through views"] = function(x)
      x:slice(1, 1):fill(9)
      x:reshape { 2, 1 }[2]:fill(9)
    end,
    ["through a mask"] = function(x) x[nd.array { true, true }] = 9 end,
    ["through an index array"] = function(x) x[nd.array({ 2, 1 }, { type = "int" })] = 9 end,
    ["by a kernel"] = function(x) fill(queue, 2, x) end,
    ["by a kernel on another queue"] = function(x) fill(other_queue, 2, x) end,
    ["by a transfer"] = function(x) queue:write(x, nines()) end,
    ["by a copy"] = function(x) queue:enqueue_copy_buffer(context:create_buffer(nines()), x) end,
    ["by a fill"] = function(x) queue:enqueue_fill_buffer(x, 9) end,
    ["by a rectangle"] = function(x) queue:enqueue_write_buffer_rect(x, nines(), { 8 }) end,
    ["through its buffer"] = function(x) queue:write(x.buffer, nines()) end,
    ["through a mapping"] = function(x)
      local _, view = queue:enqueue_map_buffer(x, "write")
      queue:enqueue_unmap_mem_object(x, view:fill(9))
    end,
    ["by cl.elementwise"] = function(x) cl.elementwise(function(v) return ir.fmax(v, 9) end)(queue, x, x) end,
  }

  for name, write in pairs(ROUTES) do
    it(name, function()
      local x = nd.array { 1, 2 }
      local y = x + 1
      write(x)
      holds({ 9, 9 }, x)
      holds({ 2, 3 }, y)
      holds({ 10, 10 }, x + 1)
    end)
  end

  it("by a kernel that was given x earlier", function()
    local x = nd.array { 1, 2 }
    fill:set_arg(1, x)
    local y = x + 1
    queue:enqueue_ndrange_kernel(fill, 2)
    holds({ 2, 3 }, y)
    holds({ 9, 9 }, x)
  end)

  it("through the buffer that x wraps", function()
    local buffer = context:create_buffer("float", { 1, 2 })
    local x = nd.array(buffer)
    local y = x + 1
    other_queue:write(buffer, nines())
    holds({ 2, 3 }, y)
    holds({ 9, 9 }, x)
  end)

  it("and so does a meshgrid of x", function()
    local x = nd.array { 1, 2 }
    local columns, rows = nd.meshgrid(x, x)
    x[1] = 9
    columns[1][2] = 5
    holds({ { 1, 5 }, { 1, 2 } }, columns)
    holds({ { 1, 1 }, { 2, 2 } }, rows)
  end)

  it("and x was itself pending", function()
    local x = nd.array { 0, 1 } + 1
    local y = x + 1
    x[1] = 9
    holds({ 2, 3 }, y)
    holds({ 9, 2 }, x)
  end)
end)

describe("an assignment whose operands overlap its target", function()
  it_builds_many("gives numpy's result", function()
    local x = nd.array { 1, 2, 3, 4 }
    x[{ { 2 } }] = x:slice(1, -2)
    holds({ 1, 1, 2, 3 }, x)
    x[{}] = x:flip() + x
    holds({ 4, 3, 3, 4 }, x)

    local matrix = x:reshape { 2, 2 }
    matrix[{ 1, 2 }] = 0
    matrix:assign(matrix.T)
    holds({ 4, 3, 0, 4 }, x)
  end)

  it_builds_many("does so for two arrays that wrap one buffer", function()
    local buffer = context:create_buffer("int", { 4, 3, 1, 2 })
    local a, b = nd.array(buffer), nd.array(buffer)
    a[b] = nd.array({ 3, 4, 1, 2 }, { type = "int" })
    holds({ 1, 2, 4, 3 }, b)
    a:assign(b:flip())
    holds({ 3, 4, 2, 1 }, b)
  end)

  it_builds_many("does not leave a sum with the elements of before", function()
    local x = nd.array { 1, 2 }
    assert.equal(3, x:sum())
    x[{}] = x + 1
    assert.equal(5, x:sum())
  end)

  it("leaves the target as it was if it fails", function()
    local x = nd.array { 7, 8 }
    local unreadable = nd.array(context:create_buffer("float", 2, { flags = "write_only" }))
    local y = x + 1
    assert.is_false(pcall(x.assign, x, unreadable))
    holds({ 7, 8 }, x)
    holds({ 8, 9 }, y)
  end)

  it("keeps no old elements alive", function()
    local x = nd.zeros(1000)
    x[{}] = x + 1
    nd.free_memory()
    local before = core.memory_use()

    local rows = {}
    for i = 1, 10 do
      rows[i] = x:slice(i, i + 1)
      holds({ i + 1, i + 1 }, rows[i] + 1)
      x[{}] = x + 1
    end
    nd.free_memory()
    assert.equal(before, (core.memory_use()))
  end)
end)
