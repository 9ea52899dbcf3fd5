local support = require "spec.support"
local terminal = require "spec.support.terminal"

local SPIN = "kernel void spin(global volatile int *flag) { while (flag[0] == 0) {} }"

local function prompt(env, ...)
  local shell = terminal({ support.build .. "/bin/clsh", ... }, env)
  shell:expect("clsh> $")
  return shell
end

-- Starts an entry, and presses Ctrl-C once the entry has printed 42.
local function interrupt(shell, entry)
  shell:send(entry .. "\r"):expect("\n42\n")
  return shell:send("\3"):expect("\nclsh> $")
end

describe("clsh in a terminal", function()
  it("edits a line, in UTF-8 whatever the locale", function()
    local shell <close> = prompt { LC_ALL = "C" }
    assert.equal("123", shell:enter "13\27[D2")
    assert.equal("42", shell:enter "x2 * 21\1\27[3~")
    assert.equal("é", shell:enter '"éè\127"')
  end)

  it("continues an unfinished entry, and recalls it whole", function()
    local shell <close> = prompt()
    shell:send("n = (n or 0) +\r"):expect("%.%.> $")
    assert.equal("", shell:enter "5")
    shell:enter "\27[A"
    assert.equal("10", shell:enter "n")
  end)

  it("takes a bare help as help(), and exit only where it is no variable", function()
    local shell <close> = prompt()
    assert.equal(shell:enter "help()", shell:enter "help")
    shell:enter "exit = 7"
    assert.equal("7", shell:enter "exit")
    assert.equal(0, shell:send("quit\r"):status())
  end)

  it("keeps the history between runs, also of shells that run side by side", function()
    local folder <close> = support.folder()
    local env = { CLSH_HISTORY = folder.path .. "/history" }
    local first <close> = prompt(env)
    local second <close> = prompt(env)
    first:enter "6 * 7"
    second:enter "'two ' .. 'words'"
    local later <close> = prompt(env)
    assert.equal("two words", later:enter "\27[A")
    assert.matches("\n42$", later:enter "\0186 \5")
  end)

  it("keeps the history in the home folder, and works where it cannot", function()
    local shell <close> = prompt()
    shell:enter "12345"
    assert.matches("12345", support.read(shell.folder.path .. "/.clsh_history"))
    local homeless <close> = prompt { HOME = "/dev/null/absent" }
    homeless:enter "7"
    assert.equal("7", homeless:enter "\27[A")
  end)

  it("completes with Tab, and lists the choices where there are several", function()
    local shell <close> = prompt()
    assert.equal("1.0", shell:enter "mat\t.sq\t(1)")
    assert.matches("max +maxinteger", shell:send("math.max\t"):expect("\nclsh> math.max"))
    assert.equal("2", shell:enter "(1, 2)")
  end)

  it("uses colour unless NO_COLOR is set", function()
    local colored <close> = prompt()
    assert.equal("42", colored:enter "6 * 7")
    assert.matches("\27%[%d+m42\27%[0m", colored:raw())
    local plain <close> = prompt { NO_COLOR = "1" }
    plain:enter "show({ 1, 2 }, 2) help() error 'x'"
    assert.not_matches("\27%[[%d;]*m", plain:raw())
  end)

  it("survives errors of every sort, and leaves with 0 on Ctrl-D", function()
    local shell <close> = prompt()
    assert.matches("unexpected symbol", shell:enter "x = = 1")
    assert.matches("stack overflow", shell:enter "local function f() return 1 + f() end f()")
    assert.matches("no text", shell:enter "setmetatable({}, { __tostring = function() error 'no text' end })")
    assert.matches("a table", shell:enter "error(setmetatable({}, { __tostring = error }))")
    assert.equal(0, shell:send("\4"):status())
  end)

  it("gives up a half-typed entry on Ctrl-C", function()
    local shell <close> = prompt()
    shell:send("if true then\r"):expect("%.%.> $")
    shell:send("x = "):expect("x = ")
    shell:send("\3"):expect("clsh> $")
    assert.equal("2", shell:enter "1 + 1")
  end)

  it("returns on Ctrl-C from a Lua loop, also in a coroutine or around pcall", function()
    local shell <close> = prompt()
    shell:enter "function spin() while true do end end"
    for _, loop in ipairs {
      "print(42) spin()",
      "print(42) while true do pcall(spin) end",
      "coroutine.wrap(function() print(42) spin() end)()",
      "print(42) while true do coroutine.resume(coroutine.create(spin)) end",
    } do
      assert.matches("interrupted", interrupt(shell, loop))
    end
    assert.equal("1\t2", shell:enter "coroutine.wrap(function(...) coroutine.yield(...) end)(1, 2)")
  end)

  it("returns on Ctrl-C from a wait on the device, says that it is busy, and still leaves", function()
    local shell <close> = prompt(nil, "--no-check-bounds")
    shell.folder:write("spin.cl", SPIN)
    shell:enter 'program, flag = open "spin.cl", context:create_buffer("int", 1)'
    shell:enter "program.spin(queue, 1, flag); queue:flush()"
    assert.matches("queue is still busy", interrupt(shell, "print(42) queue:finish()"))
    assert.matches("queue is still busy", interrupt(shell, "print(42) while true do end"))
    assert.equal("2", shell:enter "1 + 1")
    assert.equal(0, shell:send("\4"):status())
  end)

  it("survives Ctrl-C while the driver links a kernel", function()
    if support.driver ~= "pocl" then return pending "only POCL 3.1 runs a linker" end
    -- This linker interrupts every process of the terminal, as Ctrl-C does.
    local tools = require("spec.support.batch").folder { ld = '#!/bin/bash\nkill -INT 0\nexec /usr/bin/ld "$@"\n' }
    assert(os.execute(("chmod +x '%s/ld'"):format(tools.path)))

    local shell <close> = prompt({ COMPILER_PATH = tools.path, POCL_CACHE_DIR = tools.path }, "--no-check-bounds")
    shell.folder:write("k.cl", "kernel void k(global int *a) { a[0] = 7; }")
    shell:enter 'program, a = open "k.cl", context:create_buffer("int", 1)'
    assert.matches("interrupted", shell:enter "program.k(queue, 1, a); queue:flush(); while true do end")
    assert.equal("[7]", shell:enter "print(queue:read(a))")
  end)

  it("ends a checked kernel's endless loop on Ctrl-C, and the queue goes on", function()
    local shell <close> = prompt { CLOBJ_MAX_ITERATIONS = 1 << 60 }
    shell.folder:write("spin.cl", SPIN)
    shell:enter 'program, flag = open "spin.cl", context:create_buffer("int", 1)'
    shell:enter "program.spin(queue, 1000, flag); queue:flush()"
    assert.matches("loops of checked kernels were stopped", interrupt(shell, "print(42) queue:finish()"))
    assert.equal("[0]", shell:enter "print(queue:read(flag))")
  end)

  it("survives 1,000 faulty launches, with its buffers intact", function()
    local shell <close> = prompt()
    shell.folder:write("wild.cl", "kernel void wild(global int *a, long at) { a[at] = 1; }")
    shell:enter 'wild, a = open("wild.cl").wild, context:create_buffer("int", { 7, 8 })'
    shell:enter "faults = 0"
    shell:enter "function try(at) wild(queue, 4, a, at) return select(2, pcall(queue.finish, queue)) end"
    shell:enter 'function tally(at) if try(at).kind == "fault" then faults = faults + 1 end end'
    shell:enter "for k = 1, 500 do tally(-k * k * k * k) tally(k * k * k * k + 1) end"
    assert.equal("1000\t[7 8]", shell:enter "print(faults, queue:read(a))")
  end)

  it("returns on Ctrl-C from run, and kills the worker", function()
    local shell <close> = prompt()
    shell.folder:write("spin.cl", SPIN)
    local pid = shell:enter 'io.open("/proc/self/stat"):read("n")'
    local function children() return support.read(("/proc/%s/task/%s/children"):format(pid, pid)):match("%d+") end
    shell:send('run { file = "spin.cl", generator = "zeros", timeout = 0 }\r')
    local deadline = os.time() + 120
    repeat os.execute("sleep 0.1") until children() or os.time() > deadline
    assert.truthy(children())
    assert.matches("interrupted", shell:send("\3"):expect("\nclsh> $"))
    assert.is_nil(children())
    assert.equal("2", shell:enter "1 + 1")
  end)

  it("draws a heat map in colour", function()
    local shell <close> = prompt()
    assert.matches("^▀▀▀▀\n▀▀▀▀\n2 x 2, 1 +4$", shell:enter "show({ 1, 2, 3, 4 }, 2)")
    assert.matches("38;5;16;48;5;16m▀.*38;5;231;48;5;231m▀", shell:raw())
  end)

  it("shows the prompt after a script with -i, even one that failed", function()
    local folder <close> = support.folder()
    local shell <close> = prompt(nil, "-i", folder:write("a.lua", "answer = 42 error 'late'"))
    assert.equal("42", shell:enter "answer")
  end)
end)

describe("the stock interpreter in a terminal", function()
  it("has the modules and the prompt's tools", function()
    local shell <close> = terminal({ support.lua, "-i" }, {
      LUA_CPATH = support.build .. "/lib/lua/5.4/?.so",
      LD_PRELOAD = os.getenv("CLOBJ_PRELOAD"),
    })
    shell:expect("> $")
    shell:send('cl = require "opencl"; clsh = require "clsh"\r'):expect("\n> $")
    shell:send("cl.create_some_context():create_buffer('int', 3)\r"):expect("#<OpenCL::Buffer: int%[3%]>\n> $")
    shell:send("clsh.help(cl.array)\r"):expect("Makes an array.*\n> $")
    assert.equal(0, shell:send("\4"):status())
  end)
end)
