-- The specs' own output may be a terminal, so what depends on that is read from a clsh of its own.
local cl = require "opencl"
local clsh = require "clsh"
local support = require "spec.support"

local SOURCE = [[
#include "factor.h"
kernel void scale(global int *a, int by) { a[get_global_id(0)] = by * FACTOR; }
]]

local function project()
  local folder = support.folder()
  folder:write("my scale.cl", SOURCE)
  folder:write("factor.h", "#define FACTOR 1")
  return folder
end

local function typed(input)
  local folder <close> = project()
  local result = support.run({ support.build .. "/bin/clsh" }, { stdin = input, cwd = folder.path })
  return result.stdout, result.stderr
end

local function prints(expected, input)
  local output, messages = typed(input)
  assert.equal(expected .. "\n", output, messages)
end

describe("the prompt prints", function()
  it("a kernel's signature, and those of a program", function()
    local signature = "kernel void scale(global int * a, int by)"
    prints(("#<OpenCL::Program: scale>\n  %s\n%s"):format(signature, signature), 'open "my scale.cl"\n_.scale')
  end)

  it("a buffer's type, length and first values", function()
    prints("#<OpenCL::Buffer: float[2]> [0.5 2]\n" ..
      "#<OpenCL::Buffer: int4[25]> [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 ...]\n" ..
      "#<OpenCL::Buffer: 2 bytes> [0 0]\n#<OpenCL::Buffer: released>", [[
      context:create_buffer(cl.array("float", { 0.5, 2 }))
      context:create_buffer(cl.array("int4", 25):generate "arange")
      context:create_buffer(2)
      _:release()
      _]])
  end)

  it("the ends of a long array", function()
    prints("int[1000000] [0 1 2 3 4 5 6 7 ... 999992 999993 999994 999995 999996 999997 999998 999999]",
      'cl.array("int", 1000000):generate "arange"')
  end)

  it("an event's status and time", function()
    assert.matches("^#<OpenCL::Event: write_buffer, complete in [%d.]+ %S*s>\n#<OpenCL::Event: user, submitted>\n$",
      (typed [[
        (queue:enqueue_write_buffer(context:create_buffer("int", 9), cl.array("int", 9)))
        context:create_user_event()]]))
  end)

  it("a list of devices as a table", function()
    local type = cl.device().is_simulator and "simulator" or "cpu"
    assert.matches("^id +type +name +OpenCL +units +memory\n0:0 +" .. type .. " +%S.* GiB\n$", (typed "cl.devices()"))
  end)

  it("what run found", function()
    assert.matches("^PASS: scale in .- on .-\na: int%[2%] %[2 2%]\nby: int%[1%] %[2%]\n$",
      (typed 'run { file = "my scale.cl", size = 2, gsize = 2 }'))
  end)

  it("tables with sorted keys, abridged, and cycles marked", function()
    prints('{ 1, "a\\n\\xFF", [1.5] = true, ["a b"] = {}, self = <cycle> }',
      't = { 1, "a\\n\\xff", ["a b"] = {}, [1.5] = true }; t.self = t\nt')
    assert.matches("20,%s+%.%.%. 980 more", (typed "t = {} for i = 1, 1000 do t[i] = i end\nt"))
    assert.is_true(#typed "t = {} for i = 1, 9 do local u = {} for j = 1, 20 do u[j] = t end t = u end\nt" < 1e5)
  end)
end)

describe("open", function()
  it("builds again when the file or an include changes, for a kernel that was kept too", function()
    local output, messages = typed [[
      program, a = open "my scale.cl", context:create_buffer("int", 1)
      kept = program.scale
      function try(kernel) kernel(queue, 1, a, 3) return queue:read(a)[1] end
      function save(name, text) io.open(name, "w"):write(text):close() end
      try(program.scale), program.current == program.current
      save("factor.h", "#define FACTOR 2")
      try(kept), try(program:create_kernel "scale")
      save("my scale.cl", "kernel void scale(global int *a, int by) { oops; }")
      try(kept)
      save("my scale.cl", "kernel void scale(global int *a, int by) { *a = -by; }")
      try(program.scale)
      kept = nil
      kept]]
    assert.equal("3\ttrue\n6\t6\n-3\nnil\n", output, messages)
    assert.equal(2, select(2, messages:gsub("rebuilt my scale.cl\n", "")))
    assert.matches("stdin:9: [^\n]*my scale.cl:1:[^\n]*oops", messages)
  end)

  it("takes build options and a context, and names a file that is missing", function()
    local folder <close> = project()
    local context = cl.create_some_context()
    local path = folder:write("n.cl", "kernel void NAME() {}")
    local program = clsh.open(path, { options = "-DNAME=k", context = context })
    assert.same({ "k" }, program.kernel_names)
    assert.equal(context, program.context)
    support.raises("io", function() clsh.open "absent.cl" end, "absent.cl")
  end)
end)

describe("time", function()
  it("runs the kernel with its arguments and options, and gives the median and spread", function()
    local folder <close> = project()
    local kernel = clsh.open(folder.path .. "/my scale.cl").scale
    local buffer = kernel.context:create_buffer("int", 2)
    local timing = clsh.time(kernel, 1, buffer, 7, { global_work_offset = 1 })
    assert.same({ 0, 7 }, kernel.context:create_command_queue():read(buffer):totable())
    assert.is_true(timing.min <= timing.median and timing.median <= timing.max and timing.max > 0)
    assert.is_true(timing.spread <= timing.max - timing.min and timing.runs >= 5)
    assert.matches("^median [%d.]+ %S*s, spread .* runs%)$", tostring(timing))
    support.raises("type", function() clsh.time(buffer, 1) end, "Kernel")
  end)
end)

describe("show", function()
  it("draws a sparkline of a list, an array or a buffer", function()
    prints(("▁▂▃▄▅▆▇█\n8 values, 0 to 7\n"):rep(3):sub(1, -2), [[
      show { 0, 1, 2, 3, 4, 5, 6, 7 }
      show(cl.array("half", 8):generate "arange")
      show(context:create_buffer(cl.array("int4", 2):generate "arange"))]])
  end)

  it("skips padding, reads ulong as unsigned, and marks what is not finite", function()
    prints("▁▁▁███\n6 values, 1 to 2\n▁█\n2 values, 0 to 1.84467e+19\n" ..
      "▁!!█\n4 values, -1e+308 to 1e+308\n!\n1 value, none finite", [[
      show(cl.array("float3", { 1, 1, 1, 2, 2, 2 }))
      show(cl.array("ulong", ("\0"):rep(8) .. ("\255"):rep(8)))
      show { -1e308, 0 / 0, 1 / 0, 1e308 }
      show { 0 / 0 }]])
  end)

  it("draws a heat map, given a width", function()
    prints("··░░▒▒\n▓▓██··\n3 x 2, 0 ·░▒▓█ 4", "show({ 0, 1, 2, 3, 4, 0 }, 3)")
    prints("··░░▒▒\n▓▓██··\n3 x 2, 0 ·░▒▓█ 4",
      'show(context:create_image_2d({ "r", "float" }, 3, 2, { data = { 0, 1, 2, 3, 4, 0 } }))')
  end)

  it("fits data of any shape to the terminal", function()
    for _, width in ipairs { "nil", 1, 2, 81, 300, 24300 } do
      local output, count = typed(('show(cl.array("float", 48600):generate "rand", %s)'):format(width)), 0
      for line in output:gmatch("[^\n]+") do
        assert.is_true(utf8.len(line) <= 80 and not line:find("!"))
        count = count + 1
      end
      assert.is_true(count >= 2 and count <= 41, width)
    end
  end)

  it("refuses what it cannot draw", function()
    support.raises("value", function() clsh.show({ 1, 2, 3 }, 2) end, "3 elements", "rows of 2")
    support.raises("value", function() clsh.show {} end, "no numbers")
    support.raises("type", function() clsh.show { "x" } end, "number")
    support.raises("type", function() clsh.show(cl.array(cl.type { { "a", "int" } }, 1)) end, "struct")
  end)
end)

describe("help", function()
  local function page(subject)
    return (require("clsh.help").page(subject):gsub("\27%[[%d;]*m", ""))
  end

  it("describes a module, a class, an object, a function and a method", function()
    assert.matches("^opencl\n.*cl%.create_context%(", page(cl))
    assert.matches("^cldrive\n.*cldrive%.drive%(", page(require "cldrive"))
    assert.matches("^opencl.Kernel\n.*num_args.*Kernel:set_arg%(", page(cl.Kernel))
    assert.matches("^opencl.Device\n.*max_compute_units", page(cl.device()))
    assert.matches("^cl.array%(type, content%) %-> opencl.Array\n  Makes an array", page(cl.array))
    assert.matches("^Array:generate%(generator, options%?%).*seed%?: integer", page(cl.array("int", 1).generate))
    assert.matches("^Object:release", page(cl.device().release))
  end)

  it("has a page for every public function, given the function itself", function()
    for _, topic in ipairs(require("clsh.api").topics()) do
      for _, member in ipairs(topic.members) do
        if type(member.value) == "function" then assert.matches("^[%w_.:]+[(:]", page(member.value)) end
      end
    end
  end)

  it("looks a name up, or else searches for it", function()
    assert.matches("^Device.max_compute_units: integer.*CL_DEVICE_MAX_COMPUTE_UNITS", page "device.max_compute_units")
    assert.equal(page(cl.device), page "cl.device")
    assert.equal(page(cl.Device), page "Device")
    assert.matches("clsh.show", page "sparkline")
    assert.equal("Nothing mentions '%zz'.", page "%zz")
  end)

  it("gives an overview without a subject", function()
    assert.matches("Ctrl%-D", (typed "help()"))
  end)
end)

describe("completion", function()
  local function completes(line, expected, setup)
    prints(expected, ('%s\nlocal text, list = require "clsh.complete"(%q)\ntext or list'):format(setup or "", line))
  end

  it("knows globals, lazy ones too, and fields of tables", function()
    completes("x = cont", "ext")
    completes('"a"..que', "ue")
    completes("print(cl.create_som", "e_context")
    completes("cl.Kernel.FUNC", "TION_NAME")
    completes("cl.INVALID_VAL", "UE")
  end)

  it("knows info queries after a dot, and only methods after a colon", function()
    completes("device.max_comp", "ute_units")
    completes("queue:f", "finish  flush")
    completes("queue:cont", "nil")
    completes("s:up", "per", "s = ''")
  end)

  it("knows a program's kernels, and follows fields and subscripts", function()
    completes("program.sca", "le", 'program = open "my scale.cl"')
    completes("program.scale.args[1].type_n", "ame", 'program = open "my scale.cl"')
  end)

  it("knows files inside a string", function()
    completes('open "my', " scale.cl")
  end)

  it("calls nothing, and offers nothing for what it cannot reach", function()
    completes("os.exit(3).", "nil")
    completes("absent.a.", "nil")
  end)
end)
