-- Writes the spool's trace in Chrome's trace format, which Perfetto opens. Each queue is a track of its process.
--
-- A line of the spool's trace is "PID QUEUE NAME ENQUEUED QUEUED START END". NAME is a kernel's key or a word such as
-- "read". ENQUEUED is on the host's clock, and the last three are on the device's, all in nanoseconds.
local core = require "opencl.core"

local trace = {}

local LINE = "^(%d+) (%x+) (%w+) (%d+) (%-?%d+) (%-?%d+) (%-?%d+)\n"
local NS_PER_US = 1000
local EVENTS_PER_WRITE = 1024
-- In place of a queue, for builds.
local HOST = "0"

---@class cldrive.TraceTrack
---@field pid integer
---@field title string
---@field commands { name: string, enqueued: integer, queued: integer, start: integer, duration: integer }[]

local function to_integer(digits) return math.tointeger(tonumber(digits or "")) end

---Returns nothing for a line that was cut short.
---@return table? command
---@return integer? pid
---@return string? queue
local function parse_line(line)
  local pid, queue, name, enqueued, queued, start, stop = line:match(LINE)
  pid, enqueued, queued = to_integer(pid), to_integer(enqueued), to_integer(queued)
  start, stop = to_integer(start), to_integer(stop)
  if not (pid and enqueued and queued and start and stop) or stop - start < 0 then return nil end
  return { name = name, enqueued = enqueued, queued = queued, start = start, duration = stop - start }, pid, queue
end

---@param path string
---@return cldrive.TraceTrack[]
local function read_tracks(path)
  local tracks, by_key, queue_counts = {}, {}, {}
  local file <close> = core.open_file(path, "r")
  for line in function() return file:line() end do
    local command, pid, queue = parse_line(line)
    if command then
      ---@cast pid -nil
      local key = pid .. " " .. queue
      if not by_key[key] then
        if queue ~= HOST then queue_counts[pid] = (queue_counts[pid] or 0) + 1 end
        by_key[key] = { pid = pid, title = queue == HOST and "builds" or "queue " .. queue_counts[pid], commands = {} }
        table.insert(tracks, by_key[key])
      end
      table.insert(by_key[key].commands, command)
    end
  end
  return tracks
end

---Moves a track's commands to the host's clock, and sorts them. The device queued each one just after the host's time
---was read, so the largest difference between the two is the closest to that between the clocks.
---@param commands table[]
local function move_to_host_clock(commands)
  local difference, clock_runs = math.mininteger, false
  for _, command in ipairs(commands) do
    difference = math.max(difference, command.enqueued - command.queued)
    clock_runs = clock_runs or command.queued ~= commands[1].queued
  end

  for _, command in ipairs(commands) do
    command.start = command.start + (clock_runs and difference or command.enqueued - command.queued)
  end
  table.sort(commands, function(a, b) return a.start < b.start end)
end

local function microseconds(ns) return ("%d.%03d"):format(ns // NS_PER_US, ns % NS_PER_US) end

---Calls `add` with each event of a track. Perfetto cannot show commands that overlap on one thread, as those of an
---out-of-order queue do, so each goes to the first lane that is free.
---@param track cldrive.TraceTrack
---@param context { kernels: table<string, table>, epoch: integer, threads: integer }
---@param add fun(event: string)
local function write_track(track, context, add)
  local lanes = {}
  for _, command in ipairs(track.commands) do
    local number = 1
    while lanes[number] and lanes[number].free_at > command.start do number = number + 1 end
    if not lanes[number] then
      context.threads = context.threads + 1
      lanes[number] = { tid = context.threads }
      add(core.json_encode { name = "thread_name", ph = "M", pid = track.pid, tid = context.threads,
        args = { name = track.title } })
    end
    lanes[number].free_at = command.start + command.duration

    local kernel, category = context.kernels[command.name], "transfer"
    if kernel then category = "kernel" end
    if command.name == "build" then category = "build" end
    add(('{"name":%s,"cat":"%s","ph":"X","ts":%s,"dur":%s,"pid":%d,"tid":%d}'):format(
      core.json_encode(kernel and kernel.name or command.name), category, microseconds(command.start - context.epoch),
      microseconds(command.duration), track.pid, lanes[number].tid))
  end
end

---@param spool cldrive.Spool
---@param kernels table<string, table> From `Spool:kernels`.
---@param path string
function trace.write(spool, kernels, path)
  local tracks = read_tracks(spool.path .. "/trace")
  local context = { kernels = kernels, epoch = math.maxinteger, threads = 0 }
  for _, track in ipairs(tracks) do
    move_to_host_clock(track.commands)
    context.epoch = math.min(context.epoch, track.commands[1].start)
  end

  local file <close> = core.open_file(path, "w")
  local pieces, separator = { '{"displayTimeUnit":"ns","traceEvents":[' }, "\n"
  local function add(event)
    table.insert(pieces, separator .. event)
    separator = ",\n"
    if #pieces < EVENTS_PER_WRITE then return end
    file:write(table.concat(pieces))
    pieces = {}
  end

  for _, track in ipairs(tracks) do write_track(track, context, add) end
  file:write(table.concat(pieces), "\n]}\n")
end

return trace
