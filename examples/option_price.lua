-- The price of a European call option by Monte Carlo, with arrays. The argument is the number of paths.
local nd = require "opencl.ndarray"

local paths = tonumber(arg[1]) or 4000
local SPOT, STRIKE, RATE, VOLATILITY, YEARS = 100, 105, 0.05, 0.2, 1
local BLACK_SCHOLES_PRICE = 8.0214

local z = nd.randn(paths, { seed = 1 })
local final = SPOT * nd.exp((RATE - VOLATILITY ^ 2 / 2) * YEARS + VOLATILITY * math.sqrt(YEARS) * z)
local payoff = math.exp(-RATE * YEARS) * nd.maximum(final - STRIKE, 0)
local price, uncertainty = payoff:mean(), payoff:std() / math.sqrt(paths)

assert(math.abs(price - BLACK_SCHOLES_PRICE) < 4 * uncertainty)
print(("%.3f +- %.3f; the formula gives %.3f"):format(price, uncertainty, BLACK_SCHOLES_PRICE))
