-- The strategies of a search, which choose the variants to try. To add one, write a file in this folder that returns
-- a function as below, and list it here.

---@class cldrive.Strategy
---@field indices? integer[] All the variants that it will choose, if it knows them from the start.
---@field next fun(self: cldrive.Strategy): integer? Returns each variant's index once at most, and then nil.
---@field learn? fun(self: cldrive.Strategy, index: integer, time: number?) Gets a variant's time, or nil if it failed.
---It may be called again with a corrected result, and for a variant that the strategy did not choose.

---@alias cldrive.CreateStrategy
---| fun(space: cldrive.Space, options: { budget: integer?, seed: integer }): cldrive.Strategy

---@type table<string, cldrive.CreateStrategy>
return {
  exhaustive = require "cldrive.internal.tune.strategies.exhaustive",
  guided = require "cldrive.internal.tune.strategies.guided",
  random = require "cldrive.internal.tune.strategies.random",
}
