local core = require "opencl.core"

local SOURCE = [[
kernel void A(global int *i, global long *l, global float *f, global int *out) {
  int4 lanes = 1;
  lanes.x += 2;
  int sum = 0, fixed[2 * 3] = {-1 + 2};
  switch (out[0]) {
  case 0 + 1: sum += i[0] + i[1]; break;
  case 2: sum = i[0]; sum -= i[1]; break;
  case 3: i[0] *= i[1]; sum = i[0]; break;
  case 4: sum = -i[0]; break;
  case 5: l[0] = l[0] * l[1]; break;
  case 6: l[0] += l[1]; break;
  case 7: sum = f[0]; break;
  case 8: sum = (uchar)(f[0] * 2); break;
  case 9: sum = (uint)i[0] * i[1] + ((i + 1) - i); break;
  case 10: sum = i[0]++; sum -= i[0]; break;
  case 11: sum = i[0]; sum = --sum; break;
  case 12: sum = i[0]; sum *= f[0]; break;
  case 13: sum = ((char2)(8, 9) / (char2)((char)i[0], (char)i[1])).y + (vload2(0, i) % i[0]).y; break;
  }
  out[0] = sum;
  out[1] = lanes.x + fixed[0];
}]]

describe("checked arithmetic", function()
  local worker = core.create_worker()
  teardown(function() worker:release() end)

  -- Returns what the kernel computes, or the kind and the line of its fault.
  local function run(case, inputs, is_checked)
    local function buffer(type, values) return { array = core.array(type, values or { 0, 0 }) } end
    worker:send { action = "run", source = SOURCE, kernel = "A", gsize = { 1 }, check_bounds = true,
      check_arithmetic = is_checked ~= false,
      args = { buffer("int", inputs.i), buffer("long", inputs.l), buffer("float", inputs.f),
        buffer("int", { case, 0 }) } }
    local reply = worker:receive()
    assert.is_nil(reply.error)
    if reply.faulted then return reply.findings[1].kind .. ":" .. reply.findings[1].line end

    assert.equal(4, reply.outputs[4][2])
    return inputs.l and reply.outputs[2][1] or reply.outputs[4][1]
  end

  local MAX, MIN = (1 << 31) - 1, -(1 << 31)

  it("gives the plain results up to the limits of each type", function()
    assert.equal(MAX, run(1, { i = { MAX - 1, 1 } }))
    assert.equal(MIN, run(2, { i = { -1, MAX } }))
    assert.equal(MIN, run(3, { i = { 1 << 16, -(1 << 15) } }))
    assert.equal(-MAX, run(4, { i = { MAX, 0 } }))
    assert.equal(math.mininteger, run(5, { l = { 1 << 32, -(1 << 31) } }))
    assert.equal(-1, run(6, { l = { math.maxinteger, math.mininteger } }))
    assert.equal(MIN, run(7, { f = { MIN } }))
    assert.equal(255, run(8, { f = { 127.75 } }))
    assert.equal(0, run(8, { f = { -0.25 } }))
    assert.equal(-1, run(9, { i = { MAX, 2 } }))
    assert.equal(-1, run(10, { i = { MAX - 1, 0 } }))
    assert.equal(MIN, run(11, { i = { MIN + 1, 0 } }))
    assert.equal(-7, run(12, { i = { 3, 0 }, f = { -2.5 } }))
    assert.equal(4, run(13, { i = { 2, 3 } }))
  end)

  it("finds a signed result just past them", function()
    assert.equal("signed_overflow:6", run(1, { i = { MAX, 1 } }))
    assert.equal("signed_overflow:7", run(2, { i = { -2, MAX } }))
    assert.equal("signed_overflow:8", run(3, { i = { 1 << 16, 1 << 15 } }))
    assert.equal("signed_overflow:9", run(4, { i = { MIN, 0 } }))
    assert.equal("signed_overflow:10", run(5, { l = { -1, math.mininteger } }))
    assert.equal("signed_overflow:10", run(5, { l = { 1 << 32, 1 << 31 } }))
    assert.equal("signed_overflow:11", run(6, { l = { math.maxinteger, 1 } }))
    assert.equal("signed_overflow:15", run(10, { i = { MAX, 0 } }))
    assert.equal("signed_overflow:16", run(11, { i = { MIN, 0 } }))
  end)

  it("finds a float that the integer type cannot hold", function()
    assert.equal("invalid_conversion:12", run(7, { f = { 2.0 ^ 31 } }))
    assert.equal("invalid_conversion:12", run(7, { f = { 0 / 0 } }))
    assert.equal("invalid_conversion:13", run(8, { f = { 128 } }))
    assert.equal("invalid_conversion:13", run(8, { f = { -0.5 } }))
    assert.equal("invalid_conversion:17", run(12, { i = { 1 << 30, 0 }, f = { 2 } }))
  end)

  it("is no part of the check of bounds", function()
    assert.is_number(run(1, { i = { MAX, 1 } }, false))
  end)
end)
