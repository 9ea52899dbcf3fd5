local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local helper = require "spec.support.worker"
local support = require "spec.support"

local function shell(line)
  local pipe <close> = assert(io.popen(line))
  return pipe:read("a")
end

-- The processes that have, or began with, a TMPDIR in the folder.
local function processes(folder)
  return shell(("grep -ls TMPDIR=%s /proc/[0-9]*/environ"):format(folder.path))
end

local function leftovers(folder)
  return shell(("find %s -path '%s/tmp/*' -o -name 'tempfile*'"):format(folder.path, folder.path))
end

local function eventually(condition)
  local deadline = core.clock() + 60
  while not condition() and core.clock() < deadline do os.execute("sleep 0.02") end
  return condition()
end

local PRELUDE = [[
local core, helper = require "opencl.core", require "spec.support.worker"
local source = "kernel void spin(global volatile int *a) { while (a[0] == 0) {} printf(\"done\"); }"
local run, worker = helper.runner(source, { device = { name = os.getenv("DEVICE") } })
local function spin(value, timeout) return run("spin", 1, { core.array("int", { value }) }, nil, timeout) end
]]

-- The shell line that runs a script, with the folder for its temporary files.
local function host(folder, script, device)
  os.execute("mkdir -p " .. folder.path .. "/tmp")
  return ("env TMPDIR=%s/tmp XDG_CACHE_HOME=%s %s %s/bin/clsh %s"):format(folder.path, folder.path,
    device and "DEVICE=" .. device or "", support.build, folder:write("host.lua", PRELUDE .. script))
end

