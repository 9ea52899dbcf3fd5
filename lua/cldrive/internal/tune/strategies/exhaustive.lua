-- `--search exhaustive`: the variants in the order of their values.
local list = require "cldrive.internal.tune.strategies.list"

---@type cldrive.CreateStrategy
return function(space, options) return list(space:choose(options.budget)) end
