-- What is compared between variants: their buffers and images, or the values that `verify` computes from those.
local core = require "opencl.core"
local check = require "opencl.check"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local formula = require "cldrive.internal.tune.formula"
local merge = require("cldrive.internal.options").merge
local mismatch = require "cldrive.internal.record.mismatch"
local numbers = require "cldrive.internal.tune.numbers"

local outputs = {}

-- What the message of a mismatch calls the two runs.
local LABELS = { "the reference", "this variant" }

---One thing to compare. A scalar argument, a sampler and a null pointer have an item without `values`.
---@class cldrive.OutputItem
---@field name string
---@field values? opencl.Array
---@field digest? string
---@field changed? integer For an argument: how many elements the kernel changed.
---@field is_number? boolean True if it is one number from `verify`.

---@class cldrive.Outputs
---@field items cldrive.OutputItem[]
---@field digest string It is the same for outputs that are exactly the same.

---Returns a variant's outputs, or nil and a message if `verify` says that they are wrong. Raises if `verify` fails.
---@alias cldrive.ReadOutputs
---| fun(record: cldrive.Record, other_names?: table<integer, string>): cldrive.Outputs?, string?

---@param items cldrive.OutputItem[]
---@return cldrive.Outputs
local function from_items(items)
  local digests = {}
  for position, item in ipairs(items) do digests[position] = item.digest or "" end
  return { items = items, digest = fingerprint.of(digests) }
end

---Returns the buffers and images of a record. If that has no values any more, only the digests are of use.
---@param record cldrive.Record
---@return cldrive.Outputs
function outputs.of_arguments(record)
  local items = {}
  for _, arg in ipairs(record.args) do
    if arg.digest and arg.space ~= "private" then
      table.insert(items, { name = arg.name, values = arg.values, digest = arg.digest, changed = arg.changed })
    elseif arg.space ~= "local" then
      table.insert(items, { name = arg.name })
    end
  end
  return from_items(items)
end

---Returns the arguments after a run by their names: an Array for a buffer or an image, and otherwise the value.
local function arguments_by_name(record, other_names)
  local values = {}
  for position, arg in ipairs(record.args) do
    if arg.digest then
      values[arg.name] = arg.space == "private" and arg.values[1] or arg.values
      if other_names and other_names[position] then values[other_names[position]] = values[arg.name] end
    end
  end
  return values
end

---The type for the floats that `verify` returns. Lua's are doubles, but `ulp` should count steps of the kernel's type.
local function float_type(record, settings)
  if not settings.ulp then return "double" end
  for _, arg in ipairs(record.args) do
    if (arg.changed or 0) > 0 and arg.type:find("^double") then return "double" end
  end
  return "float"
end

---Turns one result of `verify` into an array.
local function to_array(value, float_name)
  if check.class_of(value) == "Array" then return value end
  if type(value) == "string" then return core.array("uchar", value) end
  if value == true then value = 1 end

  local list = formula.flatten(value)
  for _, number in ipairs(list) do
    if math.type(number) == "float" then return core.array(float_name, list) end
  end
  return core.array("long", list)
end

---@param results { n: integer } What `verify` has returned.
---@param label string What messages call `verify`.
---@param float_name string
---@return cldrive.Outputs?
---@return string?
local function from_results(results, label, float_name)
  local items = {}
  for position = 1, math.max(results.n, 1) do
    local value = results[position]
    local name = results.n > 1 and ("value %d of %s"):format(position, label) or label
    if value == nil then check.fail("value", "%s is nil; it must be something to compare, or true or false", name) end
    if value == false then return nil, name .. " is false" end

    local array = to_array(value, float_name)
    items[position] = { name = name, values = array, digest = array:digest(), is_number = type(value) == "number" }
  end
  return from_items(items)
end

---Whether the user has chosen the kernel or the parameters whose results are right.
---@param settings cldrive.TuneOptions
---@return boolean
function outputs.has_reference(settings)
  return (settings.reference or settings.reference_kernel or settings.reference_params or settings.reference_gsize
    or settings.reference_lsize) ~= nil
end

---Whether variants are compared with each other. Known answers make that needless, unless the user asks for it too.
---@param settings cldrive.TuneOptions
---@return boolean
function outputs.are_compared(settings)
  if settings.verify then return settings.verify ~= "none" end
  return settings.expect == nil or outputs.has_reference(settings)
end

---@param settings cldrive.TuneOptions
---@param constants table<string, number> The macros that an expression may use besides the parameters.
---@return cldrive.ReadOutputs
function outputs.reader(settings, constants)
  local verify = settings.verify
  if not outputs.are_compared(settings) then return function() return from_items {} end end
  if not verify then return outputs.of_arguments end

  local compiled = type(verify) == "string" and formula.compile(verify, "--verify")
  return function(record, other_names)
    local values = arguments_by_name(record, other_names)
    if not compiled then
      local results = table.pack(verify(values, merge(record.params)))
      return from_results(results, "verify()", float_type(record, settings))
    end

    local names = merge(constants, formula.parameters(record.params), { outputs = values }, values)
    return from_results(table.pack(compiled(names)), verify --[[@as string]], float_type(record, settings))
  end
