local fixture = require "spec.support.opencl"
local helpers = require "spec.support.writer"
local ir = require "opencl.ir"
local raises = require("spec.support").raises
local writer = require "opencl.writer"

local nodes, run = ir.nodes, helpers.run

local function scale()
  return ir.kernel("scale", { ir.array("a", "double", 2), ir.scalar("s", "double") }, { "i", "j" },
    function(a, s, i, j) a[{ i, j }] = a[{ i, j }] * s end)
end

local function schedule(lists, body)
  return nodes.kernelschedule("k", ir.symbol_table(lists), body or {})
end

describe("the writer", function()
  it("lays out a kernel, with the fp64 pragma and the work-group size", function()
    local text = writer.new { kernels_local_size = 4 } (scale())
    assert.equal([[
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__attribute__((reqd_work_group_size(4, 1, 1)))
__kernel void scale(
  __global double * restrict a,
  double s
  ){
  int aLEN1 = get_global_size(0);
  int aLEN2 = get_global_size(1);
  int i = get_global_id(0);
  int j = get_global_id(1);
  a[i + j * aLEN1] = a[i + j * aLEN1] * s;
}

]], text)
    if not helpers.has_doubles then return pending(helpers.NO_DOUBLES) end
    assert.same({ 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 12.8 }, run(text, { 4, 2 }, { 1, 2, 4, 8, 16, 32, 64, 128 }, 0.1))
  end)

  it("indents as told, and leaves the pragma out where nothing is double", function()
    local a = ir.array("a", "float")
    local text = schedule({ arguments = { a } }, { nodes.assignment(nodes.arrayreference(a, { 0 }), 0.1) })
      :to_source { indent_string = "\t", initial_indent_depth = 1 }
    assert.equal("\t__kernel void k(\n\t\t__global float * restrict a\n\t\t){\n"
      .. "\t\tint aLEN1 = get_global_size(0);\n\t\ta[0] = 0.1f;\n\t}\n\n", text)
    assert.near(0.1, run(text, 1, { 0 })[1], 1e-8)
  end)

  it("offers the pieces of a kernel", function()
    local w, a, i = writer.new(), ir.array("a", "int", 3), ir.scalar("i", "int")
    assert.equal("int i = get_global_id(2);\n", w:gen_id_variable(i, 2))
    assert.equal("__global int * restrict a", w:gen_declaration(a))
    assert.equal("int i;\n", w:gen_local_variable(i))
    assert.equal("int bLEN1 = get_global_size(0);\nint bLEN2 = 7;\n",
      w:gen_array_length_variables(ir.array("b", "int", { {}, 7 })))
    local index = nodes.reference(i)
    assert.same({ "i + (i + 1) * aLEN1 + i * aLEN1 * aLEN2" },
      w:gen_indices({ index, nodes.binaryoperation("+", i, 1), index }, "a"))
    assert.same({ "[", "]" }, w.array_parenthesis)
    assert.equal(".", w.structure_character)
    assert.matches("^__kernel void scale", w:kernelschedule_node(scale()))
  end)

  it("writes a tree of every kind of node that was built directly", function()
    if not helpers.has_doubles then return pending(helpers.NO_DOUBLES) end
    local cell = ir.struct("cell", { { "at", "float2" }, { "bins", "int", 2 } })
    local cells, out, one = ir.array("cells", cell), ir.array("out", "double"), ir.scalar("one", cell)
    local k, i = ir.scalar("k", "int"), ir.scalar("i", "int")
    local function put(index, value) return nodes.assignment(nodes.arrayreference(out, { index }), value) end
    local first, op = nodes.arrayreference(out, { 0 }), nodes.binaryoperation
    local bin = nodes.arrayofstructuresreference(cells, { i }, { { "bins", 1 } })
    local kernel = schedule({ arguments = { out, cells }, locals = { k, one }, indices = { i } }, {
      nodes.regiondirective("unroll", { nodes.clause("2") }, {
        nodes.loop(k, 3, 1, -1, { put(0, op("+", op("*", first, 10), k)) }) }),
      nodes.assignment(one, nodes.arrayreference(cells, { i })),
      put(1, nodes.intrinsiccall("abs", { nodes.structurereference(one, { "at", "y" }) })),
      put(2, op("%", nodes.unaryoperation("-", first), 2.5)),
      nodes.standalonedirective("unroll", { nodes.clause("1") }),
      nodes.whileloop(op("<", bin, 9), { nodes.call(nodes.intrinsiccall("atomic_add", { bin, 4 })) }),
      nodes.regiondirective("marked", { nodes.clause("private", { k, 1 }), nodes.clause("now") }, { put(3, bin) }),
      nodes.ifblock(op(">", i, 0), { put(4, 1) }, { nodes.return_() }),
      put(4, 2),
    })
    assert.matches("#pragma marked private(k, 1) now\n  {\n", kernel:to_source(), 1, true)
    assert.same({ 321, 1.5, -1, 10, 0 },
      (run(kernel, 1, helpers.zeros(5), { { at = { 0, -1.5 }, bins = { 0, 2 } } })))
  end)

  it("writes a file of kernels, defining a shared struct once", function()
    local pair = ir.struct("pair", { { "x", "int" }, { "y", "int" } })
    local function setter(member)
      return ir.kernel("set_" .. member, { ir.array("p", pair) }, { "i" }, function(p, i) p[i][member] = 7 end)
    end
    local program = fixture.build(ir.file { setter("x"), setter("y") })
    assert.same({ { x = 7, y = 0 } }, helpers.launch(program.set_x, 1, { { x = 0, y = 0 } }))
    assert.same({ { x = 0, y = 7 } }, helpers.launch(program.set_y, 1, { { x = 0, y = 0 } }))
    raises("value", function() ir.file { setter("x"), setter("x") }:to_source() end, "two kernels")
  end)

  it("lets one writer override a method", function()
    if not helpers.has_doubles then return pending(helpers.NO_DOUBLES) end
    local w = writer.new()
    function w:reference_node(node)
      local text = writer.Writer.reference_node(self, node)
      return text == "s" and "(s + 1)" or text
    end
    assert.same({ 6 }, run(w(scale()), { 1, 1 }, { 2 }, 2))
    assert.not_matches("s + 1", scale():to_source(), 1, true)
  end)

  it("refuses an unknown node unless told to skip it, and a code block always", function()
    local a = ir.array("a", "int")
    local kernel = schedule({ arguments = { a } },
      { nodes.custom("timed", { nodes.assignment(nodes.arrayreference(a, { 0 }), 5) }) })
    raises("unsupported", function() kernel:to_source() end, "timed_node")
    assert.same({ 5 }, run(kernel:to_source { skip_nodes = true }, 1, { 0 }))
    local w = writer.new { skip_nodes = true }
    raises("unsupported", function() w(schedule({}, { nodes.codeblock("x") })) end, "code block")
    assert.equal("return;\n", w(nodes.return_()))
  end)

  it("validates the tree unless told not to", function()
    local kernel = schedule({}, { nodes.assignment(ir.scalar("stray", "int"), 1) })
    raises("lookup", function() kernel:to_source() end, "'stray' is not in the symbol table")
    assert.matches("stray = 1;", kernel:to_source { check_global_constraints = false })
    raises("value", function() schedule({}, { nodes.break_() }):to_source() end, "inside a loop")
  end)

  it("names what is wrong with a symbol", function()
    local function refuses(kind, lists, ...) raises(kind, function() schedule(lists):to_source() end, ...) end
    refuses("type", { indices = { ir.scalar("i", "float") } }, "scalar integer", "i: float")
    refuses("type", { indices = { ir.array("i", "int") } }, "scalar integer")
    refuses("value", { arguments = { ir.array("a", "int", { { lower = 0, upper = 9 } }) } }, "lower bound", "is 0")
    refuses("value", { arguments = { ir.array("a", "int"), ir.scalar("aLEN1", "int") } }, "aLEN1")
    refuses("lookup", { unresolved = { ir.scalar("p", "int"), ir.scalar("q", "int") } }, "'p', 'q'")
    refuses("lookup", { arguments = { ir.array("a", "int", { "n" }) } }, "integer argument")
    refuses("value", { arguments = { ir.array("a", "int", 4) } }, "state its extents")
  end)

  it("checks its options", function()
    raises("type", function() writer.new { kernels_local_size = 1.5 } end, "kernels_local_size")
    raises("value", function() writer.new { kernels_local_size = 0 } end, "positive")
    raises("value", function() writer.new { initial_indent_depth = -1 } end, "negative")
    raises("value", function() writer.new { indent = " " } end, "unknown option")
  end)
end)

