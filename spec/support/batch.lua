-- What the specs of batches, comparisons and searches share.
local assert = require "luassert"
local command = require "spec.support.command"
local core = require "opencl.core"
local support = require "spec.support"

local batch = {}

-- A kernel of the usual signature with that body, in which `i` is the work-item.
function batch.kernel(name, body)
  return ("kernel void %s(volatile global int *a) { int i = get_global_id(0); %s }\n"):format(name, body)
end

-- A new folder with these files. Its methods run cldrive inside it, as in `folder:run("batch .")`.
function batch.folder(files)
  local folder = support.folder()
  for name, text in pairs(files or {}) do
    core.make_folder((folder.path .. "/" .. name):match("^(.*)/"))
    folder:write(name, text)
  end

  function folder:run(flags, options)
    options = options or {}
    options.cwd = self.path
    return command.run(options.stdin, flags, options)
  end

  -- Asserts that the command passes, and returns its stdout and stderr.
  function folder:output(...)
    local result = self:run(...)
    assert.equal(0, result.status, result.stderr)
    return result.stdout, result.stderr
  end

  function folder:read(name) return support.read(self.path .. "/" .. name) end
  function folder:records(...) return batch.decode((self:output(...))) end
  return folder
end

-- The records in text that has one JSON object on each line.
function batch.decode(text)
  local records = {}
  for line in text:gmatch("[^\n]+") do records[#records + 1] = core.json_decode(line) end
  return records
end

-- The named fields of each record as a line, sorted; "-" stands for one that is missing.
function batch.lines(records, fields)
  local lines = {}
  for position, record in ipairs(records) do
    lines[position] = fields:gsub("%S+", function(name)
      local value = record[name] or "-"
      if type(value) == "table" then return table.concat(value, ",") end
      return value
    end)
  end
  table.sort(lines)
  return lines
end

return batch
