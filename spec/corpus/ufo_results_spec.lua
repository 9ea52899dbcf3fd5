-- Real kernels through the command, against what numpy makes of the same inputs.
local command = require "spec.support.command"
local support = require "spec.support"

local corpus = os.getenv("CLOBJ_CORPUS")

-- Three random images, 16 wide and 8 high, which are also files for --arg.
local INPUTS = [[
from numpy import *
from numpy import testing
from numpy.lib.stride_tricks import sliding_window_view as windows
a, b, c = random.default_rng(1).random((3, 8, 16), float32)
]]

-- The file, the kernel, its flags, the argument that it writes, and what that should hold.
local CASES = {
  { "binarize", "binarize", "-g 128 --arg input=@a.npy --arg threshold=0.5", "output", "a >= 0.5" },
  { "clip", "clip", "-g 16,8 --arg in=@a.npy --arg minimum=0.25 --arg maximum=0.75", "out", "clip(a, 0.25, 0.75)" },
  { "flip", "flip_horizontal", "-g 16,8 --arg input=@a.npy", "output", "fliplr(a)" },
  { "flip", "flip_vertical", "-g 16,8 --arg input=@a.npy", "output", "flipud(a)" },
  { "transpose", "transpose_shared", "-g 16,2 -l 8,2 --arg input=@a.npy --arg width=16 --arg height=8", "output",
    "a.T" },
  { "bin", "binning_2d", "-g 4,2 -s 8 --arg input=@a.npy --arg size=4 --arg in_width=16", "output",
    "a.reshape(2, 4, 4, 4).sum((1, 3))" },
  { "complex", "c_mul", "-g 8,8 --arg in1=@a.npy --arg in2=@b.npy", "out",
    "(a.view(complex64) * b.view(complex64)).view(float32)" },
  { "complex", "c_div", "-g 8,8 --arg in1=@a.npy --arg in2=@b.npy", "out",
    "(a.view(complex64) / b.view(complex64)).view(float32)" },
  { "complex", "c_abs_squared", "-g 8,8 -s 64 --arg data=@a.npy", "out", "abs(a.view(complex64)) ** 2" },
  { "ffc", "flat_correct", "-g 16,8 --arg data=@a.npy --arg dark=@b.npy --arg flat=@c.npy --scalar-val 0"
    .. " --arg dark_scale=-1 --arg flat_scale=2", "corrected", "(a + b) / (2 * c + b)" },
  { "swap-quadrants", "swap_quadrants_kernel_real", "-g 8,4 -s 64 --arg input=@a.npy", "output",
    "fft.fftshift(a.ravel()[:64].reshape(8, 8))" },
  { "median", "filter_inner", "-g 14,6 -i zeros -D MEDIAN_BOX_SIZE=3 --arg input=@a.npy", "output",
    "pad(median(windows(a, (3, 3)), (2, 3)), 1)" },
}

describe("a ufo kernel", function()
  for _, case in ipairs(CASES) do
    local file, kernel, flags, written, expected = table.unpack(case)
    it(("computes %s: %s"):format(expected, kernel), function()
      if not corpus then return pending("needs the corpus; run make corpus-test") end
      local folder <close> = support.folder()
      local function python(code)
        local result = support.run({ "/usr/bin/python3", "-c", INPUTS .. code }, { cwd = folder.path })
        assert.equal(0, result.status, result.stderr)
      end
      python("save('a', a); save('b', b); save('c', c)")
      folder:write("k.cl", support.read(("%s/ufo/%s.cl"):format(corpus, file)))
      local text = command.output("", ("k.cl -k %s -s 128 %s"):format(kernel, flags),
        { cwd = folder.path, driver = support.driver })
      python(("testing.assert_allclose(array(%q.split(), float32), ravel(%s), 1e-5, 1e-6)")
        :format(("\n" .. text):match("\n" .. written .. ": %[(.-)%]"), expected))
    end)
  end
end)
