-- `cldrive capture`: runs an application with the layer in it, and then turns what the layer wrote into records.
local core = require "opencl.core"
local check = require "opencl.check"
local folders = require "cldrive.internal.capture.folder"
local launches = require "cldrive.internal.capture.launch"
local layer = require "cldrive.internal.capture.layer"
local operand = require "cldrive.internal.replay.operand"
local options = require "cldrive.internal.capture.options"
local planner = require "cldrive.internal.plan.planner"
local programs = require "cldrive.internal.capture.programs"
local records = require "cldrive.internal.record"
local spools = require "cldrive.internal.capture.spool"
local summary = require "cldrive.internal.capture.summary"
local trace = require "cldrive.internal.capture.trace"

---All the launches of the kernels with one name.
---@class cldrive.CapturedKernel
---@field name string
---@field builds integer How many distinct builds of it were launched.
---@field launches integer
---@field timed integer How many of them were seen to end.
---@field estimated integer How many were not timed, because a sample of the others stands for them.
---@field device_ns integer The sum of the times of both kinds.
---@field captured integer How many have a record.

---What `cldrive.capture` returns, and DIR/summary.json holds.
---@class cldrive.CaptureResult
---@field format integer 1.
---@field status? integer The application's exit status, or minus the signal that ended it.
---@field processes integer How many of its processes loaded the layer. If none did, nothing is known of it.
---@field kernels cldrive.CapturedKernel[] The longest device time first.
---@field builds integer Builds, compilations and links.
---@field build_ns integer
---@field transfers integer Reads, writes, copies, fills and maps.
---@field transfer_ns integer On the device.
---@field file? string The path of the records.
---@field records integer
---@field bytes integer The size of the folder.
---@field skipped { kernel: string, reason: string, launches: integer }[] Those that were chosen, but have no record.
---@field notes string[]

local capture = {}

-- SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV. A shell that runs the application adds 128 to the number.
local IS_CRASH = { [4] = true, [6] = true, [7] = true, [8] = true, [11] = true }
local SHELL_SIGNAL_BASE = 128
local ERRNO_REASONS = { [11] = "a thread could not be started", [12] = "the host ran out of memory",
  [27] = "a file would pass ulimit -f", [28] = "the disk is full", [122] = "the disk quota is used up" }

---A capture while it is being finished.
---@class cldrive.Capture
---@field settings cldrive.CaptureSettings
---@field spool cldrive.Spool
---@field folder cldrive.CaptureFolder
---@field result cldrive.CaptureResult
---@field crashed boolean
---@field skipped table<string, table> The entries of `result.skipped`, by kernel and reason.
---@field captured table<string, integer> How many records each kernel has, by its name.
---@field is_recorded table<integer, boolean> By the id of the launch.
local Capture = {}
Capture.__index = Capture

function Capture:note(format, ...) table.insert(self.result.notes, format:format(...)) end

function Capture:skip(kernel, reason)
  local key = kernel .. "\0" .. reason
  if not self.skipped[key] then
    self.skipped[key] = { kernel = kernel, reason = reason, launches = 0 }
    table.insert(self.result.skipped, self.skipped[key])
  end
  self.skipped[key].launches = self.skipped[key].launches + 1
end

---Calls `action` for a launch. If that fails for a reason of the launch's own, it is listed as skipped.
---@param entry table
---@param action function
function Capture:try(entry, action)
  local ok, err = pcall(action)
  if ok then return end
  if not core.is_error(err) or err.kind == "interrupted" then error(err, 0) end
  self:skip(entry.kernel, err.message)
end

---Stores and builds the program of each launch. This is the slow step, so it comes before anything is moved.
---@param journal table<string, table[]>
---@return { entry: table, program: cldrive.CapturedProgram, kernel: cldrive.Kernel }[]
function Capture:build_programs(journal)
  local is_refused = {}
  for _, entry in ipairs(journal.refused) do is_refused[entry.id] = true end

  local store <close> = programs.open(self.folder)
  local ready = {}
  for _, entry in ipairs(journal.launch) do
    if not is_refused[entry.id] then
      self:try(entry, function()
        if not entry.data then
          check.fail("value", "a command before it failed, or its inputs cannot be read (error %s)", entry.read_error)
        end
        local program, kernel = store:of_launch(entry)
        table.insert(ready, { entry = entry, program = program, kernel = kernel })
      end)
    end
  end
  return ready
end

