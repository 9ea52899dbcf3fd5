-- The options of `cldrive capture`.
local core = require "opencl.core"
local check = require "opencl.check"
local options = require "cldrive.internal.options"

---What `cldrive.capture` takes.
---@class cldrive.CaptureOptions

local capture = {}

local UNITS = { [""] = 1, k = 1 << 10, m = 1 << 20, g = 1 << 30, t = 1 << 40 }
local MAX_LIMIT = 1 << 60

---@type cldrive.Option[]
capture.rows = {
  { name = "command", kind = "texts", help = "the program and its arguments" },
  { name = "output", flags = "-o --output", kind = "text", value = "DIR",
    help = "the folder to write, which must be new or empty" },
  { name = "kernels", flags = "-k --kernel", kind = "texts", value = "GLOB",
    help = "capture only the kernels whose names match, as blur* does; may be repeated" },
  { name = "launches", flags = "--launch", kind = "text", value = "NUMBERS", default = "1",
    help = "the launches to capture of each kernel and build, from 1: such as 3 or 1,5-8 or 2-, all, or none" },
  { name = "limit", flags = "--limit", kind = "text", value = "SIZE", default = "2G",
    help = "stop capturing when the folder would pass this many bytes, with K, M, G or T after the number" },
  { name = "trace", flags = "--trace", kind = "text", value = "FILE",
    help = "write a timeline of the launches, transfers and builds, which Perfetto opens" },
  { name = "finish", flags = "--finish", kind = "switch",
    help = "run no program, but make the records of a capture that was killed" },
}

---@param text string
---@return integer bytes
local function parse_limit(text)
  local digits, unit = text:lower():match("^%s*([%d.]+)%s*([kmgt]?)i?b?%s*$")
  local bytes = (digits and core.parse_number(digits) or 0) * 1.0 * (UNITS[unit] or 0)
  if bytes < 1 then check.fail("value", "--limit takes a size such as 500M or 4G, not '%s'", text) end
  return math.floor(math.min(bytes, MAX_LIMIT))
end

---@param text string
---@return integer[][] ranges The first and the last number of each.
local function parse_launches(text)
  if text == "none" then return {} end
  if text == "all" then return { { 1, math.maxinteger } } end

  local ranges = {}
  for item in (text:gsub("%.%.", "-") .. ","):gmatch("%s*([^,]-)%s*,") do
    local first_digits, dash, last_digits = item:match("^(%d+)(%-?)(%d*)$")
    local first = math.tointeger(tonumber(first_digits or "0"))
    local last = first
    if dash == "-" then last = last_digits == "" and math.maxinteger or math.tointeger(tonumber(last_digits)) end
    if not (first and last and first >= 1 and last >= first) then
      check.fail("value", "--launch takes numbers from 1 and ranges, such as 1,5-8, or all or none; not '%s'", text)
    end
    table.insert(ranges, { first, last })
  end
  return ranges
end

---@class cldrive.CaptureSettings: cldrive.CaptureOptions
---@field limit_bytes integer
---@field launch_ranges integer[][]

---Checks the options that the user gave, and fills in the defaults.
---@param given cldrive.CaptureOptions
---@return cldrive.CaptureSettings
function capture.resolve(given)
  if type(given) == "table" then
    -- A script may give these as numbers.
    given = options.merge(given)
    for _, name in ipairs { "launches", "limit" } do
      if math.type(given[name]) == "integer" then given[name] = tostring(given[name]) end
    end
  end

  local settings = options.resolve(capture.rows, given)
  local has_command = settings.command ~= nil and settings.command[1] ~= nil
  if not settings.output or settings.output == "" then check.fail("value", "name the folder to write with -o DIR") end
  if settings.finish and has_command then check.fail("value", "give either --finish or a program, not both") end
  if not settings.finish and not has_command then
    check.fail("value", "name the program to run, as in: cldrive capture -o DIR -- PROGRAM ARGS...")
  end

  settings.limit_bytes, settings.launch_ranges = parse_limit(settings.limit), parse_launches(settings.launches)
  return settings
end

return capture
