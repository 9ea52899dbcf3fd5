-- matmul and fft. Their libraries build large kernels, so each test has a process on the quickest driver.
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local function run(source, env)
  local result = support.script('local nd = require "opencl.ndarray"\n' .. source,
    { env = drivers.with(drivers.on(drivers.quick), env or {}) })
  assert.equal(0, result.status, result.stderr)
  return result
end

describe("matmul", function()
  it("multiplies matrices, transposed ones and stacks", function()
    run [[
      local a, b = nd.array { { 1, 2, 3 }, { 4, 5, 6 } }, nd.array { { 1, 0 }, { 0, 1 }, { 2, 2 } }
      assert(a:matmul(b):array_equal { { 7, 8 }, { 16, 17 } })
      assert(nd.stack { a, -a }:matmul(b):array_equal { { { 7, 8 }, { 16, 17 } }, { { -7, -8 }, { -16, -17 } } })
      assert(b.T:matmul(a.T):array_equal { { 7, 16 }, { 8, 17 } })
      assert(a:matmul(a[1]):array_equal { 14, 32 })]]
  end)
end)

describe("fft", function()
  it("takes a length that is short, split or prime, and leaves nothing to complain of at exit", function()
    -- clFFT itself never frees the keys of its cache.
    local folder <close> = support.folder()
    local leaks = folder:write("leaks", "leak:FFTRepo::setProgramCode\n")
    local result = run([[
      for _, length in ipairs { 1024, 105, 11 } do
        local x = nd.zeros(length)
        x[4] = 1
        local spectrum = x:fft()
        for k, z in ipairs(spectrum:totable()) do
          local angle = -2 * math.pi * 3 * (k - 1) / length
          assert(math.abs(z.re - math.cos(angle)) + math.abs(z.im - math.sin(angle)) < 1e-5, length)
        end
        assert(spectrum:ifft():allclose(x, { atol = 1e-5 }))
      end]], { LSAN_OPTIONS = "suppressions=" .. leaks .. ":print_suppressions=0" })
    assert.is_nil((result.stdout .. result.stderr):find("clFFT"))
  end)
end)

describe("without its library,", function()
  it("each feature says what to install", function()
    local result = run([[
      local x = nd.ones { 2, 2 }
      local function try(...)
        local _, err = pcall(...)
        print(err.kind, err.message:match("on Debian, ([%w-]+)"))
      end
      try(nd.dot, nd.empty { 256, 256 }, nd.empty { 256, 256 })
      try(nd.fft, x)
      try(nd.savez, "/nowhere/x.npz", x)]],
      { CLOBJ_CLBLAST = "/nowhere", CLOBJ_CLFFT = "/nowhere", CLOBJ_LIBZIP = "/nowhere" })
    assert.equal("unsupported\tlibclblast-dev\nunsupported\tlibclfft-dev\nunsupported\tlibzip-dev\n", result.stdout)
  end)
end)
