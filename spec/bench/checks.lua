-- usage: clsh spec/bench/checks.lua [--columns bounds,races,build] [WORD...]
-- Prints what checks cost on the default device, as multiples of the plain build's time, on real kernels.
local argparse = require "argparse"
local cl = require "opencl"
local core = require "opencl.core"
local median = require "cldrive.internal.record.median"

local MAX_RUNS = 25

-- The build options of the columns that time launches.
local CHECKS = { bounds = { check_bounds = true }, races = { check_races = true }, counts = { counts = true } }

local parser = argparse("checks.lua", "Prints what checks cost, as multiples of the plain build's time.")
parser:argument("words", "Only kernels with one of these in their name, project or kind (straight, loop, barrier).")
  :args "*"
parser:option("--columns", "Any of bounds, races, counts and build, with commas.", "bounds,races,build")
parser:option("--clock", "device: the launch's event. host: from the call to the end of the wait. cpu: this "
  .. "process's CPU time, which is steadier for a CPU driver on a busy machine.", "device")
  :choices { "device", "host", "cpu" }
parser:option("--side", "A picture's side in pixels, a multiple of 256. By default 4096 on a GPU, and else 1024.")
  :convert(math.tointeger)
parser:option("--seconds", "How long to repeat each launch, after its first run.", "0.1"):convert(tonumber)
parser:option("--corpus", "Where the kernels were downloaded.", "build/downloads/corpus")
local settings = parser:parse()

local columns = {}
for column in settings.columns:gmatch("[^,]+") do
  if not CHECKS[column] and column ~= "build" then parser:error("there is no column " .. column) end
  columns[#columns + 1], columns[column] = column, true
end

local context = cl.create_some_context()
local queue = context:create_command_queue { profiling = true }
local side = settings.side or (queue.device.type == "gpu" and 4096 or 1024)

-- The makers of inputs. Floats are random in [0, 1), and the same on every run.
local new = {}

function new.buffer(type, count)
  return context:create_buffer(cl.array(type, count):generate "rand")
end

function new.image(order, width)
  local pixels = cl.array(order == "rgba" and "float4" or "float", width * width):generate "rand"
  return context:create_image_2d({ order, "float" }, width, width, { data = pixels })
end

function new.sampler()
  return context:create_sampler { normalized_coords = false, filter_mode = "linear" }
end

local function is_chosen(row)
  for _, word in ipairs(settings.words) do
    if row.name:find(word, 1, true) or word == row.set or word == row.kind then return true end
  end
  return #settings.words == 0
end

local function path_of(row)
  local folder = ("%s/%s/"):format(settings.corpus, row.set)
  if row.file then return folder .. row.file end

  local names = core.list_folder(folder)
  table.sort(names)
  for _, name in ipairs(names) do
    local source = core.read_source(folder .. name)
    if source:find("void%s+" .. row.name .. "%s*%(") and source:find(row.beside or "", 1, true) then
      return folder .. name
    end
  end
  error(("no file in %s has the kernel %s"):format(folder, row.name))
end

local function build(row, checks)
  local options = { options = "-w", defines = {} }
  for key, value in pairs(checks or {}) do options[key] = value end
  for key, value in pairs(row.defines or {}) do options.defines[key] = value end

  -- Under a new name, the kernel is in no cache.
  local name = row.name
  if columns.build then
    name = ("%s_%d"):format(row.name, math.random(1 << 30))
    options.defines[row.name] = name
  end
  return context:create_program_with_file(path_of(row)):build(options).kernels[name]
end

-- Launches a kernel and waits. It returns the nanoseconds on the chosen clock, and those on the host's.
local function time_launch(kernel, gsize, lsize)
  local started, cpu_started = core.clock(), os.clock()
  local event <close> = queue:enqueue_ndrange_kernel(kernel, gsize, { local_work_size = lsize })
  queue:finish()

  local host, cpu = (core.clock() - started) * 1e9, (os.clock() - cpu_started) * 1e9
  return ({ host = host, cpu = cpu, device = event.duration })[settings.clock], host
end

-- Returns a launch's median time, and the time to build. Some drivers finish building only in the first launch, so
-- the second is the time from the source to the end of that launch, less the time of a later launch.
local function measure(row, checks, gsize, lsize, args)
  local started = core.clock()
  local kernel = build(row, checks):set_args(table.unpack(args))
  assert(kernel.checked == (checks ~= nil), "unset CLOBJ_CHECK_BOUNDS and CLOBJ_CHECK_RACES")
  time_launch(kernel, gsize, lsize)
  local first = core.clock() - started

  local times, host_times, deadline = {}, {}, core.clock() + settings.seconds
  repeat
    local run = #times + 1
    times[run], host_times[run] = time_launch(kernel, gsize, lsize)
  until run == MAX_RUNS or core.clock() > deadline
  return median(times), first - median(host_times) / 1e9
end

-- Returns the plain build's time, and each column's multiple of the plain build.
local function measure_row(row)
  local gsize, lsize, args = row.launch(new, side // (row.shrink or 1))
  local plain, plain_build = measure(row, nil, gsize, lsize, args)

  local ratios = {}
  if columns.bounds or columns.build then
    local checked, checked_build = measure(row, CHECKS.bounds, gsize, lsize, args)
    ratios.bounds, ratios.build = checked / plain, checked_build / plain_build
  end
  for _, column in ipairs(columns) do
    ratios[column] = ratios[column] or measure(row, CHECKS[column], gsize, lsize, args) / plain
  end
  return plain, ratios
end

local function print_row(name, kind, plain, cell_of)
  io.write(("%-42s %-8s %10s"):format(name, kind, plain))
  for _, column in ipairs(columns) do io.write((" %8s"):format(cell_of(column))) end
  io.write("\n"):flush()
end

local function print_mean(label, results)
  if #results == 0 then return end
  print_row(("geometric mean of %d"):format(#results), label, "", function(column)
    local sum = 0
    for _, ratios in ipairs(results) do sum = sum + math.log(ratios[column]) end
    return ("%.2f"):format(math.exp(sum / #results))
  end)
end

-- The driver's first build is slower than the rest, and so is libclang's.
local warm_up = "kernel void f(global int *a) { *a = %d; }"
context:create_program_with_source(warm_up:format(columns.build and math.random(1 << 30) or 0))
  :build { check_bounds = true }.f(queue, 1, new.buffer("int", 1)):wait()

print_row(queue.device.name:sub(1, 42), "kind", "plain, us", tostring)
local results = { all = {}, straight = {}, loop = {}, barrier = {} }
for _, row in ipairs(dofile((arg[0]:gsub("checks%.lua$", "checked_kernels.lua")))) do
  local is_possible = not row.needs or queue.device:has_extension(row.needs)
  if is_chosen(row) and is_possible then
    local plain, ratios = measure_row(row)
    table.insert(results.all, ratios)
    table.insert(results[row.kind], ratios)
    print_row(row.set .. " " .. row.name, row.kind, ("%.1f"):format(plain / 1e3),
      function(column) return ("%.2f"):format(ratios[column]) end)
    collectgarbage()
  end
end

if #results.all == 0 then parser:error "no kernel matches" end
for _, kind in ipairs { "straight", "loop", "barrier", "all" } do print_mean(kind, results[kind]) end
