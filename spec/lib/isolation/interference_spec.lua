-- Limits, signals and suspensions from outside the worker, none of which is a kernel's fault.
local batch = require "spec.support.batch"
local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

-- Runs a shell script, in which "$0" is the command, beside the file k.cl. POCL is the driver.
local function shell(script, source, before)
  local folder <close> = batch.folder { ["k.cl"] = source or command.DOUBLE, ["disk/empty"] = "" }
  local words = before or {}
  table.move({ "sh", "-c", script, command.path }, 1, 4, #words + 1, words)
  local env = { OCL_ICD_VENDORS = core.real_path(support.build) .. "/icd/pocl", POCL_CACHE_DIR = "" }
  return support.run(words, { cwd = folder.path, env = env })
end

describe("a batch stops with an error, and makes no record,", function()
  -- The first fails the build, and the second aborts it.
  for _, blocks in ipairs { 0, 500 } do
    it("under ulimit -f " .. blocks, function()
      local result = shell(([[(ulimit -f %d; "$0" batch k.cl --no-cache 2>&1; echo "status $?") | cat]]):format(blocks))
      assert.matches("^cldrive: [^\n]*ulimit %-f\nstatus 2\n$", result.stdout)
    end)
  end

  it("where ulimit -f keeps it from writing its records", function()
    local result = shell([[head -c 20000 /dev/zero | tr '\0' '\n' >out
      ulimit -f 16; exec "$0" batch missing.cl -o out --resume]])
    command.fails(2, result, "File too large", "--resume")
  end)

  it("where the cache is on a noexec mount", function()
    local result = shell([[mount -t tmpfs -o noexec none disk || exit 77
      XDG_CACHE_HOME=$PWD/disk exec "$0" batch k.cl]], nil, { "unshare", "--map-root-user", "--mount" })
    if result.status == 77 or result.stderr:find("^unshare") then return pending("this needs unshare and mount") end
    command.fails(2, result, "noexec", "XDG_CACHE_HOME")
  end)

  it("where the driver's linker is killed", function()
    command.fails(2, shell([[printf '#!/bin/sh\nkill -KILL $$\n' >disk/ld; chmod +x disk/ld
      COMPILER_PATH=$PWD/disk exec "$0" batch k.cl --no-cache]]), "cannot run its linker")
  end)

  it("where ulimit -v makes the stack too small for a private array", function()
    local source = [=[kernel void A(global int *a) {
      volatile int t[30000000]; for (int i = 0; i < 30000000; i += 1000) t[i] = i; a[0] = t[a[0]]; }]=]
    local result = shell([[ulimit -v 4000000
      POCL_MAX_PTHREAD_COUNT=1 MALLOC_ARENA_MAX=2 exec "$0" batch k.cl -g 1]], source)
    if result.stderr:find("Sanitizer") then return pending("a sanitizer cannot start under ulimit -v") end
    command.fails(2, result, "ran out of memory", "4000000 KiB with ulimit -v")
  end)
end)

describe("the driver's compiler, which POCL runs at the first launch,", function()
  it("is named where it crashes", function()
    local record = command.record([[int f(global int *a, int n) { return n < 2 ? *a : f(a, n - 1) * f(a, n - 2); }
      kernel void A(global int *a) { *a = f(a, a[3]); }]], "", { driver = "pocl" })
    if record.outcome ~= "CRASH" then return pending("this compiler survives recursion") end
    assert.equal("build", record.stage)
    assert.matches("the driver's compiler, or its set-up for kernel A, crashed", record.message, 1, true)
  end)

  it("is named where the time runs out in it", function()
    local folder <close> = support.folder()
    -- The driver looks for its linker here first.
    os.execute("chmod +x " .. folder:write("ld", "#!/bin/sh\nexec sleep 600\n"))
    local env = drivers.with(drivers.on("pocl"), { COMPILER_PATH = folder.path })
    local result = support.script([[
      local helper = require "spec.support.worker"
      local worker = require("opencl.core").create_worker { cache = false }
      local request = helper.request("kernel void A(int n) {}", "A", 1, { 0 })
      local reply = helper.ask(worker, request, 0.5)
      print(reply.stage, reply.error.message, reply.device ~= nil)]], { env = env })
    assert.equal("compiling\tthe driver's compiler, or its set-up for kernel A, timed out after 0.5 s\ttrue\n",
      result.stdout)
  end)

  it("does not fail a good kernel while it makes the cache's binary of a bad one", function()
    local folder <close> = batch.folder { ["k.cl"] = command.DOUBLE .. [[
      int f(global int *a, int n) { return n < 2 ? *a : f(a, n - 1) * f(a, n - 2); }
      kernel void B(global int *a) { *a = f(a, a[3]); }]] }
    for _ = 1, 2 do
      local output = folder:output("k.cl -k A -s 2 -g 2", { driver = "pocl", env = { XDG_CACHE_HOME = folder.path } })
      assert.equal("a: [0 2]\n", output)
    end
  end)
end)

describe("a request", function()
  -- Not the driver under test, as rusticl's CPU device ends a long loop itself.
  local ENDLESS_DRIVER = drivers.has_oclgrind and "oclgrind" or "pocl"

  -- Runs a script in a host of its own, whose worker has built an endless kernel. `HOST` and `WORKER`
  -- are their process ids, and `start` sends the kernel off.
  local function in_host(script)
    local result = support.script([=[
      local core, helper = require "opencl.core", require "spec.support.worker"
      local worker = core.create_worker()
      local request = helper.request("kernel void A(volatile global int *a) { while (!*a) {} }", "A", 1,
        { core.array("int", 1) })
      helper.good(helper.ask(worker, { action = "build", name = request.name, source = request.source }))
      local function child_of(pid)
        return core.read_file(("/proc/%s/task/%s/children"):format(pid, pid)):match("%d+")
      end
      local HOST = core.read_file("/proc/self/stat"):match("%d+")
      local WORKER = child_of(child_of(HOST))
      local function start(timeout)
        worker:send(request, timeout)
        core.wait_workers({ worker }, 0.2)
      end
      ]=] .. script, { env = drivers.on(ENDLESS_DRIVER) })
    assert.equal(0, result.status, result.stderr)
    return result.stdout
  end

  for _, signal in ipairs { "KILL", "TERM", "ABRT" } do
    it(("whose worker gets SIG%s from outside is an error about the machine"):format(signal), function()
      assert.matches("^io\tthe worker was killed from outside, with SIG" .. signal, in_host(([[
        start()
        os.execute("kill -%s " .. WORKER)
        local err = worker:receive().error
        print(err.kind, err.message)]]):format(signal)))
    end)
  end

  -- The worker is stopped first, so that the time cannot run out before the suspension begins.
  for who, pids in pairs { worker = "WORKER", ["host and worker"] = "WORKER .. ' ' .. HOST" } do
    it("does not time out during a suspension of its " .. who, function()
      -- The host is stopped once it sleeps in `receive`, and the mark is made just before they go on.
      assert.equal("timeout\ttrue\ttrue\n", in_host(([[
        local folder <close> = require("spec.support").folder()
        local mark = folder.path .. "/mark"
        start(0.6)
        os.execute(("kill -STOP WORKER; cd FOLDER; (until [ -e go ] && grep -q '^State:.S' /proc/HOST/status; "
          .. "do sleep 0.01; done; kill -STOP PIDS; sleep 0.8; touch mark; kill -CONT PIDS) &")
          :gsub("%%u%%u+", { WORKER = WORKER, HOST = HOST, FOLDER = folder.path, PIDS = %s }), nil)
        folder:write("go", "")
        local reply = worker:receive()
        print(reply.error.kind, core.file_info(mark) ~= nil, (reply.suspended_ns or 0) > 0.6e9)]]):format(pids)))
    end)
  end
end)
