-- `--search random`: the variants in an order that depends on the seed alone.
local list = require "cldrive.internal.tune.strategies.list"

---@type cldrive.CreateStrategy
return function(space, options) return list(space:choose(options.budget, options.seed)) end
