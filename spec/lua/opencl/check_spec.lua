local check = require "opencl.check"
local raises = require("spec.support").raises

describe("a caught error", function()
  it("is raised again if it is an interruption, ours or the stock interpreter's", function()
    local _, ours = pcall(check.fail, "interrupted", "the wait has ended")
    for _, err in ipairs { ours, "interrupted!", "script.lua:3: interrupted!" } do
      raises("interrupted", function() check.raise_if_interrupted(err) end)
    end
  end)

  it("is not taken for an interruption because it has that word", function()
    local _, ours = pcall(check.fail, "build", "k.cl:3: interrupted!")
    for _, err in ipairs { ours, "k.cl was interrupted!", {} } do
      assert.has_no.errors(function() check.raise_if_interrupted(err) end)
    end
  end)
end)
