local helpers = require "spec.support.primitives"

local array, flat = helpers.array, helpers.flat

describe("the elementwise kernel", function()
  it("computes each element once, at any length and offset", function()
    local x = array("int", helpers.list(2100, function(i) return i end))
    for _, count in ipairs { 1, 255, 768, 769, 1024, 1025, 2098 } do
      local result = x:slice(2, count + 1) * 3 - x:slice(3, count + 2)
      helpers.assert_same(helpers.list(count, function(i) return 2 * i + 1 end), result:totable(), count)
    end
  end)

  it("reads a transpose of any shape beside a dense operand", function()
    for _, shape in ipairs { { 2, 2 }, { 33, 35 }, { 32, 64 }, { 3, 300 }, { 300, 3 }, { 9, 17 } } do
      local height, width = shape[1], shape[2]
      local x = array("int", helpers.list(height * width, function(i) return i end))
      local expected = helpers.list(height * width, function(i)
        local row, column = (i - 1) // width, (i - 1) % width
        return (column * height + row + 1) * 10000 + i
      end)
      local result = x:reshape { width, height }:transpose() * 10000 + x:reshape(shape)
      helpers.assert_same(expected, flat(result), height .. " x " .. width)
    end
  end)
end)
