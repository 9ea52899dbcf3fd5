-- What a capture prints at its end.
local summary = {}

local TIME_UNITS = { { "s", 1e9 }, { "ms", 1e6 }, { "us", 1e3 }, { "ns", 1 } }
local SIZE_UNITS = { { "GiB", 1 << 30 }, { "MiB", 1 << 20 }, { "KiB", 1 << 10 }, { "bytes", 1 } }

---A number in the largest unit that it reaches, with a decimal point in every locale.
local function in_units(number, units)
  local chosen = units[#units]
  for position = #units, 1, -1 do
    if number >= units[position][2] then chosen = units[position] end
  end
  if chosen[2] == 1 then return ("%d %s"):format(number, chosen[1]) end
  return (("%.2f %s"):format(number / chosen[2], chosen[1]):gsub(",", "."))
end

---@param bytes integer
---@return string
function summary.size(bytes) return in_units(bytes, SIZE_UNITS) end

local function counted(count, singular, plural)
  return ("%d %s"):format(count, count == 1 and singular or plural or singular .. "s")
end

---@param kernels cldrive.CapturedKernel[]
---@param lines string[]
local function add_table(kernels, lines)
  local width = #"kernel"
  for _, kernel in ipairs(kernels) do width = math.max(width, #kernel.name) end
  local function add(name, ...)
    table.insert(lines, name .. (" "):rep(width - #name) .. ("%8s%10s%14s%10s"):format(...))
  end

  add("kernel", "builds", "launches", "device time", "captured")
  for _, kernel in ipairs(kernels) do
    local time = kernel.timed > 0 and in_units(kernel.device_ns, TIME_UNITS) or "-"
    if kernel.estimated > 0 then time = "~" .. time end
    add(kernel.name, kernel.builds, kernel.launches, time, kernel.captured)
  end
end

---The lines for stderr.
---@param result cldrive.CaptureResult
---@return string[]
function summary.lines(result)
  local lines = {}
  if result.kernels[1] then add_table(result.kernels, lines) end
  if result.file then
    table.insert(lines, ("%s took %s, and %s took %s on the device"):format(
      counted(result.builds, "build"), in_units(result.build_ns, TIME_UNITS),
      counted(result.transfers, "transfer"), in_units(result.transfer_ns, TIME_UNITS)))
  end

  for _, skipped in ipairs(result.skipped) do
    table.insert(lines, ("not captured: %s of %s: %s"):format(
      counted(skipped.launches, "launch", "launches"), skipped.kernel, skipped.reason))
  end
  table.move(result.notes, 1, #result.notes, #lines + 1, lines)

  if result.file then
    table.insert(lines, ("wrote %s to %s, with %s in all"):format(
      counted(result.records, "record"), result.file, summary.size(result.bytes)))
  end
  return lines
end

return summary
