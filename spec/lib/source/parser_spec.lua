local args = require "cldrive.args"
local core = require "opencl.core"
local signature = require "cldrive.internal.engine.signature"
local support = require "spec.support"

describe("signatures as JSON", function()
  local source = core.parse_source [[
    typedef struct { float2 p; int id[2]; } item;
    __attribute__((reqd_work_group_size(2, 1, 1)))
    kernel void A(global const item *restrict a, write_only image2d_t b, local void *c) {}]]

  it("come back the same", function()
    local copy = core.source_from_json(source:to_json())
    assert.equal(tostring(signature.kernels(source)[1]), tostring(signature.kernels(copy)[1]))
    assert.equal(source.kernels[1].args[1].type, copy.kernels[1].args[1].type)
    assert.same({ 2, 1, 1 }, copy.kernels[1].required_size)
    assert.equal(source:to_json(), copy:to_json())
  end)

  it("are refused or read soundly whatever byte is damaged", function()
    local json, refused = source:to_json(), 0
    for at = 1, #json do
      for byte in ('9"}\0'):gmatch(".") do
        local ok, result = pcall(core.source_from_json, json:sub(1, at - 1) .. byte .. json:sub(at + 1))
        if ok then assert.is_table(result.kernels) else assert.equal("value", result.kind) end
        refused = refused + (ok and 0 or 1)
      end
    end
    assert.is_true(refused > #json)
  end)
end)

describe("a source that nests deep", function()
  local function kernel(body) return "#define F(x) x\nkernel void A(global int *a, int x) { " .. body .. " }" end
  -- What repeats, and how often it takes to overflow a stack of 8 MiB.
  local LINKS = { ["- "] = 6000, ["(int)"] = 3000, ["x ? 1 : "] = 12000, ["x + "] = 24000, ["x = "] = 12000,
    ["x, "] = 24000, ["sizeof "] = 3000, ["if (x) { x++; } else "] = 5000 }

  for link, count in pairs(LINKS) do
    it("is read, and past the limit refused: " .. link, function()
      assert.equal("A", args.kernel_name(kernel(link:rep(count) .. "x;")))
      assert.matches("x;", core.print_source(kernel(link:rep(count) .. "x;")))
      support.raises("syntax", function() args.parse(kernel(link:rep(1000000) .. "x;")) end, "50000 tokens")
    end)
  end

  it("is read where macros make it so, and refused in a directive or a macro's arguments", function()
    local doubling = "#define TWICE(x) x x\n" .. kernel(("TWICE("):rep(13) .. "!" .. (")"):rep(13) .. "x;")
    assert.equal("A", args.kernel_name(doubling))
    support.raises("syntax", function() args.parse("#if " .. ("!"):rep(1000000) .. "1\n#endif") end, "50000 tokens")
    support.raises("syntax", function() args.parse(kernel(("F("):rep(9000) .. (")"):rep(9000))) end, "2000 open")
  end)

  it("is not mistaken for one with long tables, long strings or many statements", function()
    local long = ("#define DATA %s\nconstant int t[] = { %s };\nconstant char s[] = \"%s\";\n")
      :format(("1,"):rep(60000), ("-1, "):rep(60000), ("(-"):rep(60000))
    assert.equal("A", args.kernel_name(long .. kernel(("if (x) { x++; } else x--; {} "):rep(10000))))
  end)
end)

describe("the parser in C", function()
  it("follows a device's dialect, takes headers, can be lenient, and serves several threads", function()
    assert.equal("half double float short2\nsyntax int syntax\nuchar long4 float int2\n",
      support.run { support.build .. "/spec/c/source" }.stdout)
  end)
end)