---Whether a record's program looks for headers outside the capture's folder.
---@param plan cldrive.Plan
---@return boolean
local function uses_outside_folders(plan)
  for _, unit in ipairs { plan, table.unpack(plan.program and plan.program.units or {}) } do
    for _, folder in ipairs(unit.include_dirs or {}) do
      if folder:find("^/") then return true end
    end
  end
  return false
end

---@param journal table<string, table[]>
function Capture:write_records(journal)
  local results = {}
  for _, entry in ipairs(journal.result) do results[entry.id] = entry end
  local ready = self:build_programs(journal)

  -- The file gets its name when it is whole.
  local file <close> = core.open_file(self.spool.path .. "/records", "w")
  local length = 0
  for _, each in ipairs(ready) do
    local entry = each.entry
    self:try(entry, function()
      local record = launches.record(entry, results[entry.id], each.program, each.kernel, self.folder, self.crashed)
      local line = records.to_json(record) .. "\n"
      self.folder:take_room(#line)
      file:write(line)
      length = length + #line

      self.result.records = self.result.records + 1
      self.captured[entry.kernel] = (self.captured[entry.kernel] or 0) + 1
      self.is_recorded[entry.id] = true
      if record.outcome == "CRASH" then
        self:note("the application crashed during %s; to find the line, run: cldrive %s --record %d --check-bounds",
          entry.kernel, planner.shell_quote(self.result.file), self.result.records)
      end
      if uses_outside_folders(record.plan) and self.captured[entry.kernel] == 1 then
        self:note("%s may include headers that only a compiler can find, as by a macro or __has_include; they are not "
          .. "copied, so its record needs the application's own folders", entry.kernel)
      end
    end)
  end

  file:truncate(length)
  file:move(self.result.file)
end

---Adds up the builds of each kernel.
---@param counters table<string, table> From `Spool:kernels`.
function Capture:list_kernels(counters)
  local by_name = {}
  for _, build in pairs(counters) do
    if build.launches > 0 then
      local kernel = by_name[build.name]
      if not kernel then
        kernel = { name = build.name, builds = 0, launches = 0, timed = 0, estimated = 0, device_ns = 0 }
        kernel.captured, by_name[build.name] = self.captured[build.name] or 0, kernel
        table.insert(self.result.kernels, kernel)
      end
      kernel.builds = kernel.builds + 1
      for _, name in ipairs { "launches", "timed", "estimated", "device_ns" } do
        kernel[name] = kernel[name] + build[name]
      end
    end
  end

  table.sort(self.result.kernels, function(a, b)
    if a.device_ns ~= b.device_ns then return a.device_ns > b.device_ns end
    return a.name < b.name
  end)
end

---Says what the user should know about the times.
---@param totals table<string, integer>
function Capture:explain_times(totals)
  local untimed, estimated = 0, 0
  for _, kernel in ipairs(self.result.kernels) do
    untimed, estimated = untimed + kernel.launches - kernel.timed - kernel.estimated, estimated + kernel.estimated
  end

  if estimated > 0 then
    self:note("a time with ~ is estimated from a sample of many short launches; --trace times every launch")
  end
  if untimed > 0 and totals.false_times > 0 then
    self:note("the device's timer is false, so %d of the launches have no time, here or in a trace; "
      .. "cldrive RECORD --runs 10 times one by the host's clock", untimed)
  elseif untimed > 0 then
    self:note("the times leave out %d of the launches, which did not end or failed", untimed)
  end
end

---Says what the layer could not see, or could see only in part.
---@param totals table<string, integer>
---@param journal table<string, table[]>
function Capture:explain_blind_spots(totals, journal)
  if journal.command_buffers[1] then
    self:note("the application may use command buffers, whose launches are neither counted nor captured")
  end
  if totals.other_loaders > 0 then
    self:note("a process has a second OpenCL loader, whose launches are neither counted nor captured")
  end

  for _, entry in ipairs(journal.launch) do
    if entry.binary and self.is_recorded[entry.id] then
      self:note("some programs came from binaries, which cannot be checked or edited. If the application has a cache "
        .. "of them, turn it off, as with PYOPENCL_NO_CACHE=1 or OPENCV_OPENCL_CACHE_ENABLE=0")
      break
    end
  end
end

---Says what the user should know about launches that have no record.
---@param totals table<string, integer>
---@param counters table<string, table>
---@param stored integer How many launches are in the journal with their inputs.
function Capture:explain_gaps(totals, counters, stored)
  if totals.stopped == spools.STOPPED_BY_LIMIT or self.folder.is_full then
    self:note("capturing stopped at the limit of %s, and the application went on; raise --limit, or give --kernel",
      summary.size(self.settings.limit_bytes))
  elseif totals.stopped ~= 0 then
    self:note("capturing stopped because %s, and the application went on",
      ERRNO_REASONS[totals.stopped] or ("writing failed with errno %d"):format(totals.stopped))
  elseif not self.result.kernels[1] then
    self:note("the application started OpenCL, but launched no kernel")
  elseif totals.chosen > stored then
    self:note("%d of the chosen launches had not begun when the application ended", totals.chosen - stored)
  elseif self.result.records == 0 and not self.result.skipped[1] and self.settings.launch_ranges[1] then
    self:note("no launch was captured; compare --kernel and --launch with the table above")
  end

  for _, build in pairs(counters) do
    if self.crashed and build.latest == totals.launches and not self.is_recorded[build.latest] then
      self:note("the last launch before the crash has no record; to capture it, give --kernel %s --launch %d",
        planner.shell_quote(build.name), build.launches)
    end
  end
end

function Capture:finish()
  local totals, counters = self.spool:totals(), self.spool:kernels()
  for _, name in ipairs { "processes", "builds", "build_ns", "transfers", "transfer_ns" } do
    self.result[name] = totals[name]
  end
  self.spool:free_reserve()

  if totals.processes == 0 then
    self:note("%s", layer.why_not_loaded())
    self.spool:remove()
    return
  end

  local journal, damaged = self.spool:journal()
  if damaged > 0 then self:note("%d entries of the journal are damaged, and their launches are lost", damaged) end
  for _, entry in ipairs(journal.skipped) do self:skip(entry.kernel, entry.reason) end

  self.result.file = self.folder:locate(operand.CAPTURE_FILE)
  self:write_records(journal)
  self.result.bytes = self.folder.bytes
  self:list_kernels(counters)
  self:explain_times(totals)
  self:explain_blind_spots(totals, journal)
  self:explain_gaps(totals, counters, #journal.launch)

  -- The records are safe by now, so a full disk costs only the trace or the summary's file.
  local traced, trace_error = pcall(function()
    if self.settings.trace then trace.write(self.spool, counters, self.settings.trace) end
  end)
  if not traced then self:note("the trace is incomplete: %s", tostring(trace_error)) end
  self.spool:remove()
  local text = core.json_encode(self.result, { order = { "format" } })
  pcall(core.write_file, self.folder:locate(operand.SUMMARY_FILE), text, "\n")
end

---Runs the application.
---@param settings cldrive.CaptureSettings
---@param path string The capture's folder.
---@return cldrive.Spool
---@return integer status
local function run_application(settings, path)
  local variables = layer.variables(settings)
  if core.file_info(path) and core.list_folder(path)[1] then
    check.fail("value", "%s is not empty; name a new folder with -o, or remove this one", path)
  end

  local spool = spools.create(path)
  local ok, status = pcall(function()
    -- A trace that cannot be written is reported before a long run, and not after it.
    if settings.trace then core.open_file(settings.trace, "a"):close() end
    table.insert(variables, "CLOBJ_CAPTURE=" .. core.real_path(spool.path))
    return core.run_program(settings.command --[[@as string[] ]], variables)
  end)
  if ok then return spool, status end

  spool:remove()
  error(status, 0)
end

---@param given cldrive.CaptureOptions
---@return cldrive.CaptureResult
function capture.run(given)
  local settings = options.resolve(given)
  local path = settings.output:gsub("(.)/+$", "%1")

  local spool, status
  if settings.finish then
    spool = spools.open(path)
  else
    spool, status = run_application(settings, path)
  end

  local self = setmetatable({
    settings = settings, spool = spool, folder = folders.open(path, spool, settings.limit_bytes),
    crashed = status ~= nil and (IS_CRASH[-status] or IS_CRASH[status - SHELL_SIGNAL_BASE]) == true,
    result = { format = records.FORMAT, status = status, kernels = {}, records = 0, bytes = 0, skipped = {},
      notes = {} },
    skipped = {}, captured = {}, is_recorded = {},
  }, Capture)

  -- The application's status must come through, whatever becomes of its capture.
  local ok, err = pcall(self.finish, self)
  if not ok then
    local failure = err --[[@as opencl.Error]]
    if settings.finish or not core.is_error(failure) or failure.kind == "interrupted" then error(failure, 0) end
    self.result.file = nil
    self:note("the records could not be made: %s; to try again, run: cldrive capture --finish -o %s",
      failure.message, planner.shell_quote(path))
  end
  return self.result
end

return capture
