local batch = require "spec.support.batch"
local drivers = require "spec.support.drivers"
local failures = require "cldrive.internal.shrink.failure"
local sessions = require "cldrive.internal.engine.session"
local tokens = require "cldrive.internal.shrink.tokens"
local vote = require "spec.support.vote"

describe("a step in shrinking a wrong result", function()
  it("is refused if it brings in undefined behaviour, although the results still differ", function()
    local function source(body) return "kernel void k(global int *a) { int i = get_global_id(0); " .. body .. " }" end
    local folder <close> = batch.folder { ["k.cl"] = source "a[i] = a[i] / 2;" }
    local record = folder:records(vote.command(folder.path .. "/k.cl -g 2 --arg a=-3,-5 --format json"))[1]

    local session <close> = sessions.open {}
    local failure = failures.of_record(session, record, {})
    assert.is_table(failure:try(source "a[i] = a[i] / 2 + 1;", record.plan))
    for body, reason in pairs {
      ["int x; a[i] = a[i] / 2 + (x & 0);"] = "uninitialized",
      ["int t[1] = {0}; a[i] = a[i] / 2 + (t[i] & 0);"] = "OUT_OF_BOUNDS",
      ["a[0] = -3 / 2 - i;"] = drivers.has_oclgrind and "data race" or "no barrier",
      ["a[i] = a[i] / 2 * INT_MAX;"] = "int cannot hold",
      ["a[i] = a[i] >> 1;"] = "agree",
    } do
      assert.is_nil(failure:try(source(body), record.plan), body)
      assert.matches(reason, failure.why_not)
    end
  end)
end)

describe("two sources", function()
  it("have one digest only if they differ in nothing but layout and comments", function()
    assert.equal(tokens.digest "a = b+1; // c", tokens.digest "a=/* d */b\n  + 1 ;")
    assert.not_equal(tokens.digest "a = b - -c;", tokens.digest "a = b --c;")
    assert.not_equal(tokens.digest "#define A\nb", tokens.digest "#define A b")
    assert.not_equal(tokens.digest 'f("// a");', tokens.digest 'f("// b");')
  end)
end)
