local cl = require "opencl"
local fixture = require "spec.support.opencl"
local helpers = require "spec.support.writer"
local ir = require "opencl.ir"
local raises = require("spec.support").raises

-- The cases share one program, as each program costs a compiler's start.
local kernels, program = {}, nil
local function case(title, arguments, ids, body, check)
  local name = "case" .. #kernels
  kernels[#kernels + 1] = ir.kernel(name, arguments, ids, body)
  it(title, function()
    program = program or fixture.build(ir.file(kernels))
    check(function(...) return helpers.launch(program:create_kernel(name), ...) end)
  end)
end

-- A case whose kernel builds only on a device with that extension.
local function case_with(extension, title, ...)
  if fixture.device:has_extension(extension) then return case(title, ...) end
  it(title, function() pending("the device has no " .. extension) end)
end

local function ints(name, shape) return ir.array(name or "a", "int", shape) end
local zeros = helpers.zeros

describe("a recorded kernel", function()
  case("keeps a value that was read before a write", { ints() }, {}, function(a)
    a[0], a[1] = a[1], a[0]
    local sum = a[2] + 1
    a[2] = 0
    a[3] = sum
    local x, y = ir.var("x", 5), ir.var("x", 6)
    x.value, y.value = y.value, x.value
    a[4] = x.value * 10 + y.value
    local before = a[5]
    ir.loop(1, 3, function() a[5] = a[5] + before end)
    a[6], a[a[6]] = 8, 99
  end, function(run) assert.same({ 2, 1, 0, 4, 65, 8, 8, 99, 0 }, run(1, { 1, 2, 3, 4, 0, 2, 7, 0, 0 })) end)

  local body = ir.struct("body", { { "at", "float2" }, { "hits", "int", 2 } })
  case("treats structs and their members alike", { ir.array("p", body), ints() }, {}, function(p, a)
    local old = p[0]
    local hits = old.hits
    p[0], p[1] = p[1], p[0]
    p[0].at.x, p[0].at.y = p[0].at.y, p[0].at.x
    p[1].hits[1] = 50
    a[0] = hits[1]
    p[2] = { at = { old.at.y, 9 }, hits = { #hits, old.hits[0] } }
  end, function(run)
    local function item(x, y, a, b) return { at = { x, y }, hits = { a, b } } end
    local p, a = run(1, { item(1, 2, 3, 4), item(5, 6, 7, 8), item(0, 0, 0, 0) }, { 0 })
    assert.same({ item(6, 5, 7, 8), item(1, 2, 3, 50), item(2, 9, 2, 3) }, p)
    assert.same({ 4 }, a)
  end)

  case("reads back what was assigned through a value", { ir.array("p", body), ints() }, {}, function(p, a)
    local this, other = p[a[0]], p[1]
    a[0] = 1
    this.at.x = this.at.x + 10
    ir.if_(ir.gt(this.at.x, 99), function() this.at.y = 0 end)
    this.at = this.at.yx
    other.hits[0] = this.hits[1]
    p[2] = this
  end, function(run)
    local function item(x, y, a, b) return { at = { x, y }, hits = { a, b } } end
    assert.same({ item(2, 11, 3, 4), item(5, 6, 4, 8), item(2, 11, 3, 4) },
      (run(1, { item(1, 2, 3, 4), item(5, 6, 7, 8), item(0, 0, 0, 0) }, { 0 })))
  end)

  case("shifts a Lua number in 64 bits, and wraps one beside a ulong", { ir.array("w", "long"), ir.array("u", "ulong"),
    ints() }, {}, function(w, u, a)
      w[0], w[1], a[2] = w[0] | 1 << a[0], 1 << a[1], a[2] & (1 << a[1]) - 1
      u[0], u[1] = u[0] * 0x9E3779B97F4A7C15, u[1] & ~(1 << a[0]) & ~1
    end, function(run)
      assert.same({ { 1 << 40 | 1, 1 << 31 }, { 3 * 0x9E3779B97F4A7C15, ~(1 << 40 | 1) }, { 40, 31, 0x7fffffff } },
        { run(1, { 1, 0 }, { 3, -1 }, { 40, 31, -1 }) })
    end)

  case("keeps the width of what it rotates or saturates", { ir.array("c", "uchar"), ir.scalar("n", "int") }, {},
    function(c, n)
      c[0], c[1], c[2] = ir.rotate(c[0], n), ir.rotate(c[1], -1), ir.add_sat(c[2], 100)
    end, function(run) assert.same({ 3, 128, 255 }, run(1, { 129, 1, 200 }, 1)) end)

  case("loops as Lua does", { ints(), ir.scalar("step", "int"), ir.scalar("none", "uint") }, {}, function(a, step, none)
    ir.loop(3, 1, -1, function(k) a[0] = a[0] * 10 + k end)
    ir.loop(5, 0, step, function(k) a[1] = a[1] * 10 + k end)
    ir.pragma("unroll 2", function() ir.loop(1, a[2], function() a[2] = a[2] + 1 end) end)
    ir.pragma("unroll", function() ir.loop(1, ir.var("last", none).value, function() a[3] = -1 end) end)
    ir.pragma("unroll 2") -- The loop's bound goes to a temporary, which must not come between the two.
    ir.loop(1, a[3] - 1, function() a[3] = -1 end)
    ir.loop(0x7ffffffe, 0x7fffffff, function() a[3] = a[3] + 1 end)
    ir.while_(function() return ir.lt(a[4], 5) end, function() a[4] = a[4] + 2 end)
    ir.loop(0, 9, function(k)
      ir.if_(ir.eq(k, 4), ir.break_, function() a[7] = k end)
    end)
    ir.return_()
    a[7] = -1
  end, function(run) assert.same({ 321, 531, 6, 2, 6, 0, 0, 3 }, run(1, { 0, 0, 3, 0, 0, 0, 0, 0 }, -2, 0)) end)

  -- In a kernel of its own, since rusticl 22.3 cuts short the second of two such loops.
  case("evaluates a loop's condition before each iteration", { ints() }, {}, function(a)
    ir.while_(function() return ir.lt(ir.atomic_inc(a[0]), 3) end, function() a[1] = a[1] + 1 end)
  end, function(run) assert.same({ 4, 3 }, run(1, { 0, 0 })) end)

  case("evaluates a function among conditions and choices only when needed", { ints() }, {}, function(a)
    local no, yes = ir.eq(a[0], 1), ir.ne(a[0], 1)
    local function count() return ir.ge(ir.atomic_inc(a[1]), 0) end
    for k, condition in ipairs { ir.and_(no, count), ir.or_(yes, count), ir.and_(yes, count), ir.not_(no) } do
      a[1 + k] = ir.cast("int", condition)
    end
    a[6] = ir.select(no, function() return ir.atomic_inc(a[1]) end, 7)
  end, function(run) assert.same({ 0, 1, 0, 1, 1, 1, 7 }, run(1, zeros(7))) end)

  case("runs each atomic once, used or not", { ints() }, { "i" }, function(a, i)
    ir.atomic_add(a[0], i)
    local old = ir.atomic_inc(a[1])
    ir.atomic_max(a[2], old + old)
    ir.atomic_cmpxchg(a[3], 0, 5)
  end, function(run) assert.same({ 28, 8, 14, 5 }, run(8, zeros(4))) end)

  case_with("cl_khr_int64_base_atomics", "has atomics of 64 bits", { ir.array("b", "ulong") }, { "i" }, function(b)
    ir.atomic_add(b[0], 1 << 40)
  end, function(run) assert.same({ 8 << 40 }, run(8, { 0 })) end)

  case("shares local arrays across a barrier", { ints(), ir.array("extra", "int", 1, { space = "local" }) }, { "i" },
    function(a, extra, i)
      local tile, mine = ir.local_array("tile", "int", { 2, 2 }), ir.private_array("mine", "int", 1)
      local me = ir.get_local_id(0)
      tile[{ me % 2, me // 2 }], extra[me], mine[0] = a[i], me, 100
      ir.barrier()
      a[i] = tile[{ me // 2, me % 2 }] + extra[3 - me] * mine[0]
    end, function(run)
      assert.same({ 301, 203, 102, 4 }, run(4, { 1, 2, 3, 4 }, cl.local_memory(16), { local_work_size = 4 }))
    end)

  case("uses an array's own extents", { ints("a", { 2, "h" }), ir.scalar("h", "int") }, { "i" }, function(a, _, i)
    a[{ 1, i }] = #a * 10 + a.shape[2]
  end, function(run) assert.same({ 0, 63, 0, 63, 0, 0 }, run(2, zeros(6), 3)) end)

  case("computes with vectors", { ir.array("v", "float4"), ir.array("n", "int4") }, {}, function(v, n)
    local first = v[0]
    v[0] = first.wzyx * 2 + (first + 1)[0]
    v[1] = ir.select(ir.gt(first, 2), first, ir.vector("float4", first.x, ir.dot(first, first), first.lo))
    v[2].xy = { ir.cast("float", ir.all(ir.gt(first, 0))), ir.cast("float", ir.any(ir.gt(first, 4))) }
    n[0], n[1], n[2] = n[0] // 2, n[0] % 3, ir.abs(n[0]) - (ir.cast("int4", first) << 1)
  end, function(run)
    local v, n = run(1, { 1, 2, 3, 4, 0, 0, 0, 0, 9, 9, 9, 9 }, { -3, -2, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0 })
    assert.same({ { 10, 8, 6, 4 }, { 1, 30, 3, 4 }, { 1, 0, 9, 9 } }, v)
    assert.same({ { -2, -1, 1, 1 }, { 0, 1, 2, 0 }, { 1, -2, -4, -5 } }, n)
  end)

  case_with("cl_khr_fp64", "keeps signs, widths and precision", { ir.array("w", "long"), ir.array("d", "double"),
    ir.scalar("u", "uint"), ir.scalar("m", "int"), ir.scalar("c", "uchar") }, {}, function(w, d, u, m, c)
      for k, value in ipairs { u + m * 5, ir.cast("int", ir.lt(m, u)), c + c, m >> 28, m << 32, u << m, ir.abs(m) - 2,
        m * (1 << 40), math.mininteger, m - -1, -(-m), ir.cast("int", -2147483648), ir.get_local_id(0) - 1 } do
        w[k - 1] = value
      end
      for k, value in ipairs { m / 2, m * 0.1, 1 / 3, -math.huge, 1e300, 5e-324, d[6] % -2, 0 / 0 } do
        d[k - 1] = value
      end
    end, function(run)
      local w, d = run(1, zeros(13), { 0, 0, 0, 0, 0, 0, 5.5, 0 }, 2, -1, 200)
      assert.same({ -3, 1, 400, 15, 0, 1, -1, -(1 << 40), math.mininteger, 0, -1, -2147483648, -1 }, w)
      local nan = table.remove(d)
      assert.is_true(nan ~= nan)
      assert.same({ -0.5, -0.1, 1 / 3, -math.huge, 1e300, 5e-324, -0.5 }, d)
    end)

  case("grows in step with a long or shared computation", { ir.array("a", "uint"), ir.scalar("t", "uint") }, {},
    function(a, t)
      local doubled, chain = t, t
      for _ = 1, 100 do doubled = doubled + doubled + 1 end
      for _ = 1, 500 do chain = 1000 - chain end
      a[0], a[1] = doubled, ir.max(ir.var("max", chain).value, 0)
    end, function(run) assert.same({ 0xffffffff, 3 }, run(1, { 0, 0 }, 3)) end)

  local REALS = { "sqrt", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan", "floor", "ceil", "abs" }
  case("calls the mathematical functions", { ir.array("f", "float") }, {}, function(f)
    for k, name in ipairs(REALS) do f[k - 1] = ir[name](f[k - 1]) end
  end, function(run)
    local inputs = {}
    for k in ipairs(REALS) do inputs[k] = 0.75 end
    for k, value in ipairs(run(1, inputs)) do assert.near(math[REALS[k]](0.75), value, 1e-5) end
  end)

  it("may call every built-in function", function()
    local names = require("opencl.check").keys(require "opencl.ir.builtins")
    assert.truthy(fixture.build(ir.kernel("k", { ir.array("f", "float4"), ints() }, {}, function(f, a)
      for _, name in ipairs(names) do
        local builtin = require("opencl.ir.builtins")[name]
        local operand = ({ integer = a[0], atomic = a[1], work_item = 0 })[builtin.family]
          or builtin.family == "mask" and ir.lt(f[0], 1) or f[0]
        local other = builtin.family == "atomic" and 1 or operand
        ir.var("result", ir[name](table.unpack({ operand, other, other }, 1, builtin.arity)))
      end
    end)).k)
  end)

  it("gives up restrict where there is a barrier", function()
    local text = ir.kernel("k", { ints() }, {}, function(a) ir.barrier("global") a[0] = 1 end):to_source()
    assert.not_matches("restrict", text)
    assert.same({ 1 }, helpers.run(text, 1, { 0 }))
  end)
end)

describe("recording refuses", function()
  local function refuses(title, kind, fragment, body)
    it(title, function()
      local err = raises(kind, function()
        ir.kernel("k", { ints(), ir.array("f", "float", { 4 }), ir.array("d", "double", 1, { const = true }),
          ir.array("v", "float2") }, { "i" }, body)
      end, fragment)
      local first, last = debug.getinfo(body, "S").linedefined, debug.getinfo(body, "S").lastlinedefined
      local line = tonumber(err.where:match("front_end_spec.lua:(%d+)$"))
      assert.is_true(line >= first and line <= last, err.where)
    end)
  end
  local function nothing() end

  refuses("<", "type", "ir.lt", function(a) a[0] = a[0] < 1 end)
  refuses(">=", "type", "ir.ge", function(a) a[0] = 1 >= a[0] end)
  refuses("==", "type", "ir.eq", function(a) a[0] = a[0] == a[1] end)
  refuses("the boolean of e == 0", "type", "ir.eq", function(a) ir.if_(a[0] == 0, nothing) end)
  refuses("a number as a condition", "type", "ir.ne(x, 0)", function(a) ir.if_(a[0], nothing) end)
  refuses("a real in an integer", "type", 'ir.cast("int"', function(a) a[0] = a[0] / 2 end)
  refuses("a double in a float", "type", "cannot store double in float", function(_, f, d) f[0] = d[0] * 2 end)
  refuses("a literal that does not fit", "value", "does not fit in int", function(a) a[0] = 1 << 40 end)
  refuses("a float that overflows", "value", "does not fit in float", function(_, f) f[0] = f[0] * 1e300 end)
  refuses("int with ulong", "type", "no type holds", function(a) a[0] = a[0] + ir.cast("ulong", a[1]) end)
  refuses("bits of a real", "type", "needs integers", function(a, f) a[0] = f[0] << 1 end)
  refuses("division by 0", "value", "by zero", function(a) a[0] = a[0] // 0 end)
  refuses("a real subscript", "type", "use //", function(a) a[a[0] / 2] = 0 end)
  refuses("a subscript out of bounds", "value", "start at 0", function(_, f) f[4] = 0 end)
  refuses("the wrong rank", "value", "rank 1", function(a) a[{ 0, 0 }] = 0 end)
  refuses("a write to a const array", "value", "read-only", function(_, _, d) d[0] = 0 end)
  refuses("a missing lane", "lookup", "no member called 'z'", function(_, f, _, v) f[0] = v[0].z end)
  refuses("a bare variable", "type", ".value", function(a) a[0] = ir.var("x", 1) + 1 end)
  refuses("an atomic on a float", "type", "cl.reduce", function(_, f) ir.atomic_add(f[0], 1) end)
  refuses("an atomic on a lane", "type", "lane", function() ir.atomic_inc(ir.local_array("t", "int4", 1)[0].x) end)
  refuses("unrolling what is no loop", "value", "ir.loop", function(a) ir.pragma("unroll", function() a[0] = 1 end) end)
  refuses("unrolling nothing", "value", "ir.loop", function() ir.pragma("unroll 2") end)
  refuses("unrolling 0 times", "value", "positive", function() ir.pragma("unroll 0") end)
  refuses("a misplaced FP_CONTRACT", "value", "come first", function() ir.pragma("OPENCL FP_CONTRACT OFF") end)
  refuses("a huge private array", "value", "too large", function() ir.private_array("t", "int", { 65536, 65536 }) end)
  refuses("a name that is a macro", "value", "reserves", function() ir.var("MAX_WORK_DIM", 0) end)
  it("a struct with a bool as an argument, and blocks nested too deep", function()
    local flags = ir.scalar("flags", ir.struct("flags", { { "on", "bool" } }))
    raises("type", function() ir.kernel("k", { flags }, {}, nothing) end, "use an int")

    local function nest(depth, a)
      if depth == 0 then a[0] = 1 else ir.if_(ir.gt(a[0], 0), function() nest(depth - 1, a) end) end
    end
    raises("unsupported", function() ir.kernel("k", { ints() }, {}, function(a) nest(256, a) end) end, "255 deep")
  end)
  refuses("a break outside a loop", "value", "inside ir.loop", function() ir.break_() end)
  refuses("a condition made once", "type", "must be a function", function(a) ir.while_(ir.lt(a[0], 1), nothing) end)
  refuses("Lua's return in a branch", "value", "ir.return_", function(a) ir.if_(ir.lt(a[0], 1), nothing) end)
  refuses("a Lua variable assigned in a branch", "value", "'found'", function(a)
    local found = 0
    ir.if_(ir.gt(a[0], 0), function() found = 1 end)
    a[0] = found
  end)
  refuses("a Lua variable assigned by a helper in a loop", "value", "'count'", function(a)
    local count = 0
    local function bump() count = count + 1 end
    ir.loop(1, 5, function(k) bump(); a[k] = 0 end)
  end)
  it("a global assigned in a branch", function()
    local body = load("local a = ...; found = 0; ir.if_(ir.gt(a[0], 0), function() found, a[0] = 1, 0 end)", "=body",
      "t", { ir = ir })
    raises("value", function() ir.kernel("k", { ints() }, {}, body) end, "'found'")
  end)
  refuses("a list replaced in a branch", "value", "'color'", function(a, _, _, v)
    local color = { 0, 0 }
    ir.if_(ir.gt(a[0], 0), function() a[0], color = 0, { 1, 1 } end)
    v[0] = color
  end)
  refuses("a chained comparison", "value", "ir.lt, which takes 2", function(a) ir.lt(0, a[0], 2) end)
  refuses("a third branch", "value", "ir.if_", function(a) ir.if_(ir.lt(a[0], 1), nothing, nothing, nothing) end)
  refuses("a literal that would become 0", "value", "does not fit in float", function(_, f) f[0] = f[0] + 1e-50 end)
  refuses("an undefined lane", "lookup", "'hi'", function(_, _, _, v) v[0] = ir.vector("float3", 1).hi end)
  refuses("a field that carries a value round a loop", "value", "'previous'", function(a)
    local state = { previous = 0 }
    ir.loop(0, 3, function(k) a[k], state.previous = state.previous, a[k] end)
  end)
  it("a parameter in another symbol's position", function()
    raises("value", function()
      ir.kernel("k", { ints(), ir.scalar("n", "int") }, { "i" }, function(a, i) a[i] = 1 end)
    end, "'i' would get 'n'; the function is called with (a, n, i)")
  end)
  refuses("a value that left its loop", "value", "ir.var", function(a)
    local kept = {}
    ir.loop(0, 3, function(k) kept.last = a[k] end)
    a[0] = kept.last
  end)
  refuses("a write through a value whose element was since replaced", "value", "ir.var", function(_, _, _, v)
    local p = v[0]
    v[0] = v[1]
    p.x = 1
  end)
  refuses("a value that an atomic has changed", "value", "read it again", function(a)
    local cell = a[0]
    ir.atomic_inc(cell)
    a[1] = cell
  end)
  refuses("Lua's if on a condition", "value", "never used", function(a) if ir.lt(a[0], 1) then a[0] = 1 end end)
  refuses("Lua's and between conditions", "value", "ir.and_", function(a)
    ir.if_(ir.gt(a[0], 5) and ir.lt(a[0], 9), function() a[0] = 1 end)
  end)
  refuses("a number returned from a branch", "value", "ir.select", function(a)
    ir.if_(ir.gt(a[0], 5), function() return 1 end, function() return 2 end)
  end)
  refuses("a list that grows in a branch", "value", "'1'", function(a)
    local hits = {}
    ir.if_(ir.gt(a[0], 5), function() table.insert(hits, 7) end, nothing)
    a[0] = #hits
  end)
  refuses("a nested field that counts in a loop", "value", "'count'", function(a)
    local state = { inner = { count = 0 } }
    ir.loop(1, 5, function() state.inner.count = state.inner.count + 1 end)
    a[0] = state.inner.count
  end)
  refuses("saturation in two widths", "type", "width", function(a) a[0] = ir.add_sat(ir.cast("uchar", a[0]), a[1]) end)
  refuses("an undefined cast of a constant", "value", "does not fit", function(a) a[0] = ir.cast("int", 3e10) end)
  refuses("a member updated through a value from before the loop", "value", "inside the loop", function(_, _, _, v)
    local p = v[0]
    ir.loop(0, 3, function() p.x = p.x + 1 end)
  end)
  refuses("a value of another kernel", "value", "another kernel", function(a)
    ir.kernel("inner", { ints("b") }, {}, function(b) b[0] = a[0] end)
  end)

  it("a helper outside a kernel, also after a failed recording", function()
    assert.is_false(pcall(ir.kernel, "k", {}, {}, error))
    raises("value", ir.barrier, "inside the function given to ir.kernel")
  end)
end)
