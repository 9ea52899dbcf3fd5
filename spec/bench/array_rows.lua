-- The rows about opencl.ndarray, in the form that rows.lua describes. Together they are the group "arrays".
--
-- A peer takes seconds to start, so one process measures all the cases that the chosen rows need of it.
local GPU_COUNT, CPU_COUNT, ROUNDS = 1 << 26, 1 << 24, 3

return function(arena, is_cpu)
  local count = is_cpu and CPU_COUNT or GPU_COUNT
  local wanted, runs = {}, {} -- For each library: the cases of the chosen rows, and the figures of each process

  local function run(library)
    local command = library == "ours" and arena.product_arrays or { arena.peer_arrays, library }
    local figures = {}
    for case, seconds in arena:run { command, count, wanted[library] }:gmatch("(%S+)%s+(%S+)") do
      figures[case] = assert(tonumber(seconds))
    end
    return figures
  end

  -- A contestant, whose name begins with that of its library.
  local function entry(name, case, targets)
    local library, turns, contestant = name:match("^%a+"), 0, targets or {}
    wanted[library], runs[library] = wanted[library] or {}, runs[library] or {}

    contestant[1] = name
    contestant[2] = function()
      turns = turns + 1
      runs[library][turns] = runs[library][turns] or run(library)
      return runs[library][turns][case]
    end
    function contestant.enter() table.insert(wanted[library], case) end
    return contestant
  end

  -- `targets` has the most that our time may be of each peer's on a GPU. On a CPU the peers are to be beaten.
  local function row(name, title, targets, ...)
    local case = name:gsub("%-", "_")
    local result = { name = name, group = "arrays", unit = "us", rounds = ROUNDS, entry("ours", case) }
    result.title = title:format(case:find("^small") and "1,024" or ("2^%.0f"):format(math.log(count, 2)))

    if is_cpu then
      table.insert(result, entry("PyOpenCL", case, { most = 1 }))
      table.insert(result, entry("numpy", case, { most = targets.numpy }))
    else
      table.insert(result, entry("PyOpenCL", case, { most = targets.PyOpenCL }))
      table.insert(result, entry("CuPy", case, { most = targets.CuPy }))
      if case ~= "sort" then table.insert(result, entry("PyTorch", case, { most = targets.PyTorch })) end
    end

    for _, other in ipairs { ... } do
      if not (is_cpu and other[1]:find("^CuPy")) then table.insert(result, other) end
    end
    return result
  end

  local EXPRESSION = "sqrt(x*x + y*y) * 0.5 + 1 on %s floats"
  return {
    row("expression", EXPRESSION, { CuPy = 1 / 6, numpy = 1 }, entry("ours, cl.elementwise", "elementwise"),
      entry("PyOpenCL, fused by hand", "fused"), entry("CuPy, fused by hand", "fused")),
    row("sum", "The sum of %s floats", { CuPy = 1.05, numpy = 1 }, entry("ours, cl.reduce", "reduce")),
    row("dot", "The dot product of %s floats", { numpy = 1 },
      entry("ours, copying one buffer", "copy", { most = not is_cpu and 1.15 or nil })),
    row("cumsum", "The running sums of %s floats", { PyTorch = 1.25, numpy = 1 }),
    row("mask", "x[x > 0.5] on %s floats", { PyOpenCL = 1 / 3, numpy = 1 }),
    row("sort", "Sorting %s uints", { CuPy = 2, numpy = 1.5 }),
    row("rand", "A new array of %s random floats", { PyOpenCL = 1, CuPy = 1, numpy = 1 }),
    row("small-expression", EXPRESSION, { CuPy = 1 }, entry("PyOpenCL, fused by hand", "small_fused"),
      entry("CuPy, fused by hand", "small_fused")),
    row("small-sum", "The sum of %s floats", { CuPy = 1 }),
  }
end
