local cl = require "opencl"
local cldrive = require "cldrive"
local command = require "spec.support.command"
local core = require "opencl.core"
local data = require "spec.support.data"
local support = require "spec.support"

local ON_DRIVER = { driver = support.driver }
local NODE = "typedef struct node { global struct node *next; int value; } node;\n"
local ADD = NODE .. "kernel void A(global node *list) { list[get_global_id(0)].value += 5; }"
local OPTIONAL = [[kernel void A(global int *y, global const int *extra) {
  int i = get_global_id(0);
  y[i] += extra ? extra[i] : 100;
}]]

local function reproduced(source, flags)
  local folder <close> = support.folder()
  local program = data.compile(folder, (command.output(source, flags .. " --emit-c", ON_DRIVER)))
  return support.run({ program }, { env = data.on(support.driver) }).stdout
end

describe("a struct with a pointer", function()
  it("gets whole elements whose pointers are null, in a reproducer too", function()
    local expected = "list: [{next: 0, value: 5} {next: 0, value: 6}]\n"
    assert.equal(expected, (command.output(ADD, "-s 2 -g 2", ON_DRIVER)))
    assert.equal(expected, reproduced(ADD, "-s 2 -g 2"))
  end)

  it("has null pointers whatever fills it, at any depth", function()
    local source = NODE .. [[
      typedef struct { int tag; node inner[2]; union { long bits; constant char *text; } either; } tree;
      kernel void A(global tree *t, global int *set) {
        set[0] = (t[1].inner[0].next != 0) + (t[1].inner[1].next != 0) + (t[1].either.text != 0);
        set[1] = t[1].inner[1].value != 0;
      }]]
    for _, flags in ipairs { "-i arange", "-i ones", "--arg t=rand:2:1000", "--arg t=-7:2" } do
      assert.matches("set: [0 1]", command.output(source, "-s 2 -g 1 " .. flags), 1, true)
    end
  end)

  it("is fitted, and is not blamed for the addresses that a kernel stores in it", function()
    local _, messages = command.output(NODE .. [[kernel void A(global node *list, global int *sums) {
      for (global node *at = list + get_global_id(0); at; at = at->next) sums[get_global_id(0)] += at->value;
    }]], "--fit")
    assert.matches("^[^\n]* branches\n%[cldrive%] fitted: [^\n]*\n$", messages)

    local a = cl.array(cl.type { { "next", "pointer64" }, { "value", "int" } }, { { 4096, 1 }, { 0, 2 } })
    local b = cl.array(a.type, { { 8192, 1 }, { 0, 2 } })
    assert.is_nil(a:compare(b))
    b[2].next = 4096
    assert.equal(2, a:compare(b).index)
  end)

  it("loads again from what --save wrote", function()
    local folder <close> = support.folder()
    command.output(ADD, "-s 2 -g 2 --save out", { cwd = folder.path })
    assert.equal("list: [{next: 0, value: 10} {next: 0, value: 11}]\n",
      (command.output(ADD, "-g 2 --arg list=@out/list.npy", { cwd = folder.path })))
  end)

  it("takes a buffer of a script's own type", function()
    local queue = cl.create_some_context():create_command_queue()
    local own = cl.type { { "link", "ulong" }, { "number", "int" } }
    local buffer = queue.context:create_buffer(own, { { 0, 1 } })
    queue.context:create_program_with_source(ADD):build().A(queue, 1, buffer)
    assert.equal(6, queue:read(buffer)[1].number)
  end)

  it("replays from a record that gives it bytes", function()
    local record = command.record(ADD, "-s 1 -g 1")
    record.plan.args[1] = { name = "list", kind = "buffer", type = "uchar", count = 16, generator = "zeros" }
    local folder <close> = support.folder()
    assert.equal("list: [0 0 0 0 0 0 0 0 5 0 0 0 0 0 0 0]\n",
      (command.output(nil, { "replay", folder:write("r.json", core.json_encode(record)) })))
  end)
end)

describe("a pointee that the host has no type for", function()
  local function type_of(source, options) return cldrive.extract_args(source, options)[1].type end

  it("keeps its size", function()
    local five = "typedef float five __attribute__((ext_vector_type(5))); kernel void A(global five *a) {}"
    assert.equal(32, type_of(five).size)
    assert.equal(32, type_of("typedef struct { char c; __int128 wide; } s; kernel void A(global s *a) {}").size)
    assert.is_true(type_of("kernel void A(global int *global *a) {}", { build_options = "-cl-std=CL2.0" }).has_pointers)
  end)

  it("is not blamed where its size is unknown", function()
    local source = "struct handle; kernel void A(global struct handle *h) { ((global int *)h)[1] = 7; }"
    command.fails(1, command.run(source, "-s 2 -g 1"), "UNSUPPORTED_ARGUMENTS", "struct handle", "--arg h=zeros:BYTES")
    assert.equal("h: [0 0 0 0 7 0 0 0]\n", (command.output(source, "-g 1 --arg h=zeros:8")))
  end)
end)

describe("--arg NAME=null", function()
  local FLAGS = "-s 2 -g 2 --arg extra=null"

  it("passes a null pointer, in a reproducer too", function()
    assert.equal("y: [100 101]\n", (command.output(OPTIONAL, FLAGS, ON_DRIVER)))
    assert.equal("y: [100 101]\n", reproduced(OPTIONAL, FLAGS))
  end)

  it("is recorded and replayed, and saves no file", function()
    local folder <close> = support.folder()
    local record, result = command.record(OPTIONAL, FLAGS .. " --save out", { cwd = folder.path })
    assert.same({ "null", 0 }, { record.plan.args[2].kind, record.args[2].count })
    assert.same({ "y.npy" }, core.list_folder(folder.path .. "/out"))
    assert.equal("y: [100 101]\n", (command.output(nil, { "replay", folder:write("r.json", result.stdout) })))
  end)

  it("stays null in --fit, --check and compare", function()
    local output, messages = command.output(OPTIONAL, "-g 2 --arg extra=NULL -i arange --fit --check")
    assert.matches("^y: %[100 101", output)
    assert.matches("^[^\n]* branches\n%[cldrive%] fitted: [^\n]* %-%-arg extra=null\n$", messages)

    local folder <close> = support.folder()
    folder:write("a.cl", OPTIONAL)
    folder:write("b.cl", "kernel void B(global int *y, global float *p) { y[get_global_id(0)] += p ? 0 : 100; }")
    assert.matches("^PASS", command.output(nil, "compare a.cl b.cl " .. FLAGS, { cwd = folder.path }))
  end)

  it("is cl.null in Lua", function()
    local outputs = cldrive.drive(cldrive.make_env(), OPTIONAL, { { 1, 2 }, cl.null }, 2, 1)
    assert.same({ "[101 102]", cl.null }, { outputs[1]:format(), outputs[2] })
    local record = cldrive.run { source = OPTIONAL, size = 2, gsize = 2, args = { extra = cl.null } }
    assert.equal("[100 101]", record.args[1].values:format())
  end)

  it("is refused for what is no buffer", function()
    for _, name in ipairs { "n", "scratch" } do
      command.fails(2, command.run("kernel void A(int n, local int *scratch) {}", "--arg " .. name .. "=null"),
        "only a global or constant pointer can be null")
    end
  end)
end)
