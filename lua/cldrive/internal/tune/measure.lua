-- A search with `measure`: the user's function runs each variant and returns its time, so anything can be tuned.
local core = require "opencl.core"
local check = require "opencl.check"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local outcome = require "cldrive.internal.record.outcome"
local records = require "cldrive.internal.record"
local tags = require "cldrive.internal.tune.tags"

local measure = {}

local NS_PER_SECOND = 1e9
-- Two times are added for a median, and their sum must fit in an integer.
local MAX_SECONDS = 1e9

-- A function cannot be told from another, so a resumed record is never outdated.
local DIGEST = fingerprint.of("measure")
local DIGESTS = { kernel = DIGEST, content = DIGEST, baseline_plan = DIGEST, baseline_outputs = DIGEST }

---Calls the user's function for a variant. One of the library's errors, as from a build or a launch, fails the variant.
---Any other error is a mistake in the function, and ends the search.
---@param search cldrive.Search
---@param index integer
---@return integer? ns Nil if the variant failed.
---@return string message
local function call(search, index)
  local ok, seconds, reason = pcall(search.settings.measure, search.space:point(index).params)
  if not ok then return nil, outcome.of_error(seconds).message end
  if not seconds then return nil, reason and tostring(reason) or "measure returned no time" end
  if seconds == math.huge then return nil, "measure returned an infinite time" end

  check.type(seconds, "number", "the result of measure")
  if not (seconds >= 0 and seconds <= MAX_SECONDS) then
    check.fail("value", "measure returned %s; return seconds from 0 to 1e9, or nil for a variant that fails",
      core.format_number(seconds))
  end
  return math.floor(seconds * NS_PER_SECOND + 0.5), ""
end

---@param search cldrive.Search
local function run_variants(search)
  local schedule = search.schedule
  local function time_of(index) return search.variants[index].time_ns end
  schedule:start { workers = 1, time_of = time_of, stored = table.move(search.indices, 1, #search.indices, 1, {}) }

  local bar <close> = search:create_bar()
  for index in schedule.next, schedule do
    local ns, message = call(search, index)
    local record = { format = records.FORMAT, outcome = ns and "PASS" or "FAILED", message = message,
      params = search.space:point(index).params, kernel_ns = { ns },
      plan = setmetatable({}, { __jsontype = "object" }) }

    search:add_record(index, record)
    schedule:finish(index)
    search:advance(bar)
  end
end

---@param search cldrive.Search
function measure.run(search)
  local first = search.schedule:first_choices()() --[[@as integer]]
  search.metrics:check(search.space:point(first).params, {})
  search:open_output(DIGESTS)
  run_variants(search)

  local function timer(index)
    return function()
      local ns, message = call(search, index)
      if not ns then search:revise(index, { outcome = "FAILED", message = message, group = tags.NO_GROUP }) end
      return ns
    end
  end
  search:finish { timer = timer }
end

return measure
