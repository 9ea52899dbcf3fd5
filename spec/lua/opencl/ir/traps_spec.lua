-- What Lua does to a recorded value without asking a metamethod is right, or raises at that line.
local cl = require "opencl"
local fixture = require "spec.support.opencl"
local helpers = require "spec.support.writer"
local ir = require "opencl.ir"
local raises = require("spec.support").raises

local function record(f)
  return ir.kernel("k", { ir.array("a", "int"), ir.array("x", "float") }, {}, function(a, x) a[0] = f(a[0], x[0]) end)
end

describe("a recorded value is refused", function()
  local function refuses(what, advice, f)
    it(what, function()
      local err = raises(what:find("^tested") and "value" or "type", function() record(f) end, advice)
      assert.matches("traps_spec.lua:" .. debug.getinfo(f, "S").linedefined .. "$", err.where)
    end)
  end
  local zero, list, array = 0, { 10, 20 }, cl.array("int", { 10, 20 })

  refuses("compared with a small constant", "ir.ne", function(v) return v ~= 0 and v or 1 end)
  refuses("compared with another constant", "ir.eq", function(_, x) return 0.5 == x and 1 or 0 end)
  refuses("compared with a variable", "ir.eq", function(v) return zero == v and 1 or 0 end)
  refuses("compared through its ir.var", "ir.eq", function(v) return ir.var("w", v) == 0 and 1 or 0 end)
  refuses("compared with true", "ir.eq", function(v) return ir.lt(v, 0) == true and 1 or 0 end)
  refuses("compared with itself", "ir.isnan", function(_, x) return x ~= x and 1 or 0 end)
  refuses("compared in a coroutine", "ir.eq", function(v) return coroutine.wrap(function() return v == 0 end)() end)
  refuses("compared after a caught error", "ir.eq", function(v) pcall(ir.sqrt); return v == 0 and 1 or 0 end)
  refuses("tested and not used", "ir.ne", function(v) return v and 1 or 0 end)
  refuses("tested with not", "ir.eq", function(v) return not v and 1 or 0 end)
  refuses("tested after its use", "ir.if_", function(v) local c = ir.lt(v, 0); ir.not_(c); return c and 1 or 0 end)
  refuses("tested with or", "ir.or_", function(v) return ir.cast("int", ir.lt(v, 0) or ir.gt(v, 9)) end)
  refuses("tested with or from a local", "ir.or_", function(v) local c = ir.lt(v, 0); return c or ir.gt(v, 9) end)
  refuses("tested with or in a loop", "ir.or_", function(v) local c; for k = 1, 2 do c = c or ir.gt(v, k) end end)
  refuses("tested as .value before or", "ir.or_", function(v) return ir.var("c", ir.lt(v, 0)).value or ir.gt(v, 9) end)
  refuses("tested as an ir.var", "ir.if_", function(v) local c = ir.var("c", ir.lt(v, 0)); return c and 1 or 0 end)
  refuses("tested as a helper's first parameter", "ir.ne", function(v) return (function(x) return x and 1 end)(v) end)
  refuses("as a list's subscript", "ir.private_array", function(v) return list[v] or 0 end)
  refuses("as the key of an assignment", "ir.private_array", function(v) local t = { 0 }; t[v] = 1; return t[1] end)
  refuses("as a cl.array's subscript", "ir.private_array", function(v) return array[v] end)
  refuses("as a bound of for", "ir.loop", function(v) for _ = 1, v do zero = 0 end end)
  refuses("in math.floor", "ir.floor", function(_, x) return math.floor(ir.abs(x)) end)
  refuses("in math.max", "ir.max", function(v) return math.max(0, v) end)
  refuses("in math.tointeger", "ir.cast", function(v) return math.tointeger(v) or 0 end)
  refuses("in tonumber", "ir.cast", function(v) return tonumber(v) or 0 end)
  refuses("in pairs", "ir.loop", function(v) for _ in pairs(v) do zero = 0 end end)

  it("in the functions of cl.reduce", function()
    local input = fixture.context:create_buffer("int", { 0, 0, 5, 0 })
    local count = cl.reduce(ir.max, { map = function(v) return v ~= 0 and 1 or 0 end })
    raises("type", function() count(fixture.queue, input) end, "ir.ne")
    raises("type", function() cl.reduce(math.max)(fixture.queue, input) end, "ir.max")
  end)
end)

