-- Capturing the scenes of spec/c/application.c, an OpenCL program that uses nothing of the product.
local assert = require "luassert"
local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

-- A deadlock fails its test after this long.
local TIMEOUT_SECONDS = 120

local capture = { APPLICATION = core.real_path(support.build .. "/spec/c/application") }

-- A folder in which commands run on one driver. A capture goes to its subfolder "cap".
local Place = {}
Place.__index = Place

function Place:__close() local _ <close> = self.folder end

-- `driver` is `drivers.quick` by default.
function capture.place(driver)
  local folder = support.folder()
  local vendors = core.real_path(support.build .. "/icd/" .. (driver or drivers.quick))
  return setmetatable({ folder = folder, path = folder.path, env = { OCL_ICD_VENDORS = vendors } }, Place)
end

-- Runs any command here.
function Place:run(words, stdin)
  return support.run(words, { cwd = self.path, env = self.env, timeout = TIMEOUT_SECONDS, stdin = stdin })
end

-- As command.run and command.output.
function Place:cldrive(flags)
  return command.run("", flags, { cwd = self.path, env = self.env, timeout = TIMEOUT_SECONDS })
end

function Place:output(flags)
  local result = self:cldrive(flags)
  assert.equal(0, result.status, result.stderr)
  return result.stdout
end

-- Captures a command, or the application's scene of that name, and returns the result of cldrive.
function Place:capture(scene, flags)
  self:run { "rm", "-rf", "cap" }
  local words = { "capture", "-o", "cap" }
  for word in (flags or ""):gmatch("%S+") do table.insert(words, word) end
  table.insert(words, "--")
  for _, word in ipairs(type(scene) == "table" and scene or { capture.APPLICATION, scene }) do
    table.insert(words, word)
  end
  return self:cldrive(words)
end

function Place:read(name) return support.read(self.path .. "/" .. name) end

function Place:records()
  local records = {}
  for line in self:read("cap/records.jsonl"):gmatch("[^\n]+") do table.insert(records, core.json_decode(line)) end
  return records
end

function Place:summary() return core.json_decode(self:read "cap/summary.json") end

-- Asserts that a scene prints `expected` while it is captured, and that it has so many records, which all replay to
-- the captured digests. Returns the records, and what cldrive said.
function Place:round_trip(scene, flags, expected, count)
  local result = self:capture(scene, flags)
  assert.same({ 0, expected }, { result.status, result.stdout }, result.stderr)

  local records = self:records()
  assert.equal(count, #records, result.stderr)
  for _, record in ipairs(records) do assert.equal("PASS", record.outcome, record.message) end
  self:output "replay cap --strict -q"
  return records, result.stderr
end

return capture
