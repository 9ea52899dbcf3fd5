local cl = require "opencl"
local complex = require "opencl.runtime.complex"
local helpers = require "spec.support.primitives"
local nd = require "opencl.ndarray"
local raises = require("spec.support").raises

local in_each_shape, thoroughly = helpers.for_each_shape(it, pending), helpers.if_thorough(it, pending)
local array, flat = helpers.array, helpers.flat

local NAN = 0 / 0
local REALS = { 0.0, -0.0, NAN, -NAN, math.huge, -math.huge, 1.0, -1.0, 0.5, 1.5, -1000.0, 2.0 ^ -14 }

local function is_less(a, b) return a < b or b ~= b and a == a end

local function is_less_complex(a, b)
  local function nan_parts(z) return (z.re ~= z.re and 2 or 0) + (z.im ~= z.im and 1 or 0) end
  if nan_parts(a) ~= nan_parts(b) then return nan_parts(a) < nan_parts(b) end
  return is_less(a.re, b.re) or not is_less(b.re, a.re) and is_less(a.im, b.im)
end

local function stable_order(values, comes_before)
  local order = helpers.list(#values, function(i) return i end)
  table.sort(order, function(i, j)
    return comes_before(values[i], values[j]) or not comes_before(values[j], values[i]) and i < j
  end)
  return order
end

local function in_order(values, order)
  return helpers.list(#order, function(i) return values[order[i]] end)
end

-- Returns values of a type, with extreme and repeated ones, and the function that compares them.
local function sample(type, count)
  local function real(i) return REALS[helpers.hash(i) % #REALS + 1] end
  if type == "bool" then
    return helpers.list(count, function(i) return helpers.hash(i) < 0 end), function(a, b) return b and not a end
  elseif type:find("complex") then
    return helpers.list(count, function(i) return complex.new(real(i), real(-i)) end), is_less_complex
  elseif not helpers.limits(type) then
    return helpers.list(count, real), is_less
  end

  local least, greatest = helpers.limits(type)
  local values = helpers.list(count, function(i)
    return least + (helpers.hash(i % (count * 3 // 4)) & greatest - least)
  end)
  values[1], values[count // 2] = greatest, least
  return values, type == "ulong" and math.ult or is_less
end

local function check_sorting(type, count, options)
  local values, less = sample(type, count)
  local order = stable_order(values, options and function(a, b) return less(b, a) end or less)
  local keys, positions = array(type, values):sort_by_key(array("uint", helpers.list(count, math.tointeger)), options)
  helpers.assert_same(order, positions:totable(), type)
  helpers.assert_same(in_order(values, order), keys:totable(), type)
end

describe("sorting", function()
  it("sorts a long array, and leaves it as it was", function()
    local values = sample("ushort", helpers.session.is_simulator and 300 or 70001)
    local x = array("ushort", values)
    local sorted = x:sort():totable()
    assert.same(values, x:totable())
    table.sort(values)
    assert.same(values, sorted)
  end)

  in_each_shape("is stable, across tiles and chunks", function()
    for _, count in ipairs { 9, 88, 89, 800 } do check_sorting("uchar", count) end
  end)

  in_each_shape("has numpy's order for each kind of type", function()
    local types = { "bool", "short", "half", "float" }
    if os.getenv("ALL_KERNELS") then
      types = helpers.types("bool", "char", "short", "int", "uint", "long", "ulong", "half", "float", "double",
        "complex float", "complex double")
    end
    for _, type in ipairs(types) do
      check_sorting(type, 130)
      if type == "float" or os.getenv("ALL_KERNELS") then check_sorting(type, 50) end -- This fits one tile.
    end
  end)

  thoroughly("has that order for wide keys, in short lines too, and in descending order", function()
    helpers.with_sizes({ uses_groups = false, short_line = 20, narrow_count = 30 }, function()
      for _, type in ipairs { "ulong", "complex float" } do
        check_sorting(type, 20)
        check_sorting(type, 60)
      end
      check_sorting("half", 20, { descending = true })
      check_sorting("half", 60, { descending = true })
    end)
  end)

  in_each_shape("keeps long lines apart", function()
    local values, sorted = helpers.integers(3 * 100, 0, 255), {}
    for _, line in ipairs(helpers.lines(values, { 3, 100 }, 2)) do
      table.sort(line)
      table.move(line, 1, #line, #sorted + 1, sorted)
    end
    assert.same(sorted, flat(array("uchar", values, { 3, 100 }):sort()))
  end)

  in_each_shape("goes along any axis", function()
    local shape, values = { 3, 10, 2 }, helpers.integers(60, 0, 5)
    for axis = 1, #shape do
      local sorted, positions = {}, {}
      for _, line in ipairs(helpers.lines(values, shape, axis)) do
        for k, from in ipairs(stable_order(line, is_less)) do
          sorted[line.at[k]], positions[line.at[k]] = line[from], from
        end
      end
      local x = array("uchar", values, shape)
      assert.same({ sorted, positions }, { flat(x:sort { axis = axis }), flat(x:argsort { axis = axis }) })
    end
  end)

  thoroughly("moves the bits of keys and values unchanged", function()
    local bits = { 0x7fc12345, 0xffa00001, 1, 0x80000001 } -- Two NaNs and two subnormal numbers
    local x = array("float", cl.array("uint", bits):as("float"))
    local _, moved = array("uchar", { 3, 2, 1, 0 }):sort_by_key(x)
    assert.same({ bits[4], bits[3], bits[2], bits[1] }, helpers.queue:read(moved):as("uint"):totable())
  end)

  it("takes empty arrays, and refuses bad arguments", function()
    local none, x = nd.zeros({ 2, 0 }, { queue = helpers.queue }), array("float", { 1, 2 })
    assert.same({ { 2, 0 }, "long" }, { none:sort().shape, none:argsort().type })
    raises("value", function() x:sort_by_key(array("float", { 1, 2, 3 })) end, "{ 2 }", "{ 3 }")
    raises("value", function() x:sort { axis = 2 } end, "no axis 2")
    raises("value", function() array("float", 1):sort() end, "no axes")
    raises("type", function() x:sort(function(a, b) return a > b end) end, "options")
  end)
end)
