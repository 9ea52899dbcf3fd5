-- usage: clsh fit_measure.lua RECORDS
-- Judges the records of `cldrive batch --fit`. It runs each kernel on Oclgrind with the flags that were printed for it,
-- and prints a line of JSON, which fit_table.lua adds up. OCLGRIND_PLUGINS must name fit_plugin.cpp's library, and
-- FIT_REPORT a file that it may write.
local core = require "opencl.core"
local launch = require "cldrive.internal.engine.launch"
local options = require "cldrive.internal.options"
local planner = require "cldrive.internal.plan.planner"
local programs = require "cldrive.internal.engine.program"
local sessions = require "cldrive.internal.engine.session"
local sizes = require "cldrive.internal.plan.sizes"

local DEFAULT_COUNT = 64
local SECONDS = 300
local NOT_KERNELS = { PROGRAM_COMPILATION_FAILURE = true, NO_KERNELS_IN_PROGRAM = true }
local REPORT = assert(os.getenv("FIT_REPORT"), "FIT_REPORT is not set")

local function sizes_of(text)
  local list = {}
  for size in text:gmatch("%d+") do table.insert(list, tonumber(size)) end
  return list
end

-- The macro leaves out the worker's own checks of images, whose blocks would count as the kernel's.
local function settings_of(file, flags)
  local given = { file = file, sanitize = true, defines = { "__CLOBJ_TRACE" }, timeout = SECONDS, args = {},
    gsize = sizes_of(flags:match("%-g (%S+)")), lsize = sizes_of(flags:match("%-l (%S+)")) }
  for name, value in flags:gsub("'", ""):gmatch("%-%-arg ([^=]+)=(%S+)") do given.args[name] = value end
  return options.resolve(options.run, given)
end

-- Adds the plug-in's report to a row. A buffer has slack if it is enlarged, and the kernel uses no more than half.
local function read_report(row, plan, kernel)
  local file <close> = io.open(REPORT)
  local report, used = file and file:read("a") or "", {}
  local run, all = report:match("blocks (%d+) (%d+)")
  row.blocks_run, row.blocks = tonumber(run), tonumber(all)
  row.ceiling = tonumber(report:match("ceiling (%d+)"))

  row.missed = {}
  for line in report:gmatch("missed (%d+)") do table.insert(row.missed, tonumber(line)) end
  table.sort(row.missed)

  for index, bytes in report:gmatch("used (%d+) (%d+)") do used[tonumber(index) + 1] = tonumber(bytes) end
  for position, recipe in ipairs(plan.args) do
    local is_enlarged = (recipe.kind == "buffer" or recipe.kind == "local") and recipe.count > DEFAULT_COUNT
    if is_enlarged and (used[position] or 0) <= recipe.count // 2 * sizes.element(kernel.args[position]) then
      row.slack = recipe.name
    end
  end
end

local session <close> = sessions.open {}
local built

local function judge(row, record)
  local settings = settings_of(record.file, row.flags)
  if not built or built.origin.file ~= record.file then
    built = programs.build(programs.read(settings), session, settings)
  end
  if built.failure then
    row.fault = "on Oclgrind: " .. built.failure.message
    return
  end

  local kernel = programs.kernel(built, record.kernel)
  local plan = planner.make(built, kernel, settings)
  os.remove(REPORT)
  local result = launch.run(built, plan, settings)
  launch.discard(result)

  if result.outcome == "DATA_RACE" then
    row.race = result.message
  elseif result.outcome ~= "PASS" then
    row.fault = "on Oclgrind: " .. result.message
  end
  read_report(row, plan, kernel)
end

local function measure(record)
  local row = { file = record.file:match("[^/]*$"), kernel = record.kernel }
  local notes = table.concat(record.notes or {}, "\n")
  row.flags = notes:match("fitted: ([^\n]*)")
  if record.outcome ~= "PASS" or not row.flags then
    row.fault = notes:match("found no inputs that fit[^\n]*") or record.message
    return row
  end

  row.items, row.changed = sizes.product(record.gsize), 0
  for _, argument in ipairs(record.args) do row.changed = row.changed + (argument.changed or 0) end
  row.tells_race = notes:find("without a data race", 1, true) ~= nil
  judge(row, record)
  return row
end

for line in io.lines(arg[1]) do
  local record = core.json_decode(line)
  if not NOT_KERNELS[record.outcome] then print(core.json_encode(measure(record))) end
end
