-- Reading records back. They come from files, so nothing in them is trusted.
local core = require "opencl.core"
local check = require "opencl.check"
local kinds = require "cldrive.internal.options.kinds"
local records = require "cldrive.internal.record"

local reader = {}

-- What a replay reads of a record. A string is for check.type, `{ shape }` is a list, and a key that
-- ends in "?" may be missing. Other keys are passed over, as later releases may add some.
local PLAN = {
  ["file?"] = "string", ["source?"] = "string", ["digest?"] = "string", build_options = "string",
  includes = { { file = "string", digest = "string" } },
  ["kernel?"] = "string", seed = "integer",
}
local LAUNCH = {
  kernel = "string", dimensions = "integer", gsize = { "integer" }, lsize = { "integer" },
  args = { {
    name = "string", kind = "string", ["type?"] = "string", ["count?"] = "integer", ["generator?"] = "string",
    ["limit?"] = "integer", ["values?"] = "table|Array", ["file?"] = "string", ["digest?"] = "string",
    ["shape?"] = { "integer" }, ["sampler?"] = { normalized = "boolean", addressing = "string", filter = "string" },
  } },
}
local RECORD = {
  outcome = "string", ["device?"] = "string", ["platform?"] = "string",
  ["options?"] = {}, plan = PLAN, ["args?"] = { { ["digest?"] = "string" } },
}

local function conform(value, shape, path)
  if type(shape) == "string" then return check.type(value, shape, path) end
  check.type(value, "table", path)
  for position = 1, shape[1] and #value or 0 do
    value[position] = conform(value[position], shape[1], ("%s[%d]"):format(path, position))
  end
  for _, rule in ipairs(shape[1] and {} or check.keys(shape)) do
    local key, optional = rule:match("^(.-)(%??)$")
    local where = path == "the record" and key or path .. "." .. key
    if value[key] ~= nil or optional == "" then value[key] = conform(value[key], shape[rule], where) end
  end
  return value
end

local function check_launch(plan)
  conform(plan, LAUNCH, "plan")
  for _, key in ipairs { "gsize", "lsize" } do
    if #kinds.sizes.check(plan[key], "plan." .. key) ~= 3 then check.fail("value", "plan.%s needs three sizes", key) end
  end
  kinds.integer.check(plan.dimensions, "plan.dimensions", { min = 1, max = 3 })
  for position, recipe in ipairs(plan.args) do
    local where = ("plan.args[%d]"):format(position)
    if recipe.kind == "sampler" then
      check.type(recipe.sampler, "table", where .. ".sampler")
    else
      kinds.integer.check(recipe.count, where .. ".count", { max = 1 << 48 })
    end
    if recipe.kind == "image" then kinds.sizes.check(recipe.shape, where .. ".shape") end
  end
end

---Checks a record, and returns a copy that is fit to replay.
---@param record any
---@return cldrive.Record
function reader.check(record)
  local format = math.tointeger(check.type(record, "table", "the record").format or false)
  if not format then
    check.fail("value", "this is no record of a run, as it has no \"format\"")
  elseif format ~= records.FORMAT then
    check.fail("value", "the record has format %d, but this version of cldrive reads format %d", format, records.FORMAT)
  end
  record = conform(require("cldrive.internal.plan").copy(record), RECORD, "the record")
  local plan = record.plan
  if not plan.file and not plan.source then check.fail("value", "the plan has neither a file nor a source") end
  if plan.args ~= nil then check_launch(plan) end
  return record
end

local function decode(text, where)
  local ok, record = pcall(function() return reader.check(core.json_decode(text)) end)
  if ok then return record end
  if not core.is_error(record) then error(record, 0) end
  check.fail("value", "%s: %s", where, record.message)
end

---Reads records that each begin a line, however they are laid out: jq spreads one over many.
---@param text string
---@param name string What messages call it.
---@return cldrive.Record[]
function reader.read(text, name)
  text = text:gsub("^\239\187\191", "")
  if not text:find("%S") then check.fail("value", "%s is empty", name) end
  if text:find("^instance,") then check.fail("value", "%s is CSV, which has no plans; a replay needs JSON", name) end
  local list, start, line = {}, 1, 1
  while start <= #text do
    local stop = text:find("\n{", text:find("%S", start), true) or #text
    local piece = text:sub(start, stop)
    list[#list + 1] = decode(piece, start == 1 and stop == #text and name or name .. ":" .. line)
    start, line = stop + 1, line + select(2, piece:gsub("\n", ""))
  end
  return list
end

return reader
