local core = require "opencl.core"
local engine = require "cldrive.internal.engine"
local options = require "cldrive.internal.options"
local sessions = require "cldrive.internal.engine.session"

local corpus = os.getenv("CLOBJ_CORPUS")

-- An odd count leaves each buffer as badly aligned as it can be, with nothing to spare at its end.
local function settings(file, device)
  return options.resolve(options.run,
    { file = file, device = device, size = 63, gsize = 63, lsize = 21, timeout = 120 })
end

describe("guard pages raise no alarm where Oclgrind finds nothing", function()
  if not corpus then return pending("make corpus-test downloads the corpus, and runs this") end
  for _, set in ipairs { "ufo", "darktable" } do
    it("in " .. set, function()
      local simulator <close> = sessions.open {}
      local cpu <close> = sessions.open {}
      local alarms, clean = {}, 0
      for _, name in ipairs(core.list_folder(corpus .. "/" .. set)) do
        local path = ("%s/%s/%s"):format(corpus, set, name)
        local simulated, real = settings(path, "oclgrind"), settings(path)
        local reference = name:match("%.cl$") and engine.build(simulator, simulated)
        local built = reference and not reference.failure and engine.build(cpu, real)
        for _, kernel in ipairs(built and not built.failure and reference.kernels or {}) do
          if engine.run(reference, kernel.name, simulated).outcome == "PASS" then
            local record = engine.run(built, kernel.name, real)
            clean = clean + 1
            if record.outcome == "OUT_OF_BOUNDS" then alarms[#alarms + 1] = name .. ": " .. record.message end
          end
        end
      end
      assert.same({}, alarms)
      assert.is_true(clean >= 50)
    end)
  end
end)