describe("a tree", function()
  it("can be walked and printed", function()
    local kernel = scale()
    assert.equal(2, #kernel:walk("arrayreference"))
    assert.equal("assignment", kernel:children()[1].kind)
    assert.equal("arrayreference a: double\n  reference i: int\n  reference j: int", tostring(kernel.body[1].lhs))
    assert.equal("a: double[:, :] (arguments)\ns: double (arguments)\ni: int (indices)\nj: int (indices)",
      tostring(kernel.symbol_table))
  end)

  it("goes to cldrive as source does", function()
    local cldrive = require "cldrive"
    local double = ir.kernel("twice", { ir.array("a", "int") }, { "i" }, function(a, i) a[i] = a[i] * 2 end)
    local outputs = cldrive.drive(cldrive.make_env(), double, { { 1, 2 } }, { 2, 1, 1 }, { 1, 1, 1 })
    assert.same({ 2, 4 }, outputs[1]:totable())
  end)

  it("keeps a user's text from becoming code", function()
    for _, name in ipairs { "a b", "a;", "é", "1a", "", "local", "float4", "M_PI", "__global" } do
      raises("value", function() ir.scalar(name, "int") end, "a symbol's name")
    end
    for _, text in ipairs { "a\nb", "a\rb", "a\\", "a??/", "a /*", "" } do
      raises("value", function() nodes.standalonedirective(text) end, "one line")
    end
    raises("value", function() ir.kernel("dot", {}, {}, function() end) end, "a function of OpenCL C")
    raises("value", function() ir.kernel("k", {}, { "barrier" }, function() end) end, "hides")
    raises("value", function()
      ir.kernel("k", { ir.array("fabs", "float") }, {}, function(a) a[0] = ir.abs(a[0]) end)
    end, "hides")
  end)
end)
