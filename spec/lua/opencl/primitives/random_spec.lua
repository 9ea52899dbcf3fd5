local helpers = require "spec.support.primitives"
local nd = require "opencl.ndarray"
local raises = require("spec.support").raises

local in_each_shape, thoroughly = helpers.for_each_shape(it, pending), helpers.if_thorough(it, pending)
local queue = helpers.queue

local MASK, SEED = 0xffffffff, 0x123456789abcdef
local UNIFORM, NORMAL, INTEGERS = 0, 1, 2

local function philox(a, b, c, d, key_low, key_high)
  for _ = 1, 10 do
    local first, second = a * 0xd2511f53, c * 0xcd9e8d57
    a, b, c, d = second >> 32 ~ b ~ key_low, second & MASK, first >> 32 ~ d ~ key_high, first & MASK
    key_low, key_high = key_low + 0x9e3779b9 & MASK, key_high + 0xbb67ae85 & MASK
  end
  return { a, b, c, d }
end

-- Draw `i`, from 1, of 32 or 64 bits.
local function draw(distribution, bits, i)
  local per_block = 128 // bits
  local words, j = philox((i - 1) // per_block, 0, distribution, 0, SEED & MASK, SEED >> 32), (i - 1) % per_block
  if bits == 32 then return words[j + 1] end
  return words[2 * j + 2] << 32 | words[2 * j + 1]
end

local function normal(bits, i)
  local first = i - (i - 1) % 2
  local radius = math.sqrt(-2 * math.log((draw(NORMAL, bits, first) >> 1 | 1) * 2.0 ^ (1 - bits)))
  local turn = draw(NORMAL, bits, first + 1)
  local angle = ((turn >> 2) * 2.0 ^ (2 - bits) - 0.5 + (turn & 3)) * math.pi / 2
  return radius * (i == first and math.cos(angle) or math.sin(angle))
end

local function checksum(x)
  local total = 0
  for _, value in ipairs(x:totable()) do total = helpers.hash(total ~ string.unpack("i8", string.pack("d", value))) end
  return total & MASK
end

describe("random numbers", function()
  it("come from Philox4x32-10", function()
    -- The known answer that Random123 publishes for a counter and a key of zeros.
    assert.same({ 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 }, philox(0, 0, 0, 0, 0, 0))
    assert.same(helpers.list(1001, function(i) return (draw(UNIFORM, 32, i) >> 8) / 2 ^ 24 end),
      nd.rand({ 1001 }, { seed = SEED, queue = queue }):totable())
  end)

  in_each_shape("are uniform below 1 in each real type", function()
    for type, precision in pairs { half = 11, float = 24, double = helpers.session.has_doubles and 53 or nil } do
      local bits = type == "double" and 64 or 32
      assert.same(helpers.list(35, function(i) return (draw(UNIFORM, bits, i) >> bits - precision) / 2 ^ precision end),
        helpers.flat(nd.rand({ 5, 7 }, { seed = SEED, type = type, queue = queue })))
    end
  end)

  in_each_shape("are normal, with the same bits on every device", function()
    local CHECKSUMS = { float = 197874961, double = 435742725 }
    local TOLERANCES = { float = 2e-5, double = 1e-13 }
    for _, type in ipairs(helpers.types("float", "double")) do
      local x = nd.randn({ 501 }, { seed = SEED, type = type, queue = queue })
      for i, value in ipairs(x:totable()) do
        assert.near(normal(type == "float" and 32 or 64, i), value, TOLERANCES[type])
      end
      assert.equal(CHECKSUMS[type], checksum(x))
    end
  end)

  in_each_shape("are integers below the upper limit, the same in any type", function()
    local dice = helpers.list(101, function(i)
      local bits = draw(INTEGERS, 64, i)
      return -2 + ((bits >> 32) * 6 + ((bits & MASK) * 6 >> 32) >> 32)
    end)
    assert.same(dice, nd.randint(-2, 4, { 101 }, { seed = SEED, queue = queue }):totable())
    assert.same(dice, nd.randint(-2, 4, 101, { seed = SEED, type = "char", queue = queue }):totable())

    -- With 2^64 - 1 values, a draw's upper half less 1 is the value, unless the lower half carries into it.
    local widest = helpers.list(20, function(i)
      local lower, upper = draw(INTEGERS, 64, 2 * i - 1), draw(INTEGERS, 64, 2 * i)
      return math.mininteger + upper - (math.ult(upper, lower) and 0 or 1)
    end)
    assert.same(widest, nd.randint(math.mininteger, math.maxinteger, 20, { seed = SEED, queue = queue }):totable())
  end)

  thoroughly("differ from call to call without a seed, unless math.randomseed repeats them", function()
    local function numbers() return nd.rand(4, { queue = queue }):totable() end
    math.randomseed(7)
    local first, second = numbers(), numbers()
    math.randomseed(7)
    assert.same(first, numbers())
    assert.are_not.same(first, second)
  end)

  it("refuse bad arguments", function()
    raises("type", function() nd.rand(2, 3) end, "{ 2, 3 }")
    raises("type", function() nd.randn(2, { type = "int" }) end, "randint")
    raises("type", function() nd.rand(2, { seed = 0.5 }) end, "seed")
    raises("value", function() nd.randint(3, 3, 2) end, "leaves out high")
    raises("value", function() nd.randint(0, 257, 2, { type = "uchar" }) end, "from 0 to 256")
    raises("type", function() nd.randint(0, 2, 2, { type = "float" }) end, "astype")
  end)
end)
