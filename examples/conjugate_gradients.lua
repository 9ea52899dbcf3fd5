-- Solves Poisson's equation on a square grid by conjugate gradients, with arrays. The argument is the grid's side.
local nd = require "opencl.ndarray"

local side = tonumber(arg[1]) or 10
local padded = nd.zeros { side + 2, side + 2 }
local BEFORE, INNER, AFTER = { 1, -3 }, { 2, -2 }, { 3, -1 }

-- The five-point stencil, with zeros round the grid.
local function laplacian(u)
  padded[{ INNER, INNER }] = u
  return 4 * u - padded[{ BEFORE, INNER }] - padded[{ AFTER, INNER }] - padded[{ INNER, BEFORE }]
    - padded[{ INNER, AFTER }]
end

local b = nd.ones { side, side }
local x, r, p = nd.zeros_like(b), b, b
local squared, steps = (r * r):sum(), 0
while squared > 1e-10 * b.size do
  local q = laplacian(p)
  local alpha = squared / (p * q):sum()
  x, r = x + alpha * p, r - alpha * q

  local earlier = squared
  squared, steps = (r * r):sum(), steps + 1
  p = r + squared / earlier * p
end

local residual = (laplacian(x) - b):norm() / x:norm()
assert(residual < 1e-4)
print(("%d steps; the peak is %.3f"):format(steps, x:max()))
