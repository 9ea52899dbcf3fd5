-- usage: clsh random_calls.lua SEED CALLS [trace]
-- Calls the whole API at random: valid calls with one thing changed, and any member with anything.
-- It passes by coming to its end. Run it in a scratch folder, since some calls write files.
package.path = arg[0]:gsub("spec/stress/[^/]*$", "?.lua;") .. package.path
local cl = require "opencl"
local cldrive = require "cldrive"
local core = require "opencl.core"
local keys = require("opencl.check").keys
local scene = require "spec.stress.scene"

local seed, calls, trace = tonumber(arg[1]), tonumber(arg[2]), arg[3]

-- A short run must repeat exactly, so it collects only when it chooses to. In a long one, finalizers
-- also run in the middle of calls.
if calls < 100000 then collectgarbage("stop") end
math.randomseed(seed)
local function chance(percent) return math.random(100) <= percent end
local function pick(list) return list[math.random(#list)] end

-- Nothing in between: a launch or an array of a few billion is valid, and merely slow.
local NUMBERS = { 0, 1, 1, 2, 3, 4, 8, 16, -1, 0.5, 0 / 0, math.huge, 1e300, 1 << 41, 1 << 61, (1 << 62) + 1,
  math.maxinteger, math.maxinteger - 3, math.mininteger, 2.0 ^ 63 }
local WORDS = { "", "float", "int3", "half", "plain", "n", "read", "write", "rand", "complete", "gpu", "a\0b", "%s%n",
  "\xff\xfe", "use_host_ptr", "read_only", "rgba", "image2d", "1,2,3", scene.SOURCE }
local KEYS = { "offset", "size", "blocking", "event", "event_wait_list", "flags", "local_work_size", "origin", "region",
  "row_pitch", "slice_pitch", "devices", "data", "buffer", "width", "array_size", "type", "a", "x", 1, 2, true }

local members = {}
for _, module in ipairs { cl, cl.clinfo, cldrive } do
  for _, name in ipairs(keys(module)) do
    if type(module[name]) == "function" then members[#members + 1] = { name = name, action = module[name] } end
  end
end
for _, list in ipairs { core.classes, core.fields } do
  for _, class in ipairs(keys(list)) do
    for _, name in ipairs(class == "Worker" and {} or keys(list[class])) do
      local action = list[class][name]
      if type(action) == "function" then members[#members + 1] = { class = class, name = name, action = action } end
    end
  end
end
for _, class in ipairs(keys(core.classes)) do
  for name, action in ("tostring=tostring #=len []=index []:=assign"):gmatch("(%S+)=(%a+)") do
    members[#members + 1] = { class = class, name = name, action = ({
      tostring = tostring,
      len = function(object) return #object end,
      index = function(object, key) return object[key] end,
      assign = function(object, key, value) object[key] = value end,
    })[action] }
  end
end

local results, pool, by_class = {}, {}, {}
local function remember(value)
  local class = getmetatable(value)
  if type(value) ~= "userdata" then return end
  pool[math.random(math.min(#pool + 1, 200))] = value
  by_class[class or ""] = by_class[class or ""] or {}
  local list = by_class[class or ""]
  list[math.random(math.min(#list + 1, 4))] = value
end

local step, calm

-- What a hostile callback, finalizer or metamethod does.
local function mischief()
  if calm then return end
  if chance(40) then pcall(function() pick(pool):release() end) end
  if chance(20) then collectgarbage() end
  if chance(20) then step() end
  if chance(30) then error(pick { "oops", {}, false, pick(pool) }) end
end

local function anything(depth)
  local kind = math.random(depth > 1 and 8 or 11)
  if kind <= 3 then return pick(NUMBERS) end
  if kind == 4 then return pick(WORDS) end
  if kind <= 7 then return pick(pool) end
  if kind == 8 then return ({ true, false, mischief, cl.null, io.stdout, (coroutine.running()) })[math.random(7)] end
  local value = {}
  for i = 1, math.random(0, 3) do value[kind == 9 and pick(KEYS) or i] = anything(depth + 1) end
  if chance(5) then value[1] = value end
  return chance(10) and setmetatable(value, { __index = mischief, __len = mischief }) or value
end

local function mutate(value)
  if type(value) == "table" and not getmetatable(value) and chance(80) then
    local names = {}
    for key in pairs(value) do names[#names + 1] = key end
    table.sort(names, function(a, b) return tostring(a) < tostring(b) end)
    local key = #names > 0 and chance(70) and pick(names) or pick(KEYS)
    value[key] = mutate(value[key])
    return value
  end
  if type(value) == "number" and chance(80) then return pick(NUMBERS) end
  if type(value) == "function" then return mischief end
  local peers = by_class[getmetatable(value) or ""]
  return peers and chance(70) and pick(peers) or anything(0)
end

local made, succeeded, foreign, user_events = 0, 0, {}, {}

local function end_user_events()
  while #user_events > 0 do pcall(cl.Event.set_status, table.remove(user_events)) end
end

local function call(name, action, arguments)
  made = made + 1
  -- POCL may order two queues that share memory, so a wait on one hangs on the other's user event.
  for i = 1, arguments.n do
    if getmetatable(arguments[i]) == "CommandQueue" and not rawequal(arguments[i], results.queue) then
      end_user_events()
    end
  end
  if trace then
    local shown = {}
    for i = 1, arguments.n do
      shown[i] = type(arguments[i]) == "table" and table.concat(keys(arguments[i]), "+")
        or tostring(select(2, pcall(tostring, arguments[i]))):sub(1, 50)
    end
    io.stderr:write(made, " ", name, "(", table.concat(shown, ", "), ")\n")
  end
  local ok, first, second = pcall(action, table.unpack(arguments, 1, arguments.n))
  if ok then
    succeeded = succeeded + 1
    if name == "create_user_event" then user_events[#user_events + 1] = first end
    remember(first)
    remember(second)
  elseif type(first) == "string" and first:find("^%[clobj%]") then
    foreign[first:match("^%S+")] = name .. ": " .. first
  end
end

-- Building is slow, so it is rare. The rows are taken out of order, which is a mutation too.
local SLOW = { build = true, compile = true, link_program = true }

function step()
  if chance(55) then
    local row = pick(scene.calls)
    if SLOW[row[3]] and not chance(5) then return end
    local action, arguments = scene.prepare(row, results)
    for _ = 1, math.random(0, 2) do
      local position = math.random(arguments.n + 1)
      arguments[position], arguments.n = mutate(arguments[position]), math.max(position, arguments.n)
    end
    return call(row[3], action, arguments)
  end
  local member, arguments = pick(members), { n = math.random(0, 4) }
  if SLOW[member.name] and not chance(5) or member.name == "release" and not chance(30) then return end
  for i = 1, arguments.n do arguments[i] = anything(0) end
  if by_class[member.class] and chance(90) then
    arguments[1], arguments.n = pick(by_class[member.class]), math.max(1, arguments.n)
  end
  call(member.name, member.action, arguments)
end

-- A fresh scene replaces what has been released, and makes the last one's objects foreign.
local steps = 0
while made < calls do
  calm = true
  -- Behind more than 64 open user events a wait is not watched, and hangs as in plain OpenCL.
  end_user_events()
  collectgarbage()
  cl.poll()
  results = scene.play()
  calm = false
  for _, name in ipairs(keys(results)) do remember(results[name]) end
  for _ = 1, 4000 do
    steps = steps + 1
    math.randomseed(seed, steps)
    step()
    if chance(1) then setmetatable({}, { __gc = function() pcall(mischief) end }) end
    if chance(1) and chance(10) then collectgarbage() end
  end
end
calm = true

for _, place in ipairs(keys(foreign)) do io.stderr:write("not one of our errors: ", foreign[place], "\n") end
io.stderr:write(("seed %d: %d calls, of which %d succeeded\n"):format(seed, made, succeeded))
os.exit(next(foreign) == nil, true)
