-- The output file of a batch or a search. It has one record on each line, and records are only appended, so it can be
-- resumed even if its writer was killed in the middle of a line.
local core = require "opencl.core"
local check = require "opencl.check"
local records = require "cldrive.internal.record"

local journal = {}

-- Every record in JSON Lines begins with this text.
local JSON_RECORD_START = '{"format":1'

---How records are written as lines, and read back.
---@class cldrive.LineFormat
---@field name string For messages.
---@field header? string The file's first line, with its newline. CSV has one, and JSON Lines has none.
---@field encode fun(record: cldrive.Record): string Returns the line, with its newline.
---@field decode fun(line: string): table? Returns at least `tag` and `outcome`, or nil unless the line is a record.
---@field start string A pattern that matches the beginning of every record.
---@field earlier? cldrive.LineFormat The format of an earlier release. A file that has its header is continued in it.

local function decode_json(line)
  local ok, record = pcall(core.json_decode, line)
  if not ok then check.raise_if_interrupted(record) end

  if not ok or type(record) ~= "table" or record.format ~= records.FORMAT then return nil end
  if type(record.tag) ~= "string" or type(record.outcome) ~= "string" then return nil end
  return record
end

---@type cldrive.LineFormat
journal.json = {
  name = "JSON Lines",
  start = "^{",
  encode = function(record) return records.to_json(record) .. "\n" end,
  decode = decode_json,
}

---@type cldrive.Option[]
journal.options = {
  { name = "output", flags = "-o --output", kind = "text", value = "FILE", group = "Output",
    help = "write the records there; it must not exist, unless you resume", resume = "ignored" },
  { name = "resume", flags = "--resume", kind = "switch", group = "Output",
    help = "continue that file: run only what it lacks, or what has changed", resume = "ignored" },
}

---@class cldrive.Journal
---@field path string
---@field format cldrive.LineFormat
---@field file opencl.core.File Open for appending, and locked against other writers.
---@field outdated_count integer How many outdated records were moved to PATH.old.
local Journal = {}
Journal.__index = Journal

function Journal:__close() local _ <close> = self.file end

---@param notes string[] Gets a note if any records were outdated.
function Journal:close(notes)
  self.file:close()

  local count = self.outdated_count
  if count > 0 then
    table.insert(notes, ("%d outdated record%s moved to %s.old"):format(count, count == 1 and "" or "s", self.path))
  end
end

---@param record cldrive.Record
function Journal:add(record)
  local ok, err = pcall(self.file.write, self.file, self.format.encode(record))
  if ok then return end

  ---@cast err opencl.Error
  if core.is_error(err) then err.message = err.message .. "; once that is fixed, continue with --resume" end
  error(err, 0)
end

local function lock(file, path)
  if not file:lock() then check.fail("io", "another process is writing %s", path) end
end

local function has_newline(line) return line:sub(-1) == "\n" end

local function is_header_or_blank(line, format)
  return line:gsub("\r\n", "\n") == format.header or not line:find("%S")
end

