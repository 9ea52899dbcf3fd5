-- What a capture holds of a launch: its program and each kind of argument.
local capture = require "spec.support.capture"
local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local spirv = require "spec.support.spirv"
local support = require "spec.support"

local function has_feature(driver, test)
  return drivers.output(drivers.on(driver), ("local device = cl.device(); print(%s)"):format(test)) == "true\n"
end

describe("a captured program", function()
  it("has its options and its includes as they were at the build, and replays from anywhere", function()
    local place <close> = capture.place()
    place:round_trip("includes", "", "0 111 222 333 444 555 666 777\n", 1)

    local elsewhere <close> = capture.place(drivers.real)
    core.make_folder(elsewhere.path .. "/odd 'name' é")
    assert.equal(0, place:run({ "mv", "cap", elsewhere.path .. "/odd 'name' é/moved" }).status)
    assert.equal("a: [0 111 222 333 444 555 666 777]\n",
      elsewhere:output { "replay", "odd 'name' é/moved/records.jsonl", "--strict" })
  end)

  -- Captures a kernel that adds V, which `lines` and the header inc/v.h define, and returns what cldrive said.
  local function capture_with_header(place, lines, options)
    core.make_folder(place.path .. "/inc")
    place.folder:write("inc/v.h", "#define V 5\n")
    place.folder:write("kernel.cl", lines .. "\nkernel void k(global int *a, int n) { a[get_global_id(0)] += V; }")
    place.folder:write("options", options)
    return select(2, place:round_trip("from_files", "", "5 6 7 8 9 10 11 12\n", 1))
  end

  it("has the headers of a folder whose name ends in a slash", function()
    local place <close> = capture.place()
    capture_with_header(place, "#include <v.h>", ("-I %s/inc/"):format(place.path))
    place:run { "rm", "-r", "inc" }
    place:output "replay cap --strict -q"
  end)

  it("looks in the application's folders for headers that only a compiler can find, and says so", function()
    local place <close> = capture.place()
    local elsewhere <close> = capture.place()
    for _, lines in ipairs { "#include HEADER", "#if __has_include(<v.h>)\n#define V 5\n#else\n#define V 0\n#endif" } do
      assert.matches("needs the application's own folders", capture_with_header(place, lines, "-I inc -DHEADER=<v.h>"))
      elsewhere:output { "replay", place.path .. "/cap", "--strict", "-q" }
    end
  end)

  it("may have been linked from units with macros and static functions of their own", function()
    if drivers.quick == "rusticl" then return pending "rusticl cannot link these units" end
    local place <close> = capture.place()
    local printed = "110 111 112 113 114 115 116 117\n"
    place:round_trip("linked", "", printed, 1)
    assert.equal("a: [110 111 112 113 114 115 116 117]\n", place:output "cap --check-bounds")

    local record = place:round_trip("linked_with_options", "", printed, 1)[1]
    assert.matches("-cl-denorms-are-zero", record.plan.program.link_options, 1, true)
    command.fails(1, place:cldrive "cap --check-bounds", "it is linked from parts")
  end)

  it("may be a binary, which only a device that takes it replays", function()
    local place <close> = capture.place()
    local records, messages = place:round_trip("binary", "", "7 8 9 10 11 12 13 14\n", 1)
    assert.matches("some programs came from binaries", messages)
    command.fails(1, place:cldrive "cap --check-bounds", "captured without its source; give that with --source")

    support.write(place.path .. "/cap/" .. records[1].plan.program.binary, "damaged")
    command.fails(2, place:cldrive "cap", "is not what was captured")
  end)

  it("may be SPIR-V", function()
    if not has_feature(drivers.real, "device.version_number >= 2.1 and #device.il_version > 0") then
      return pending "the driver takes no SPIR-V"
    end
    local place <close> = capture.place(drivers.real)
    place.folder:write("store.spv", spirv.store)
    assert.is_string(place:round_trip("spirv", "", "42 1 2 3 4 5 6 7\n", 1)[1].plan.program.il)
  end)
end)

describe("a captured launch", function()
  it("keeps its offset, sub-buffers, a buffer given twice, null, local memory, structs and a NaN's bits", function()
    local place <close> = capture.place()
    local plan = place:round_trip("arguments", "", "0 1 24 22 28 26 6 7\n", 1)[1].plan
    assert.same({ { 4, 1, 1 }, { 2, 1, 1 }, { 2, 0, 0 } }, { plan.gsize, plan.lsize, plan.offset })

    local whole, again, part, none, shared, one, items = table.unpack(plan.args)
    assert.same({ "a", "a", 4096, 8 }, { again.same_as, part.same_as, part.origin, part.count })
    assert.same({ "null", "local", 2 }, { none.kind, shared.kind, shared.count })
    assert.same({ { tag = 3, weight = 0.5 } }, one.values)

    -- The files hold the inputs, in their real types.
    local shown = place:run { "/usr/bin/python3", "-c", [[
import numpy, sys
a, items = (numpy.load("cap/" + path) for path in sys.argv[1:])
print(a.dtype, a[:4], items.dtype.names, items["tag"][:3])]], whole.file, items.file }
    assert.equal("int32 [0 1 2 3] ('tag', 'weight') [0 2 4]\n", shown.stdout, shown.stderr)
  end)

  it("may take a sub-buffer whose parent is released", function()
    local place <close> = capture.place()
    place:round_trip("released_parent", "", "1025 1026 1027 1028 1029 1030 1031 1032\n", 1)
  end)

  it("may take a sampler, and an image of any format that the device has", function()
    local place <close> = capture.place()
    local formats = place:run({ capture.APPLICATION, "images" }).stdout
    assert.is_true(tonumber(formats) >= 10)
    local records = place:round_trip("images", "--launch all", formats, math.tointeger(formats))
    assert.same({ normalized = false, addressing = "clamp", filter = "nearest" }, records[1].plan.args[2].sampler)
  end)

  it("may take images of any shape", function()
    local place <close> = capture.place()
    local args = place:round_trip("image_shapes", "", "", 1)[1].args
    assert.same({ { 4, 3, 2 }, { 4, 2 }, { 4, 1 } }, { args[1].shape, args[2].shape, args[3].shape })
    assert.matches("\nout: [96 98 100 102 104 ", place:output "cap", 1, true)
  end)
end)

describe("what cannot be captured", function()
  local function reason_for(scene)
    local place <close> = capture.place(drivers.real)
    local result = place:capture(scene)
    assert.equal(0, result.status, result.stderr)
    assert.same({}, place:records())
    assert.equal(1, place:summary().kernels[1].launches)
    return result.stderr:match("not captured: 1 launch of ([^\n]*)")
  end

  it("is listed with the reason: a shared pointer", function()
    if not has_feature(drivers.real, "device.version_number >= 2 and device.svm_capabilities.coarse_grain_buffer") then
      return pending "the driver has no shared virtual memory"
    end
    assert.matches("add: it takes a shared pointer", reason_for "shared_pointer")
  end)

  it("is listed with the reason: a pipe", function()
    if not has_feature(drivers.real, "device.version_number >= 3 and device.pipe_support") then
      return pending "the driver has no pipes"
    end
    assert.matches("send: it takes a pipe", reason_for "pipe")
  end)
end)
