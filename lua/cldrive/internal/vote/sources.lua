-- What a vote is about: source files, and the launches in files of records, such as those of `cldrive capture`.
local files = require "cldrive.internal.batch.files"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local operand = require "cldrive.internal.replay.operand"
local options = require "cldrive.internal.options"
local programs = require "cldrive.internal.engine.program"

local sources = {}

---@class cldrive.VoteFile: cldrive.BatchFile
---@field record? cldrive.Record The launch to vote on, in place of all the kernels of a source.

---@class cldrive.RunOptions
---@field overrides? { size?: integer, seed?: integer } Internal: what the user of a vote gave in place of a record's.

---Returns the files of this shard. A file of records gives one entry for each record.
---@param settings table The resolved options of a vote.
---@return cldrive.VoteFile[]
function sources.find(settings)
  local paths = {}
  for position, path in ipairs(settings.paths or {}) do
    paths[position] = operand.is_capture(path) and path .. "/" .. operand.CAPTURE_FILE or path
  end

  local found = {}
  local function add(file)
    if files.is_in_shard(file.key, settings.shard) then table.insert(found, file) end
  end

  -- The records of one file are spread over the shards.
  for _, file in ipairs(files.find { paths = settings.paths and paths, from = settings.from }) do
    if operand.is_record(file.path) then
      for number, record in ipairs(operand.read(file.path)) do
        if not settings.kernel or record.plan.kernel == settings.kernel then
          add(options.merge(file, { record = record, key = fingerprint.of { file.key, number } }))
        end
      end
    else
      add(file)
    end
  end
  return found
end

---Returns the vote's settings, with those that name one source and any recorded launch.
---@param file cldrive.VoteFile
---@param settings table
---@return table
function sources.settings(file, settings)
  if not file.record then return options.merge(settings, { file = file.path }) end

  -- A choice of device keeps the recorded one from being looked for.
  local own = operand.settings(options.run, options.merge({ devtype = "all" }, settings.overrides), file.record)
  return options.merge(settings,
    { file = own.file, source = own.source, kernel = own.kernel, seed = own.seed, recorded = own.recorded })
end

---Lets the list of completed runs read the source of a record, whose launch is then part of its fingerprint.
---@param completed cldrive.Completed
function sources.add_records(completed)
  local read_file = completed.read_source
  function completed:read_source(file)
    ---@cast file cldrive.VoteFile
    if not file.record then return read_file(self, file) end

    local program = programs.read(sources.settings(file, self.settings))
    return program, fingerprint.of { fingerprint.source(program, self.settings, self.any_device), file.record.plan,
      next(self.settings.overrides) and self.settings.overrides }
  end
end

return sources
