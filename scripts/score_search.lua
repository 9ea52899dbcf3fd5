-- Scores a strategy of `cldrive.tune` on search spaces whose variants have all been measured, so it needs no GPU.
--
--   build/bin/clsh scripts/score_search.lua [--search guided] [--budget 100] [--seeds 20] FILE.csv...
--
-- A score is the best time in the file over that of the variant that the search has found, as a mean over the seeds.
local argparse = require "argparse"
local cells = require "cldrive.internal.record.cells"
local cldrive = require "cldrive"
local core = require "opencl.core"
local check = require "opencl.check"

local DESCRIPTION = [[
Scores a search strategy on measured spaces.
A file has a heading, and then a row for each variant that the constraints allow: its parameters, and then its time.
The time is in the first column whose name is "time" or begins with "time_", or else in the last. It is empty, or no
number, for a variant that failed. The CSV that an exhaustive `cldrive tune` writes will do too.]]

local BYTE_ORDER_MARK = "\u{feff}"
local MS_PER_SECOND = 1000

---@class MeasuredSpace
---@field params table<string, any[]> As `cldrive.tune` takes them. The n-th is called "pN", with N in three digits.
---@field names string[] Those names, in order.
---@field tree table By the value of each parameter in turn. The leaves are times, or false for failures.
---@field best number

local function trim(text) return text:match("^%s*(.-)%s*$") end

---Finds the columns of a file by its headings.
---@return { parameter_count: integer, time: integer, outcome: integer? }
local function find_columns(headings)
  local positions = {}
  for position, heading in ipairs(headings) do positions[heading] = position end
  if positions.kernel_time_ns and positions.gsize then
    return { parameter_count = positions.gsize - 1, time = positions.kernel_time_ns, outcome = positions.outcome }
  end

  for position, heading in ipairs(headings) do
    if position > 1 and (heading .. "_"):lower():find("^time[_ ]") then
      return { parameter_count = position - 1, time = position }
    end
  end
  return { parameter_count = #headings - 1, time = #headings }
end

---Returns the cells of each line that is not blank.
local function read_rows(path)
  local rows = {}
  for line in core.read_file(path):gsub("^" .. BYTE_ORDER_MARK, ""):gmatch("[^\r\n]+") do
    local row = cells.decode(line)
    for position, text in ipairs(row) do row[position] = trim(text) end
    if line:find("%S") then table.insert(rows, row) end
  end
  return rows
end

---Numbers come first, in rising order.
local function is_before(a, b)
  if type(a) ~= type(b) then return type(a) == "number" end
  return a < b
end

local function parse_value(text)
  local number = core.parse_number(text)
  if not number or number ~= number then return "text " .. text end
  return math.tointeger(number) or number
end

local function parse_time(row, columns)
  local time = core.parse_number(row[columns.time])
  local has_passed = not columns.outcome or row[columns.outcome] == "PASS"
  return has_passed and time ~= nil and time > 0 and time < math.huge and time
end

---@param path string
---@return MeasuredSpace
local function read_space(path)
  local rows = read_rows(path)
  local headings = table.remove(rows, 1) or {}
  if #headings < 2 then check.fail("value", "%s needs parameters and a time, with commas between", path) end

  local columns = find_columns(headings)
  local space, is_listed = { params = {}, names = {}, tree = {}, best = math.huge }, {}
  for position = 1, columns.parameter_count do
    local name = ("p%03d"):format(position)
    space.names[position], space.params[name], is_listed[name] = name, {}, {}
  end

  for number, row in ipairs(rows) do
    if #row ~= #headings then check.fail("value", "%s: row %d has %d cells, not %d", path, number, #row, #headings) end

    local node, time = space.tree, parse_time(row, columns)
    for position, name in ipairs(space.names) do
      local value = parse_value(row[position])
      if not is_listed[name][value] then table.insert(space.params[name], value) end
      is_listed[name][value] = true

      if position < #space.names then
        node[value] = node[value] or {}
        node = node[value]
      elseif node[value] ~= nil then
        check.fail("value", "%s: row %d has the parameters of an earlier row", path, number)
      else
        node[value] = time
      end
    end
    space.best = math.min(space.best, time or math.huge)
  end

  if space.best == math.huge then check.fail("value", "%s has no time under '%s'", path, headings[columns.time]) end
  for _, values in pairs(space.params) do table.sort(values, is_before) end
  return space
end

---Returns a variant's time, false if it failed, or nil if the file has no such variant.
---@param space MeasuredSpace
local function look_up(space, params)
  local node = space.tree
  for _, name in ipairs(space.names) do
    node = node[params[name]]
    if not node then break end
  end
  return node
end

---Runs one search.
---@param space MeasuredSpace
---@return number score
---@return number slowest_choice The most CPU seconds that passed between two calls of `measure`.
local function search_once(space, options, seed)
  local found, slowest_choice, previous = math.huge, 0, os.clock()
  cldrive.tune {
    params = space.params,
    constraints = function(params) return look_up(space, params) ~= nil end,
    measure = function(params)
      slowest_choice, previous = math.max(slowest_choice, os.clock() - previous), os.clock()
      local time = look_up(space, params)
      if not time then return nil end

      -- The file's unit is not known, so the best variant takes a second.
      found = math.min(found, time)
      return time / space.best
    end,
    search = options.search,
    budget = options.budget,
    seed = seed,
    progress = false,
  }
  return space.best / found, slowest_choice
end

local function whole_number(least)
  return function(text)
    local number = math.tointeger(tonumber(text))
    if number and number >= least then return number end
    return nil, ("expected a whole number of at least %d, not '%s'"):format(least, text)
  end
end

local function parse_arguments()
  local parser = argparse("score_search.lua", DESCRIPTION)
  parser:argument("files", "the measured spaces, as CSV"):args("+")
  parser:option("--search", "the strategy", "guided")
  parser:option("--budget", "how many variants a search may try", "100"):convert(whole_number(1))
  parser:option("--seeds", "how many searches of each space", "20"):convert(whole_number(1))
  parser:option("--first-seed", "the seed of the first search", "0"):convert(whole_number(0))
  return parser:parse()
end

local function main(options)
  print("score  worst  slowest choice  space")

  local total = 0
  for _, path in ipairs(options.files) do
    local space = read_space(path)
    local sum, worst, slowest_choice = 0, 1, 0
    for seed = options.first_seed, options.first_seed + options.seeds - 1 do
      local score, seconds = search_once(space, options, seed)
      sum, worst, slowest_choice = sum + score, math.min(worst, score), math.max(slowest_choice, seconds)
    end

    print(("%.3f  %.3f  %11.1f ms  %s"):format(sum / options.seeds, worst, slowest_choice * MS_PER_SECOND, path))
    total = total + sum / options.seeds
  end
  print(("%.3f  as the mean"):format(total / #options.files))
end

local ok, err = pcall(main, parse_arguments())
if not ok then
  if not core.is_error(err) then error(err, 0) end
  io.stderr:write("score_search.lua: ", (err --[[@as opencl.Error]]).message, "\n")
  os.exit(2)
end
