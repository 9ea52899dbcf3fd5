-- The benchmark's work in our Lua API: TASK STYLE COUNT [FILE], as for plain.c.
local cl = require "opencl"
local core = require "opencl.core"

local ITEMS, BURST, REPEATS = 64, 1000, 5
local task, style, count, path = arg[1], arg[2], tonumber(arg[3]), arg[4]
local tasks = {}

local function start()
  local context = cl.create_some_context()
  return context, context:create_command_queue()
end

local function prepare_launches()
  local context, queue = start()
  local kernel = context:create_program_with_source(core.read_file(path)):build().saxpy
  local values = cl.array("float", ITEMS):generate("arange")
  return queue, kernel, context:create_buffer(values), context:create_buffer(values)
end

-- The seconds for each of `repeats` calls, after one that warms up.
local function time(repeats, action)
  action()
  local began = core.clock()
  for _ = 1, repeats do action() end
  return (core.clock() - began) / repeats
end

function tasks.launch()
  local queue, kernel, y, x = prepare_launches()
  return time(count // BURST, function()
    if style == "no-event" then
      for i = 1, BURST do kernel:enqueue_with_args(queue, ITEMS, y, x, i + 0.5, ITEMS) end
    else
      for i = 1, BURST do local _ = kernel:enqueue_with_args(queue, ITEMS, y, x, i + 0.5, ITEMS) end
    end
    queue:finish()
  end) / BURST
end

-- In the style "garbage" the figure is the bytes that a call allocates.
function tasks.set_args()
  local _, kernel, y, x = prepare_launches()
  if style == "garbage" then collectgarbage("stop") end
  kernel:set_args(y, x, 0, ITEMS)
  local began, kilobytes = core.clock(), collectgarbage("count")
  for i = 1, count do kernel:set_args(y, x, i + 0.5, ITEMS) end
  return (style == "garbage" and (collectgarbage("count") - kilobytes) * 1024 or core.clock() - began) / count
end

local function time_transfers(direction)
  local context, queue = start()
  local buffer = context:create_buffer(count)
  local host = style == "pinned" and context:create_pinned_array("uchar", count) or cl.array("uchar", count)
  queue:write(buffer, host:fill(1))
  return time(REPEATS, function()
    queue[direction](queue, buffer, host)
    queue:finish()
  end)
end

function tasks.write() return time_transfers("write") end
function tasks.read() return time_transfers("read") end

function tasks.random()
  local began = core.clock()
  cl.array("float", count):generate("rand")
  return core.clock() - began
end

function tasks.print()
  local values = cl.array("float", count):generate("rand")
  local sink <close> = assert(io.open("/dev/null", "w"))
  local began = core.clock()
  values:format(function(piece) sink:write(piece) end)
  return core.clock() - began
end

function tasks.device()
  local device = assert(cl.device())
  return ("%s\n%s\n%s, driver %s"):format(device.name, device.type, device.platform.name, device.driver_version)
end

print(tasks[task]())
