-- Keeps the kernels of one function that cl.elementwise or cl.reduce has made.
--
-- The user's function is recorded again at each call, unless everything that it read the last time
-- is known and unchanged. A recording that gives the same source as an earlier one needs no build.
local dependencies = require "opencl.ir.dependencies"

local kernel_cache = {}

-- A function that reads a changing number gives a new source at every call, so only so many are kept.
local MAX_SOURCES = 16

local function build(cache, context, tree)
  local source = tree:to_source { check_global_constraints = false } -- ir.kernel has checked them.
  if not cache.by_source[source] then
    cache.by_source[source] = context:create_program_with_source(source):build():create_kernel(tree.name)
    table.insert(cache.sources, source)
  end
  local kernel = cache.by_source[source]

  if #cache.sources > MAX_SOURCES then cache.by_source[table.remove(cache.sources, 1)] = nil end
  return kernel
end

---Returns a function `(queue, key, record)` that gives a kernel and its tree. `key` names the operands' types, and
---`record` makes the tree.
function kernel_cache.new()
  local caches = setmetatable({}, { __mode = "k" })
  -- A script may hold only the queue. This keeps the context's Lua object, and so its cache, alive as long.
  local context_of = setmetatable({}, { __mode = "k" })

  return function(queue, key, record)
    local context = queue.context
    context_of[queue] = context
    caches[context] = caches[context] or { by_key = {}, by_source = {}, sources = {} }
    local cache = caches[context]

    local last = cache.by_key[key]
    if last and last.dependencies:are_unchanged() then return last.kernel, last.tree end

    local tree, found = dependencies.collect(record)
    local kernel = build(cache, context, tree)
    cache.by_key[key] = found and { kernel = kernel, tree = tree, dependencies = found }
    return kernel, tree
  end
end

return kernel_cache
