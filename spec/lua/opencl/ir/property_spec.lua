-- Random expressions mean on the device what they mean in Lua. Each is a Lua function, which is
-- called once with recorded values and then with plain numbers.
local cl = require "opencl"
local fixture = require "spec.support.opencl"
local helpers = require "spec.support.writer"
local ir = require "opencl.ir"
local support = require "spec.support"

local SEED = tonumber(os.getenv("CLOBJ_SEED")) or 1
local EXPRESSIONS, POINTS, DEPTH = 120, 24, 4

local PLAIN = { min = math.min, max = math.max, abs = math.abs, sqrt = math.sqrt,
  lt = function(a, b) return a < b end, eq = function(a, b) return a == b end, ge = function(a, b) return a >= b end,
  and_ = function(a, b) return a and b end, or_ = function(a, b) return a or b end,
  select = function(c, a, b) return c and a or b end }

-- In a form, I is an integer, R a real, C a condition and N a small literal. No divisor can be 0,
-- and no signed result overflows. x and y are longs, n is an int, and p and q are doubles.
local FORMS = {
  I = { "(I + I)", "(I - I)", "(I * (I % 9 - 4))", "(I // (I | 1))", "(I % (I | 1))", "(I // N)", "(I % N)", "(-(I))",
    "(~I)", "(I & I)", "(I | I)", "(I ~ I)", "(((x ~ I) << I) % 1021)", "(((y ~ I) >> I % 140 - 70) % 1021)",
    "(((x + I) >> N) & 1023)", "f.min(I, I)", "f.max(I, I)", "f.abs(I)", "f.select(C, I, I)" },
  R = { "(R + R)", "(R - I)", "(R * R)", "(I / (I | 1))", "(R / (f.abs(R) + 0.5))", "(R % 0.75)", "(R % -1.25)",
    "(p % (I | 1))", "(R // N)", "(-(R))", "(R ^ 2)", "f.sqrt(f.abs(R))", "f.min(R, R)", "f.select(C, R, R)" },
  C = { "f.lt(I, 1 - I)", "f.eq(I % 3, 1)", "f.ge(R, I)", "f.and_(C, C)", "f.or_(C, C)" },
}
local LEAVES = { I = { "x", "y", "n", "(n + N)", "(N - x)" }, R = { "p", "q", "(p * 0.1)" }, C = { "f.lt(x, N)" },
  N = { "1", "2", "3", "7", "(-1)", "(-2)", "(-5)", "64" } }

