local support = require "spec.support"

local clsh = support.build .. "/bin/clsh"

local function piped(input, ...)
  return support.run({ clsh, ... }, { stdin = input })
end

describe("clsh with piped input", function()
  it("prints the values of expressions, with no prompt or colour, and keeps the last in _", function()
    local result = piped "1 + 1\nx = 5\n_ * 10\n1, nil, 'text'"
    assert.same({ status = 0, stdout = "2\n20\n1\tnil\ttext\n", stderr = "" }, result)
  end)

  it("keeps quiet about a call that ends with a semicolon", function()
    assert.equal("", piped("tostring(1);").stdout)
  end)

  it("reads an entry over several lines, and keeps locals", function()
    local result = piped "local a, b = 2,\n3\nlocal function times(n)\n  return n * b -- so\nend\ntimes(a) +\n1\n"
    assert.equal("7\n", result.stdout)
  end)

  it("shares a local with the functions of its entry, until it is declared again", function()
    local result = piped "local n = 0; function up() n = n + 1 return n end\nup(), n\nn = 5\nup()\nlocal n\nup(), n"
    assert.same({ status = 0, stdout = "1\t1\n6\n7\tnil\n", stderr = "" }, result)
  end)

  it("lets the user take the names of Lua's own functions", function()
    local result = piped [[
      local type, table, io, next = "int", 1, 2, 3
      { _G.type, load "return io"(), cldrive.NDRange(1, 2, 3).y }]]
    assert.same({ status = 0, stdout = '{ "int", 2, 2 }\n', stderr = "" }, result)
  end)

  it("takes a byte-order mark and CRLF", function()
    assert.same({ status = 0, stdout = "1\na\nb\n", stderr = "" }, piped "\u{FEFF}x = 1\r\nx\r\n[[a\r\nb]]\r\n")
  end)

  it("goes on after an error, names its line, and ends with 1", function()
    local result = piped "1\nerror 'no'\n3\nif true then"
    assert.same({ 1, "1\n3\n" }, { result.status, result.stdout })
    assert.matches("^stdin:2: no\nstdin:4: 'end' expected", result.stderr)
  end)

  it("reads a long input and a long entry, and still names the line of an error", function()
    local result = piped(("x = 1\n"):rep(20000) .. "t = {\n" .. ("'}', [=[ ]] ( ]=], -- end {\n"):rep(20000)
      .. "}\n#t\nerror 'no'\n2")
    assert.same({ status = 1, stdout = "40000\n2\n", stderr = "stdin:40004: no\n" }, result)
  end)

  it("has run use the device that the user assigns, unless it is given another", function()
    local result = support.run({ clsh }, { env = { POCL_DEVICES = "pthread basic" }, stdin = [[
      device, other = cl.device "0:1", cl.device "0:0"
      run { source = "" }.device == device.name, run { source = "", device = "0:0" }.device == other.name]] })
    assert.equal("true\ttrue\n", result.stdout, result.stderr)
  end)

  it("has cl, cldrive and run, and starts no driver until a device is used", function()
    local result = support.run({ clsh }, {
      stdin = 'cl == require "opencl", run == require("clsh").run\nqueue',
      env = { OCL_ICD_VENDORS = "/dev/null/absent" },
    })
    assert.equal("true\ttrue\n", result.stdout)
    assert.matches("^stdin:2: [^\n]*platform", result.stderr)
  end)

  it("makes a device, a context and a queue that follow what the user assigns", function()
    local result = support.run({ clsh }, { env = { POCL_DEVICES = "pthread basic" }, stdin = [[
      queue == queue, queue.context == context, queue.device == device
      device = cl.device "0:1"
      queue.device.number, context.devices[1].number
      context = cl.create_context(device)
      queue.context == context
      queue:release()
      queue.context == context]] })
    assert.equal("true\ttrue\ttrue\n1\t1\ntrue\ntrue\n", result.stdout, result.stderr)
  end)
end)

describe("clsh's flags", function()
  it("-e runs each piece of code as if typed, and stops at an error", function()
    local result = piped("print 'unread'", "-e", "x = 6", "-e", "x * 7", "-e", "error 'no'", "-e", "x")
    assert.same({ status = 1, stdout = "42\n", stderr = "(command line):1: no\n" }, result)
  end)

  it("-i reads stdin afterwards", function()
    assert.equal("6\n", piped("x", "-i", "-e", "x = 6").stdout)
  end)

  it("-d chooses the device, or lists the known ones and ends with 3", function()
    local env = { POCL_DEVICES = "pthread basic" }
    assert.equal("1\n", support.run({ clsh, "-d", "0:1", "-e", "device.number" }, { env = env }).stdout)
    local result = support.run({ clsh, "-d", "absent", "-e", "1" }, { env = env })
    assert.equal(3, result.status)
    assert.matches("\n  0:1 .*Portable Computing Language", result.stderr)
  end)

  it("--help and --version print and leave", function()
    assert.matches("^Usage: clsh", piped("", "--help").stdout)
    assert.equal("clsh " .. require("opencl").version .. "\n", piped("", "--version").stdout)
  end)
end)
