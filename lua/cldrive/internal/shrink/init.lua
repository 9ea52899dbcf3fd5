-- `cldrive shrink`: makes the source and the launch of a failing record small, while the same failure stays.
--
-- The folder is written again after each step, so it holds the best so far however the command ends.
local core = require "opencl.core"
local check = require "opencl.check"
local cvise = require "cldrive.internal.shrink.cvise"
local failures = require "cldrive.internal.shrink.failure"
local launch = require "cldrive.internal.shrink.launch"
local operand = require "cldrive.internal.replay.operand"
local options = require "cldrive.internal.options"
local reader = require "cldrive.internal.record.reader"
local replay = require "cldrive.internal.replay"
local report = require "cldrive.internal.shrink.report"
local sessions = require "cldrive.internal.engine.session"
local tokens = require "cldrive.internal.shrink.tokens"
local voters = require "cldrive.internal.vote.voter"

---What `cldrive.shrink` takes.
---@class cldrive.ShrinkOptions

---@class cldrive.ShrinkResult
---@field source string The smallest source that has the failure.
---@field record cldrive.Record Of its run.
---@field lines integer How many lines it has, apart from blank ones.
---@field original_lines integer
---@field tries integer How many sources and launches were tried.
---@field notes string[]

local shrink = {}

-- The timeout for a record that has none.
local DEFAULT_TIMEOUT_SECONDS = 30
-- How often the progress is shown on a terminal, and how often in a log.
local REDRAW_SECONDS, LOG_SECONDS = 0.2, 10
-- The share of the tokens that a stage must remove to be worth a repetition.
local MUCH_REMOVED = 0.25
local ERASE_LINE = "\r\27[K"

local function run_row(name, help) return options.merge(options.find(options.run, name), { help = help }) end

---@type cldrive.Option[]
shrink.options = {
  { name = "file", kind = "record", help = "a file of records, or a record" },
  run_row("kernel", "shrink the first failing record of this kernel"),
  options.find(options.run, "record"),
  run_row("driver", "the driver that fails, in place of the recorded one"),
  run_row("platform", "the platform that fails, in place of the recorded one"),
  run_row("device", "the device that fails, in place of the recorded one"),
  { name = "timeout", flags = "-t --timeout", kind = "seconds", value = "SECONDS", group = "Running",
    help = "what each try may take, and so what counts as a hang (default: a few times what a run takes)" },
  { name = "time_budget", flags = "--time-budget", kind = "seconds", value = "SECONDS", group = "Running",
    help = "stop after this time, with the best so far" },
  { name = "output", flags = "-o --output", kind = "text", value = "DIR", group = "Output",
    help = "the folder for the bug report, which must be new or empty" },
  { name = "progress", flags = "--no-progress", kind = "switch", default = true, group = "Output",
    help = "show no progress" },
  options.find(options.run, "debug"),
}

---@class cldrive.Shrinking
---@field settings table
---@field failure cldrive.Failure
---@field best cldrive.FailingCase
---@field size integer How many tokens the best source has.
---@field original_size integer
---@field tried table<string, boolean> For each digest of a source's tokens, whether it has failed with the best launch.
---@field tries integer
---@field started number
---@field shown number When the progress was last shown.
local Shrinking = {}
Shrinking.__index = Shrinking

local function count_lines(text) return select(2, text:gsub("%S[^\n]*", "")) end

-- C-Vise leaves many. One after a backslash ends a macro, and must stay.
local function without_blank_lines(text)
  if text:find("\\%s*\n") then return text end
  return (text:gsub("%s*\n", "\n"):gsub("^\n", ""))
end

function Shrinking:is_out_of_time()
  local budget = self.settings.time_budget
  return budget ~= nil and budget > 0 and core.clock() - self.started > budget
end

function Shrinking:show_progress()
  local on_terminal, now = core.terminal_width("messages") ~= nil, core.clock()
  if not self.settings.progress or now - self.shown < (on_terminal and REDRAW_SECONDS or LOG_SECONDS) then return end

  self.shown = now
  local line = ("[cldrive] %d of %d tokens are left after %d tries and %d s"):format(
    self.size, self.original_size, self.tries, math.floor(now - self.started))
  core.write("messages", on_terminal and ERASE_LINE .. line or line .. "\n")
end

function Shrinking:__close()
  if self.settings.progress and core.terminal_width("messages") then core.write("messages", ERASE_LINE) end
end

---Tries a source and a launch. If they have the failure, they become the best, unless the source has grown.
---@return boolean has_failure
function Shrinking:try(text, plan)
  self.tries = self.tries + 1
  local case, size = self.failure:try(text, plan), #tokens.split(text)
  if case and size <= self.size then
    self.best, self.size = case, size
    report.write(self.settings.output, case)
  end

  self:show_progress()
  return case ~= nil
end

function Shrinking:reduce_launch()
  local best = self.best
  if not best.plan then return end

  -- The inputs of a kernel that never ran stay, so that it is still right once the compiler has been mended.
  local kernel = not self.failure:is_in_compiler() and best.kernel or nil
  launch.reduce(best.plan, kernel, function(plan) return not self:is_out_of_time() and self:try(best.text, plan) end)
  self.tried = {}
end

