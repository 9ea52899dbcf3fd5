-- k-means clustering with arrays. The argument is the number of points in each cluster.
local nd = require "opencl.ndarray"

local count = tonumber(arg[1]) or 40
local truth = nd.array { { 0, 0 }, { 5, 5 }, { -5, 5 } }
local points = (truth + 0.5 * nd.randn({ count, #truth, 2 }, { seed = 1 })):reshape { -1, 2 }

local centres, numbers = points:slice(1, #truth), nd.arange(1, #truth + 1):expand_dims(2)
repeat
  local distances = ((points - centres:expand_dims(2)) ^ 2):sum { axis = 3 }
  local members = distances:argmin { axis = 1 }:eq(numbers):astype("float"):expand_dims(3)

  local earlier = centres
  centres = (members * points):sum { axis = 2 } / members:sum { axis = 2 }
until centres:allclose(earlier)

assert(centres:allclose(truth, { atol = 2.5 / math.sqrt(count) }))
print(centres)