---Whether a line looks like the start of a record, or of the header, that its writer did not finish. Such a line is
---deleted if it is the last, so this must be false for the text of any unrelated file.
local function is_unfinished(line, number, format)
  -- A machine that loses power may leave zeros in place of the last bytes.
  local text = line:match("^[^%z\r\n]*")
  if text == "" then return not line:find("[^%z\r\n]") end

  -- If a file's lines end in carriage returns alone, the whole file is read as one line.
  if line:find("\r[^\n%z]") then return false end

  if format.header and number == 1 then return format.header:sub(1, #text) == text end
  if not text:find(format.start) then return false end
  if format.header then return not has_newline(line) end

  -- What remains is JSON Lines. There a cut record can be recognized even if an editor has added a newline to it.
  if text:sub(1, #JSON_RECORD_START) ~= JSON_RECORD_START:sub(1, #text) then return false end
  return not has_newline(line) or not pcall(core.json_decode, line)
end

---Reads the file, and calls `keep` for each record. Raises if the file has a line that this command did not write.
---@param keep fun(record: table): boolean
---@return integer length The file's size in bytes, without an unfinished last line.
---@return table<integer, true> outdated The line numbers of the records for which `keep` returned false.
function Journal:scan(keep)
  local file <close> = core.open_file(self.path, "r")
  local format = self.format

  local length, number, outdated = 0, 0, {}
  for line in function() return file:line() end do
    number = number + 1
    local record = has_newline(line) and format.decode(line)
    if record then
      if not keep(record) then
        outdated[number] = true
        self.outdated_count = self.outdated_count + 1
      end
    elseif not (has_newline(line) and is_header_or_blank(line, format)) then
      if is_unfinished(line, number, format) and not file:line() then break end
      check.fail("value", "cannot resume %s: line %d is no record of this command in %s; the file is unchanged",
        self.path, number, format.name)
    end
    length = length + #line
  end
  return length, outdated
end

---Writes the file anew. The lines go to PATH.partial, which replaces the file in one rename. So no record is lost,
---wherever the process is killed.
---@param revise fun(line: string, number: integer): string? Returns what takes a line's place; nil drops it.
function Journal:rewrite(revise)
  local real_path = core.real_path(self.path) --[[@as string]]
  local source <close> = core.open_file(real_path, "r")

  -- The present file stays open, and so locked, until the new one has replaced it.
  local previous <close> = self.file
  self.file = core.open_file(real_path .. ".partial", "w")
  lock(self.file, self.path)

  local number = 0
  for line in function() return source:line() end do
    number = number + 1
    local revised = revise(line, number)
    if revised then self.file:write(revised) end
  end

  self.file:move(real_path)
  previous:close()
end

---Moves some lines to PATH.old. Each is written there before the file loses it.
---@param outdated table<integer, true> Their line numbers.
function Journal:move_outdated(outdated)
  local old_path = self.path .. ".old"
  local old <close> = core.open_file(old_path, "a")
  if self.format.header and core.file_info(old_path).size == 0 then old:write(self.format.header) end

  self:rewrite(function(line, number)
    if not outdated[number] then return line end
    old:write(line)
    return nil
  end)
  old:close()
end

---Changes to the earlier format if the file has that format's header, so that new rows match the header.
function Journal:detect_format()
  local file <close> = core.open_file(self.path, "r")
  local header = (file:line() or ""):gsub("\r\n", "\n")
  local earlier = self.format.earlier
  if earlier and header == earlier.header then self.format = earlier end
end

---Removes an unfinished last line and the outdated records.
---@param keep fun(record: table): boolean
---@return boolean is_empty True if the file had no complete line.
function Journal:resume(keep)
  self:detect_format()
  local length, outdated = self:scan(keep)
  self.file:truncate(length)
  if self.outdated_count > 0 then self:move_outdated(outdated) end
  return length == 0
end

---Raises if `journal.open` would refuse these settings. Calling it early saves work that would be lost.
---@param settings { output?: string, resume?: boolean }
function journal.check(settings)
  if not settings.output then
    if settings.resume then check.fail("value", "--resume needs the file: give it with -o") end
    return
  end

  local info = core.file_info(settings.output)
  if not info then return end
  if info.kind == "file" and not settings.resume then
    check.fail("io", "%s exists; continue it with --resume, or name another file", settings.output)
  elseif info.kind == "other" and settings.resume then
    check.fail("io", "cannot resume %s, as it is no regular file", settings.output)
  end
end

---Creates the output file, or with `resume` continues it.
---@param settings { output: string, resume?: boolean }
---@param format cldrive.LineFormat
---@param keep fun(record: table): boolean Gets each record that the file has, and returns false if it is outdated.
---@return cldrive.Journal
function journal.open(settings, format, keep)
  journal.check(settings)

  -- A pipe or a device, such as /dev/stdout, exists already and is not locked.
  local path = settings.output
  local info = core.file_info(path)
  local is_special = info ~= nil and info.kind ~= "file"
  local file = core.open_file(path, (settings.resume or is_special) and "a" or "x")
  local self = setmetatable({ path = path, format = format, file = file, outdated_count = 0 }, Journal)

  local ok, err = pcall(function()
    if not is_special then lock(file, path) end
    local is_empty = true
    if settings.resume then is_empty = self:resume(keep) end
    if is_empty and format.header then self.file:write(self.format.header) end
  end)
  if ok then return self end

  -- This closes the file as the error leaves the function.
  local _ <close> = self
  error(err, 0)
end

return journal
