local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local run, output, fails = command.run, command.output, command.fails
local CLEAN = "#define TWICE(x) \\\n  (2 * (x))\n// doubles\nkernel void A(global int* a) { a[1] = TWICE(a[1]); }\n"

-- Runs a shell script in which `cldrive` is the command.
local function shell(script, stdin)
  local env = drivers.with(drivers.on(drivers.quick), { PATH = support.build .. "/bin:" .. os.getenv("PATH") })
  return support.run({ "bash", "-c", script }, { stdin = stdin, timeout = 30, env = env })
end

describe("a kernel file as people save it", function()
  for name, text in pairs {
    ["CRLF line ends"] = CLEAN:gsub("\n", "\r\n"),
    ["a byte-order mark"] = "\239\187\191" .. CLEAN,
    ["Latin-1 in a comment"] = CLEAN:gsub("doubles", "doubl\233"),
    ["no final newline"] = CLEAN .. "// the end",
  } do
    it("runs with " .. name, function()
      local folder <close> = support.folder()
      assert.equal("a: [0 2]\n", (output(text, "-s 2 -g 1")))
      assert.equal("a: [0 2]\n", (output("", { folder:write("k.cl", text), "-s2", "-g1" })))
    end)
  end

  it("runs and replays from any name, on a real driver", function()
    local folder <close> = support.folder()
    local odd = "it's \"caf\233\" é $x"
    core.make_folder(folder.path .. "/" .. odd)
    folder:write(odd .. "/é h.h", CLEAN)
    local file = folder:write(odd .. "/-k \\.cl", '#include "é h.h"\n')
    local json = output("", { "-s2", "-g1", "--format=json", "--", file }, { driver = drivers.real })
    assert.same({ "a: [0 2]\n", "" }, { output(json, "replay -", { driver = drivers.real }) })
  end)

  it("is refused with the cause where it is no source", function()
    local folder <close> = support.folder()
    for cause, text in pairs { ["UTF-16"] = "\255\254" .. CLEAN:gsub(".", "%0\0"), NUL = CLEAN .. "\0", empty = "" } do
      fails(2, run(text), "UNREADABLE", cause)
      fails(2, run("", { folder:write("k.cl", text) }), "UNREADABLE", "k.cl", cause)
    end
    fails(2, run("", { folder.path }), "folder")
    fails(2, run("", "missing.cl"), "missing.cl", "No such file")
    fails(1, run('#include "missing.h"\n' .. CLEAN), "missing.h")
  end)
end)

describe("the command's streams", function()
  it("end quietly when the reader goes away", function()
    for _, prefix in ipairs { "", "trap '' PIPE; " } do
      local result = shell(prefix .. "cldrive -s 500000 -g 1 | head -c 7; echo ${PIPESTATUS[0]}", CLEAN)
      assert.same({ "a: [0 2141\n", "" }, { result.stdout, result.stderr })
    end
  end)

  it("do not let a full disk pass for success", function()
    for _, flags in ipairs { "", "-s 100000", "-b", "--format json", "--signature", "--emit-c", "--clinfo", "-h" } do
      fails(2, shell("cldrive -g 1 " .. flags .. " >/dev/full", CLEAN), "cannot write the output", "No space left")
    end
    fails(2, shell("cldrive -g 1 >&-", CLEAN), "cannot write the output")
    fails(2, run(CLEAN, "--save /dev/null/out"), "/dev/null/out")
  end)
end)

describe("what the command reads", function()
  it("is refused past its limit", function()
    local folder <close> = support.folder()
    fails(2, shell(("truncate -s 3G %s/r; cldrive replay - <%s/r"):format(folder.path, folder.path)), "limit")
    fails(2, shell("cldrive batch --from - </dev/zero"), "standard input", "limit")
    fails(2, shell("cldrive batch examples/saxpy.cl --arg x=@/dev/zero"), "a pipe or a device")
  end)

  it("is not taken for empty when it cannot be read", function()
    fails(2, shell("cldrive replay - <&-"), "cannot read standard input")
    fails(2, shell("cldrive batch --from - </"), "cannot read standard input")
  end)
end)

describe("a driver's own count of errors", function()
  -- The parser accepts this, so it is the driver that refuses it.
  local SOURCE = "#if __clang_major__ == 14 || defined POCL_DEVICE_ADDRESS_BITS\n#error refused\n#endif\n" .. CLEAN

  for _, driver in ipairs { "oclgrind", "pocl" } do
    it("stays out of the messages on " .. driver, function()
      if driver == "oclgrind" and not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
      local folder <close> = support.folder()
      local file = folder:write("k.cl", SOURCE)
      for _, words in ipairs { { file }, { "batch", file } } do
        local result = run("", words, { driver = driver })
        assert.matches("does not build[^\n]*refused", result.stdout .. result.stderr)
        assert.not_matches("generated", result.stderr)
      end
    end)
  end
end)

describe("an endless run", function()
  -- With job control, since a shell otherwise starts background jobs with SIGINT ignored.
  local SCRIPT = [[
    set -m; export TMPDIR=$(mktemp -d)
    %s <<<'kernel void A(volatile global int* a) { while (!*a) {} }' & parent=$!
    until worker=$(xargs </proc/$parent/task/$parent/children) && [ -n "$worker" ]; do sleep 0.05; done
    sleep 0.3; kill -%s $parent; wait $parent 2>/dev/null; echo $?
    while grep -qs '^State:.[^Z]' /proc/$worker/status; do sleep 0.05; done
    rmdir "$TMPDIR"]]

  for _, case in ipairs { { "cldrive", "INT", 130 }, { "cldrive", "KILL", 137 },
    { support.lua .. " scripts/cldrive.lua", "INT", 130 } } do
    it(("of %s leaves no process or file after SIG%s"):format(table.unpack(case)), function()
      if not drivers.can_hang then return pending(drivers.NO_HANG) end
      if case[1] ~= "cldrive" and support.build ~= core.real_path("build") then
        return pending("the script looks in build/")
      end
      local result = shell(SCRIPT:format(table.unpack(case)))
      assert.same({ 0, case[3] .. "\n" }, { result.status, result.stdout }, result.stderr)
      assert.not_matches("traceback", result.stderr)
    end)
  end
end)

describe("a host whose locale writes decimal commas", function()
  it("gets the same defines, values, times and messages", function()
    if not drivers.can_hang then return pending(drivers.NO_HANG) end
    local folder <close> = support.folder()
    if support.run({ "localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder.path .. "/de_DE" }).status ~= 0 then
      return pending("localedef cannot make de_DE; install locales")
    end
    local result = support.script([[
      assert(os.setlocale("de_DE") and tostring(0.5) == "0,5")
      local cldrive = require "cldrive"
      local platform = os.getenv("PLATFORM")
      local record = cldrive.run { source = "kernel void A(global float* a, float x) { *a += x * F; }", gsize = 1,
        platform = platform, defines = { F = 0.5 }, scalar_val = 2.5, args = { a = "0.25,1.5" }, profiling = true }
      print(cldrive.replay(cldrive.to_json(record)).args[1].values)
      print(cldrive.run { source = "kernel void A(volatile global int* a) { while (!*a) {} }", platform = platform,
        timeout = 0.25 }.message)]], { env = { LOCPATH = folder.path, PLATFORM = drivers.quick_platform } })
    assert.matches("^%[1%.5 1%.5%]\n.* after 0%.25 s\n$", result.stdout, nil, nil, result.stderr)
    assert.matches("Kernel execution time: %d+%.%d+ ms", result.stderr)
  end)
end)