end

---Returns a record's outputs. If `verify` rejects them or fails on them, this makes the record a `MISMATCH`.
---@param read cldrive.ReadOutputs
---@param record cldrive.Record
---@param other_names? table<integer, string>
---@return cldrive.Outputs?
---@return opencl.Error? error If `verify` has failed.
function outputs.read_or_reject(read, record, other_names)
  local ok, found, rejection = pcall(read, record, other_names)
  if ok and found then return found end
  if ok then
    record.outcome, record.message = "MISMATCH", rejection --[[@as string]]
    return nil
  end

  check.raise_if_interrupted(found)
  if not core.is_error(found) then error(found, 0) end
  local err = found --[[@as opencl.Error]]
  record.outcome, record.message = "MISMATCH", err.message
  return nil, err
end

---Whether NaN and infinities are most of a result, or NaN is most of the part that the kernel wrote. Infinities in
---the other part may be inputs, such as the distances of a graph's nodes.
---@param item cldrive.OutputItem
local function is_mostly_not_finite(item)
  local nan, infinite = numbers.shares_not_finite(item.values)
  local written = item.changed and item.changed / #item.values or 1
  return nan + infinite > 0.5 or nan > written / 2
end

---Returns the name of a result that is mostly NaN and infinities. Wrong variants would agree with those too.
---@param found cldrive.Outputs
---@return string?
function outputs.find_not_finite(found)
  for _, item in ipairs(found.items) do
    if item.values and item.changed ~= 0 and is_mostly_not_finite(item) then return item.name end
  end
  return nil
end

---Returns a copy that stays valid when the record's arrays are released.
---@param original cldrive.Outputs
---@return cldrive.Outputs
function outputs.copy(original)
  local items = {}
  for position, item in ipairs(original.items) do
    items[position] = merge(item, { values = item.values and item.values:copy() })
  end
  return { items = items, digest = original.digest }
end

---Frees the arrays of a copy.
---@param copy cldrive.Outputs
function outputs.release(copy)
  for _, item in ipairs(copy.items) do
    if item.values then item.values:release() end
  end
end

local function compare_arrays(name, first, second, tolerances)
  first, second = numbers.in_common_type(first, second)
  ---@type table As much of a record's argument as a comparison needs.
  local arg = { name = name, values = first, count = #first }
  return mismatch.find(arg, second, tolerances, LABELS)
end

---Whether two buffers differ only in padding at their ends, which neither kernel has written.
local function differ_in_padding(first, second, tolerances)
  if not first.changed or first.changed ~= second.changed then return false end
  if first.values.type.numbers ~= second.values.type.numbers then return false end

  local length = math.min(#first.values, #second.values)
  return not compare_arrays(first.name, first.values:slice(1, length), second.values:slice(1, length), tolerances)
end

local function describe_lengths(first, second)
  local message = ("%s has %d numbers in %s and %d in %s"):format(
    first.name, numbers.count(first.values), LABELS[1], numbers.count(second.values), LABELS[2])
  if first.changed then
    message = ("%s; say what must agree, as with --verify 'sum(%s)'"):format(message, first.name)
  end
  return { name = first.name, message = message }
end

---@param first cldrive.OutputItem
---@param second cldrive.OutputItem
---@param tolerances cldrive.Tolerances
---@return cldrive.Mismatch?
local function compare_items(first, second, tolerances)
  if not first.values or not second.values then return nil end
  if first.digest == second.digest and first.values.type == second.values.type then return nil end

  -- A buffer that neither kernel has changed is an input, and inputs may differ with the parameters.
  if first.changed == 0 and second.changed == 0 then return nil end

  if numbers.count(first.values) ~= numbers.count(second.values) then
    if differ_in_padding(first, second, tolerances) then return nil end
    return describe_lengths(first, second)
  end

  local found = compare_arrays(first.name, first.values, second.values, tolerances)
  if found and first.is_number then
    found.message = ("%s is %s in %s and %s in %s"):format(
      first.name, core.format_number(first.values[1]), LABELS[1], second.values:format():sub(2, -2), LABELS[2])
  end
  return found
end

---Returns an entry for each item in which a variant disagrees with the reference beyond the tolerances.
---@param reference cldrive.Outputs
---@param other cldrive.Outputs
---@param tolerances cldrive.Tolerances
---@return cldrive.Mismatch[]
function outputs.compare(reference, other, tolerances)
  if #reference.items ~= #other.items then
    local message = "there are %d values to compare in %s and %d in %s"
    return { { name = "", message = message:format(#reference.items, LABELS[1], #other.items, LABELS[2]) } }
  end

  local mismatches = {}
  for position, item in ipairs(reference.items) do
    mismatches[#mismatches + 1] = compare_items(item, other.items[position], tolerances)
  end
  return mismatches
end

return outputs
