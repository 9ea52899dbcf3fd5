-- The command `cldrive capture`: what it chooses, what it reports, and how it ends.
local capture = require "spec.support.capture"
local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local REPEATED = "6 7 8 9 10 11 12 13\nproperties 0\n"
local LARGE = "36 37 38 39 40 41 42 43\n"
local SIGSEGV_STATUS, SIGTERM_STATUS = 128 + 11, 128 + 15

describe("cldrive capture", function()
  local place
  before_each(function() place = capture.place() end)
  after_each(function() local _ <close> = place end)

  -- The argument n of each record of the scene "repeated".
  local function chosen(flags)
    assert.equal(REPEATED, place:capture("repeated", flags).stdout)
    local values = {}
    for position, record in ipairs(place:records()) do values[position] = record.plan.args[2].values[1] end
    return values
  end

  it("keeps the first launch of each kernel and build, and equal data once", function()
    assert.same({ 1, 9 }, chosen "")
    assert.equal(1, #core.list_folder(place.path .. "/cap/data"))
    assert.equal("data\nrecords.jsonl\nsources\nsummary.json\n", place:run({ "ls", "cap" }).stdout)
  end)

  it("chooses launches by name and number", function()
    assert.same({ 2, 3 }, chosen "--launch 2-")
    assert.same({ 1, 3, 9 }, chosen "--launch 1,3 --kernel other --kernel a?d*")
    assert.same({}, chosen "--kernel ad")
    assert.matches("no launch was captured", place:summary().notes[#place:summary().notes])
    command.fails(2, place:cldrive "cap", "is empty, as no launch was captured; see cap/summary.json")
  end)

  it("leaves the application its streams, arguments and status", function()
    local result = place:run({ command.path, "capture", "-o", "cap", "--", "sh", "-c",
      'cat; echo "$1" >&2; exec "$0" repeated 7', capture.APPLICATION, "--help" }, "input\n")
    assert.same({ 7, "input\n" .. REPEATED }, { result.status, result.stdout })
    assert.matches("^%-%-help\n", result.stderr)
    assert.equal(SIGTERM_STATUS, place:capture({ "sh", "-c", "kill $$" }).status)
  end)

  it("prints each kernel's launches and time, and the time in builds and transfers", function()
    place.env = drivers.with(drivers.watched, { FAKE_ICD_DURATION = 2500 })
    place.env.OCL_ICD_VENDORS = core.real_path(place.env.OCL_ICD_VENDORS)
    local messages = place:capture("repeated").stderr
    assert.matches("kernel +builds +launches +device time +captured\n.* add +2 +4 +10.00 us +2\n", messages)
    assert.matches("2 builds took [%d.]+ %a+, and 1 transfer took 2.50 us on the device", messages)

    -- Of many short launches a sample is timed, unless there is a trace.
    assert.matches(" add +1 +2000 +~[45]%.%d%d ms ", place:capture("many", "--launch none").stderr)
    assert.equal(1, place:summary().transfers)
    assert.matches(" add +1 +2000 +5.00 ms ", place:capture("many", "--launch none --trace t.json").stderr)

    place.env.FAKE_ICD_DURATION = 1
    assert.matches(" add +2 +4 +%- +2\n.*the device's timer is false", place:capture("repeated").stderr)
    assert.same({}, place:records()[1].kernel_ns)
  end)

  it("makes no call of its own to the driver for most launches that it only counts", function()
    place.env = drivers.with(drivers.watched, { FAKE_ICD_DURATION = 2500 })
    place.env.OCL_ICD_VENDORS = core.real_path(place.env.OCL_ICD_VENDORS)
    place.folder:write("launches.lua", ([[
      package.cpath = %q .. package.cpath
      local context = require("opencl").create_some_context()
      local queue, fake = context:create_command_queue(), require "fake_icd"
      local kernel = context:create_program_with_source("kernel void k(int n) {}"):build().k
      local function calls_of_burst()
        local before = fake.calls()
        for _ = 1, 800 do kernel(queue, 1, 0) end
        queue:finish()
        return fake.calls() - before
      end
      calls_of_burst()
      print(calls_of_burst())]]):format(core.real_path(support.build) .. "/spec/fake_icd/?.so;"))

    local application = { core.real_path(support.build .. "/bin/clsh"), "launches.lua" }
    local added = tonumber(place:capture(application, "--launch none").stdout) - tonumber(place:run(application).stdout)
    assert.is_true(added < 400, added)
  end)

  it("passes on every kind of transfer as it is, and counts it", function()
    local alone = place:run { capture.APPLICATION, "transfers" }
    assert.matches("^0 .* %-7 %-8 %-9 %-10\n$", alone.stdout)
    assert.equal(alone.stdout, place:capture("transfers").stdout)
    assert.equal(17, place:summary().transfers)
  end)

  it("writes a timeline in Chrome's trace format", function()
    place:capture("two_queues", "--trace trace.json")
    local tracks, events = {}, {}
    for _, event in ipairs(core.json_decode(place:read "trace.json").traceEvents) do
      if event.ph == "M" then tracks[event.tid] = event.args.name end
      if event.ph == "X" then
        assert.is_true(event.ts >= 0 and event.dur >= 0)
        table.insert(events, ("%s %s on %s"):format(event.cat, event.name, tracks[event.tid]:match("%a+")))
      end
    end

    table.sort(events)
    local launch = "kernel add on queue"
    assert.same({ "build build on builds", launch, launch, launch, launch, "transfer read on queue" }, events)
  end)

  it("stops at --limit, and lets the application go on", function()
    local result = place:capture("large", "--launch all --limit 900K")
    assert.same({ 0, LARGE }, { result.status, result.stdout })
    assert.matches("capturing stopped at the limit of 900.00 KiB", result.stderr)
    assert.same({ 3, 8 }, { #place:records(), place:summary().kernels[1].launches })
    assert.is_true(place:summary().bytes <= 900 << 10)
    place:output "replay cap --strict -q"
  end)

  it("stops when a file cannot be written, and lets the application go on", function()
    local result = place:capture { "sh", "-c", 'ulimit -f 400; exec "$0" large', capture.APPLICATION }
    assert.same({ 0, LARGE }, { result.status, result.stdout }, result.stderr)
    assert.matches("capturing stopped because a file would pass ulimit -f", result.stderr, 1, true)
  end)

  it("stops on a full disk, and lets the application go on", function()
    local script = 'ln -sf /dev/full "$CLOBJ_CAPTURE/journal"; "$0" large; rm "$CLOBJ_CAPTURE/journal"; '
      .. ': >"$CLOBJ_CAPTURE/journal"'
    local result = place:capture { "sh", "-c", script, capture.APPLICATION }
    assert.same({ 0, LARGE }, { result.status, result.stdout }, result.stderr)
    assert.matches("capturing stopped because the disk is full", result.stderr)
  end)

  it("says that the layer was not loaded, and not that there were no launches", function()
    local result = place:capture { "env", "-u", "OPENCL_LAYERS", capture.APPLICATION, "repeated" }
    assert.same({ 0, REPEATED }, { result.status, result.stdout })
    assert.matches("^[^\n]*the layer was never loaded[^\n]*loader has no layers[^\n]*\n$", result.stderr)
    assert.is_nil(core.file_info(place.path .. "/cap/records.jsonl"))

    assert.matches("started OpenCL, but launched no kernel", place:capture("none").stderr)
  end)

  it("names a loader that has no layers", function()
    local _, loader = core.library_paths()
    local without_layers = support.read(loader):gsub("OPENCL_LAYERS", "NO_SUCH_THING")
    local old_loader = place.folder:write("libOpenCL.so.1", without_layers)
    place.env.LD_LIBRARY_PATH = place.path

    local result = place:capture "repeated"
    assert.same({ 0, REPEATED }, { result.status, result.stdout })
    assert.matches("the OpenCL loader " .. old_loader .. " has no layers", result.stderr, 1, true)
  end)

  it("finishes a capture that was killed", function()
    place:capture { "sh", "-c", '"$0" repeated; kill -KILL $PPID', capture.APPLICATION }
    command.fails(2, place:cldrive "cap", "still running or was killed", "cldrive capture --finish -o cap/")

    place:output "capture --finish -o cap"
    assert.equal(2, #place:records())
    place:output "replay cap --strict -q"
  end)

  it("refuses bad flags before it runs anything", function()
    local function refused(flags, ...) command.fails(2, place:capture("repeated", flags), ...) end
    refused("--launch 0", "--launch takes numbers from 1")
    refused("--limit lots", "--limit takes a size")
    refused("--trace missing/t.json", "missing/t.json")
    command.fails(2, place:capture { "no-such-program" }, "no-such-program")
    command.fails(2, place:cldrive "capture -o cap", "name the program to run")
    command.fails(2, place:cldrive "capture -o cap sh -c true", "put -- before the program")

    place.folder:write("mine.txt", "mine")
    command.fails(2, place:cldrive { "capture", "-o", ".", "--", capture.APPLICATION, "repeated" }, "is not empty")
  end)

  it("is a Lua function too", function()
    local script = ([[
      local result = require("cldrive").capture { output = "cap", launches = 2, command = { %q, "large", "3" } }
      print(result.status, result.records, result.kernels[1].launches)]]):format(capture.APPLICATION)
    local result = support.script(script, { cwd = place.path, env = place.env })
    assert.equal(LARGE .. "3\t1\t8\n", result.stdout, result.stderr)
  end)
end)

describe("a launch that crashes the application", function()
  local IS_SAFE = drivers.real ~= "nvidia"

  -- AddressSanitizer would turn the signal into an exit status.
  local function place_for_crashes()
    local place = capture.place(drivers.real)
    place.env.ASAN_OPTIONS = (os.getenv("ASAN_OPTIONS") or "") .. ":handle_segv=0"
    return place
  end

  it("is on disk already, so that --check-bounds names the line", function()
    if not IS_SAFE then return pending "a GPU must not be made to fault" end
    local place <close> = place_for_crashes()

    -- In the second scene, the launch waits for a user event.
    for scene, number in pairs { crash = 2, held_crash = 1 } do
      local result = place:capture(scene, "--launch all")
      assert.equal(SIGSEGV_STATUS, result.status, result.stderr)
      assert.equal("CRASH", place:records()[number].outcome)

      local advice = result.stderr:match("to find the line, run: cldrive ([^\n]*)")
      command.fails(1, place:cldrive(advice), ".cl:2: work-item 0 wrote a[17592186044416], but a has 8 elements")
    end
  end)

  it("can be shrunk to a report that needs no other folder", function()
    if not IS_SAFE then return pending "a GPU must not be made to fault" end
    if support.run({ "sh", "-c", "command -v cvise" }).status ~= 0 then return pending "C-Vise is not installed" end
    local place <close> = place_for_crashes()
    local result = place:cldrive { "capture", "-o", "my cap", "--launch", "2", "--", capture.APPLICATION, "crash" }
    assert.matches("run: cldrive 'my cap/records.jsonl' --record 1", result.stderr, 1, true)

    -- C-Vise cannot work in a folder whose name has a space.
    place.env.TMPDIR = place.path .. "/my cap"
    place:output { "shrink", "my cap", "-o", "report", "--time-budget", "1e-6" }
    place.env.TMPDIR = nil
    place:run { "rm", "-r", "my cap" }
    command.fails(1, place:cldrive "replay report/record.json", "CRASH: kernel add")
  end)

  it("is named if it was not chosen", function()
    if not IS_SAFE then return pending "a GPU must not be made to fault" end
    local place <close> = place_for_crashes()
    assert.matches("give --kernel add --launch 2", place:capture("crash").stderr, 1, true)
  end)
end)
