local batch = require "spec.support.batch"
local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"
local vote = require "spec.support.vote"

local NO_CVISE = "C-Vise is not installed"
local has_cvise = support.run({ "sh", "-c", "command -v cvise" }).status == 0
local IN_FULL_TESTS = "it takes long, so it runs only with CLOBJ_FULL_TESTS=1"

-- A kernel of 14 lines, with an expression of `here` at its centre.
local function source_with(expression)
  return ([[
#define SCALE 3
int limit(int x) {
  return x < -1000 ? -1000 : x;
}
kernel void k(global int *a, global int *unused) {
  int i = get_global_id(0);
  int here = a[i];
  if (i > 100) {
    unused[i] = limit(here);
    unused[i] *= SCALE;
    return;
  }
  a[i] = %s;
}
]]):format(expression)
end

local function count_lines(text) return select(2, text:gsub("\n", "")) end

-- A folder with k.cl, and the record of the vote on it.
local function voted(expression, flags)
  local folder = batch.folder { ["k.cl"] = source_with(expression) }
  folder:output(vote.command("k.cl -o k.jsonl --no-fit " .. (flags or "")))
  return folder
end

-- Shrinks the record, and returns the kernel, the text of the report and the new record.
local function shrink(folder)
  local source = folder:output("shrink k.jsonl -o report", { timeout = 1200 })
  assert.equal(source, folder:read("report/kernel.cl"))
  assert.is_true(count_lines(source) < 10, source)
  return source, folder:read("report/README.md"), core.json_decode(folder:read("report/record.json"))
end

local function compile_reproducer(folder)
  assert.is_true(count_lines(folder:read("report/reproducer.c")) < 200)
  local result = support.run({ "cc", "report/reproducer.c", "-o", "reproducer", "-lOpenCL" }, { cwd = folder.path })
  assert.equal(0, result.status, result.stderr)
end

describe("shrinking", function()
  it("keeps a wrong result, and makes its launch small too", function()
    if not has_cvise then return pending(NO_CVISE) end
    if support.rounds(true, false) then return pending(IN_FULL_TESTS) end
    local folder <close> = voted("here / 2")
    local source, _, record = shrink(folder)
    assert.matches("/ 2", source, 1, true)
    assert.is_true(record.gsize[1] <= 2 and record.plan.args[1].count <= 2)
    assert.matches("k: WRONG_RESULT: planted", folder:output(vote.command("report/record.json --trials 1")), 1, true)
  end)

  it("writes a report whose reproducer fails only while the bug is there, also when its time is up", function()
    if not has_cvise then return pending(NO_CVISE) end
    local folder <close> = voted("here / 2", "-s 4 -g 4")
    assert.matches("the time budget ran out", folder:run("shrink k.jsonl -o report --time-budget 1e-6").stderr)
    assert.matches("^# The kernel gives a wrong result.*Driver: version.*## Expected.*a: %[.*## Seen.*a: %[",
      folder:read("report/README.md"))

    compile_reproducer(folder)
    local function status(env)
      return support.run({ "./reproducer" }, { cwd = folder.path, env = drivers.for_plain_program(env) }).status
    end
    assert.equal(0, status(drivers.fake))
    assert.equal(1, status(drivers.with(drivers.fake, { FAKE_ICD_PLANTED = 1 })))
  end)

  it("keeps a compiler's crash, and does not slip to another", function()
    if not has_cvise then return pending(NO_CVISE) end
    if support.rounds(true, false) then return pending(IN_FULL_TESTS) end
    local folder <close> = voted("clz(here) + rotate(here, 1)", "--trials 1")
    local source, readme = shrink(folder)
    assert.matches("rotate", source)
    assert.matches("^# The compiler crashes.*Assertion `is_legal", readme)

    -- The record has the small source, and does not name the original file.
    folder:write("k.cl", "")
    assert.matches("is_legal", folder:run("replay report/record.json").stderr)
  end)

  it("keeps a hang", function()
    if not has_cvise then return pending(NO_CVISE) end
    if not os.getenv("CLOBJ_VOTE_PROOF") then return pending("it is slow, so only make vote-proof runs it") end
    local folder <close> = voted("popcount(here)", "-t " .. (drivers.has_oclgrind and 4 or 20))
    local source, readme = shrink(folder)
    assert.matches("popcount", source)
    assert.matches("^# The kernel does not end", readme)
  end)

  it("leaves the best so far after Ctrl-C, and no temporary files", function()
    if not has_cvise then return pending(NO_CVISE) end
    local folder <close> = voted("rotate(here, 1)", "--trials 1")
    local result = support.run({ "bash", "-c", [[
      set -m; mkdir tmp
      TMPDIR=$PWD/tmp "$0" shrink k.jsonl -o report &
      until [ -s report/kernel.cl ] && ! grep -q 'x < -1000' report/kernel.cl; do sleep 0.1; done
      kill -INT $!; wait $!; status=$?
      until rmdir tmp 2>/dev/null; do sleep 0.1; done
      exit $status]], command.path }, { cwd = folder.path })

    assert.equal(130, result.status, result.stderr)
    assert.matches("rotate", folder:read("report/kernel.cl"))
    assert.matches("is_legal", folder:run("replay report/record.json").stderr)
  end)

  it("refuses what it cannot shrink, and says what to do", function()
    local folder <close> = batch.folder { ["k.cl"] = source_with("here"), ["full/file"] = "" }
    folder:write("k.json", (folder:output("k.cl --format json")))
    command.fails(2, folder:run("shrink k.cl -o report"), "takes a record")
    command.fails(2, folder:run("shrink k.json"), "-o DIR")
    command.fails(2, folder:run("shrink k.json -o full"), "new or empty")
    command.fails(2, folder:run("shrink k.json -o report"), "no failure to shrink")

    folder:write("k.json", folder:run("k.cl -s 1 --format json").stdout)
    command.fails(2, folder:run("shrink k.json -o report", { env = { PATH = "/nowhere" } }), "on Debian: cvise")
    if not has_cvise then return end

    folder:write("k.cl", "kernel void k(global int *a, global int *unused) {}")
    command.fails(2, folder:run("shrink k.json -o report"), "does not happen again: the kernel passes")
  end)
end)
