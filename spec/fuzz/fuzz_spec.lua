local core = require "opencl.core"
local support = require "spec.support"

describe("damaged input", function()
  for _, file in ipairs(core.list_folder("spec/fuzz")) do
    local target = file ~= "harness.c" and file:match("^(.*)%.c$")
    if target then
      it("is read or refused, and crashes nothing: " .. target, function()
        local result = support.run { support.build .. "/spec/fuzz/" .. target, 5000, 1 }
        assert.equal(0, result.status, result.stderr)
        assert.matches(": [1-9]%d* accepted, [1-9]%d* refused", result.stdout)
      end)
    end
  end
end)