describe("a test of a condition raises at its line, though the condition is used elsewhere:", function()
  for _, code in ipairs {
    "r = c and d", "r = c or d", "r = not c", "r = c and 1 or 0", "r = not c and 1 or 0", "r = t.c or ir.gt(v, 9)",
    "if c then v = v + 10 end", "if not c then v = v + 10 end", "if not c then return 0 end", "while c do break end",
    "repeat until c", "if t.c then local w = v; v = ir.abs(w) end", "if c then r = ir.not_(c) end",
    "if t and c or d then v = v + 10 end", "c = c or ir.gt(v, 9)",
    "r = (function(p, q) return p or q end)(c, d)",
    "r = (function(p, q) p = p or q; return p end)(c, d)",
    "r = (function(p, q) return p and q end)(c, d)",
    "r = (function(p) return p or ir.gt(v, 9) end)(c)",
    "r = (function(p) for k = 1, 2 do p = p or ir.gt(v, k) end return p end)(c)",
  } do
    it(code, function()
      local f = load("local v = ...; local c, d = ir.gt(v, 0), ir.lt(v, 5); local t, r = { c = c }\n" .. code
        .. "\nreturn ir.select(c, v, 0) + ir.select(d, 10, 0)", "@body", "t", { ir = ir })
      assert.equal("body:2", raises("value", function() record(f) end, "take a recorded condition for true").where)
    end)
  end
end)

describe("a recorded value may be", function()
  it("a condition that is optional", function()
    local function from_field(v, options)
      if options.mask then v = ir.select(options.mask, v, 0) end
      return v
    end
    local function from_parameter(v, mask)
      if not mask then return v end
      return ir.select(mask, v, 0)
    end

    local kernel = record(function(v)
      local negative = ir.lt(v, 0)
      return from_field(v, { mask = negative }) + from_field(v, {}) + from_parameter(v, negative) + from_parameter(v)
        + ir.select(negative or true, 100, 0)
    end)
    assert.same({ 10 }, (helpers.run(kernel, 1, { 5 }, { 0 })))
  end)

  it("a helper's optional number that is only tested, unlike an element", function()
    local function twice_if(x, y) if y then return x * 2 end return x end
    local kernel = record(function(v) return twice_if(twice_if(v, v + 1), v + 2) end)
    assert.same({ 20 }, (helpers.run(kernel, 1, { 5 }, { 0 })))

    local ints = fixture.context:create_buffer("int", { 1 })
    raises("value", function() cl.elementwise(twice_if)(fixture.queue, ints, ints, ints) end, "ir.ne")
  end)

  it("compared with nil, tested for being there, and used as a cache's key", function()
    local function scale(v, factor) return v * (factor or 2) end
    local function inside(v, mask)
      mask = mask or ir.gt(v, 100)
      return ir.cast("int", mask)
    end

    local kernel = record(function(v)
      local total, all, squares, descending = nil, nil, {}, true
      for k = 1, 3 do
        total = total and total + v or v
        all = all and ir.and_(all, ir.gt(v, k)) or ir.gt(v, k)
        squares[v] = squares[v] or v * v
      end
      local ordered = descending and ir.gt(v, 0) or ir.lt(v, 0)
      assert(v ~= nil and v ~= "none" and v ~= false and type(v) ~= "number" and math.floor(2.5) == 2)
      return total + scale(v) + scale(v, v) + squares[v] + inside(v, all) + inside(v, ordered)
    end)
    assert.same({ 15 + 10 + 25 + 25 + 1 + 1 }, (helpers.run(kernel, 1, { 5 }, { 0 })))
  end)
end)

describe("recording", function()
  it("keeps calling the program's own debug hook, and puts it back", function()
    local before, lines, counts = { debug.gethook() }, {}, 0
    local function hook(event, line)
      if event == "line" then lines[line] = true else counts = counts + 1 end
    end
    local function compares(v) return v == 0 end

    debug.sethook(hook, "l", 100)
    local recorded, err = pcall(record, compares)
    local after = { debug.gethook() }
    debug.sethook(table.unpack(before))

    assert.is_false(recorded)
    assert.matches("ir.eq", err.message)
    assert.same({ hook, "l", 100 }, after)
    assert.is_true(lines[debug.getinfo(compares, "S").linedefined] and counts > 0)
  end)

  it("leaves no hook behind, also in a coroutine that it made", function()
    local before, later = debug.gethook(), nil
    record(function(v)
      later = coroutine.wrap(function() return v == 0, debug.gethook() end)
      return v
    end)
    assert.equal(before, (debug.gethook()))
    assert.is_false((later()))
  end)
end)
