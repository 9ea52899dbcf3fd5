-- What the specs of opencl.ndarray share.
local assert = require "luassert"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local fixture = require "spec.support.opencl"
local nd = require "opencl.ndarray"
local support = require "spec.support"

local helpers = {}

nd.set_default_queue(fixture.queue)

-- Asserts that an array has those elements, as nested lists.
function helpers.holds(expected, x)
  assert.same(expected, x:totable())
end

-- Returns a function like busted's `it`, for a test that builds many kernels. POCL needs a second for each.
function helpers.unless_slow(it, pending)
  if not support.driver:find("^pocl") or not drivers.has_oclgrind then return it end
  return function(name) pending(name .. ": this builds many kernels, so it runs on Oclgrind") end
end

local function count_calls(owner, name, action)
  local original, count = owner[name], 0
  local _ <close> = setmetatable({}, { __close = function() owner[name] = original end })
  owner[name] = function(...)
    count = count + 1
    return original(...)
  end

  action()
  return count
end

-- How many programs `action` makes.
function helpers.count_builds(action)
  return count_calls(core.classes.Context, "create_program_with_source", action)
end

-- How many of the library's own kernels `action` launches.
function helpers.count_launches(action)
  return count_calls(core, "launch_once", action)
end

return helpers
