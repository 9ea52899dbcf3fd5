-- What the function of an element computes with: its place, and the width of the result.
local cl = require "opencl"
local fixture = require "spec.support.opencl"
local helpers = require "spec.support.writer"
local ir = require "opencl.ir"
local raises = require("spec.support").raises

local context, queue = fixture.context, fixture.queue

local function add(a, b) return a + b end

local function sum(type, map, ...)
  return cl.reduce(add, { type = type, map = map })(queue, ...)
end

-- Applies `operation` to one element. It returns a list, so that one kernel serves several cases.
local function apply(output_type, input_type, input, operation, ...)
  local output = context:create_buffer(output_type, 1)
  cl.elementwise(operation)(queue, output, context:create_buffer(input_type, { input }), ...)
  return fixture.read(output)[1]
end

describe("the work-item functions", function()
  local function place(u)
    return ir.vector("int8", ir.get_global_id(0), ir.get_global_size(0), ir.get_global_size(u + 1),
      ir.get_group_id(0) * ir.get_local_size(0) + ir.get_local_id(0), ir.get_num_groups(0) * ir.get_local_size(0),
      ir.get_global_offset(0), ir.get_global_id(1), ir.get_global_id(u))
  end
  local zeros = context:create_buffer(cl.array("int", 1001):fill(0))

  it("give each element's own place in cl.elementwise", function()
    local output = context:create_buffer("int8", #zeros)
    cl.elementwise(place)(queue, output, zeros)
    assert.same({ 700, 1001, 1, 700, 1001, 0, 0, 700 }, fixture.read(output)[701])
  end)

  it("give the same in map", function()
    local ids, sizes = 1000 * 1001 // 2, 1001 * 1001
    assert.same({ ids, sizes, 1001, ids, sizes, 0, 0, ids }, sum(nil, place, zeros))
  end)

  it("agree with local arrays and barriers", function()
    assert.equal(1000 * 1001 // 2, sum(nil, function(_)
      local shared = ir.local_array("shared", "int", 1)
      shared[ir.get_local_id(0)] = ir.get_global_id(0)
      ir.barrier()
      return shared[0]
    end, zeros))
  end)

  it("are refused in the combining function, and so is leaving a reduction early", function()
    raises("value", function() cl.reduce(function(_, _) return ir.get_global_id(0) end)(queue, zeros) end, "map")
    raises("value", function() sum(nil, function(u) ir.if_(ir.lt(u, 0), ir.return_) end, zeros) end, "ir.select")
    raises("value", function() cl.reduce(function(_, _) ir.break_() end)(queue, zeros) end, "inside ir.loop")
  end)
end)

describe("arithmetic is as wide as the result", function()
  it("in a reduction, whether or not its type is stated", function()
    local function square(u) return u * u end
    local ints, floats = context:create_buffer("int", { 100000, 2 }), context:create_buffer("float", { 1e20, 1e20 })
    assert.equal(10000000004, sum("long", square, ints))
    assert.equal(10000000004, sum(nil, square, ints))
    if not helpers.has_doubles then return pending(helpers.NO_DOUBLES) end
    assert.near(2e40, sum("double", function(a, b) return a * b end, floats, floats), 1e34)
  end)

  it("through every kind of expression", function()
    local N = 100000
    assert.same({ N * N // 3, N * N >> 1, N << 20, 1, N * N, N * N * N, N * N, -N * N },
      apply("long8", "int", N, function(u)
        local power = ir.var("power", u)
        ir.loop(1, 2, function() power.value = power.value * u end)
        local pair = ir.vector("int2", u, -u) * u
        return { u * u // 3, u * u >> 1, u << 20, ir.cast("int", ir.gt(u * u, 2000000000)), ir.abs(-u * u),
          power.value, ir.select(ir.gt(u, 0), function() return u * u end, 0), pair.y }
      end))
  end)

  it("for unsigned and real results", function()
    assert.same({ 4000000000 * 4000000000, 4000000000 << 32 | 4000000000 },
      apply("ulong2", "uint", 4000000000, function(u) return { u * u, u << 32 | u } end))
    assert.equal(1e10, apply("float", "int", 100000, function(u) return u * u end))
    if not helpers.has_doubles then return pending(helpers.NO_DOUBLES) end
    assert.equal(0.3, apply("double", "float", 0, function(u) return ir.max(u, 0.3) end))
    assert.same({ 3 * 0.1, 3 * 0.1, math.sqrt(3), 3e300 },
      apply("double4", "float", 3, function(u, k) return { u * 0.1, u * k, ir.sqrt(u), u * 1e300 } end, 0.1))
  end)

  it("on uint, where it gives what Lua does", function()
    local function cases(lib, v, w)
      return { lib.abs(w - v), v * v // 2, v * v % 1000003, (v << 16) | w, (v + v) >> 1, ~v, v * 3 ~ w, (w - v) // 7,
        lib.max(w - v, 0), (v * v) >> 32, -v % 10, v << (w - 5), (v * v * v) & 0xffffffffff, (w - v) % 7, v * w, w - v }
    end
    for _, type in ipairs { "long16", "ulong16" } do
      assert.same(cases(math, 4000000000, 2),
        apply(type, "uint", 4000000000, function(v, w) return cases(ir, v, w) end, cl.value("uint", 2)))
    end

    local one, two = context:create_buffer("uint", { 1 }), context:create_buffer("uint", { 2 })
    assert.same({ 1, 1 }, sum(nil, function(v, w)
      return ir.vector("long2", ir.abs(v - w), ir.select(ir.lt(v - w, 0), 1, 0))
    end, one, two))
    if not helpers.has_doubles then return pending(helpers.NO_DOUBLES) end
    assert.same({ 5e9, -0.5 },
      apply("float2", "uint", 100000, function(v) return { v * v * 0.5, (v - 100001) / 2 } end))
  end)

  it("in variables, subscripts and the bounds of loops", function()
    assert.same({ 10000000000, 10000000000 % 7, 3 }, apply("long3", "uint", 100000, function(v)
      local square, count, digits = ir.var("square", v), ir.var("count", 0), ir.private_array("digits", "int", 7)
      square.value = square.value * v
      for k = 0, 6 do digits[k] = k end
      ir.loop(1, v * v // 3000000000, function() count.value = count.value + 1 end)
      return { square.value, digits[v * v % 7], count.value }
    end))
  end)

  it("but casts, functions of the width and narrow results keep their own width", function()
    local MASK, seed = 0xffffffff, 123456789
    local hashed = seed * 2654435761 & MASK
    assert.equal(hashed >> 16, apply("uint", "uint", seed, function(u) return u * 2654435761 >> 16 end))
    assert.same({ hashed >> 16, 5, (hashed << 1 | hashed >> 31) & MASK }, apply("long3", "uint", seed, function(u)
      return { ir.cast("uint", u * 2654435761) >> 16, ir.clz(u), ir.rotate(u * 2654435761, 1) }
    end))
    assert.same({ 1, 8 }, apply("long2", "int", 65536, function(u) return { (1 - u) >> 31, u * u // u >> 13 } end))
  end)
end)
