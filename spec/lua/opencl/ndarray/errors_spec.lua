local nd = require "opencl.ndarray"
local support = require "spec.support"
require "spec.support.ndarray"

-- Each has a line of a user's code, the kind of its error, and parts of the message.
local MISTAKES = {
  { "y = x + m", "value", "{ 4 }", "{ 2, 3 }" },
  { "m[{}] = x", "value", "{ 4 }", "{ 2, 3 }" },
  { "y = m:reshape { 4 }", "value", "{ 2, 3 }", "{ 4 }" },
  { "y = m:dot(x)", "value", "{ 2, 3 }", "{ 4 }" },
  { "y = m:matmul(m)", "value", "{ 2, 3 } and { 2, 3 }" },
  { "y = nd.concatenate { m, x }", "value", "{ 2, 3 }", "{ 4 }" },
  { "y = nd.stack { m, x }", "value", "{ 2, 3 }", "{ 4 }" },
  { "y = x:broadcast_to { 3 }", "value", "{ 4 }", "{ 3 }" },
  { "y = x:sort_by_key(m)", "value", "{ 4 }", "{ 2, 3 }" },
  { "y = x[nd.array { true, false }]", "value", "{ 2 }", "{ 4 }" },
  { "y = m:take_along_axis(i)", "value", "{ 2, 3 }", "{ 2 }" },
  { "y = nd.array { { 1, 2 }, { 3 } }", "value", "{ 2 }", "list of 2" },
  { "y = nd.zeros(0):max()", "value", "{ 0 }" },
  { "y = m:item()", "value", "{ 2, 3 }" },
  { "y = nd.zeros { 1 << 40, 1 << 40 }", "value", "2^48" },

  { "y = m:sum { axis = 3 }", "value", "axis 3", "{ 2, 3 }" },
  { "y = m:cumsum { axis = 0 }", "value", "axes count from 1" },
  { "y = m:transpose { 1, 1 }", "value", "twice" },

  { "y = x[0]", "value", "positions count from 1" },
  { "y = x[5]", "value", "position 5", "{ 4 }" },
  { "m[{ 1, -4 }] = 0", "value", "position -4", "axis 2", "{ 2, 3 }" },
  { "y = x[{ 2, 3 }]", "value", "x[{ { first, last } }]" },
  { "y = x[{ { 1, 2, 0 } }]", "value", "step" },
  { "y = x[1.5]", "type", "integer, not 1.5" },
  { "y = x['1:2']", "lookup", "x:slice" },
  { "y = x[x]", "type", "integers or bool, not float" },
  { "x:broadcast_to { 2, 4 }:fill(0)", "value", "broadcast view" },
  { "x:broadcast_to { 2, 4 }[1][2] = 0", "value", "broadcast view" },
  { "x:broadcast_to { 1, 4 }:reshape(2, 2).T:fill(0)", "value", "broadcast view" },
  { "x.queue:write(x:broadcast_to { 2, 4 }[1], x:get())", "value", "broadcast view" },

  { "y = x & 1", "type", "bitwise_and", "astype" },
  { "y = x + 'a'", "type", "string" },
  { "y = x:astype 'float4'", "type", "float4", "complex float" },
  { "i[1] = 2.5", "value", "2.5", "int" },
  { "y = nd.array { 0.5, 16777217 }", "value", "16777217", '{ type = "long" }' },
  { "y = nd.arange(2 ^ 25)", "value", "33554431", '{ type = "long" }' },
  { "y = nd.linspace(0, 256, 5, { type = 'uchar' })", "value", "256", "uchar" },
  { "y = nd.linspace(-0.5, 9, 5, { type = 'uint' })", "value", "-1", "uint" },
  { "y = nd.linspace(-1, 9, 5, { type = 'ulong' })", "value", "-1", "ulong" },
  { "y = i + (1 << 40)", "value", "1099511627776", "int" },
  { "x:assign(nd.complex(x, 1))", "type", "complex float cannot be converted to float" },
  { "y = x:ldexp(x)", "type", "must be an int, not float" },
  { "y = i ^ -1", "value", "negative power" },

  { "y = x > 0", "type", "x:gt(y)" },
  { "y = x == m", "type", "x:eq(y)" },
  { "y = m:sum(1)", "type", "{ axis = 1 }" },
  { "y = nd.concatenate({ m, m }, 2)", "type", "{ axis = 2 }" },
  { "y = m:diff(2)", "type", "no order" },
  { "y = nd.zeros(2, 3)", "type", "{ 2, 3 }" },
  { "y = nd.rand(2, 3)", "type", "{ 2, 3 }" },
  { "y = nd.zeros(2, 'int')", "type", '{ type = "int" }' },
  { "y = nd.array('int', { 1 })", "type", '{ type = "int" }' },
  { "y = nd.array({ 1 }, { dtype = 'int' })", "value", "is called type" },
  { "y = nd.array { 1, 2, type = 'int' }", "type", "field 'type'", "a table of their own" },
  { "y = nd.rand { 2, seed = 1 }", "type", "field 'seed'" },
  { "y = nd.concatenate { m, m, axis = 2 }", "type", "field 'axis'" },
  { "y = m:take { 1, 2, axis = 2 }", "type", "field 'axis'" },
  { "y = m:reshape { 3, 2, order = 'F' }", "type", "field 'order'" },
  { "y = m:sum { axis = { 1, keepdims = true } }", "type", "field 'keepdims'" },
  { "y = nd.array { [0] = 1, 2, 3 }", "value", "positions from 1 on", "one at 0" },
  { "y = nd.randint(10)", "value", "nd.randint(0, 10, " },
  { "y = nd.sum { 1, 2 }", "type", "nd.array" },
  { "x.shape = { 2, 2 }", "type", "reshape" },
  { "x.size = 2", "type", "cannot be set" },
  { "x.dtype = i.dtype", "type", "astype" },
  { "y = x.shap", "lookup", "shap" },
  { "y = x:map(function(v, n) return v + n end, 1e300)", "value", "too large for float" },
  { "x:map(function(v) local s = nd.sin(v) return s end)", "type", "ir.sin" },
  { "x:map(function(v) local s = x[v] return s end)", "type", "x:take" },
}

describe("a mistake with arrays raises at the user's line:", function()
  for _, mistake in ipairs(MISTAKES) do
    it(mistake[1], function()
      local scope = { nd = nd, x = nd.zeros(4), m = nd.zeros { 2, 3 }, i = nd.zeros(2, { type = "int" }) }
      local err = support.raises(mistake[2], assert(load("\n" .. mistake[1], "@user.lua", "t", scope)),
        table.unpack(mistake, 3))
      assert.matches("^user%.lua:2: ", tostring(err))
    end)
  end
end)
