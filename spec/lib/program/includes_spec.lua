local cl = require "opencl"
local core = require "opencl.core"
local support = require "spec.support"

describe("a program's includes and macros", function()
  it("reach the driver whatever their folder is called and however they were saved", function()
    local folder <close> = support.folder()
    local odd = "my \"caf\u{E9}\" it's \\ ??!"
    support.run { "mkdir", folder.path .. "/" .. odd }
    folder:write(odd .. "/first.h", '\xEF\xBB\xBF// caf\xE9\r\n#include "second.h"\r\n#define FIRST \\\r\n 1')
    folder:write(odd .. "/second.h", "#pragma once\n#define SECOND 2")
    local context <close> = cl.create_some_context()
    local queue, out = context:create_command_queue(), context:create_buffer("int", 6)
    local program = context:create_program_with_source([[
      #include <first.h>
      kernel void A(global int *out) {
        int found[] = {FIRST, SECOND, SUM, LETTER, sizeof(TEXT), __LINE__};
        for (int i = 0; i < 6; i++) out[i] = found[i];
      }]]):build {
      options = "-I " .. core.quote_option(folder.path .. "/" .. odd)
        .. [[ -D "SUM=1 + 2" -DLETTER='a' -DTEXT=\"abc\"]],
    }
    program.A(queue, 1, out)
    assert.same({ 1, 2, 3, 97, 4, 3 }, queue:read(out):totable())
  end)
end)
