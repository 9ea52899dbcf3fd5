-- Running the cldrive command from specs. It runs on `drivers.quick`, unless a spec names a driver.
local assert = require "luassert"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local command = {
  path = core.real_path(support.build .. "/bin/cldrive"),
  DOUBLE = "kernel void A(global int* a) { a[get_global_id(0)] *= 2; }",
  ENDLESS = "kernel void A(volatile global int* a) { while (!*a) {} }",
}

local function split(flags)
  if type(flags) == "table" then return flags end
  local words = {}
  for word in flags:gmatch("%S+") do words[#words + 1] = word end
  return words
end

-- Runs cldrive with `source` on stdin. `flags` is a list of arguments, or text to split at spaces.
-- `options` are those of support.run, and `driver`.
function command.run(source, flags, options)
  options = options or {}
  local env = options.env or {}
  env.OCL_ICD_VENDORS = env.OCL_ICD_VENDORS or support.build .. "/icd/" .. (options.driver or drivers.quick)
  return support.run({ command.path, table.unpack(split(flags or "")) },
    { stdin = source, env = env, cwd = options.cwd, timeout = options.timeout })
end

-- Asserts that the command passes, and returns its stdout and stderr.
function command.output(...)
  local result = command.run(...)
  assert.equal(0, result.status, result.stderr)
  return result.stdout, result.stderr
end

-- Returns the record of a run, and the whole result.
function command.record(source, flags, options)
  local result = command.run(source, { "--format", "json", table.unpack(split(flags or "")) }, options)
  assert.matches("^{[^\n]*}\n$", result.stdout, nil, nil, result.stderr)
  return core.json_decode(result.stdout), result
end

-- Asserts a failure with that status, no results and no traceback, whose message holds each fragment.
function command.fails(status, result, ...)
  assert.equal(status, result.status, result.stderr)
  assert.equal("", result.stdout)
  assert.not_matches("traceback", result.stderr)
  for _, fragment in ipairs { ... } do assert.matches(fragment, result.stderr, 1, true) end
end

return command
