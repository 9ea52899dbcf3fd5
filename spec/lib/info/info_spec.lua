local cl = require "opencl"
local core = require "opencl.core"
local support = require "spec.support"

local device = assert(cl.device())

-- What `clinfo --raw` says of the first platform and its first device, by constant.
local function raw_answers()
  local answers = {}
  for line in support.run({ "clinfo", "--raw" }).stdout:gmatch("[^\n]+") do
    local prefix, constant, text = line:match("^(%S*)%s+(CL_[%w_]+)%s*(.-)%s*$")
    if constant and not prefix:find("/[1-9]") then answers[constant] = answers[constant] or text end
  end
  return answers
end

local function words(text, pattern)
  local list = {}
  for word in text:gmatch(pattern) do list[#list + 1] = word end
  return list
end

local function packed(version) return ("%#x"):format(version.major << 22 | version.minor << 12 | version.patch) end

-- clinfo spells a name as its constant does, and in its own order.
local function same_names(names, text)
  local constants = words(text, "[^%s|]+")
  for _, name in ipairs(names) do
    local found = false
    for _, constant in ipairs(constants) do
      -- Either side may know a value only by its number.
      local has_no_name = type(name) == "number" or tonumber(constant)
      local bare = constant:gsub("_INTEL$", ""):gsub("_KHR$", "")
      found = found or has_no_name or bare:sub(-#name - 1) == "_" .. name:upper()
    end
    if not found then return false end
  end
  return #names == #constants or #names == 0 and text == "CL_NONE"
end

local function same_words(list, text) return table.concat(list, " ") == table.concat(words(text, "[^%s;]+"), " ") end

local agrees = {
  boolean = function(value, text) return text == (value and "CL_TRUE" or "CL_FALSE") end,
  integer = function(value, text) return value == tonumber(text:match("^%S+")) end,
  string = function(value, text) return value:match("^%s*(.-)%s*$") == text or same_names({ value }, text) end,
  ["integer[]"] = same_words,
  ["string[]"] = function(list, text) return same_words(list, text) or same_names(list, text) end,
  ["(string|integer)[]"] = same_names,
  ["opencl.PciBusInfo"] = function(info, text) return text == "PCI-E, " .. tostring(info) end,
  ["opencl.Flags"] = same_names,
  ["opencl.Version"] = function(version, text) return packed(version) == text end,
  ["opencl.Version[]"] = function(list, text)
    local parts = {}
    for i, version in ipairs(list) do parts[i] = version.name .. ":" .. packed(version) end
    return table.concat(parts, " ") == text
  end,
}

describe("device and platform queries", function()
  local objects = { Device = device, Platform = device.platform }

  it("agree with clinfo --raw", function()
    local answers, compared = raw_answers(), 0
    for _, query in ipairs(core.queries()) do
      local text = objects[query.class] and answers[query.constant]
      -- Without a valid LUID, a driver answers with whatever its memory holds.
      if query.name == "luid_khr" and answers.CL_DEVICE_LUID_VALID_KHR ~= "CL_TRUE" then text = nil end
      -- Debian 13's clinfo garbles these flags.
      if text and text:find("CL_UNKNOWN_FP_ATOMIC_BIT") then text = nil end
      if text and not text:find("^<.*>$") then
        local value = objects[query.class][query.name]
        -- clinfo shows this flag only for single precision.
        if query.name == "double_fp_config" and value.correctly_rounded_divide_sqrt then table.remove(value) end
        assert(agrees[query.type](value, text), ("%s is %s, and clinfo says %s"):format(query.name, value, text))
        compared = compared + 1
      end
    end
    assert.is_true(same_names(device.types, answers.CL_DEVICE_TYPE))
    assert.equal(device.types[1] == "default" and device.types[2] or device.types[1], device.type)
    assert.is_true(compared >= 70, compared)
  end)

  it("include every query that clinfo makes", function()
    for constant in pairs(raw_answers()) do
      if constant:find("^CL_DEVICE_") then assert(core.constants[constant:sub(4)], constant) end
    end
  end)

  it("list the SPIR-V that the device takes", function()
    if not device:has_extension("cl_khr_spirv_queries") then return pending("the device lacks cl_khr_spirv_queries") end
    local KERNEL_CAPABILITY = 6
    assert.matches("OpenCL.std", table.concat(device.spirv_extended_instruction_sets_khr, " "), 1, true)
    assert.matches(" " .. KERNEL_CAPABILITY .. " ", " " .. table.concat(device.spirv_capabilities_khr, " ") .. " ")
  end)

  it("name the version or the extension that is lacking", function()
    support.raises("unsupported", function() return device.wavefront_width_amd end,
      "cl_amd_device_attribute_query", device.name)
    if device.version_number < 3 then
      support.raises("unsupported", function() return device.pipe_support end, "OpenCL 3.0")
      support.raises("unsupported", function() return device.platform.numeric_version end, "OpenCL 3.0")
    end
  end)

  it("give flags as a list of names that also answers to each name", function()
    local config = device.single_fp_config
    assert.is_true(config.inf_nan)
    assert.is_nil(config.soft_float)
    assert.equal(table.concat(config, " | "), tostring(config))
  end)
end)

describe("the other classes' queries", function()
  local context = cl.create_context(device)
  local queue = context:create_command_queue(device, { profiling = true })
  local program = context:create_program_with_source([[
    kernel __attribute__((reqd_work_group_size(2, 1, 1))) void pair(global int *a) { a[get_global_id(0)] = 1; }
  ]]):build { options = "-DUNUSED" }
  local kernel, buffer = program:create_kernel("pair"), context:create_buffer("int", 4)
  local event = kernel(queue, 4, buffer)
  queue:finish()

  it("all answer with their stated type, or say what they need", function()
    local objects = {
      Context = context, CommandQueue = queue, Program = program, Kernel = kernel, Buffer = buffer, Event = event,
      Device = device, Platform = device.platform,
      Image = context:create_image_2d({ "rgba", "float" }, 2, 2), Sampler = context:create_sampler(),
    }
    local lua_types = { integer = "number", boolean = "boolean", string = "string", ["string|integer"] = "string" }
    for _, query in ipairs(core.queries()) do
      local object = objects[query.class]
      if object then
        local ok, value = pcall(function()
          if query.method then return object[query.name](object) end
          return object[query.name]
        end)
        if ok then
          assert.equal(lua_types[query.type] or "table", type(value), query.name)
        else
          assert(value.kind == "unsupported" or query.name == "global_work_size", query.class .. ": " .. value.message)
        end
      end
    end
  end)

  it("tell of the object", function()
    assert.same({ 2, 1, 1 }, kernel:compile_work_group_size())
    assert.equal(kernel:work_group_size(device), kernel:work_group_size())
    assert.equal("success", program:build_status())
    assert.matches("-DUNUSED", program:build_options(), 1, true)
    assert.equal("executable", program:binary_type(device))
    assert.same({ 16, 0, "buffer" }, { buffer.size, buffer.offset, buffer.object_type })
    assert.is_true(queue.properties.profiling_enable)
    assert.same({ "ndrange_kernel", "complete" }, { event.command_type, event.command_execution_status })
    assert.is_true(event.profiling_command_start <= event.profiling_command_end)
  end)

  it("give a kernel's attributes, but not Oclgrind's stray bytes", function()
    if device.is_simulator then
      support.raises("unsupported", function() return kernel.attributes end)
    else
      assert.matches("^[%g ]*$", kernel.attributes)
    end
  end)

  it("say that times need profiling", function()
    if device.is_simulator then return pending("Oclgrind times every queue") end
    local plain = context:create_command_queue():enqueue_write_buffer(buffer, { 1, 2, 3, 4 })
    support.raises("value", function() return plain.profiling_command_end end, "made with profiling")
  end)

  it("wait for the command whose times they give", function()
    local launch = kernel(queue, 4, buffer)
    assert.is_true(launch.profiling_command_end > 0)
    assert.equal("complete", launch.status)
  end)
end)

describe("numeric constants", function()
  it("are in their class, and in the module", function()
    assert.equal(0x1190, cl.Kernel.FUNCTION_NAME)
    assert.equal(0x119B, cl.Kernel.ARG_ADDRESS_GLOBAL)
    assert.equal(0, cl.Kernel.ARG_TYPE_NONE)
    assert.equal(0x2033, cl.Kernel.MAX_SUB_GROUP_SIZE_FOR_NDRANGE_KHR)
    assert.equal(0x407C, cl.Kernel.IL_SYMBOLS_INTEL)
    assert.equal(0x4203, cl.Kernel.EXEC_INFO_USM_PTRS_INTEL)
    assert.same({ 4, 4, 4 }, { cl.Mem.READ_ONLY, cl.MEM_READ_ONLY, cl.Device.TYPE_GPU })
    assert.same({ 0, -30, -52 }, { cl.SUCCESS, cl.INVALID_VALUE, cl.INVALID_KERNEL_ARGS })
  end)

  it("serve wherever a name does, and others are refused", function()
    local context = cl.create_context(device)
    assert.equal("linear", context:create_sampler { filter_mode = cl.FILTER_LINEAR }.filter_mode)
    assert.is_true(context:create_buffer(4, { flags = cl.Mem.READ_ONLY | cl.Mem.HOST_WRITE_ONLY }).flags.read_only)
    support.raises("value", function() context:create_sampler { filter_mode = 7 } end, "no filter_mode")
    support.raises("value", function() context:create_sampler { filter_mode = "cubic" } end, "nearest, linear")
    support.raises("value", function() context:create_buffer(4, { flags = 1 << 40 }) end, "no mem_flags")
  end)
end)
