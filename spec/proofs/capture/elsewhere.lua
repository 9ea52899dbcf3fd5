-- Replays the captures of `make capture-proof` on another device, which may be on another machine.
-- usage: elsewhere.lua FOLDER...
local core = require "opencl.core"
local operand = require "cldrive.internal.replay.operand"

local function differing_names(captured, replayed)
  local names = {}
  for position, arg in ipairs(captured.args) do
    if arg.digest ~= replayed.args[position].digest then table.insert(names, arg.type .. " " .. arg.name) end
  end
  return table.concat(names, ", ")
end

io.stdout:setvbuf("line")
for _, folder in ipairs(arg) do
  local captured = operand.read(folder)
  local command = ("%s/bin/cldrive replay '%s' -q --format json 2>/dev/null"):format(os.getenv "CLOBJ_BUILD", folder)
  local replays <close> = assert(io.popen(command))

  local passed, same, remarks = 0, 0, {}
  for number, record in ipairs(captured) do
    local replayed = core.json_decode(replays:read "l")
    local remark = replayed.outcome .. ": " .. replayed.message
    if replayed.outcome == "PASS" then
      local names = differing_names(record, replayed)
      passed = passed + 1
      same = same + (names == "" and 1 or 0)
      remark = names ~= "" and "other digests for " .. names
    end
    if remark then table.insert(remarks, ("  record %d, %s: %s"):format(number, record.kernel, remark)) end
  end

  print(("%s: %d of %d run, and %d have the captured digests"):format(folder, passed, #captured, same))
  for _, remark in ipairs(remarks) do print(remark) end
end
