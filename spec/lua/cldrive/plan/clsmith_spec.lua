local command = require "spec.support.command"

local KERNEL = [[
kernel void entry(global ulong *result, global int *sequence_input) {
  size_t id = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
  result[id] += get_local_size(2) * 100 + sequence_input[get_global_id(1)];
}]]

describe("--clsmith", function()
  it("takes the launch from the first line, and gives the inputs of CLSmith's launcher", function()
    assert.equal("result: [210 211 212 210 211 212]\nsequence_input: [10 11 12]\n",
      (command.output("\u{feff}// ---fake_divergence -g 1,3,2 -l 1,1,2\r\n" .. KERNEL, "--clsmith")))
  end)

  it("refuses a source without such a line", function()
    command.fails(2, command.run(KERNEL, "--clsmith"), "needs a first line")
  end)
end)
