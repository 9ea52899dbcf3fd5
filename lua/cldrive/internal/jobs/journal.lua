-- A file of records, one on each line, that can be continued however its writer ended.
local core = require "opencl.core"
local check = require "opencl.check"
local records = require "cldrive.internal.record"

local journal = {}

---@class cldrive.LineFormat
---@field name string
---@field header? string
---@field encode fun(record: cldrive.Record): string With its newline.
---@field decode fun(line: string): table? At least `tag` and `outcome`; nil unless it is a whole record.
---@field start string How each record begins, as a pattern.
---@field earlier? cldrive.LineFormat That of an earlier release, in which a file with its header is continued.

---@type cldrive.LineFormat
journal.json = {
  name = "JSON Lines",
  start = '^{',
  encode = function(record) return records.to_json(record) .. "\n" end,
  decode = function(line)
    local ok, record = pcall(core.json_decode, line)
    return ok and type(record) == "table" and record.format == records.FORMAT and type(record.tag) == "string"
      and type(record.outcome) == "string" and record or nil
  end,
}

---@type cldrive.Option[]
journal.options = {
  { name = "output", flags = "-o --output", kind = "text", value = "FILE", group = "Output",
    help = "write the records there; it must not exist, unless you resume" },
  { name = "resume", flags = "--resume", kind = "switch", group = "Output",
    help = "continue that file: run only what it lacks, or what has changed" },
}

---@class cldrive.Journal
---@field path string
---@field format cldrive.LineFormat
---@field file opencl.core.File
---@field retired integer How many outdated records were moved to PATH.old.
local Journal = {}
Journal.__index = Journal

function Journal:__close() local _ <close> = self.file end

---@param notes string[] Gets what the user should know.
function Journal:close(notes)
  self.file:close()
  if self.retired == 0 then return end
  notes[#notes + 1] = ("%d outdated record%s moved to %s.old"):format(self.retired, self.retired == 1 and "" or "s",
    self.path)
end

---@param record cldrive.Record
function Journal:add(record)
  local ok, err = pcall(self.file.write, self.file, self.format.encode(record))
  if ok then return end
  ---@cast err opencl.Error
  if core.is_error(err) then err.message = err.message .. "; once that is mended, continue with --resume" end
  error(err, 0)
end

local function lock(file, path)
  if not file:lock() then check.fail("io", "another process is writing %s", path) end
end

---Whether a line is what was left of a record, or of the header, when its writer ended.
local function is_torn(line, number, format)
  -- A machine that loses power may leave zeros in place of the last bytes.
  local text = line:match("^[^%z\r\n]*")
  if text == "" then return not line:find("[^%z\r\n]") end
  -- With carriage returns alone for line ends, it is a whole file.
  if line:find("\r[^\n%z]") then return false end
  if format.header and number == 1 then return format.header:sub(1, #text) == text end
  return text:find(format.start) and (format.header or text:sub(1, 11) == ('{"format":1'):sub(1, #text))
    and (line:sub(-1) ~= "\n" or not format.header and not pcall(core.json_decode, line))
end

---Shows each record to `keep`. Returns the length of the whole lines, and the numbers of those it refused.
function Journal:scan(keep)
  local file <close>, format = core.open_file(self.path, "r"), self.format
  local length, number, outdated = 0, 0, {}
  for line in function() return file:line() end do
    number = number + 1
    local whole = line:sub(-1) == "\n"
    local record = whole and format.decode(line)
    if not record and not (whole and (line:gsub("\r\n", "\n") == format.header or not line:find("%S"))) then
      if is_torn(line, number, format) and not file:line() then break end
      check.fail("value", "cannot resume %s: line %d is no record of this command in %s; the file is unchanged",
        self.path, number, format.name)
    end
    if record and not keep(record) then outdated[number], self.retired = true, self.retired + 1 end
    length = length + #line
  end
  return length, outdated
end

---Moves lines to PATH.old. Each is there before it is gone from here, and the rest appear at one stroke.
function Journal:retire(outdated)
  local path = core.real_path(self.path) --[[@as string]]
  local source <close> = core.open_file(path, "r")
  local old <close> = core.open_file(self.path .. ".old", "a")
  if self.format.header and core.file_info(self.path .. ".old").size == 0 then old:write(self.format.header) end
  local previous <close> = self.file
  self.file = core.open_file(path .. ".partial", "w")
  lock(self.file, self.path)
  local number = 0
  for line in function() return source:line() end do
    number = number + 1
    local target = outdated[number] and old or self.file
    target:write(line)
  end
  old:close()
  self.file:move(path)
  previous:close()
end

---A file keeps the columns that it began with, so that every row matches its header.
function Journal:adopt_format()
  local file <close> = core.open_file(self.path, "r")
  local header = (file:line() or ""):gsub("\r\n", "\n")
  local earlier = self.format.earlier
  if earlier and header == earlier.header then self.format = earlier end
end

function Journal:resume(keep)
  self:adopt_format()
  local length, outdated = self:scan(keep)
  self.file:truncate(length)
  if self.retired > 0 then self:retire(outdated) end
  return length
end

---Refuses what `open` would, before any work is done.
---@param settings { output?: string, resume?: boolean }
function journal.check(settings)
  local info = settings.output and core.file_info(settings.output)
  if settings.resume and not settings.output then check.fail("value", "--resume needs the file: give it with -o") end
  if info and info.kind == "file" and not settings.resume then
    check.fail("io", "%s exists; continue it with --resume, or name another file", settings.output)
  elseif info and info.kind == "other" and settings.resume then
    check.fail("io", "cannot resume %s, as it is no regular file", settings.output)
  end
end

---@param settings { output: string, resume?: boolean }
---@param format cldrive.LineFormat
---@param keep fun(record: table): boolean Sees each record that is there, and says whether it still holds.
---@return cldrive.Journal
function journal.open(settings, format, keep)
  journal.check(settings)
  local path = settings.output
  local info = core.file_info(path)
  local file = core.open_file(path, (settings.resume or info and info.kind ~= "file") and "a" or "x")
  local self = setmetatable({ path = path, format = format, file = file, retired = 0 }, Journal)
  local ok, err = pcall(function()
    if not info or info.kind == "file" then lock(file, path) end
    local length = settings.resume and self:resume(keep) or 0
    if length == 0 and format.header then self.file:write(self.format.header) end
  end)
  if ok then return self end
  local _ <close> = self
  error(err, 0)
end

return journal
