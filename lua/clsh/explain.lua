-- The prompt's `explain`. It builds the kernel's source again with counting, and runs that on the user's arguments.
local check = require "opencl.check"
local core = require "opencl.core"
local peaks = require "cldrive.internal.explain.peaks"
local performance = require "cldrive.internal.explain.performance"
local report = require "cldrive.internal.explain.report"
local session = require "clsh.session"
local snapshot = require "clsh.snapshot"
local sources = require "cldrive.internal.explain.sources"
local time_kernel = require "clsh.time_kernel"

local RUNS = 5

-- What the report calls a source that has no name.
local UNNAMED = "<source>"

---The counting build of each program that has been explained, and what it was built from.
---@type table<opencl.Program, { text: string, options: string, limit: integer?, program: opencl.Program }>
local counting_builds = setmetatable({}, { __mode = "k" })

---@param kernel opencl.Kernel
---@param unit opencl.Unit
---@param name string
---@return opencl.Kernel
local function counting_kernel(kernel, unit, name)
  local build = counting_builds[kernel.program]
  local limit = core.max_iterations_of(kernel)
  if not build or build.text ~= unit.text or build.options ~= unit.options or build.limit ~= limit then
    local program = kernel.context:create_program_with_source(unit.text, { name = name })
    program:build { options = unit.options, counts = true, max_iterations = limit }
    build = { text = unit.text, options = unit.options, limit = limit, program = program }
    counting_builds[kernel.program] = build
  end
  return build.program:create_kernel(kernel.name)
end

---@param sizes integer|integer[]|nil
---@return integer[]?
local function as_list(sizes)
  if type(sizes) == "number" then return { math.tointeger(sizes) } end
  if sizes == nil then return nil end

  local list = {}
  for axis, size in ipairs(sizes --[[@as integer[] ]]) do list[axis] = math.tointeger(size) end
  return list
end

---@param device opencl.Device
---@return cldrive.DeviceFacts
local function facts_of(device)
  return { name = device.name, platform = device.platform.name, type = device.type, simulator = device.is_simulator,
    driver_version = device.driver_version, compute_units = device.max_compute_units }
end

---The peaks are measured in a worker, as for the command, so that both use the same ones. A worker has no
---sub-devices, so for one of those they are the whole device's.
---@param device opencl.Device
---@return cldrive.Peaks?
local function peaks_of(device)
  while device.parent_device do device = device.parent_device --[[@as opencl.Device]] end
  local found, note = peaks.of(facts_of(device), { device = session.name_for_worker(device) })
  if note then core.write("messages", note .. "\n") end
  return found
end

---@param kernel opencl.Kernel
---@param gsize integer|integer[]
---@param ... any
---@return cldrive.Explanation
return function(kernel, gsize, ...)
  check.type(kernel, "Kernel", "the kernel")
  local unit, name, text = core.unit_of(kernel)
  name = name or UNNAMED
  local counting <close> = counting_kernel(kernel, unit, name)

  local args = table.pack(...)
  local queue <close> = time_kernel.queue_for(kernel)
  local inputs <close> = snapshot.take(queue, counting, args)
  time_kernel.once(queue, counting, gsize, args)
  local counts = counting:counts()
  counts.comparisons, counts.local_ranges = nil, nil

  -- The counting run has checked these very inputs, so the plain build is safe on them.
  local runs = time_kernel.plain(queue, kernel, gsize, args, { inputs = inputs, min_runs = 1, max_runs = RUNS })
  local kernel_ns = {}
  for position, seconds in ipairs(runs.seconds) do kernel_ns[position] = math.floor(seconds * 1e9 + 0.5) end

  local parameters = {}
  for position, parameter in ipairs(kernel.args) do
    parameters[position] = { space = parameter.address_qualifier, type = parameter.type_name }
  end
  local options = args[kernel.num_args + 1] or {}
  local explanation = { kernel = kernel.name, device = queue.device.name, gsize = as_list(gsize),
    lsize = as_list(options.local_work_size), counts = counts }

  local observation = { counts = counts, kernel_ns = kernel_ns, gsize = explanation.gsize, lsize = explanation.lsize,
    parameters = parameters, device = facts_of(queue.device), host_clock = runs.host_clock }
  explanation.performance = performance.of(observation, function() return peaks_of(queue.device) end)
  return report.attach(explanation, sources.of(name, text, unit))
end
