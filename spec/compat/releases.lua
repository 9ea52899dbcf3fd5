-- The earlier releases, which `make test-compat` has unpacked and built.
local assert = require "luassert"
local core = require "opencl.core"
local support = require "spec.support"

local releases = { today = core.real_path(support.build) }

-- Runs a command that must succeed, and returns its stdout and stderr.
function releases.output(words, options)
  local result = support.run(words, options)
  assert.equal(0, result.status, result.stdout .. result.stderr)
  return result.stdout, result.stderr
end

-- Describes `subject` once for each release. `define` gets { root = its source, build = its build }.
function releases.describe(describe, subject, define)
  local folders = assert(os.getenv("CLOBJ_RELEASES"), "run these checks with make test-compat")
  for root in folders:gmatch("%S+") do
    local version = root:match("[^/]*$")
    describe(("%s of release %s"):format(subject, version), function()
      define { root = root, build = root .. "/build" }
    end)
  end
end

return releases
