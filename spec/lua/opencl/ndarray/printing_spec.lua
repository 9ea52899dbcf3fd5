local nd = require "opencl.ndarray"
local show = require "clsh.show"
local support = require "spec.support"
require "spec.support.ndarray"

local function counting(shape, count)
  local values = {}
  for i = 1, count do values[i] = i end
  return nd.array(values, { shape = shape })
end

describe("an ndarray as text", function()
  it("has its type, its shape and the fewest digits", function()
    assert.equal("#<OpenCL::NDArray: float[2]> [0.1 2]", tostring(nd.array { 0.1, 2 }))
    assert.equal("#<OpenCL::NDArray: complex float[1]> [1-2i]", tostring(nd.array { nd.complex(1, -2) }))
    assert.equal("#<OpenCL::NDArray: bool[]> true", tostring(nd.array(true)))
    assert.equal("#<OpenCL::NDArray: float[2, 0]> []", tostring(nd.zeros { 2, 0 }))
  end)

  it("has aligned columns, also for a view", function()
    assert.equal("#<OpenCL::NDArray: float[2, 2]>\n[[  1 100]\n [ 20   4]]",
      tostring(nd.array { { 1, 20 }, { 100, 4 } }.T))
  end)

  it("is abridged past 1,000 elements", function()
    assert.equal("#<OpenCL::NDArray: float[1001]> [1 2 3 ... 999 1000 1001]", tostring(counting(1001, 1001)))
    assert.equal([=[
#<OpenCL::NDArray: float[2, 600]>
[[   1    2    3 ...  598  599  600]
 [ 601  602  603 ... 1198 1199 1200]]]=], tostring(counting({ 2, 600 }, 1200)))
  end)
end)

describe("show", function()
  it("draws a vector as a line, and a matrix as a map", function()
    assert.equal(show { 1, 2, 3, 4, 5, 6 }, show(counting(6, 6)))
    assert.equal(show({ 1, 2, 3, 4, 5, 6 }, 3), show(counting({ 2, 3 }, 6)))
    support.raises("value", function() show(nd.zeros { 1, 1, 1, 1 }) end, "three axes")
  end)
end)
