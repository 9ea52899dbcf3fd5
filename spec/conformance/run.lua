-- usage: clsh spec/conformance/run.lua FILE...
-- Runs piglit's program tests through the Lua API. Prints a line for each: result, file, name, reason.
package.path = "./?.lua;./?/init.lua;" .. package.path
local cl = require "opencl"
local piglit = require "spec.conformance.piglit"

local device = assert(cl.device())
local context = cl.create_context(device)
local queue = context:create_command_queue()
local major, minor = device.opencl_c_version:match("(%d)%.(%d)")

-- piglit skips a launch that is larger than the device allows.
local TOO_LARGE = { INVALID_WORK_ITEM_SIZE = true, INVALID_GLOBAL_WORK_SIZE = true }

local function reason_to_skip(config)
  if tonumber(config.clc_version_min or 0) > tonumber(major .. minor) then return "needs a later OpenCL C" end
  if config.need_image_support and not device.image_support then return "needs images" end
  if config.device_regex and not device.name:find(config.device_regex:match("^%w+")) then return "for other devices" end
  for extension in (config.require_device_extensions or ""):gmatch("%S+") do
    if not device:has_extension(extension) then return "needs " .. extension end
  end
end

-- piglit lets an integer wrap to its type, where the API would refuse it.
local function wrapped(value, scalar)
  local bits = 8 * scalar.size
  if bits == 64 then return value end
  value = value & (1 << bits) - 1
  return scalar.name:find("^u") and value or value - (value >> bits - 1 << bits)
end

local function array_of(argument)
  local type = cl.type(argument.type)
  local length = argument.kind == "image" and argument.image_width * argument.image_height or argument.length
  local scalar, values = cl.type(type.scalar), {}
  for i = 1, length * type.count do
    local value = argument.values[(i - 1) % #argument.values + 1]
    if scalar.name == "float" then value = ("f"):unpack(("f"):pack(value)) end
    values[i] = argument.is_real and value or wrapped(value, scalar)
  end
  return cl.array(type, values)
end

-- Buffers are raw and values are bytes, since piglit's types need not be the parameters'.
local function set(kernel, argument, is_input)
  local data = is_input and #argument.values > 0 and array_of(argument)
  local object
  if argument.kind == "value" then
    return kernel:set_arg(argument.position, data, data.nbytes)
  elseif argument.kind == "sampler" then
    object = context:create_sampler {
      normalized_coords = argument.normalized_coords == "1",
      addressing_mode = argument.addressing_mode,
      filter_mode = argument.filter_mode,
    }
  elseif argument.kind == "image" then
    object = context:create_image_2d({ argument.image_channel_order, argument.image_channel_data_type },
      tonumber(argument.image_width), tonumber(argument.image_height), { data = data and data:bytes() or nil })
  elseif argument.null then
    local is_local = kernel.args[argument.position].address_qualifier == "local"
    object = is_local and cl.local_memory(math.max(8, cl.type(argument.type).size * argument.length)) or cl.null
  else
    object = context:create_buffer(cl.type(argument.type).size * argument.length)
    if data then queue:write(object, data) end
  end
  kernel:set_arg(argument.position, object)
  return object
end

local function run(program, test)
  local kernel, objects = program:create_kernel(test.kernel_name), {}
  for _, argument in ipairs(test.arg_in) do objects[argument.position] = set(kernel, argument, true) end
  for _, argument in ipairs(test.arg_out) do
    objects[argument.position] = objects[argument.position] or set(kernel, argument, false)
  end
  queue:enqueue_ndrange_kernel(kernel, test.global, test.options)
  for _, argument in ipairs(test.arg_out) do
    local expected = array_of(argument)
    local actual = queue:read(objects[argument.position]):as(expected.type):slice(1, #expected)
    local tolerance = { [argument.ulp and "ulp" or "absolute"] = tonumber(argument.tolerance) }
    local difference = actual:compare(expected, tolerance)
    if difference then
      error(("argument %d, element %d is %s, not %s"):format(argument.position - 1, difference.index - 1,
        difference.a_text, difference.b_text), 0)
    end
  end
end

local function report(result, path, name, reason)
  io.write(("%s\t%s\t%s\t%s\n"):format(result, path:match("[^/]*$"), name, tostring(reason or ""):gsub("%s+", " ")))
  io.flush()
end

local function build(config)
  local options = config.build_options or ""
  if not options:find("-cl-std", 1, true) then options = ("%s -cl-std=CL%d.%d"):format(options, major, minor) end
  return context:create_program_with_file(config.path):build { options = options }
end

for _, path in ipairs(arg) do
  local config = piglit.read(path)
  local skip = reason_to_skip(config)
  local built, program = not skip, skip
  if built then built, program = pcall(build, config) end
  if not built or #config.tests == 0 then
    report(skip and "SKIP" or built and "PASS" or "FAIL", path, "(the file)", not built and program)
  end
  for _, test in ipairs(built and config.tests or {}) do
    local passed, reason = pcall(run, program, test)
    local too_large = not passed and cl.is_error(reason) and TOO_LARGE[reason.name]
    report(passed and "PASS" or too_large and "SKIP" or "FAIL", path, test.name or test.kernel_name, reason)
  end
end
