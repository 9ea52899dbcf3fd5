local cl = require "opencl"
local support = require "spec.support"

local device = assert(cl.device())
local context = cl.create_context(device)
local queue = context:create_command_queue()
local svm = device.version_number >= 2 and device.svm_capabilities or {}
local usm = device:has_extension("cl_intel_unified_shared_memory")

local program = context:create_program_with_source([[
  kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }
  kernel void follow(global ulong *link) { *(global int *)link[0] += 1; }
]]):build()

local function contents(pointer, options) return queue:read(pointer, options):totable() end

local kinds = {
  { "coarse-grained SVM", svm.coarse_grain_buffer, "svm_alloc", nil, "OpenCL 2.0" },
  { "fine-grained SVM", svm.fine_grain_buffer, "svm_alloc", { flags = "svm_fine_grain_buffer" }, "OpenCL 2.0" },
  { "Intel's host memory", usm, "host_mem_alloc_intel", nil, "cl_intel_unified_shared_memory" },
  { "Intel's device memory", usm, "device_mem_alloc_intel", { device = device }, "cl_intel_unified_shared_memory" },
  { "Intel's shared memory", usm, "shared_mem_alloc_intel", nil, "cl_intel_unified_shared_memory" },
}

for _, kind in ipairs(kinds) do
  local name, offered, method, options, needs = table.unpack(kind, 1, 5)
  local function allocate(type, data) return context[method](context, type, data, options) end

  describe(name, function()
    if not offered then
      it("is refused by a device that lacks it", function()
        support.raises("unsupported", function() allocate("int", 4) end, needs)
      end)
      return
    end

    it("starts as zeros or as its data", function()
      local pointer = allocate("int", 3)
      assert.same({ 3, 12, "int" }, { #pointer, pointer.nbytes, pointer.type.name })
      assert.same({ 0, 0, 0 }, contents(pointer))
      assert.same({ 1, 2 }, contents(context[method](context, cl.array("short", { 1, 2 }), options)))
      assert.equal("\0\0\0", queue:read(context[method](context, 3, options)):bytes())
    end)

    it("is a kernel's argument, whole or in part, and is kept while needed", function()
      local whole = allocate("int", { 1, 2, 3, 4 })
      local kernel, tail = program:create_kernel("twice"), whole:region(8)
      kernel(queue, 4, whole)
      whole:release()
      kernel(queue, 2, tail)
      assert.same({ 12, 16 }, contents(tail))
      support.raises("type", function() kernel:set_arg(1, allocate("float", 4)) end, "float", "int")
    end)

    it("is written, copied, filled and migrated", function()
      local a, b = allocate("int", 4), allocate("int", 4)
      queue:write(a, { 5, 6 }, { offset = 4 })
      queue:enqueue_svm_memcpy(b, a)
      queue:enqueue_svm_memfill(b, 9, { offset = 12 })
      queue:enqueue_svm_memcpy(b, { 4 })
      queue:enqueue_svm_migrate_mem(b, { flags = "host" })
      local array = cl.array("int", 4)
      queue:enqueue_svm_memcpy(array, b)
      assert.same({ 4, 5, 6, 9 }, array:totable())
      assert.same({ 6 }, contents(b, { offset = 8, size = 4 }))
    end)

    it("refuses what lies outside it, overlaps, or has another type", function()
      local pointer = allocate("int", 4)
      support.raises("value", function() queue:write(pointer, { 1, 2 }, { offset = 12 }) end, "do not fit")
      support.raises("value", function() pointer:region(2) end, "whole elements")
      support.raises("value", function() queue:enqueue_svm_memcpy(pointer:region(4), pointer, { size = 8 }) end,
        "overlap")
      support.raises("value", function() queue:enqueue_svm_memfill(pointer, cl.array("int", 3)) end, "power of two")
      support.raises("type", function() queue:write(pointer, cl.array("float", 4)) end)
      support.raises("value", function() allocate("int", 0) end, "empty")
      support.raises("memory", function() allocate("int", math.maxinteger) end)
    end)

    it("is mapped, unless only the device has it", function()
      local pointer = allocate("int", { 1, 2, 3 })
      if pointer.kind == "device" then
        return support.raises("value", function() queue:enqueue_svm_map(pointer) end, "cannot map")
      end
      local _, view = queue:enqueue_svm_map(pointer, { "read", "write" }, { offset = 4 })
      view[1] = view[2] * 10
      support.raises("value", function() context:create_image_1d({ "r", "signed_int32" }, 2,
        { data = view, flags = "use_host_ptr" }) end, "on loan")
      support.raises("value", function() queue:enqueue_svm_unmap(pointer, cl.array("int", 2)) end, "not what mapping")
      queue:enqueue_svm_unmap(pointer, view)
      support.raises("value", function() return view[1] end, "unmapped")
      assert.same({ 1, 30, 3 }, contents(pointer))
      _, view = queue:enqueue_svm_map(pointer, "read")
      pointer:release()
      collectgarbage()
      assert.same({ 1, 30, 3 }, view:totable())
      view:release()
    end)

    it("is reached through a stored address", function()
      local target = allocate("int", { 41 })
      local kernel, link = program:create_kernel("follow"), allocate("ulong", { target.address })
      if target.kind == "svm" then
        kernel:set_arg_svm_pointer(1, link)
        kernel:set_svm_ptrs { target }
      else
        kernel:set_arg_mem_pointer_intel("link", link)
        kernel:set_usm_ptrs_intel { target }
      end
      queue:enqueue_ndrange_kernel(kernel, 1)
      assert.same({ 42 }, contents(target))
    end)
  end)
end

describe("a kernel's access to shared memory", function()
  local settings = {
    set_svm_fine_grain_system = svm.fine_grain_system or false,
    set_indirect_host_access_intel = usm,
    set_indirect_device_access_intel = usm,
    set_shared_device_access_intel = usm,
  }

  it("is set where the device has that memory, and else refused", function()
    local kernel = program:create_kernel("twice")
    for method, offered in pairs(settings) do
      if offered then
        assert.has_no.errors(function() kernel[method](kernel, true) end)
      else
        support.raises("unsupported", function() kernel[method](kernel, true) end)
      end
    end
    if not usm then support.raises("unsupported", function() kernel:set_arg_mem_pointer_intel(1, cl.null) end) end
  end)
end)

describe("shared memory", function()
  for _, injector in ipairs { "fake_icd", "failing_allocator" } do
    it("gives a clear error and leaves nothing behind, whichever step " .. injector .. " fails", function()
      if not support.driver:find("^pocl") then return pending("only POCL has it and can be watched") end
      local failures = require("spec.support.drivers").fail_each(support.driver, injector, "optional")
      assert.is_true(failures > (usm and 25 or 10), failures)
    end)
  end
end)
