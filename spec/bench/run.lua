-- The benchmark. `make bench` builds and runs it; after `make bench-programs` it also runs alone:
--   build/bin/clsh spec/bench/run.lua --help
local folder = arg[0]:match("^(.*)/") or "."
package.path = folder .. "/?.lua;" .. package.path

local argparse = require "argparse"
local core = require "opencl.core"
local make_arena = require "arena"
local make_array_rows = require "array_rows"
local make_rows = require "rows"

local ROUNDS = 7
local SCALES = { ns = 1e9, us = 1e6, ms = 1e3, MB = 1e-6, ["GB/s"] = 1e-9 }
-- A contestant whose name begins with one of these needs it.
local PEERS = { "PyOpenCL", "numpy" }
local CUDA_PEERS = { "CuPy", "PyTorch" }

local function read_flags()
  local function count(text)
    local number = math.tointeger(tonumber(text))
    return number and number > 0 and number or nil
  end
  local parser = argparse(arg[0], "Times the product, plain C and other libraries on the default device.")
  parser:argument("rows", "the rows to run, or the group 'arrays'; all by default"):args("*")
  parser:option("--build", "the build folder", os.getenv("CLOBJ_BUILD") or "build")
  parser:option("--python", "a Python with PyOpenCL and numpy, and for a GPU CuPy and PyTorch", "python3")
  parser:option("--rounds", "turns for each contestant; each row has its own default"):convert(count)
  parser:option("--jobs", "jobs in a batch", tostring(core.processors())):convert(count)
  return parser:parse()
end

local function choose(rows, names)
  local known, chosen = {}, {}
  for i, row in ipairs(rows) do known[i] = row.name end

  for _, name in ipairs(names) do
    local count = #chosen
    for _, row in ipairs(rows) do
      if row.name == name or row.group == name then table.insert(chosen, row) end
    end
    if #chosen == count then error(("there is no row '%s'; use: %s"):format(name, table.concat(known, " ")), 0) end
  end
  return names[1] and chosen or rows
end

local function library_of(contestant) return contestant[1]:match("^%a+") end

local function is_needed(peer, rows)
  for _, row in ipairs(rows) do
    for _, contestant in ipairs(row) do
      if library_of(contestant) == peer then return true end
    end
  end
  return false
end

-- Prints what the figures depend on, and returns the set of peers that are missing.
local function introduce(arena, rows, device, driver)
  table.insert(arena.environment, "BENCH_DEVICE=" .. device)
  local processor = core.read_file("/proc/cpuinfo"):match("model name%s*: ([^\n]*)") or select(3, core.uname())
  print(("Device    %s (%s)"):format(device, driver))
  print(("Host      %s, %d cores, load %s"):format(processor, core.processors(),
    core.read_file("/proc/loadavg"):match("%S+")))

  local missing = {}
  local function try_peer(peer, command)
    local version, message = arena:try(command)
    missing[peer] = not version
    print(("%-9s %s"):format(peer, version or "left out: " .. message:match("([^\n]*)\n*$")))
  end
  for _, peer in ipairs(PEERS) do try_peer(peer, { arena.peer, peer, "version", 1 }) end
  for _, peer in ipairs(CUDA_PEERS) do
    if is_needed(peer, rows) then try_peer(peer, { arena.peer_arrays, peer, 1 }) end
  end
  return missing
end

-- Each round begins with the next contestant, so that none always follows the same one.
local function contest(row, contestants, rounds)
  local figures = {}
  for _, contestant in ipairs(contestants) do figures[contestant] = {} end
  if row.prepare then row.prepare() end
  for round = 1 - (row.warm_ups or 0), rounds do
    for turn = 1, #contestants do
      local contestant = contestants[(round + turn) % #contestants + 1]
      local figure = contestant[2]()
      if round > 0 then table.insert(figures[contestant], figure) end
    end
  end
  return figures
end

local function quantile(figures, fraction)
  table.sort(figures)
  local place = 1 + (#figures - 1) * fraction
  local below, above = figures[math.floor(place)], figures[math.ceil(place)]
  return below + (above - below) * (place % 1)
end

local function digits(number) return (number >= 999.5 and "%.0f" or "%.3g"):format(number) end

-- The words for a target and whether `value` meets it; nothing where `holder` sets none.
local function judge(holder, value, scale)
  local bound = holder.most or holder.least
  if not bound then return "", true end
  local met = holder.most and value <= bound or holder.least and value >= bound
  return ("%s %s: %s"):format(holder.most and "at most" or "at least", digits(bound * scale),
    met and "met" or "MISSED"), met
end

-- Prints a line for each contestant, and returns whether all the row's targets were met.
local function report(row, figures)
  local scale, ours, all_met = SCALES[row.unit] or 1, quantile(figures[row[1]], 0.5), true
  for place, contestant in ipairs(row) do
    local own, text = figures[contestant], "  left out"
    if own then
      local median, ratio, verdict, met = quantile(own, 0.5), ""
      if place == 1 then
        verdict, met = judge(row, ours, scale)
      else
        ratio = digits(ours / median)
        verdict, met = judge(contestant, ours / median, 1)
      end
      all_met = all_met and met
      local spread = digits(quantile(own, 0.25) * scale) .. " to " .. digits(quantile(own, 0.75) * scale)
      text = ("%10s  %-16s %-9s %s"):format(digits(median * scale), spread, ratio, verdict)
    end
    print((("  %-33s%s"):format(contestant[1], text):gsub(" +$", "")))
  end
  return all_met
end

local function main(flags)
  local arena <close> = make_arena(flags.build, folder, flags.python)
  local device, device_type, driver = arena:run { arena.product, "device" }:match("(.*)\n(.*)\n(.*)")
  local rows = make_rows(arena, flags.jobs)
  for _, row in ipairs(make_array_rows(arena, device_type == "cpu")) do table.insert(rows, row) end

  rows = choose(rows, flags.rows)
  for _, row in ipairs(rows) do
    for _, contestant in ipairs(row) do
      if contestant.enter then contestant.enter() end
    end
  end

  local missing, missed = introduce(arena, rows, device, driver), {}
  print(("\n%45s  %-16s %-9s %s"):format("median", "quartiles", "ours/it", "target"))
  for _, row in ipairs(rows) do
    local rounds, contestants = flags.rounds or row.rounds or ROUNDS, {}
    for _, contestant in ipairs(row) do
      if not missing[library_of(contestant)] then table.insert(contestants, contestant) end
    end
    print(("%s: %s (%s; rounds: %d)"):format(row.name, row.title, row.unit, rounds))
    if not report(row, contest(row, contestants, rounds)) then table.insert(missed, row.name) end
  end
  print(missed[1] and "\nTargets missed in: " .. table.concat(missed, " ") or "\nEvery target that was tried is met.")
end

io.stdout:setvbuf("line")
local ok, failure = pcall(main, read_flags())
if not ok then
  io.stderr:write("bench: ", tostring(failure), "\n")
  os.exit(1)
end
