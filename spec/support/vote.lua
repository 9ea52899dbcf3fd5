-- What the specs of votes and of shrinking share.
local drivers = require "spec.support.drivers"

local vote = {}

-- The driver with the bugs of spec/fake_icd/planted.c, and two that are sound.
vote.THREE = { drivers.planted, drivers.sound("a"), drivers.sound("b") }

-- The arguments of a vote: `flags`, split at spaces, and a --driver for each of a list.
function vote.command(flags, list)
  local words = { "vote" }
  for word in flags:gmatch("%S+") do table.insert(words, word) end
  for _, driver in ipairs(list or vote.THREE) do table.insert(words, "--driver=" .. driver) end
  return words
end

-- A kernel that stores an expression of its element `x`.
function vote.kernel(name, expression)
  return ("kernel void %s(global int *a) { int x = a[get_global_id(0)]; a[get_global_id(0)] = %s; }\n"):format(
    name, expression)
end

-- Each record under the name of its kernel, or else of its file.
function vote.by_name(records)
  local named = {}
  for _, record in ipairs(records) do
    named[type(record.kernel) == "string" and record.kernel or record.file] = record
  end
  return named
end

return vote
