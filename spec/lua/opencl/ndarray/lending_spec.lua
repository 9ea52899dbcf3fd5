local cl = require "opencl"
local fixture = require "spec.support.opencl"
local helpers = require "spec.support.ndarray"
local nd = require "opencl.ndarray"
local support = require "spec.support"

local context, queue, holds, raises = fixture.context, fixture.queue, helpers.holds, support.raises

describe("an ndarray as a kernel's argument", function()
  local saxpy = fixture.build(fixture.SAXPY).saxpy

  it("may be stored or pending, and have any shape", function()
    local y = nd.array { { 1, 2 }, { 3, 4 } }
    saxpy(queue, y.size, y, y + 1, 10)
    holds({ { 21, 32 }, { 43, 54 } }, y)
  end)

  it("may be a dense view that starts at an aligned place", function()
    local width = fixture.device.mem_base_addr_align // 8 // 4
    local rows = nd.zeros { 3, width }
    saxpy(queue, width, rows[2], nd.ones(width), 5)
    assert.same({ 0, 5, 5, 0 }, { rows[{ 1, -1 }], rows[{ 2, 1 }], rows[{ 2, -1 }], rows[{ 3, 1 }] })
  end)

  it("is refused with advice where it is any other view, or empty", function()
    local x = nd.zeros { 2, 3 }
    raises("value", function() saxpy(queue, 6, x.T, x, 1) end, "{ 3, 2 }", "x:copy()", "x:assign(copy)")
    raises("value", function() saxpy(queue, 3, x[2], x, 1) end, "starts at byte 12", "x:copy()")
    raises("value", function() saxpy(queue, 1, nd.zeros(0), x, 1) end, "empty")
  end)

  it("must have the parameter's type, and the queue's context", function()
    raises("type", function() saxpy(queue, 1, nd.zeros(1, { type = "int" }), nd.zeros(1), 1) end, "float", "int")
    local foreign = nd.zeros(1, { queue = cl.create_context(fixture.device):create_command_queue() })
    raises("value", function() saxpy(queue, 1, foreign, nd.zeros(1), 1) end, "another context", "the option queue")
    raises("value", function() return nd.zeros(1) + foreign end, "different contexts")
  end)

  it("is not taken for data on the host", function()
    raises("type", function() cl.array("float", nd.zeros(2)) end, "x:get()")
    raises("type", function() queue:write(context:create_buffer("float", 2), nd.zeros(2)) end, "x:get()")
  end)
end)

describe("an ndarray that wraps a buffer", function()
  it("shares its memory, and outlives the Buffer", function()
    local buffer = context:create_buffer("float", { 1, 2, 3, 4 })
    local x = nd.array(buffer, { shape = { 2, 2 } })
    x[{ 2, 1 }] = 7
    assert.same({ 1, 2, 7, 4 }, fixture.read(buffer))
    buffer:release()
    holds({ { 2, 3 }, { 8, 5 } }, x + 1)
  end)

  it("has vectors as a last axis, or as complex numbers", function()
    local x = nd.array(context:create_buffer("float3", { { 1, 2, 3 }, { 4, 5, 6 } }))
    assert.same({ { 2, 3 }, 4 }, { x.shape, x[{ 2, 1 }] })
    local z = nd.array(context:create_buffer("float2", { { 1, 2 } }), { type = "complex float" })
    assert.equal(nd.complex(1, 2), z[1])
  end)

  it("needs a type for raw bytes, and converts none", function()
    raises("type", function() nd.array(context:create_buffer(8)) end, "the option type")
    holds({ 0, 0 }, nd.array(context:create_buffer(8), { type = "int" }))
    raises("type", function() nd.array(context:create_buffer("float", 2), { type = "int" }) end, "astype")
  end)

  it("keeps to the buffer's flags", function()
    local function wrap(flag) return nd.array(context:create_buffer("float", { 1, 2 }, { flags = flag })) end
    local input, output = wrap("read_only"), wrap("write_only")
    holds({ 2, 3 }, output:assign(input + 1))
    raises("value", function() input:fill(0) end, "read_only")
    raises("value", function() input[{ nd.array { true, false } }] = 0 end, "read_only")
    raises("value", function() return output + 1 end, "write_only")
  end)
end)

describe("arrays of several queues", function()
  it("mix, and give a result on the first one's queue", function()
    local other = context:create_command_queue()
    local x = nd.array({ 1, 2 }, { queue = other }) + 1
    local y = nd.zeros(2):assign(x)
    holds({ 2, 3 }, y)
    assert.equal(other, (x + y).queue)
  end)

  it("are ordered also where their memory is shared", function()
    local other = context:create_command_queue()
    local slow = fixture.build([[kernel void slow(global int *x) {
      for (volatile int i = 0; i < 20000; i++) {}
      *x = 9;
    }]]).slow

    local exposed = nd.zeros(1, { type = "int" })
    assert.equal(1, #exposed.buffer)
    for _, x in ipairs { exposed, nd.array(context:create_buffer("int", 1)) } do
      slow(other, 1, x)
      assert.equal(9, x[1])
    end
  end)

  it("keep their order on a queue that is out of order", function()
    local ok, unordered = pcall(context.create_command_queue, context, nil, { out_of_order = true })
    if not ok then return pending("the device has no such queue") end

    local x = nd.zeros(64, { queue = unordered })
    for _ = 1, 20 do x = (x + 1):eval() end
    assert.equal(20, x[-1])
  end)
end)
