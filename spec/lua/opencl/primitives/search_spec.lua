local helpers = require "spec.support.primitives"
local nd = require "opencl.ndarray"
local raises = require("spec.support").raises

local in_each_shape, thoroughly = helpers.for_each_shape(it, pending), helpers.if_thorough(it, pending)
local array, NAN = helpers.array, 0 / 0

local function count_in_bins(values, edges)
  local counts = helpers.list(#edges - 1, function() return 0 end)
  for _, value in ipairs(values) do
    local bin = #counts
    while bin > 0 and edges[bin] > value do bin = bin - 1 end
    if bin > 0 and value <= edges[#edges] then counts[bin] = counts[bin] + 1 end
  end
  return counts
end

describe("searchsorted", function()
  thoroughly("finds the place before or after equal elements, with NaN last", function()
    local sorted, values = array("float", { 1, 2, 2, 5, NAN }), array("float", { { 0, 2 }, { 9, NAN } })
    assert.same({ { 1, 2 }, { 5, 5 } }, sorted:searchsorted(values):totable())
    assert.same({ { 1, 4 }, { 5, 6 } }, sorted:searchsorted(values, { side = "right" }):totable())
    assert.equal(1, nd.zeros({ 0 }, { queue = helpers.queue }):searchsorted(3))
  end)

  thoroughly("compares a Lua number exactly, whatever the array's type", function()
    local bytes = array("uchar", { 1, 2, 255 })
    assert.same({ 1, 4, 2 }, { bytes:searchsorted(-1), bytes:searchsorted(256), bytes:searchsorted(1.5) })
    assert.equal(2, array("long", { 1 << 60, (1 << 60) + 1 }):searchsorted((1 << 60) + 1))
  end)

  it("refuses bad arguments", function()
    raises("value", function() array("float", { { 1 } }):searchsorted(1) end, "one axis", "{ 1, 1 }")
    raises("value", function() array("float", { 1 }):searchsorted(1, { side = "up" }) end, '"left" or "right"')
  end)
end)

describe("unique", function()
  thoroughly("gives the values, their first positions, the inverse and the counts", function()
    local x = array("float", { { 3, NAN, 1 }, { 3, NAN, 3 } })
    local values, index, inverse, counts = x:unique { return_index = true, return_inverse = true, return_counts = true }
    helpers.assert_same({ 1.0, 3.0, NAN }, values:totable())
    assert.same({ { 3, 1, 2 }, { { 2, 3, 1 }, { 2, 3, 2 } }, { 1, 3, 2 } },
      { index:totable(), inverse:totable(), counts:totable() })

    values, counts = nd.zeros({ 0 }, { queue = helpers.queue }):unique { return_counts = true }
    assert.same({ {}, {} }, { values:totable(), counts:totable() })
  end)
end)

describe("histogram", function()
  in_each_shape("agrees with the edges that it returns", function()
    local x = array("float", helpers.list(333, function(i) return helpers.hash(i) % 41 / 10 end))
    for _, options in ipairs { { bins = 40 }, { bins = 7, range = { 1, 3.1 } },
      { bins = array("float", { -math.huge, 0.5, 0.5, 0.7, 3 }) } } do
      local counts, edges = x:histogram(options)
      assert.same(count_in_bins(x:totable(), edges:totable()), counts:totable())
    end
  end)

  thoroughly("takes more bins than local memory holds", function()
    local values = helpers.integers(100, 4090, 4100)
    local counts, edges = helpers.with_sizes({ narrow_count = 64 }, function()
      return array("float", values):histogram { bins = 4097, range = { 0, 4097 } }
    end)
    assert.same(count_in_bins(values, edges:totable()), counts:totable())
  end)

  thoroughly("has numpy's defaults, and leaves out NaN", function()
    local counts, edges = array("int", { 5, 5 }):histogram { bins = 2 }
    assert.same({ { 0, 2 }, { 4.5, 5, 5.5 } }, { counts:totable(), edges:totable() })
    assert.same({ 1, 1 }, array("int", { 1 << 30, 3, -1 }):histogram { bins = { 0, 1 << 30, 1 << 40 } }:totable())
    assert.same({ 1 }, array("float", { NAN, 1 }):histogram { bins = 1, range = { 0, 1 } }:totable())
    assert.same({ 10 }, nd.zeros({ 0 }, { queue = helpers.queue }):histogram().shape)
    raises("value", function() array("float", { NAN, 1 }):histogram() end, "give the option range")
    raises("value", function() array("float", { 1 }):histogram { bins = { 2, 1 } } end, "must rise")
  end)

  it("refuses bad arguments", function()
    local x = array("float", { 1 })
    raises("value", function() x:histogram { bins = 0 } end, "from 1 to 2^24")
    raises("value", function() x:histogram { range = { 2, 1 } } end, "the lower one first")
    raises("value", function() x:histogram { bins = { 1, 2 }, range = { 1, 2 } } end, "leave out")
    raises("type", function() x:histogram(5) end, "{ bins = 5 }")
  end)
end)
