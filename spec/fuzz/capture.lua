-- Damages a capture's folder at random, and has cldrive read it. Each round must end in a result or in one of our
-- errors. One target is the layer's own files, which `--finish` reads, and the other is a finished folder.
-- usage: clsh capture.lua ROUNDS SEED
local capture = require "spec.support.capture"
local cldrive = require "cldrive"
local core = require "opencl.core"
local support = require "spec.support"

local rounds, seed = math.tointeger(arg[1]), math.tointeger(arg[2])
math.randomseed(seed)

local SCENES = "arguments image_shapes linked linked_with_options includes binary"
local ODD_VALUES = { 0, -1, 1, 2, 3, 7, 1 << 31, 1 << 40, math.maxinteger, math.mininteger, 1.5, 1e300, "", "x", "..",
  "\0", "%s", "00", "image2d", "local", "null", true, false, {}, { 0 }, { -1 }, { "x" }, { {} }, { 1, 1, 1, 1 } }
-- A damaged size may make a launch take very long.
local TIMEOUT_SECONDS = 2

local function pick(list) return list[math.random(#list)] end

-- The contents of every file under a folder, by its path from there. A folder's are `true`.
local function read_tree(root, prefix, files)
  for _, name in ipairs(core.list_folder(root .. prefix)) do
    local path = prefix .. "/" .. name
    if core.file_info(root .. path).kind == "folder" then
      files[path] = true
      read_tree(root, path, files)
    elseif name ~= "reserve" then
      files[path] = core.read_file(root .. path)
    end
  end
  return files
end

local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do table.insert(keys, key) end
  table.sort(keys, function(a, b) return tostring(a) < tostring(b) end)
  return keys
end

local function write_tree(root, files)
  os.execute("rm -rf " .. support.quote(root))
  core.make_folder(root)
  for _, path in ipairs(sorted_keys(files)) do
    if files[path] == true then core.make_folder(root .. path) else core.write_file(root .. path, files[path]) end
  end
end

local function damage_bytes(bytes)
  local at, choice = math.random(#bytes + 1), math.random(3)
  if choice == 1 then return bytes:sub(1, at - 1) end
  if choice == 2 then return bytes:sub(1, at - 1) .. string.char(math.random(0, 255)) .. bytes:sub(at + 1) end
  return bytes:sub(1, at) .. bytes:sub(math.random(#bytes + 1))
end

local function list_slots(value, slots)
  for _, key in ipairs(sorted_keys(value)) do
    table.insert(slots, { value, key })
    if type(value[key]) == "table" then list_slots(value[key], slots) end
  end
  return slots
end

-- Replaces or removes one value, anywhere in a JSON text.
local function damage_json(text)
  local value = core.json_decode(text)
  local holder, key = table.unpack(pick(list_slots(value, {})))
  if math.random(5) > 1 then
    holder[key] = pick(ODD_VALUES)
  elseif math.type(key) == "integer" then
    table.remove(holder, key)
  else
    holder[key] = nil
  end
  return core.json_encode(value)
end

-- The description of a build is stored under its digest, so a changed one needs a new name to be read at all.
local function damage_build(files, index)
  local digest = pick { files[index]:match('"source":"(%x+)"'), select(-1, files[index]:match('.*"source":"(%x+)"')) }
  local damaged = damage_json(files["/unfinished/data/" .. digest])
  files["/unfinished/data/" .. core.digest(damaged)] = damaged
  files[index] = files[index]:gsub(digest, core.digest(damaged))
end

-- `index` is the file of JSON lines. Returns the number of the line that was changed, if one was.
local function damage(files, index)
  local choice = math.random(10)
  if choice == 1 and index:find("journal") then return damage_build(files, index) end

  if choice <= 3 then
    local path
    repeat path = pick(sorted_keys(files)) until files[path] ~= true
    files[path] = math.random(4) > 1 and damage_bytes(files[path]) or nil
    return nil
  end

  local lines = {}
  for line in files[index]:gmatch("[^\n]+") do table.insert(lines, line) end
  local number = math.random(#lines)
  lines[number] = damage_json(lines[number])
  files[index] = table.concat(lines, "\n") .. "\n"
  return number
end

local function fuzz(name, root, index, read)
  local original, accepted = read_tree(root, "", {}), 0
  for round = 1, rounds do
    local files = {}
    for path, bytes in pairs(original) do files[path] = bytes end
    local line = damage(files, index)
    write_tree(root, files)

    local ok, result = xpcall(read, function(err) return core.is_error(err) and err or debug.traceback(err) end, line)
    if not ok and not core.is_error(result) then
      error(("%s, round %d of seed %d: %s"):format(name, round, seed, result), 0)
    end
    if ok and result then accepted = accepted + 1 end
  end

  print(("%s: %d accepted, %d refused"):format(name, accepted, rounds - accepted))
  write_tree(root, original)
end

local place <close> = capture.place()
local root, trace = place.path .. "/cap", place.path .. "/trace.json"
local script = ('for scene in %s; do "$0" $scene; done; kill -KILL $PPID'):format(SCENES)
place:capture({ "sh", "-c", script, capture.APPLICATION }, "--trace trace.json")
local count = select(2, SCENES:gsub("%S+", ""))

local function finish() return cldrive.capture { finish = true, output = root, trace = trace }.records == count end
fuzz("an unfinished capture", root, "/unfinished/journal", finish)

assert(finish(), "the undamaged capture is incomplete")
fuzz("a finished capture", root, "/records.jsonl", function(line)
  local record = cldrive.run { file = root, record = line or math.random(count), timeout = TIMEOUT_SECONDS }
  return record.outcome == "PASS"
end)
