-- Fails one driver call or one allocation after another under the command. To be quick it steps over
-- most of them, unless FAULT_STEP is 1.
local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local SOURCE = [[typedef struct { int by; } scale;
kernel void A(global int *a, local int *l, scale s, read_only image2d_t i, sampler_t n) {
  l[0] = a[1] * s.by; a[1] = l[0] + (int)read_imagef(i, n, (int2)(1, 0)).x; printf("once\n"); }]]
local ALLOCATOR = core.real_path(support.build) .. "/spec/stress/failing_process.so"
-- Some failures are harmless, so only this many good runs in a row show that the last has been passed.
local CALM = 100

-- A size that the driver would not tell is left out of a record.
local function steady(result)
  return result.stdout:gsub('"[%l_]+_ns":%[?[%d,]*%]?', ""):gsub('"%l+_mem_size":%d+,', "") .. result.stderr
end

-- `failing(nth)` gives the environment. Returns how many runs failed.
local function sweep(flags, step, failing)
  local folder <close> = support.folder()
  local cache <close> = support.folder()
  local function run(nth)
    local env = drivers.with(drivers.watched, failing(nth))
    env.TMPDIR, env.XDG_CACHE_HOME = folder.path, cache.path
    return command.run(SOURCE, flags, { env = env, timeout = 120 })
  end
  local right, failures, last = run(0), 0, 0
  assert.equal(0, right.status, right.stderr)
  for nth = 1, math.huge, tonumber(os.getenv("FAULT_STEP")) or step do
    if nth > last + CALM then break end
    local result = run(math.tointeger(nth))
    local context = ("with number %d failing: status %d: %s"):format(nth, result.status, result.stderr)
    if result.status == 0 then
      assert.equal(steady(right), steady(result), context)
    else
      assert.is_true(result.status <= 3 and result.stderr:find("cldrive: %S") ~= nil, context)
      assert.is_nil(result.stderr:find("traceback") or result.stderr:find("SIG%u"), context)
      failures, last = failures + 1, nth
    end
  end
  -- A command that gave up leaves the tidying to its worker's supervisor.
  local deadline = core.clock() + 60
  while core.list_folder(folder.path)[1] and core.clock() < deadline do os.execute("sleep 0.05") end
  assert.same({}, core.list_folder(folder.path))
  return failures
end

describe("the command gives the right record or a clear failure, and leaves nothing behind,", function()
  local FLAGS = "-s 2 -g 1 --runs 2 --format json "

  it("whichever driver call fails", function()
    assert.is_true(sweep(FLAGS, support.rounds(13, 7), function(nth) return { FAKE_ICD_FAIL = nth } end) > 5)
  end)

  for _, case in ipairs { { "cldrive" }, { "worker" }, { "worker", "--no-cache" } } do
    it(("whichever allocation fails in %s #allocations"):format(table.concat(case, " ")), function()
      assert.is_true(sweep(FLAGS .. (case[2] or ""), support.rounds(43, 17), function(nth)
        return { LD_PRELOAD = ALLOCATOR, FAILING_PROCESS = case[1] .. ":" .. nth }
      end) > 3)
    end)
  end
end)
