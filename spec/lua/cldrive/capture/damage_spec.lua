-- A damaged or partial folder gives a clear error.
local capture = require "spec.support.capture"
local command = require "spec.support.command"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

describe("a damaged capture", function()
  local place, plan
  setup(function()
    place = capture.place()
    place:capture "includes"
    plan = place:records()[1].plan
  end)
  teardown(function() local _ <close> = place end)

  -- Runs cldrive on a copy of the folder, in which `change` has been applied to the bytes of one file.
  local function run_changed(file, change, flags)
    place:run { "sh", "-c", "rm -rf copy; cp -R cap copy" }
    local path = place.path .. "/copy/" .. file
    local bytes = change(support.read(path))
    if bytes then support.write(path, bytes) else os.remove(path) end
    return place:cldrive(flags or "copy")
  end

  local function remove() return nil end
  local function cut(bytes) return bytes:sub(1, -9) end

  it("is refused where an input is missing, cut short or changed", function()
    local file = plan.args[1].file
    command.fails(2, run_changed(file, remove), file, "damaged or incomplete")
    command.fails(2, run_changed(file, cut), file, "damaged or incomplete")
    command.fails(2, run_changed(file, function(bytes) return bytes:sub(1, -2) .. "x" end), "is not what was captured")
  end)

  it("is refused where a source or the records are", function()
    command.fails(2, run_changed(plan.file, remove, "replay copy"), "the capture's folder is incomplete")
    command.fails(2, run_changed("records.jsonl", cut), "copy/records.jsonl")
    command.fails(2, run_changed("records.jsonl", remove, "replay copy"), "copy/records.jsonl")
  end)

  it("is not run in silence where a source or a header has changed", function()
    for _, file in ipairs { plan.file, plan.includes[1].file } do
      local result = run_changed(file, function(text) return text .. "\n// edited\n" end)
      assert.equal(0, result.status, result.stderr)
      assert.matches(file .. " has changed since the record was made", result.stderr, 1, true)
    end
  end)

  it("is read or refused, whatever the damage", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    local result = support.run({ support.build .. "/bin/clsh", "spec/fuzz/capture.lua", support.rounds(10, 30), 1 },
      { env = drivers.with(drivers.on "oclgrind", { CLOBJ_DRIVER = "oclgrind" }) })
    assert.equal(0, result.status, result.stderr)
    assert.matches("\na finished capture: %d+ accepted, [1-9]%d* refused", result.stdout)
  end)
end)
