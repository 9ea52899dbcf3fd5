local command = require "spec.support.command"
local support = require "spec.support"

local SCALE = [[
kernel void scale(global int *a, int by) { a[get_global_id(0)] = a[get_global_id(0)] * by + PLUS; }
kernel void clear(global int *a) { a[get_global_id(0)] = 0; }
]]

describe("a record in the place of a kernel file", function()
  local folder
  local function run(flags) return command.run("", flags, { cwd = folder.path }) end
  local function output(flags) return (command.output("", flags, { cwd = folder.path })) end

  setup(function()
    folder = support.folder()
    folder:write("k.cl", SCALE)
    folder:write("edited.cl", "kernel void scale(global int *b, int by) { b[get_global_id(0)] += by + PLUS; }")
    local first = output "k.cl -k scale -D PLUS=1 -g 2 --arg a=3,4,5 --arg by=10 --format json"
    folder:write("one.json", first)
    folder:write("two.jsonl", first .. output "k.cl -k clear -D PLUS=1 -s 2 -g 1 -i ones --format json")
  end)
  teardown(function() local _ <close> = folder end)

  it("brings its options, sizes and inputs", function()
    assert.equal("a: [31 41 5]\nby: [10]\n", output "one.json")
    assert.equal("scale(global int * a, int by)\n", output "one.json --signature")
  end)

  it("is not taken for a source if it comes through a pipe", function()
    local record = support.read(folder.path .. "/one.json")
    command.fails(2, command.run(record, "-"), "<stdin> holds JSON, and not a kernel's source")
    assert.matches("holds JSON", command.run(record, "tune - --param V=1").stderr)
  end)

  it("gives way to flags", function()
    assert.equal("a: [8 10 12]\nby: [2]\n", output "one.json -g 3 --arg by=2 -D PLUS=2")
    assert.equal("a: [6 6 1]\nby: [5]\n", output "one.json -i ones --scalar-val 5")
    assert.equal("a: [0 1 1]\n", output "two.jsonl -k clear -s 3")
  end)

  it("is chosen from several by its number or its kernel", function()
    assert.equal("a: [0 1]\n", output "two.jsonl --record 2")
    assert.equal("a: [0 1]\n", output "replay two.jsonl -k clear")
    command.fails(2, run "two.jsonl", "has 2 records, of the kernels scale, clear; choose one with -k")
    command.fails(2, run "two.jsonl --record 3", "has no record 3; it has 2")
    command.fails(2, run "two.jsonl -k other", "no record of a kernel named 'other'")
    command.fails(2, run "k.cl --record 1", "--record needs a record")
  end)

  it("runs an edited source on its inputs, and invents none", function()
    assert.equal("b: [14 15 5]\nby: [10]\n", output "one.json --source edited.cl")

    folder:write("more.cl", "kernel void scale(global int *a, int by, int more) { a[0] = more; }")
    command.fails(2, run "one.json --source more.cl", "the record has no input for 'int more'")
    assert.matches("a: [7 4 5]", output "one.json --source more.cl --arg more=7", 1, true)

    folder:write("retyped.cl", "kernel void scale(global float *a, int by) {}")
    command.fails(2, run "one.json --source retyped.cl", "does not suit 'global float * a'")
  end)

  it("is compared with an edited source", function()
    for _, flags in ipairs { "compare one.json --source edited.cl", "compare one.json edited.cl" } do
      local result = run(flags)
      assert.equal(1, result.status, result.stderr)
      assert.matches("a[0] is 31 in the first and 14 in the second", result.stdout, 1, true)
    end
    assert.matches("PASS", output "compare one.json one.json")
  end)
end)
