-- Reads records back for a replay. They come from files, so every key that a replay uses is checked.
local core = require "opencl.core"
local build_options = require "opencl.build_options"
local check = require "opencl.check"
local kinds = require "cldrive.internal.options.kinds"
local plans = require "cldrive.internal.plan"
local records = require "cldrive.internal.record"
local schema = require "cldrive.internal.record.schema"

local reader = {}

local BYTE_ORDER_MARK = "\239\187\191"
local MAX_ELEMENTS = 1 << 48

-- What messages call the top level of a record.
local ROOT = "the record"

-- The schemas of the parts of a record that a replay reads.
local PLAN = {
  ["file?"] = "string", ["source?"] = "string", ["digest?"] = "string", build_options = "string",
  includes = { { file = "string", digest = "string" } },
  ["kernel?"] = "string", seed = "integer", ["include_dirs?"] = { "string" },
  ["program?"] = {
    ["binary?"] = "string", ["il?"] = "string", ["digest?"] = "string", ["link_options?"] = "string",
    ["units?"] = { { file = "string", build_options = "string", ["include_dirs?"] = { "string" } } },
  },
}
local LAUNCH = {
  kernel = "string", dimensions = "integer", gsize = { "integer" }, lsize = { "integer" },
  ["offset?"] = { "integer" }, ["auto_lsize?"] = "boolean", ["fixed?"] = {},
  args = { {
    name = "string", kind = "string", ["type?"] = "string", ["count?"] = "integer", ["generator?"] = "string",
    ["limit?"] = "integer", ["values?"] = "table|Array", ["file?"] = "string", ["digest?"] = "string",
    ["shape?"] = { "integer" }, ["sampler?"] = { normalized = "boolean", addressing = "string", filter = "string" },
    ["same_as?"] = "string", ["origin?"] = "integer", ["format?"] = { order = "string", type = "string" },
  } },
}
local RECORD = {
  outcome = "string", ["device?"] = "string", ["platform?"] = "string",
  ["options?"] = {}, plan = PLAN, ["args?"] = { { ["digest?"] = "string" } },
}

---Checks the sizes and the recipes of a plan that has a launch.
---@param plan cldrive.Plan
local function check_launch(plan)
  schema.check(plan, LAUNCH, "plan")
  for _, key in ipairs { "gsize", "lsize" } do
    if #kinds.sizes.check(plan[key], "plan." .. key) ~= 3 then check.fail("value", "plan.%s needs three sizes", key) end
  end
  kinds.integer.check(plan.dimensions, "plan.dimensions", { min = 1, max = 3 })
  if plan.offset and #kinds.offsets.check(plan.offset, "plan.offset") ~= 3 then
    check.fail("value", "plan.offset needs three numbers")
  end

  for position, recipe in ipairs(plan.args) do
    local where = ("plan.args[%d]"):format(position)
    if recipe.kind == "sampler" then
      check.type(recipe.sampler, "table", where .. ".sampler")
    else
      kinds.integer.check(recipe.count, where .. ".count", { max = MAX_ELEMENTS })
    end
    if recipe.kind == "image" then kinds.sizes.check(recipe.shape, where .. ".shape") end
    if recipe.format and recipe.kind ~= "image" then check.fail("value", "%s has a format, but is no image", where) end
    if recipe.origin then
      check.type(recipe.same_as, "string", where .. ".same_as")
      kinds.integer.check(recipe.origin, where .. ".origin", { max = MAX_ELEMENTS })
    end
  end
end

---Checks a record, and returns a copy that can be replayed.
---@param record any
---@return cldrive.Record
function reader.check(record)
  local format = math.tointeger(check.type(record, "table", ROOT).format or false)
  if not format then
    check.fail("value", "this is no record of a run, as it has no \"format\"")
  elseif format ~= records.FORMAT then
    check.fail("value", "the record has format %d, but this version of cldrive reads format %d", format, records.FORMAT)
  end

  record = schema.check(plans.copy(record), RECORD, ROOT)
  local plan = record.plan
  if not plan.file and not plan.source then check.fail("value", "the plan has neither a file nor a source") end
  if plan.args ~= nil then check_launch(plan) end
  return record
end

---Makes the paths of a captured record, which start from its own folder, start from the current one.
---Those of any other record do so already.
---@param record cldrive.Record One that has been checked. It is changed.
---@param folder string With its final slash; empty for the current one.
function reader.locate_files(record, folder)
  if not record.captured then return end
  local function locate(path)
    if not path or path:find("^/") then return path end
    return folder .. path
  end

  local plan, program = record.plan, record.plan.program or {}
  program.binary, program.il = locate(program.binary), locate(program.il)
  for _, recipe in ipairs(plan.args or {}) do recipe.file = locate(recipe.file) end
  for _, include in ipairs(plan.includes or {}) do include.file = locate(include.file) end

  for _, unit in ipairs { plan, table.unpack(program.units or {}) } do
    local folders = {}
    for position, path in ipairs(unit.include_dirs or {}) do folders[position] = locate(path) end
    unit.file, unit.include_dirs = locate(unit.file), nil
    unit.build_options = build_options.join { include_dirs = folders, options = unit.build_options }
  end
end

---Decodes and checks one record.
---@param text string
---@param where string The file, or the file and line, that an error begins with.
local function decode(text, where)
  local ok, record = pcall(function() return reader.check(core.json_decode(text)) end)
  if ok then return record end
  if not core.is_error(record) then error(record, 0) end
  check.fail("value", "%s: %s", where, record.message)
end

---Reads all the records in a text. Each begins with `{` at the start of a line, and may take many lines, as from jq.
---@param text string
---@param name string What messages call it.
---@return cldrive.Record[]
function reader.read(text, name)
  text = text:gsub("^" .. BYTE_ORDER_MARK, "")
  if not text:find("%S") then check.fail("value", "%s is empty", name) end
  if text:find("^instance,") then check.fail("value", "%s is CSV, which has no plans; a replay needs JSON", name) end

  local list, start, line = {}, 1, 1
  while start <= #text do
    local stop = text:find("\n{", text:find("%S", start), true) or #text
    local piece = text:sub(start, stop)
    local is_only_record = start == 1 and stop == #text
    table.insert(list, decode(piece, is_only_record and name or name .. ":" .. line))

    local _, newlines = piece:gsub("\n", "")
    start, line = stop + 1, line + newlines
  end
  return list
end

return reader
