local support = require "spec.support"

local function score(text, ...)
  local folder <close> = support.folder()
  folder:write("space.csv", text)
  return support.run { support.build .. "/bin/clsh", "scripts/score_search.lua", folder.path .. "/space.csv", ... }
end

describe("score_search.lua", function()
  -- In the order of an exhaustive search, the times are: a failure, 8, 5 and 2.
  local SPACE = "\u{feff}block size,mode,time_ms\r\n32,b,2\r\n8,a,\r\n16,b,5\r\n\r\n16,a,8\r\n"

  it("gives the best time over that of the variant found", function()
    for budget, expected in ipairs { "0.000", "0.250", "0.400", "1.000" } do
      local result = score(SPACE, "--search", "exhaustive", "--seeds", "1", "--budget", tostring(budget))
      assert.matches("\n" .. expected .. "  as the mean\n$", result.stdout, nil, nil, result.stderr)
    end
    assert.matches("\n1.000  as the mean", score(SPACE).stdout)
  end)

  it("names what is wrong with a file", function()
    for text, message in pairs { ["a;time\n1;2\n"] = "with commas", ["a,t\n1\n"] = "row 1 has 1 cells",
      ["a,t\n1,\n"] = "no time", ["a,t\n1,2\n1,3\n"] = "earlier row" } do
      local result = score(text)
      assert.equal(2, result.status)
      assert.matches(message, result.stderr)
    end
  end)
end)