---Runs some passes of C-Vise on the best source.
---@param passes cldrive.Passes
---@return string text The last candidate that has the failure.
function Shrinking:run_passes(passes)
  local text, plan = self.best.text, self.best.plan
  self.tried[tokens.digest(text)] = true

  -- C-Vise offers the same code in many layouts, of which only the first is built.
  local function is_interesting(candidate)
    local digest = tokens.digest(candidate)
    if self.tried[digest] == nil then self.tried[digest] = self:try(without_blank_lines(candidate), plan) end
    if self.tried[digest] then text = candidate end
    return self.tried[digest]
  end

  cvise.reduce(text, passes, is_interesting, function()
    self:show_progress()
    return passes ~= cvise.LAYOUT and self:is_out_of_time()
  end)
  return text
end

---Runs the first stage that may still help, until there is none. What one stage removes may let any other remove more,
---but a later stage repeats itself only if it has removed much.
function Shrinking:reduce_source()
  local is_done, stage = {}, 1
  while cvise.STAGES[stage] and not self:is_out_of_time() do
    local size = self.size
    self:run_passes(cvise.STAGES[stage])
    if self.size < size then is_done = {} end
    is_done[stage] = stage == 1 or self.size > (1 - MUCH_REMOVED) * size

    stage = 1
    while is_done[stage] do stage = stage + 1 end
  end
end

function Shrinking:lay_out()
  local text = without_blank_lines(self:run_passes(cvise.LAYOUT))
  if text ~= self.best.text then self:try(text, self.best.plan) end
end

---Returns the record to shrink. Of several, it is the one that the user chose, or else the only one that failed.
local function choose_record(settings)
  if type(settings.file) ~= "string" then return reader.check(settings.file) end
  local path = settings.file
  if path:lower():find("%.cl$") then
    check.fail("value", "shrink takes a record, and not a source; make one with cldrive %s --format json, or with "
      .. "cldrive vote -o", path)
  end

  local all = operand.read(path ~= "-" and path or nil)
  local positions, failing, choices = operand.select(all, path, settings), {}, {}
  for _, position in ipairs(positions) do
    if failures.is_failure(all[position]) then
      table.insert(failing, position)
      table.insert(choices, ("%d (%s)"):format(position, all[position].plan.kernel or all[position].plan.file))
    end
  end

  if failing[2] and not settings.kernel then
    local MAX_LISTED = 12
    check.fail("lookup", "%s has %d failing records; choose one with -k NAME or --record N, such as %s", path, #failing,
      table.concat(choices, ", ", 1, math.min(#choices, MAX_LISTED)))
  end
  return all[failing[1] or positions[1]]
end

local function check_output(folder)
  if not folder then check.fail("value", "name a folder for the bug report with -o DIR") end

  local info = core.file_info(folder)
  if info and (info.kind ~= "folder" or core.list_folder(folder)[1]) then
    check.fail("io", "%s exists; name a folder that is new or empty", folder)
  end
end

---How long the original takes where it does not hang, or nil if that is not known.
local function usual_seconds(failure, text, plan)
  local configuration = failure.references[#failure.references]
  if not configuration or not plan then return nil end

  local voter = voters.create(failure.session, configuration, options.merge(failure.settings, { source = text }))
  return voter:kernel(plan.kernel) and voter:run(plan).seconds
end

---Repeats the original failure, and sets the timeout for the tries.
function Shrinking:start(text, plan)
  local failure, may_limit = self.failure, not self.settings.timeout
  failure.settings.timeout = failure.settings.timeout or DEFAULT_TIMEOUT_SECONDS

  local is_hang = failure.original.outcome == "TIMEOUT"
  local seconds = is_hang and may_limit and usual_seconds(failure, text, plan)
  if seconds then failure:limit_time(seconds) end

  local before = core.clock()
  local case = failure:try(text, plan)
  if not case then check.fail("value", "the record's failure does not happen again: %s", failure.why_not) end
  self.best = case --[[@as cldrive.FailingCase]]
  if may_limit and not is_hang then failure:limit_time(core.clock() - before) end

  core.make_folder(self.settings.output)
  report.write(self.settings.output, self.best)
end

---@param given cldrive.ShrinkOptions
---@return cldrive.ShrinkResult
function shrink.run(given)
  local settings = options.resolve(shrink.options, given)
  if not settings.file then check.fail("value", "give the record to shrink as 'file'") end
  check_output(settings.output)
  local record = choose_record(settings)

  local session <close> = sessions.open { cache = false, debug = settings.debug }
  if record.captured and record.outcome == "CRASH" then
    -- A capture knows only that the application crashed. A replay says how.
    record = replay.run(session, record,
      { driver = settings.driver, platform = settings.platform, device = settings.device, timeout = settings.timeout })
  end
  local failure, text = failures.of_record(session, record, settings)
  cvise.check_installed()

  local size = #tokens.split(text)
  local self <close> = setmetatable({ settings = settings, failure = failure, tried = {}, tries = 1,
    size = size, original_size = size, started = core.clock(), shown = core.clock() }, Shrinking)
  self:start(text, record.plan.args and record.plan)
  if settings.progress then
    core.write("messages", ("[cldrive] shrinking %d lines; the best so far is always in %s, also after Ctrl-C\n")
      :format(count_lines(text), settings.output))
  end

  -- A small launch makes each try faster, and a small source may need a smaller one still.
  self:reduce_launch()
  self:reduce_source()
  self:reduce_launch()
  local notes = { self:is_out_of_time() and "the time budget ran out, so the source may get smaller still" or nil }
  self:lay_out()

  return { source = self.best.text, record = self.best.record, lines = count_lines(self.best.text),
    original_lines = count_lines(text), tries = self.tries, notes = notes }
end

return shrink
