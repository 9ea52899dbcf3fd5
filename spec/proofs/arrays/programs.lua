-- usage: clsh programs.lua FIRST_SEED COUNT [LONGEST_AXIS [libraries]]
-- Runs the random programs of programs.py on the default device, and compares their results with numpy's. It prints
-- each program that fails. CLOBJ_PYTHON names a Python that has numpy.
local cl = require "opencl"
local nd = require "opencl.ndarray"

io.stdout:setvbuf("line")

local DEFAULT_LONGEST_AXIS = 70001
local first_seed, count = assert(math.tointeger(arg[1])), assert(math.tointeger(arg[2]))
local longest_axis = assert(math.tointeger(arg[3] or DEFAULT_LONGEST_AXIS))

local queue = nd.default_queue()
local context = queue.context
local other_queue = context:create_command_queue()

local STORED_TYPES = { bool = "uchar", ["complex float"] = "float2", ["complex double"] = "double2" }

local data -- The bytes of the running program's arrays, in hexadecimal
local compared = 0

local function host_array(type, number)
  local bytes = data[number]:gsub("..", function(digits) return string.char(tonumber(digits, 16)) end)
  return cl.array(STORED_TYPES[type] or type, bytes)
end

-- What a program may call.
local scope = { nd = nd, ir = cl.ir, math = math, select = select }

function scope.made(type, shape, number)
  return nd.array(host_array(type, number), { type = type, shape = shape }):eval()
end

function scope.wrapped(type, shape, number)
  return nd.array(context:create_buffer(host_array(type, number)), { type = type, shape = shape })
end

function scope.element(value, source)
  return nd.full({}, value, { type = source.type })
end

local fill_kernels = {}

local function fill_kernel(type)
  local source = "kernel void fill(global TYPE *x, TYPE value) { x[get_global_id(0)] = value; }"
  source = source:gsub("TYPE", type)
  fill_kernels[type] = fill_kernels[type] or context:create_program_with_source(source):build().fill
  return fill_kernels[type]
end

-- Sets all of an array without going through opencl.ndarray.
function scope.overwrite(route, x, value)
  if route == "kernel" then
    fill_kernel(x.type)(queue, x.size, x, value)
  elseif route == "write" then
    queue:write(x, cl.array(x.type, x.size):fill(value))
  elseif route == "fill" then
    queue:enqueue_fill_buffer(x, value)
  elseif route == "queue" then
    other_queue:enqueue_fill_buffer(x, value):wait()
  else
    local _, view = queue:enqueue_map_buffer(x, "write")
    queue:enqueue_unmap_mem_object(x, view:fill(value)):wait()
  end
end

function scope.refused(action)
  local ok, err = pcall(action)
  assert(not ok, "a step that numpy refuses was accepted")
  assert(err.kind == "value" or err.kind == "type", tostring(err))
end

function scope.expect(name, x, type, shape, number, relative, absolute)
  local found = ("%s[%s]"):format(x.type, table.concat(x.shape, ", "))
  local wanted = ("%s[%s]"):format(type, table.concat(shape, ", "))
  if found ~= wanted then error(("%s is %s, but numpy's is %s"):format(name, found, wanted), 0) end

  local difference = x:get():compare(host_array(type, number), { relative = relative, absolute = absolute })
  if difference then
    error(("%s, which is %s, differs in %d elements; element %d is %s, but numpy's is %s"):format(name, found,
      difference.count, difference.index, difference.a_text, difference.b_text), 0)
  end
  compared = compared + 1
end

local ran, failed = 0, 0

local function run(seed, source, program_data)
  data, ran = program_data, ran + 1
  local ok, err = pcall(assert(load(source, "=line", "t", scope)))
  if not ok then
    failed = failed + 1
    print(("seed %d: %s\n%s"):format(seed, err, source:gsub("expect%(.*", "")))
  end
end

local command = ("'%s' '%s' %d %d %d %s"):format(os.getenv("CLOBJ_PYTHON") or "/usr/bin/python3",
  arg[0]:gsub("%.lua$", ".py"), first_seed, count, longest_axis, arg[4] or "")
local generator <close> = assert(io.popen(command))
local lines = {}
for line in generator:lines() do
  table.insert(lines, line)
  if line:find("^%]%]") then
    assert(load(table.concat(lines, "\n"), "=programs.py", "t", { run = run }))()
    lines = {}
  end
end

print(("%d programs with %d results on %s: %d failed"):format(ran, compared, queue.device.name, failed))
os.exit(failed == 0 and ran == count, true)
