-- For each macro that libclang or a driver predefines, a type that depends on it is the device's.
local fixture = require "spec.support.opencl"
local support = require "spec.support"

-- A build for each macro takes minutes, so `make test` puts many in one source.
local MACROS_PER_SOURCE = tonumber(os.getenv("MACROS_PER_SOURCE")) or 1000

local function macro_names()
  local names, seen = {}, {}
  local text = support.read(support.build .. "/spec/macro_names.txt") .. " "
    .. table.concat(fixture.device.extensions, " ")
  for name in text:gmatch("%S+") do
    if not seen[name] then names[#names + 1] = name end
    seen[name] = true
  end
  return names
end

-- A struct with a member for each macro: an int where the macro is defined, and a float where not.
-- The kernel sets each to 7, which reads as 1e-44 or 1088421888 if the host has the other type.
local function source_for(names)
  local members, assignments = {}, {}
  for position, name in ipairs(names) do
    members[position] = ("#ifdef %s\nint m%d;\n#else\nfloat m%d;\n#endif\n"):format(name, position, position)
    assignments[position] = ("s->m%d = 7;\n"):format(position)
  end
  return ("typedef struct {\n%s} members;\nkernel void set(global members *s) {\n%s}")
    :format(table.concat(members), table.concat(assignments))
end

describe("a type that depends on a predefined macro", function()
  local names = macro_names()

  it("is tried with the macros of libclang and of the drivers", function()
    local all = " " .. table.concat(names, " ") .. " "
    for _, name in ipairs { "__clang__", "__SSE2__", "__SPIR__", "cl_khr_fp64", "CLANG_HAS_RW_IMAGES",
      "__NV_CL_C_VERSION" } do
      assert.matches(" " .. name .. " ", all, 1, true)
    end
  end)

  for first = 1, #names, MACROS_PER_SOURCE do
    local group = table.move(names, first, math.min(first + MACROS_PER_SOURCE - 1, #names), 1, {})
    it(("gives the right value, from %s to %s"):format(group[1], group[#group]), function()
      local kernel = fixture.build(source_for(group)).set
      local buffer = fixture.context:create_buffer(assert(kernel.args[1].type), 1)
      kernel(fixture.queue, 1, buffer)

      local result, wrong = fixture.read(buffer)[1], {}
      for position, name in ipairs(group) do
        if result["m" .. position] ~= 7 then wrong[#wrong + 1] = name end
      end
      assert.same({}, wrong)
    end)
  end
end)
