local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

describe("--emit-binary", function()
  it("saves a binary that the driver runs, without running or choosing a kernel", function()
    local folder <close> = support.folder()
    local source = command.ENDLESS .. "kernel void B(global int *a) { *a = N; }"
    assert.equal("", (command.output(source, "--emit-binary k.bin -D N=42", { cwd = folder.path })))

    assert.equal("[42]\n", drivers.output(drivers.on(drivers.quick), ([[
      local context = cl.create_some_context()
      local queue, a = context:create_command_queue(), context:create_buffer("int", 1)
      local program = context:create_program_with_binary(queue.device, io.open(%q):read "a"):build()
      program.B(queue, 1, a)
      print(queue:read(a))]]):format(folder.path .. "/k.bin")))
  end)

  it("writes nothing for a source that does not build, and never over a source", function()
    local folder <close> = support.folder()
    folder:write("k.cl", '#include "k.h"')
    folder:write("k.h", command.DOUBLE)
    local function run(source, flags) return command.run(source, flags, { cwd = folder.path }) end

    command.fails(1, run("kernel void A(", "--emit-binary k.bin"), "PROGRAM_COMPILATION_FAILURE")
    assert.is_nil(core.file_info(folder.path .. "/k.bin"))
    command.fails(2, run(command.DOUBLE, "--emit-binary k.cl"), "would overwrite the source k.cl")
    command.fails(2, run("", "k.cl --emit-binary ./k.h"), "would overwrite the source ./k.h")
    command.fails(2, run("", "k.cl --emit-binary no/k.bin"), "there is no folder no/")
    command.fails(2, run("", "k.cl --emit-binary k.bin --emit-c"), "either --emit-c or --emit-binary")
    assert.equal(command.DOUBLE, core.read_file(folder.path .. "/k.h"))
  end)
end)
