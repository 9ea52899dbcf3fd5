-- A SPIR-V module assembled by hand: `kernel void store(global int *out) { *out = N; }`, where N is
-- the specialization constant 1, and 42 by default.
local function instruction(opcode, ...)
  local operands = ""
  for _, operand in ipairs { ... } do
    if type(operand) == "string" then
      -- A string ends in a zero byte, and is padded to a multiple of four bytes.
      operands = operands .. operand .. ("\0"):rep(4 - #operand % 4)
    else
      operands = operands .. ("<I4"):pack(operand)
    end
  end
  return ("<I2I2"):pack(opcode, 1 + #operands // 4) .. operands
end

local MAGIC, VERSION_1_0 = 0x07230203, 0x10000
-- The ids in the module. BOUND is one more than the largest.
local KERNEL, VOID, INT, POINTER, FUNCTION, N, OUT, LABEL, BOUND = 1, 2, 3, 4, 5, 6, 7, 8, 9

return {
  store = table.concat {
    ("<I4I4I4I4I4"):pack(MAGIC, VERSION_1_0, 0, BOUND, 0),
    instruction(17, 4), -- OpCapability Addresses
    instruction(17, 6), -- OpCapability Kernel
    instruction(14, 2, 2), -- OpMemoryModel Physical64 OpenCL
    instruction(15, 6, KERNEL, "store"), -- OpEntryPoint Kernel
    instruction(3, 3, 102000), -- OpSource OpenCL_C
    instruction(5, OUT, "out"), -- OpName
    instruction(71, N, 1, 1), -- OpDecorate SpecId 1
    instruction(19, VOID), -- OpTypeVoid
    instruction(21, INT, 32, 0), -- OpTypeInt
    instruction(32, POINTER, 5, INT), -- OpTypePointer CrossWorkgroup
    instruction(33, FUNCTION, VOID, POINTER), -- OpTypeFunction
    instruction(50, INT, N, 42), -- OpSpecConstant
    instruction(54, VOID, KERNEL, 0, FUNCTION), -- OpFunction
    instruction(55, POINTER, OUT), -- OpFunctionParameter
    instruction(248, LABEL), -- OpLabel
    instruction(62, OUT, N), -- OpStore
    instruction(253), -- OpReturn
    instruction(56), -- OpFunctionEnd
  },
}
