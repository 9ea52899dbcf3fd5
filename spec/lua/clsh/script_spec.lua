local support = require "spec.support"

local clsh = support.build .. "/bin/clsh"

describe("clsh SCRIPT", function()
  it("passes the arguments as `arg` and `...`, flags too", function()
    local folder <close> = support.folder()
    local path = folder:write("a b.lua", "#!/usr/bin/env clsh\nprint(arg[0], #arg, ...)")
    local result = support.run { clsh, path, "-i", "two words" }
    assert.same({ status = 0, stdout = path .. "\t2\t-i\ttwo words\n", stderr = "" }, result)
  end)

  it("lets the script require the modules, and defines no globals for it", function()
    local result = support.script 'print(type(require "opencl"), cl, queue)'
    assert.equal("table\tnil\tnil\n", result.stdout)
  end)

  it("reads the script from stdin when it is called -", function()
    assert.equal("x\n", support.run({ clsh, "-", "x" }, { stdin = "local a = ...\nprint(a)" }).stdout)
  end)

  it("reports an error with the user's lines and none of ours", function()
    local result = support.script 'local function f()\n  require("opencl.check").fail("value", "no")\nend\nf()'
    assert.equal(1, result.status)
    assert.matches("^clsh: [^\n]*script.lua:2: no\n  from [^\n]*script.lua:4\n$", result.stderr)
  end)

  it("reports any value that is raised, and an endless recursion briefly", function()
    assert.matches("a table as its value\n  from .*script.lua:1", support.script("error {}").stderr)
    local result = support.script "local function f() return 1 + f() end f()"
    assert.matches("^[^\n]*stack overflow[^\n]*\n$", result.stderr)
  end)

  it("exits with 1 for a syntax error, and 2 for a missing script or an unknown flag", function()
    local result = support.script "\nx = = 1"
    assert.equal(1, result.status)
    assert.matches("script.lua:2:", result.stderr, 1, true)
    result = support.run { clsh, "absent.lua" }
    assert.equal(2, result.status)
    assert.matches("absent.lua", result.stderr, 1, true)
    assert.equal(2, support.run { clsh, "--absent" }.status)
  end)

  it("closes the state however the script ends", function()
    local finalizer = 'kept = setmetatable({}, { __gc = function() io.write("closed") end })\n'
    for ending, status in pairs { [""] = 0, ["error 'x'"] = 1, ["os.exit(7)"] = 7, ["os.exit(false)"] = 1 } do
      local result = support.script(finalizer .. ending)
      assert.same({ status, "closed" }, { result.status, result.stdout })
    end
  end)

  it("does not take a full disk for success", function()
    local result = support.run({ "sh", "-c", '"$0" - >/dev/full', clsh }, { stdin = "print(1)" })
    assert.equal(1, result.status)
    assert.matches("could not write", result.stderr)
  end)

  it("leaves a kernel that never ends behind, after an error or on Ctrl-C", function()
    local start = [[
      local context = require("opencl").create_some_context()
      local queue = context:create_command_queue()
      local source = "kernel void spin(global volatile int *flag) { while (flag[0] == 0) {} }"
      context:create_program_with_source(source):build().spin(queue, 1, context:create_buffer("int", 1))
    ]]
    local result = support.script(start .. "error 'no'")
    assert.equal(1, result.status)
    assert.matches("still busy", result.stderr)
    result = support.script(start .. [[
      local _ = io.popen("sleep 0.2; kill -INT " .. io.open("/proc/self/stat"):read("n"))
      queue:finish()]])
    assert.equal(130, result.status)
  end)

  it("ends with 130 on Ctrl-C, after cleaning up, even inside pcall", function()
    local result = support.script [[
      local pid = io.open("/proc/self/stat"):read("n")
      local function spin() while true do end end
      pcall(function()
        local guard <close> = setmetatable({}, { __close = function() print("closed") end })
        io.popen("kill -INT " .. pid)
        spin()
      end)
      print("caught")
      while true do pcall(spin) end]]
    assert.equal(130, result.status)
    assert.matches("script.lua:%d: interrupted", result.stderr)
    assert.equal("closed\ncaught\n", result.stdout)
  end)
end)
