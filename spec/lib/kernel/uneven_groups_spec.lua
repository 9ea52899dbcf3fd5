local fixture = require "spec.support.opencl"
local support = require "spec.support"
local context, device, queue, read = fixture.context, fixture.device, fixture.queue, fixture.read

describe("a global size that is no multiple of the local size", function()
  local SOURCE = "kernel void sizes(global int *a) { a[get_global_id(0)] = get_local_size(0); }"
  local has_uneven_groups = device.is_simulator or fixture.has_version(2)
  if fixture.has_version(3) then has_uneven_groups = device.non_uniform_work_group_support end
  local NEWER = fixture.has_version(3) and "-cl-std=CL3.0" or "-cl-std=CL2.0"

  local function launch(program)
    local out = context:create_buffer("int", 10)
    program.sizes(queue, 10, out, { local_work_size = 4 })
    return read(out)
  end

  local function refused(program)
    support.raises("value", function() launch(program) end, "global size 10 is not a multiple of local size 4; use 12")
  end

  it("runs from source and from a binary where the device allows it, and else gets the fix", function()
    local program = fixture.build(SOURCE, { options = NEWER })
    local copy = context:create_program_with_binary(device, program:binary(device)):build()
    for _, each in ipairs { program, copy } do
      if has_uneven_groups then
        assert.same({ 4, 4, 4, 4, 4, 4, 4, 4, 2, 2 }, launch(each))
      else
        refused(each)
      end
    end
  end)

  it("gets the fix where the program does not allow it", function()
    refused(fixture.build(SOURCE, { options = "-cl-std=CL1.2" }))
    if has_uneven_groups then refused(fixture.build(SOURCE, { options = NEWER .. " -cl-uniform-work-group-size" })) end
  end)
end)
