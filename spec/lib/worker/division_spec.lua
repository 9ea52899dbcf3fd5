-- Integer divisions that the processor traps. They are POCL's: other drivers keep a divisor from being 0.
local batch = require "spec.support.batch"
local command = require "spec.support.command"
local core = require "opencl.core"

local POCL = { driver = "pocl" }

-- The outcome and message of each kernel, by its name.
local function judge(source, flags)
  local folder <close> = batch.folder { ["k.cl"] = source }
  local verdicts = {}
  for _, record in ipairs(folder:records("batch k.cl -j 1 -s 2 -g 1 " .. (flags or ""), { driver = "pocl" })) do
    verdicts[record.kernel] = record.outcome .. " " .. record.message
  end
  return verdicts
end

describe("an integer division", function()
  if select(3, core.uname()) ~= "x86_64" then return pending("only x86 traps a division") end

  -- Newer compilers take it that no divisor is 0, and drop a plain comparison with 0.
  it("is no fault in a lane that is not selected", function()
    local source = [[kernel void A(global int4 *b, global const int4 *use) { *b = *use != 0 ? 100 / *b : 0; }]]
    assert.matches("^b: %[0 100 50 33%]\n", (command.output(source, "-s 1 -g 1", POCL)))
  end)

  it("is no fault there at any width, nor where it overflows", function()
    assert.same({ widths = "PASS " }, judge [[
      #define USED(name) name[1] - name[1].x != 0
      kernel void widths(global uchar16 *c, global short8 *s, global int3 *i, global long2 *l, global int2 *m) {
        *c = c[1] != c[1].s0 ? (uchar)100 / *c : (uchar16)0;
        *s = s[1] != s[1].s0 ? (short)100 % *s : (short8)0;
        *i = USED(i) ? 100 / *i : 0;
        *l = USED(l) ? 100 % *l : 0;
        *m = USED(m) ? (INT_MIN + *m) / (m[1] - 3 + *m * 5) : 0;
      }]])
  end)

  it("is reported where its result is used, however that shows", function()
    local function by_zero(name) return ("CRASH kernel %s divided an integer by zero"):format(name) end
    assert.same({ lane = by_zero "lane", threshold = by_zero "threshold", index = by_zero "index",
      endless = by_zero "endless" }, judge([[
      kernel void lane(global int4 *b) { *b = 100 / *b; }
      kernel void threshold(global int *b) { b[1] = b[1] / b[0] > 1000; }
      kernel void index(global int *b) { b[(b[1] / b[0]) & ~1] = 0; }
      kernel void endless(volatile global int *b) { if (b[1] / b[0] < 0) while (b[1]) {} }]], "-t 20"))
  end)

  it("is reported in a source without vectors, even where its result is dropped", function()
    local source = "kernel void A(global int *b) { int q = 100 / *b; *b = *b ? q : 0; }"
    command.fails(1, command.run(source, "-g 1 --no-opts", POCL), "CRASH", "divided an integer by zero")
  end)

  it("of the smallest integer by -1 is an overflow", function()
    local source = "kernel void A(global int *b) { b[2] = (INT_MIN + b[0]) / -b[1]; }"
    command.fails(1, command.run(source, "-g 1", POCL), "CRASH", "by -1, and the quotient overflows")
  end)
end)
