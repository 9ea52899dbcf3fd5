local cl = require "opencl"
local command = require "spec.support.command"
local core = require "opencl.core"
local support = require "spec.support"

local corpus = os.getenv("CLOBJ_CORPUS")

local function files_of(set)
  return support.run({ "find", corpus .. "/" .. set, "-name", "*.cl" }).stdout:gmatch("[^\n]+")
end

local function compiles(context, file)
  local unit = core.prepare_source(core.read_source(file), { name = file })
  local program <close> = context:create_program_with_source(unit.text)
  return (pcall(program.build, program))
end

describe("--signature", function()
  for set, expected in pairs { ufo = 137, darktable = 289, piglit = 100 } do
    it("reads every file of " .. set .. " that the driver compiles", function()
      if not corpus then return pending("needs the corpus; run make corpus-test") end
      local context <close> = cl.create_some_context()
      local kernels = 0
      for file in files_of(set) do
        local result = command.run("", { file, "--signature" })
        local read = result.status == 0 or result.stderr:find("no kernel") ~= nil
        assert.is_true(read or not compiles(context, file), result.stderr)
        kernels = kernels + select(2, result.stdout:gsub("%)\n", ""))
      end
      assert.is_true(kernels >= expected, kernels)
    end)
  end
end)
