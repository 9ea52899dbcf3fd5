local helpers = require "spec.support.primitives"
local nd = require "opencl.ndarray"

local in_each_shape, thoroughly = helpers.for_each_shape(it, pending), helpers.if_thorough(it, pending)
local array = helpers.array

local function check_selection(count, threshold)
  local values, kept, positions = helpers.integers(count, 1, 100), {}, {}
  for i, value in ipairs(values) do
    if value > threshold then kept[#kept + 1], positions[#positions + 1] = value, i end
  end

  local x = array("int", values)
  helpers.assert_same(kept, x[x:gt(threshold)]:totable(), count)
  helpers.assert_same(positions, x:gt(threshold):nonzero():totable(), count)
end

describe("compaction", function()
  in_each_shape("keeps the order, for any length and any share of the elements", function()
    for _, count in ipairs { 1, 31, 32, 33, 100 } do
      for _, threshold in ipairs { 0, 50, 100 } do check_selection(count, threshold) end
    end
    check_selection(2900, 95)
  end)

  thoroughly("counts in 64 bits where 32 might not do", function()
    helpers.with_sizes({ narrow_count = 50 }, function() check_selection(100, 50) end)
  end)

  thoroughly("gives the positions along each axis, and takes NaN for true", function()
    local rows, columns = array("float", { { 0, 0 / 0, -0.0 }, { 2, 0, 3 } }):nonzero()
    assert.same({ { 1, 2, 2 }, { 2, 1, 3 } }, { rows:totable(), columns:totable() })
    assert.same({ 0 }, nd.zeros({ 2, 0 }, { queue = helpers.queue }):nonzero().shape)
  end)
end)