local function generate(sort, depth)
  local choices = depth > 0 and FORMS[sort] or LEAVES[sort]
  return (choices[math.random(#choices)]:gsub("[IRCN]", function(part) return generate(part, depth - 1) end))
end

describe("random expressions, with seed " .. SEED, function()
  for _, sort in ipairs { "I", "R" } do
    it("of " .. (sort == "I" and "integers" or "reals") .. " agree with Lua", function()
      if not helpers.has_doubles then return pending(helpers.NO_DOUBLES) end
      math.randomseed(SEED)
      local texts, functions, inputs = {}, {}, { {}, {}, {}, {}, {} }
      for k = 1, EXPRESSIONS do
        texts[k] = generate(sort, math.random(DEPTH))
        functions[k] = assert(load("local f, x, y, n, p, q = ... return " .. texts[k]))
      end
      for i = 1, POINTS do
        for k = 1, 5 do inputs[k][i] = k <= 3 and math.random(-70, 70) or math.random() * 16 - 8 end
      end
      local kernel = ir.kernel("expressions", {
        ir.array("out", sort == "I" and "long" or "double", { POINTS, EXPRESSIONS }),
        ir.array("x", "long"), ir.array("y", "long"), ir.array("n", "int"),
        ir.array("p", "double"), ir.array("q", "double"),
      }, { "i" }, function(out, x, y, n, p, q, i)
        for k, each in ipairs(functions) do out[{ i, k - 1 }] = each(ir, x[i], y[i], n[i], p[i], q[i]) end
      end)
      local source = "#pragma OPENCL FP_CONTRACT OFF\n" .. kernel:to_source() -- Lua rounds each product.
      local results = helpers.run(source, POINTS, helpers.zeros(POINTS * EXPRESSIONS), table.unpack(inputs))
      for k, each in ipairs(functions) do
        for i = 1, POINTS do
          local point = { inputs[1][i], inputs[2][i], inputs[3][i], inputs[4][i], inputs[5][i] }
          assert.equal(each(PLAIN, table.unpack(point)), results[i + (k - 1) * POINTS],
            texts[k] .. " at " .. table.concat(point, ", "))
        end
      end
    end)
  end
end)

-- The operands are ints whose products need more than 32 bits.
describe("random functions of cl.elementwise, with seed " .. SEED, function()
  it("give a long what Lua gives", function()
    if support.driver == "rusticl" then
      return pending("rusticl 22.3 takes a negative int that is widened to long for positive")
    end
    math.randomseed(SEED)
    local LANES = 16
    local forms = { "(@ + @)", "(@ - @)", "(-(@))", "(@ // (@ | 1))", "(@ % (@ | 1))", "(@ & @)", "(@ ~ @)", "(~@)",
      "(f.abs(@) >> 3)", "(@ << 2)", "f.min(@, @)", "f.select(f.lt(@, 1 - @), @, @)" }
    local leaves = { "x", "y", "(x * y)", "(y * y)", "(x * 70000)" }
    local function expression(depth)
      if depth == 0 then return leaves[math.random(#leaves)] end
      return (forms[math.random(#forms)]:gsub("@", function() return expression(depth - 1) end))
    end

    local texts, xs, ys = {}, {}, {}
    for lane = 1, LANES do texts[lane] = expression(math.random(3)) end
    for i = 1, POINTS do xs[i], ys[i] = math.random(-10000000, 10000000), math.random(-10000000, 10000000) end
    local compute = assert(load("local f, x, y = ... return { " .. table.concat(texts, ", ") .. " }"))

    local context = fixture.context
    local output = context:create_buffer("long" .. LANES, POINTS)
    cl.elementwise(function(x, y) return compute(ir, x, y) end)(fixture.queue, output,
      context:create_buffer("int", xs), context:create_buffer("int", ys))
    for i, result in ipairs(fixture.read(output)) do
      assert.same(compute(PLAIN, xs[i], ys[i]), result, table.concat(texts, "\n"))
    end
  end)
end)

-- Statements, where the order of reads and writes decides the result. Lua runs the same text on a table.
describe("random programs, with seed " .. SEED, function()
  it("leave an array as Lua does", function()
    math.randomseed(SEED)
    local SIZE = 8
    local function value(locals)
      local function leaf()
        local forms = { "a[" .. math.random(0, SIZE - 1) .. "]", "v.value", "r" .. math.random(locals) }
        return forms[math.random(#forms)]
      end
      return (({ "@", "(@ + @ * 3 + 1) % 101", "a[@ % 8]" })[math.random(3)]:gsub("@", leaf))
    end
    local function block(depth, locals)
      local lines = {}
      for i = 1, depth == 2 and 30 or 4 do
        local forms = { "local r# = @", "a[@ % 8] = @", "v.value = @", "a[1], a[5], v.value = @, @, @",
          "f.if_(f.lt(@, @), function() $ end, function() $ end)", "f.loop(0, @ % 3, function(r#) $ end)" }
        local form = forms[math.random(depth > 0 and #forms or 4)]
        lines[i] = form:gsub("@", function() return value(locals) end):gsub("#", locals + 1)
          :gsub("%$", function() return block(depth - 1, locals + (form:find("loop") and 1 or 0)) end)
        if form:find("^local") then locals = locals + 1 end
      end
      return table.concat(lines, "; ") .. "; a[0] = (a[0] * 7 + r" .. locals .. " + a[1] + v.value) % 9973"
    end
    local text = "local f, a, v = ...; local r1 = a[2]; " .. block(2, 1)
    local program, input, expected = assert(load(text)), {}, {}
    for i = 1, SIZE do input[i] = math.random(100); expected[i - 1] = input[i] end
    program({ lt = PLAIN.lt, if_ = function(c, yes, no) (c and yes or no)() end,
      loop = function(first, last, body) for k = first, last do body(k) end end }, expected, { value = 3 })
    local kernel = ir.kernel("program", { ir.array("a", "int") }, {}, function(a) program(ir, a, ir.var("v", 3)) end)
    assert.same(table.move(expected, 0, SIZE - 1, 1, {}), helpers.run(kernel, 1, input), text)
  end)
end)
