local core = require "opencl.core"
local support = require "spec.support"

describe("the example", function()
  local listing <close> = assert(io.popen("ls examples/*.lua | grep -v particles")) -- that one needs its host
  for path in listing:lines() do
    it(path .. " passes its own checks", function()
      local folder <close> = support.folder()
      local clsh = core.real_path(support.build) .. "/bin/clsh"
      local result = support.run({ clsh, core.real_path(path) }, { cwd = folder.path })
      assert.equal(0, result.status, result.stderr)
      assert.is_not.equal("", result.stdout)
    end)
  end

  it("in C gets the checks and messages of a script", function()
    local result = support.run { support.build .. "/examples/saxpy" }
    assert.same({ 0, "refused: kernel saxpy, 1st parameter (global float * y): needs a buffer of float, not a number\n"
      .. "2.5 5 7.5 10\n" }, { result.status, result.stdout }, result.stderr)
  end)
end)
