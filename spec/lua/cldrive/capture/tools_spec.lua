-- A captured launch goes wherever a kernel file does.
local capture = require "spec.support.capture"
local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local CLSH = core.real_path(support.build .. "/bin/clsh")

describe("a captured launch", function()
  local place, record
  setup(function()
    place = capture.place()
    place:capture "arguments"
    record = place:records()[1]

    local source = place:read("cap/" .. record.file)
    place.folder:write("edited.cl", (source:gsub("= %-a%[1024", "= 2 * a[1024")))
    place.folder:write("tunable.cl", (source:gsub("= %-a%[1024", "= SIGN * a[1024")))
  end)
  teardown(function() local _ <close> = place end)

  local function part_in(output) return output:match("\npart: (%b[])") end
  local CAPTURED_PART, EDITED_PART = "[1024 1025 -1026 -1027 -1028 -1029 1030 1031]",
    "[1024 1025 2052 2054 2056 2058 1030 1031]"

  it("runs with checks, under --sanitize, with other flags and with an edited source", function()
    assert.equal(CAPTURED_PART, part_in(place:output "cap/records.jsonl -k blend --check-bounds"))
    if drivers.has_oclgrind then assert.equal(CAPTURED_PART, part_in(place:output "cap --sanitize")) end
    assert.equal("[-1024 -1025 1026 1027 1028 1029 1030 1031]", part_in(place:output "cap --offset 0 -g 2"))
    assert.equal(EDITED_PART, part_in(place:output "cap --source edited.cl"))
  end)

  it("is found through a link from another folder", function()
    assert.equal(0, place:run { "ln", "-s", "cap/records.jsonl", "link.jsonl" }.status)
    assert.equal(CAPTURED_PART, part_in(place:output "link.jsonl"))
  end)

  it("is replayed, and not run on generated inputs by a batch", function()
    assert.matches("1 of 1 had the recorded outcome and results", place:cldrive("replay cap --strict -q").stderr)
    command.fails(2, place:cldrive "batch cap", "cap is a capture; cldrive replay runs")
    command.fails(2, place:cldrive "batch cap/records.jsonl", "is a capture")
  end)

  it("is explained", function()
    local explained = core.json_decode(place:output "explain cap -k blend --format json")
    assert.equal(4, explained.counts.barriers)
  end)

  it("is compared with an edited source", function()
    local result = place:cldrive "compare cap --source edited.cl"
    assert.equal(1, result.status, result.stderr)
    assert.matches("a[1026] is -1026 in the first and 2052 in the second", result.stdout, 1, true)
  end)

  it("gives its inputs by name to a source whose parameters are in another order", function()
    local source = place:read("cap/" .. record.file)
    place.folder:write("swapped.cl", (source:gsub("again, global int %*part", "part, global int *again")))
    assert.equal(CAPTURED_PART, part_in(place:output "replay cap --source swapped.cl --strict"))
    place:output "compare cap --source swapped.cl"
  end)

  it("is tuned", function()
    local result = place:cldrive "tune cap --source tunable.cl --param SIGN=2,-1,-1L --runs 1"
    assert.equal(0, result.status, result.stderr)
    assert.matches("2 PASS\n +1 MISMATCH", result.stderr)
  end)

  it("becomes a C program", function()
    place.folder:write("repro.c", place:output "cap --emit-c")
    local result = place:run { "sh", "-c", "cc repro.c -o repro -lOpenCL -lm && ./repro" }
    assert.equal(0, result.status, result.stderr)
    assert.equal(place:output "cap", result.stdout)
  end)

  it("opens at the prompt, with its kernel and its buffers", function()
    local result = place:run({ CLSH }, [[
      blend = open "cap"
      blend.kernel.name, blend.gsize[1], blend.lsize[1], blend.offset[1], blend.args.one.tag
      blend();
      print(queue:read(blend.args.part):format(), queue:read(blend.args[1])[1027])
      print(queue:read(blend:reset().args.part)[3])
      edited = open("cap/records.jsonl", { kernel = "blend", source = "edited.cl" })
      edited.args.one = { tag = 0, weight = 0 }
      edited(queue);
      print(queue:read(edited.args.part):format(), queue:read(edited.args.again)[3])
      print(tostring(edited):match("^[^\n]*"), explain(edited).counts.barriers)
      edited.args.absent]])
    assert.equal(table.concat({ "blend\t4\t2\t2\t3", CAPTURED_PART .. "\t-1026", "1026", EDITED_PART .. "\t18",
      "launch of blend: gsize 4; lsize 2; offset 2\t4\n" }, "\n"), result.stdout, result.stderr)
    assert.matches("the launch has no argument 'absent'; it has a, again, part", result.stderr)
  end)
end)

describe("open", function()
  it("makes a record's images, and builds a linked program or a binary", function()
    local place <close> = capture.place()
    local function after(scene, position)
      place:capture(scene)
      local script = "launch = open 'cap'; launch(); print(queue:read(launch.args[%d]):digest())"
      local result = place:run { CLSH, "-e", script:format(position) }
      assert.equal(place:records()[1].args[position].digest .. "\n", result.stdout, result.stderr)
    end

    after("image_shapes", 3)
    local rerun = place:run { CLSH, "-e", "launch = open 'cap'", "-e",
      "run { launch.kernel, gsize = launch.gsize, args = launch.args }.args[3].digest" }
    assert.equal(place:records()[1].args[3].digest .. "\n", rerun.stdout, rerun.stderr)

    after("binary", 1)
    if drivers.quick == "rusticl" then return pending "rusticl cannot link these units" end
    after("linked_with_options", 1)
  end)

  it("takes the record of any run", function()
    local place <close> = capture.place()
    place.folder:write("run.json", (command.output(command.DOUBLE, "-s 3 -g 2 --format json")))
    local result = place:run { CLSH, "-e", "launch = open 'run.json'; launch(); print(queue:read(launch.args.a))" }
    assert.equal("[0 2 2]\n", result.stdout, result.stderr)
  end)
end)
