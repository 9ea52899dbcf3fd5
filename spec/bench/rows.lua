-- What is measured. A row's contestants take turns, and each turn gives one figure. The first is
-- ours. A contestant may set a target for ours over its own figure: `most` or `least`. Its function `enter`, if
-- it has one, is called before the first turn of any row.
local core = require "opencl.core"

local MB, GB = 1000000, 1000000000
local ITEMS, LAUNCHES, TRANSFER_BYTES, RANDOM_FLOATS = 64, 20000, 256 << 20, 1 << 26
-- A launch's time varies by more from one process to the next than the target allows.
local LAUNCH_ROUNDS = 61
local RIGHT_RESULT = "y: %[0 65 130 [%d ]* 4095%]"

return function(arena, jobs)
  local cldrive, product, plain, peer, kernel = arena.cldrive, arena.product, arena.plain, arena.peer, arena.kernel

  -- Each of these makes a turn.
  local function reported(...)
    local words = { ... }
    return function() return arena:figure(words) end
  end
  local function rate(bytes, turn)
    return function() return bytes / turn() end
  end
  local function command(words, path)
    return function() return arena:time_checked({ words, path or arena:new_kernel() }, RIGHT_RESULT, 1) end
  end
  local function batch(count, job_count)
    return function()
      local words = { cldrive, "batch", "-j", job_count, arena:new_kernels(count) }
      return count / arena:time_checked(words, '"outcome": ?"PASS"', count)
    end
  end
  local function spread(words, count, each)
    return function() return count / arena:time_checked(arena:spread(words, count, each, jobs), RIGHT_RESULT, count) end
  end
  local function measured(what, divisor, words)
    return function() return arena:measure(what, words) / divisor end
  end

  local function transfer_row(name, title)
    local function turn(who, style) return rate(TRANSFER_BYTES, reported(who, name, style, TRANSFER_BYTES)) end
    return {
      name = name, title = title, unit = "GB/s",
      { "ours, pinned", turn(product, "pinned") },
      { "C, pinned", turn(plain, "pinned"), least = 0.9 },
      { "PyOpenCL, pinned", turn(peer, "pinned") },
      { "ours, pageable", turn(product, "pageable") },
      { "C, pageable", turn(plain, "pageable") },
      { "PyOpenCL, pageable", turn(peer, "pageable") },
    }
  end

  -- The C program's launches, with and without the layer of `cldrive capture`.
  local function capture_row(name, title, style)
    local application = { plain, "launch", style, LAUNCHES, kernel }
    local function captured()
      return arena:figure { cldrive, "capture", "-o", arena:new_path(), "--launch", "none", "--", application }
    end
    return {
      name = name, title = title, unit = "us", rounds = LAUNCH_ROUNDS,
      { "C, under cldrive capture", captured },
      { "C", reported(application), most = 1.3 },
    }
  end

  -- Commands that drive two buffers of floats, with that many bytes in all.
  local function large(bytes, ...) return { cldrive, kernel, "-s", bytes // 8, "-g", bytes // 8, ... } end
  local function large_by(who) return { who, "drive", "raw", GB // 8, kernel } end

  local plain_drive, peer_drive = { plain, "drive", "text", ITEMS }, { peer, "drive", "text", ITEMS }
  local binary = arena.path .. "/saxpy.bin"

  return {
    {
      name = "launch", title = "A launch with 4 arguments, one changing", unit = "us", rounds = LAUNCH_ROUNDS,
      { "ours", reported(product, "launch", "no-event", LAUNCHES, kernel) },
      { "C", reported(plain, "launch", "event", LAUNCHES, kernel), most = 1.1 },
      { "C, setting only that one", reported(plain, "launch", "one-arg", LAUNCHES, kernel) },
      { "PyOpenCL at its best", reported(peer, "launch", "best", LAUNCHES, kernel), most = 1 },
      { "PyOpenCL as usual", reported(peer, "launch", "usual", LAUNCHES // 10, kernel) },
    },
    {
      name = "no-event", title = "The same where C makes no event either", unit = "us", rounds = LAUNCH_ROUNDS,
      { "ours", reported(product, "launch", "no-event", LAUNCHES, kernel) },
      { "C", reported(plain, "launch", "no-event", LAUNCHES, kernel), most = 1.1 },
    },
    {
      name = "event", title = "The same where Lua takes the event too", unit = "us", rounds = LAUNCH_ROUNDS,
      { "ours", reported(product, "launch", "event", LAUNCHES, kernel) },
      { "C", reported(plain, "launch", "event", LAUNCHES, kernel), most = 1.1 },
    },
    capture_row("capture", "A launch that cldrive capture only counts", "event"),
    capture_row("capture-no-event", "The same without an event", "no-event"),
    {
      name = "set_args", title = "Setting those arguments alone", unit = "ns",
      { "ours", reported(product, "set_args", "time", 1000000, kernel) },
      { "C", reported(plain, "set_args", "time", 1000000, kernel), most = 3 },
      { "PyOpenCL at its best", reported(peer, "set_args", "best", 100000, kernel), most = 1 },
      { "PyOpenCL as usual", reported(peer, "set_args", "usual", 5000, kernel) },
    },
    {
      name = "garbage", title = "What setting them allocates in Lua", unit = "bytes", rounds = 1, most = 0,
      { "ours", reported(product, "set_args", "garbage", 100000, kernel) },
    },
    {
      name = "seen", title = "The whole command, kernel seen before", unit = "ms", warm_ups = 3, rounds = 11,
      prepare = function() arena:run { plain, "binary", "text", ITEMS, kernel, binary } end,
      { "ours", command(cldrive, kernel) },
      { "C from source", command(plain_drive, kernel), most = 1 },
      { "C from a binary", command(plain_drive, binary) },
      { "PyOpenCL", command(peer_drive, kernel), most = 1 / 3 },
    },
    {
      name = "new", title = "The whole command, new kernel", unit = "ms", warm_ups = 1,
      { "ours", command(cldrive) },
      { "C", command(plain_drive), most = 1.15 },
      { "PyOpenCL", command(peer_drive), most = 1 },
    },
    {
      name = "batch", title = ("%d new kernels, %d at a time"):format(20 * jobs, jobs), unit = "kernels/s", rounds = 3,
      { "ours", batch(20 * jobs, jobs) },
      { "C, a process for each", spread(plain_drive, 4 * jobs, 1), least = 2.5 },
      { "cldrive, a process for each", spread(cldrive, 4 * jobs, 1), least = 2.5 },
      { "PyOpenCL, a process for each job", spread(peer_drive, 20 * jobs, 20), least = 1 },
    },
    {
      name = "scaling", title = ("New kernels, 20 to a job, on %d cores"):format(core.processors()),
      unit = "kernels/s", rounds = 3,
      { ("ours, %d jobs"):format(jobs), batch(20 * jobs, jobs) },
      { "ours, one job", batch(20, 1), least = jobs >= 16 and 10 or nil },
    },
    transfer_row("write", "256 MiB to the device"),
    transfer_row("read", "256 MiB from the device"),
    {
      name = "random", title = "A new array of 2^26 random floats", unit = "GB/s",
      { "ours", rate(4 * RANDOM_FLOATS, reported(product, "random", "plain", RANDOM_FLOATS)) },
      { "C, xorshift", rate(4 * RANDOM_FLOATS, reported(plain, "random", "plain", RANDOM_FLOATS)) },
      { "numpy at its best", rate(4 * RANDOM_FLOATS, reported(peer, "random", "best", RANDOM_FLOATS)), least = 3 },
      { "numpy as usual", rate(4 * RANDOM_FLOATS, reported(peer, "random", "usual", RANDOM_FLOATS)), least = 3 },
    },
    {
      name = "print", title = "Printing a million random floats", unit = "ms", rounds = 3,
      { "ours", reported(product, "print", "plain", 1000000) },
      { "C, fprintf", reported(plain, "print", "plain", 1000000) },
      { "numpy at its best", reported(peer, "print", "best", 1000000), most = 1 / 5 },
      { "numpy as usual", reported(peer, "print", "usual", 1000000), most = 1 / 5 },
    },
    {
      name = "large", title = "Driving 1 GB of arguments, with binary output", unit = "s/GB", warm_ups = 1, rounds = 3,
      { "ours", measured("time", 1, large(GB, "-b")) },
      { "ours with 100 MB", measured("time", 0.1, large(100 * MB, "-b")), most = 1.1 },
      { "C", measured("time", 1, large_by(plain)) },
      { "PyOpenCL", measured("time", 1, large_by(peer)), most = 1 },
    },
    {
      name = "memory", title = "Its peak memory, over all processes", unit = "MB", rounds = 3, most = 2 * GB + 300 * MB,
      { "ours", measured("memory", 1, large(GB, "-b")) },
      { "C", measured("memory", 1, large_by(plain)) },
      { "PyOpenCL", measured("memory", 1, large_by(peer)) },
    },
  }
end
