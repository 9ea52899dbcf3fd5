-- One fault is planted among the accesses of a generated kernel, and exactly that one is found.
local cl = require "opencl"
local checks = require "spec.lib.checks.support"
local fixture = require "spec.support.opencl"
local support = require "spec.support"

local SEED = tonumber(os.getenv("SEED")) or 1
local KERNELS = tonumber(os.getenv("KERNELS")) or 4
local STATEMENTS, ITEMS = 8, 4

local OBJECTS = {
  { name = "a", space = "global", size = 6 }, { name = "shared", space = "local", size = 5 },
  { name = "own", space = "private", size = 3 }, { name = "table", space = "constant", size = 4, read_only = true },
}

-- Ways to write element K of the array A, which is in the address space S.
local FORMS = {
  "A[K]", "*(A + K)", "(K)[A]", "(A + 2)[K - 2]", "*(&A[1] + K - 1)", "(n ? A : A + 0)[K]", "(n, A)[K]",
  "((S uint *)A)[K]", "*(S int *)((S char *)A + 4 * (K))", "(S_p = A + K, *S_p)", "same_S(A)[K]",
}

local function pick(list) return list[math.random(#list)] end

-- In statement number `n`, work-item `who` moves its index by `by`. Every other access is in bounds.
local function generate()
  local lines, statements = { "constant int table[4] = { 1, 2, 3, 4 };" }, {}
  for _, object in ipairs(OBJECTS) do
    lines[#lines + 1] = (("S int *same_S(S int *p) { return p; }"):gsub("S", object.space))
  end
  lines[#lines + 1] = "kernel void f(global int *a, global int *sum, int n, int who, int by) {"
  lines[#lines + 1] = "local int shared[5]; int own[3] = { 0 }; int total = 0;"
  lines[#lines + 1] = "global int *global_p; local int *local_p; private int *private_p; constant int *constant_p;"

  for number = 1, STATEMENTS do
    local object, form = pick(OBJECTS), pick(FORMS)
    local index = math.random(0, object.size - 1)
    local place = form:gsub("[AKS]", { A = object.name, S = object.space,
      K = ("(%d + (n == %d && (int)get_global_id(0) == who) * by)"):format(index, number) })
    local write = not object.read_only and not form:find("_p") and math.random(2) == 1
    local statement = (write and "%s = 1;" or "total += %s;"):format(place)
    lines[#lines + 1] = pick { "%s", "for (int k = 0; k < 2; k++) %s", "if (n >= 0) { %s }" }:format(statement)
    statements[number] = { line = #lines, object = object, index = index, write = write }
  end
  lines[#lines + 1] = "sum[get_global_id(0)] = total; }"
  return table.concat(lines, "\n"), statements
end

describe("a planted fault", function()
  for number = 1, KERNELS do
    it(("is found exactly, in kernel %d of seed %d"):format(number, SEED), function()
      if checks.on_gpu then return pending(checks.NOT_ON_GPU) end
      math.randomseed(SEED, number)
      local source, statements = generate()
      local kernel = fixture.build(source, { check_bounds = true }).f
      local a = fixture.context:create_buffer(cl.array("int", 256)):create_sub_buffer(0, 4 * OBJECTS[1].size)
      local sum = fixture.context:create_buffer("int", ITEMS)
      kernel(fixture.queue, ITEMS, a, sum, 0, 0, 0):wait()

      for n, statement in ipairs(statements) do
        local who, stray = math.random(0, ITEMS - 1), pick { -1, statement.object.size, statement.object.size + 2 }
        local fault = support.raises("fault", function()
          kernel(fixture.queue, ITEMS, a, sum, n, who, stray - statement.index):wait()
        end)
        assert.same({ statement.line, statement.object.name, stray, statement.object.size, statement.write, { who } },
          { fault.line, fault.name, fault.index, fault.size, fault.write, fault.work_item }, source)
      end
    end)
  end
end)
