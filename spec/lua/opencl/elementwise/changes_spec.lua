-- cl.elementwise and cl.reduce follow whatever their functions read.
local cl = require "opencl"
local fixture = require "spec.support.opencl"
local ir = require "opencl.ir"
local raises = require("spec.support").raises

local context, queue = fixture.context, fixture.queue

-- Returns a function that applies `operation` to the number 10 on the device.
local function on_ten(operation)
  local run, input, output = cl.elementwise(operation), context:create_buffer("int", { 10 }),
    context:create_buffer("int", 1)
  return function()
    run(queue, output, input)
    return queue:read(output)[1]
  end
end

describe("cl.elementwise follows", function()
  -- `setup` returns a function that gives 2, and one that makes it give 3.
  local function follows(what, setup)
    it(what, function()
      local get, change = setup()
      local run = on_ten(function(u) return u * get() end)
      assert.same({ 20, 20 }, { run(), run() })
      change()
      assert.equal(30, run())
    end)
  end

  follows("an element of a cl.array", function()
    local array = cl.array("int", { 2 })
    return function() return array[1] end, function() array:fill(3) end
  end)
  follows("a cl.array that is read as a whole", function()
    local array = cl.array("int", { 2 })
    return function() return array:totable()[1] end, function() array[1] = 3 end
  end)
  follows("the last item of a long list", function()
    local list = {}
    for i = 1, 5000 do list[i] = 2 end
    return function() return math.max(table.unpack(list)) end, function() list[5000] = 3 end
  end)
  follows("a field 3,000 tables deep", function()
    local leaf = { factor = 2 }
    local root = leaf
    for _ = 1, 3000 do root = { inner = root } end
    return function()
      local each = root
      while each.inner do each = each.inner end
      return each.factor
    end, function() leaf.factor = 3 end
  end)
  follows("a list's length", function()
    local list = { "a", "b" }
    return function() return #list end, function() list[3] = "c" end
  end)
  follows("a new key that pairs finds", function()
    local terms = { a = 2 }
    return function()
      local sum = 0
      for _, term in pairs(terms) do sum = sum + term end
      return sum
    end, function() terms.b = 1 end
  end)
  follows("a global that was nil", function()
    local globals = {}
    return load("return FACTOR or 2", "=get", "t", globals), function() globals.FACTOR = 3 end
  end)
  follows("a field that a metatable gives", function()
    local defaults = { factor = 2 }
    local settings = setmetatable({}, { __index = defaults })
    return function() return settings.factor end, function() defaults.factor = 3 end
  end)
  follows("a field that a protected metatable gives", function()
    local defaults = { factor = 2 }
    local settings = setmetatable({}, { __index = defaults, __metatable = {} })
    return function() return settings.factor end, function() defaults.factor = 3 end
  end)
  follows("a metamethod that is replaced", function()
    local class = { __call = function() return 2 end }
    local object = setmetatable({}, class)
    return function() return object() end, function() class.__call = function() return 3 end end
  end)
  follows("a list that a metatable gives", function()
    local items = { 2 }
    local proxy = setmetatable({}, { __index = items })
    return function() return (table.unpack(proxy, 1, 1)) end, function() items[1] = 3 end
  end)
  follows("a metatable that is set later", function()
    local settings = {}
    return function() return settings.factor or 2 end,
      function() setmetatable(settings, { __index = { factor = 3 } }) end
  end)
  follows("a method that is replaced", function()
    local object = { factor = function() return 2 end }
    return function() return object:factor() end, function() object.factor = function() return 3 end end
  end)
  follows("the state of a C function", function()
    local next_digit = ("223"):gmatch(".")
    return function() return tonumber(next_digit()) end, function() end
  end)
  follows("a number that becomes a float of equal value", function()
    local x = 1
    return function() return math.type(x) == "integer" and 2 or 3 end, function() x = 1.0 end
  end)

  follows("an item that table.unpack takes from a list", function()
    local list = { 1, 2, 1 }
    return function() return (table.unpack(list, 2, 2)) end, function() list[2] = 3 end
  end)
  follows("a memo table that it fills", function()
    local memo, source = {}, 2
    return function()
      memo.factor = memo.factor or source
      return memo.factor
    end, function() memo.factor, source = nil, 3 end
  end)

  it("a counter that it increases", function()
    local calls = 0
    local run = on_ten(function(u)
      calls = calls + 1
      return u * calls
    end)
    assert.same({ 10, 20, 30 }, { run(), run(), run() })
  end)

  it("a list that it returns", function()
    local color, output = { 1, 2 }, context:create_buffer("int2", 1)
    local paint = cl.elementwise(function() return color end)
    paint(queue, output)
    color[2] = 5
    paint(queue, output)
    assert.same({ { 1, 5 } }, fixture.read(output))
  end)
end)

describe("cl.elementwise", function()
  it("does not record again while a long list is unchanged", function()
    local list, seen = {}, {}
    for i = 1, 2500 do list[i] = 1 end
    local run = on_ten(function(u)
      local total = 0
      for i = 1, #list do total = total + list[i] end
      seen.element = u
      return u * total
    end)

    assert.equal(25000, run())
    local first = seen.element
    assert.equal(25000, run())
    assert.is_true(rawequal(first, seen.element))
    list[2500] = 2
    assert.equal(25010, run())
  end)

  it("refuses to keep a recorded value in an outer variable", function()
    local total = 0
    raises("value", on_ten(function(u)
      total = total + u
      return total
    end), "outer Lua variable 'total'")
  end)
end)

describe("cl.reduce", function()
  it("calls map once for each call, and follows what both functions read", function()
    local next_digit, pick = ("23"):gmatch("."), { ir.min }
    local reduce = cl.reduce(function(a, b) return pick[1](a, b) end,
      { map = function(u) return u * tonumber(next_digit()) end })
    local input = context:create_buffer("int", { 1, 5 })
    assert.equal(2, reduce(queue, input))
    pick[1] = ir.max
    assert.equal(15, reduce(queue, input))
  end)
end)

describe("an assignment in a branch is refused", function()
  local function record(body)
    return ir.kernel("k", { ir.array("a", "int") }, {}, function(a)
      ir.if_(ir.gt(a[0], 0), function() a[0] = body() or 1 end)
    end)
  end

  it("to any item of a long list, and to a cl.array", function()
    local list, array = {}, cl.array("int", { 0 })
    for i = 1, 5000 do list[i] = 0 end
    raises("value", function() record(function() list[4000] = 1 end) end, "'4000'")
    raises("value", function() record(function() table.remove(list) end) end, "'5000'")
    raises("value", function() record(function() array[1] = 1 end) end, "Array's element")
  end)

  it("to a global that hides one of a metatable", function()
    local globals = setmetatable({}, { __index = { count = 0 }, __newindex = rawset })
    raises("value", function() record(load("count = count + 1", "=body", "t", globals)) end, "'count'")
  end)

  it("but not in a module that the branch loads", function()
    package.preload.three = function()
      local value = 2
      local function increase() value = value + 1 end
      increase()
      return function() return value end
    end
    finally(function() package.preload.three, package.loaded.three = nil, nil end)
    assert.matches("a[0] = 3;", record(function() return require("three")() end):to_source(), 1, true)
  end)

  it("but not to the branch's own variables and tables, nor to a cache that it fills", function()
    local cache = {}
    assert.matches("a[0] = 8;", record(function()
      local sum, packed = 0, table.pack(1)
      local function add(term) sum = sum + term end
      cache.terms = { first = 3 }
      packed[1] = 5
      add(cache.terms.first)
      add(packed[1])
      return sum
    end):to_source(), 1, true)
  end)
end)
