-- make batch-corpus: checks the records of a batch against what the parser finds in each file, with no device.
local core = require "opencl.core"
local programs = require "cldrive.internal.engine.program"

local by_file, total = {}, 0
for line in io.lines(arg[1]) do
  local record = core.json_decode(line)
  local kernels = by_file[record.file] or {}
  assert(not kernels[record.kernel or ""], ("%s has two records of %s"):format(record.file, record.kernel))
  assert(not record.message:find("^internal error"), record.message)
  by_file[record.file], kernels[record.kernel or ""], total = kernels, record.outcome, total + 1
end

local files = 0
for path in io.lines() do
  local recorded = assert(by_file[path], path .. " has no record")
  if recorded[""] then
    assert(not next(recorded, next(recorded)), path .. " failed as a whole, but has more records")
  else
    for _, kernel in ipairs(programs.parse(programs.read { file = path }).kernels or {}) do
      -- The device may lack an extension that the parser assumes.
      if not recorded[kernel.name] then
        assert(core.read_source(path):find("#%s*if"), ("%s has no record of %s"):format(path, kernel.name))
        print(("%s: %s is conditional, and has no record"):format(path, kernel.name))
      end
    end
  end
  files = files + 1
end
print(("%d records cover the %d files, each kernel once."):format(total, files))