describe("nothing is left behind", function()
  it("by a timeout", function()
    local folder <close> = support.folder()
    assert.equal("timeout\n", shell(host(folder, "spin(1); print(spin(0, 0.2).error.kind)")))
    assert.same({ "", "" }, { processes(folder), leftovers(folder) })
  end)

  for _, signal in ipairs { "KILL", "INT" } do
    it(("by a host that gets SIG%s while the driver's linker runs"):format(signal), function()
      local folder <close> = support.folder()
      local started = folder.path .. "/started"
      -- A linker that makes a temporary file, and never ends. POCL's clang looks for it here first.
      folder:write("ld", ("#!/bin/sh\nmktemp; touch %s; exec sleep 600\n"):format(started))
      os.execute("chmod +x " .. folder.path .. "/ld")
      local pipe <close> = assert(io.popen(("echo $$; exec env --default-signal COMPILER_PATH=%s %s 2>&1")
        :format(folder.path, host(folder, "spin(1)"))))
      local pid = pipe:read("l")
      assert.is_true(eventually(function() return core.file_info(started) ~= nil end))
      assert.matches("tmp%.", leftovers(folder))
      os.execute(("kill -%s %s"):format(signal, pid))
      assert.is_true(eventually(function() return processes(folder) == "" end))
      assert.equal("", leftovers(folder))
    end)
  end

  it("in the host's descriptors, by many processes and requests", function()
    local folder <close> = support.folder()
    assert.equal("0\n", shell(host(folder, [[
      local before, kept = #core.list_folder("/proc/self/fd"), {}
      for i = 1, 6 do
        kept[i] = helper.good(run("spin", 1, { core.array("int", 1 << 20):fill(1) })).outputs[1]
        if i % 2 == 0 then assert(spin(0, 0.05).error) end
      end
      print(#core.list_folder("/proc/self/fd") - before)]], drivers.quick_platform)))
  end)
end)

describe("a worker works in a host", function()
  local script = [[
    local crash = run("k", 1, { core.array("ulong", { 16 }) },
      { source = "kernel void k(global ulong *a) { *(global int *)a[0] = 1; }" })
    core.write_file(arg[1], spin(1).output .. " " .. tostring(crash.error.status))]]
  local folder
  setup(function() folder = support.folder() end)
  teardown(function() local _ <close> = folder end)

  for situation, line in pairs {
    ["that ignores every signal, SIGCHLD among them"] = "env --ignore-signal %s",
    ["that blocks every signal"] = "env --block-signal %s",
    ["with its standard descriptors closed"] = "%s <&- >&- 2>&-",
    ["with no PATH, and a POCL_CACHE_DIR that cannot be made"] = "env -u PATH POCL_CACHE_DIR=/dev/null/x %s",
  } do
    it(situation, function()
      local result = folder:write("result", "")
      os.execute(line:format(host(folder, script) .. " " .. result))
      assert.equal("done -11", support.read(result))
    end)
  end

  it("written in C, whose thread ends and whose wait is interrupted", function()
    assert.equal("2 in process 1\n3 in process 1\ninterrupted\n4 in process 2\n",
      support.run({ support.build .. "/spec/c/worker" }).stdout)
  end)

  it("whose idle worker has been killed", function()
    assert.equal("done\t2\n", shell(host(folder, [[
      spin(1)
      os.execute("for p in $(cat /proc/$PPID/task/*/children); do [ $p = $$ ] && continue; " ..
        "all=$(echo $p $(cat /proc/$p/task/*/children)); kill -KILL $p; " ..
        "for q in $all; do while grep -qs '^State:.[^Z]' /proc/$q/task/*/status; do sleep 0.05; done; done; done")
      print(spin(1).output, worker.starts)]], drivers.quick_platform)))
  end)
end)

describe("the parent", function()
  -- The error that a request gets from a worker which answers with these frames.
  local function error_from(frames, ending)
    local folder <close> = support.folder()
    local program = folder:write("worker", ("#!/bin/sh\ncat %s >&3\n%s\n")
      :format(folder:write("frames", frames), ending or "read -r _ <&4"))
    os.execute("chmod +x " .. program)
    local worker <close> = core.create_worker { program = program }
    return helper.ask(worker, helper.request("", "k", 1, { core.array("int", 1), {} }), 60).error
  end
  local function frame(kind, text) return string.pack("=I4s4", 0x636c0000 + kind, text) end
  local device
  setup(function()
    local worker <close> = core.create_worker()
    device = helper.ask(worker, { action = "choose" }).device
  end)
  local function reply(fields)
    local whole = { device = device, outputs = { 0 }, kernel_ns = { 1 }, upload_ns = 0, download_ns = 0,
      transferred_bytes = 0 }
    for key, value in pairs(fields) do whole[key] = value end
    return frame(6, core.json_encode(whole))
  end

  it("trusts nothing in a reply", function()
    assert.is_nil(error_from(reply {}))
    for _, frames in ipairs {
      "not a message at all",
      string.pack("=I4I4", 0x636c0006, 0xffffffff),
      frame(6, "[]"),
      frame(6, "{}"),
      frame(1, "{}"),
      frame(3, '{"stage": null}'),
      frame(6, '{"error": {"kind": 0, "code": 0, "message": "fine"}}'),
      frame(3, '{"stage": "running"}'):rep(11),
      frame(5, "{}"),
      reply { outputs = { 1 } },
      reply { outputs = { 2 } },
      reply { outputs = { 0, 0 } },
      reply { outputs = { -1 } },
      reply { kernel_ns = { 1, 2 } },
      reply { kernel_ns = "soon" },
      reply { source = "{" },
    } do
      local err = error_from(frames)
      assert.equal("crash", err.kind, frames)
      assert.matches("damaged message", err.message)
    end
  end)

  it("quotes the last words of a worker that exits in the middle of a reply", function()
    local err = error_from(reply({}):sub(1, 20), "echo first >&2; echo no luck >&2; exit 7")
    assert.same({ "the worker ended with exit status 7: no luck", 7 }, { err.message, err.status })
  end)

  it("says what to do where the worker is missing", function()
    local worker <close> = core.create_worker { program = "/no/such/worker" }
    support.raises("io", function() worker:start() end, "/no/such/worker", "CLOBJ_WORKER")
  end)
end)
