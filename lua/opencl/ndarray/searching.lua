-- nonzero, unique, searchsorted and histogram.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local compact = require "opencl.primitives.compact"
local dtypes = require "opencl.runtime.dtypes"
local graph = require "opencl.runtime.graph"
local search = require "opencl.primitives.search"
local shapes = require "opencl.runtime.shapes"
local sorting = require "opencl.ndarray.sorting"

---@class opencl.ndarray
local nd = {}

local function vector(session, dtype, buffer, count)
  return array.adopt(session, dtype, { count }, buffer)
end

---The positions of the elements that are true, or not zero, counted through all the elements in C's order.
---@param x opencl.NDArray
---@return opencl.NDArray
function nd.flatnonzero(x)
  array.check(x, "the array")
  return vector(x.session, dtypes.long, compact.positions(x.session, array.node(x)))
end

---The positions of the elements that are true, or not zero. It returns an array for each axis.
---@param x opencl.NDArray
---@return opencl.NDArray ...
function nd.nonzero(x)
  if #array.check(x, "the array").dims == 0 then
    check.fail("value", "an array with no axes has no positions; give it an axis with reshape { 1 }")
  end
  local flat = nd.flatnonzero(x)
  if #x.dims == 1 then return flat end

  local coordinates = {}
  for axis, stride in ipairs(shapes.dense_strides(x.dims)) do
    coordinates[axis] = (flat - 1) // math.max(stride, 1) % math.max(x.dims[axis], 1) + 1
  end
  return table.unpack(coordinates)
end

-- Lua's numbers keep all their digits, as they do in numpy's searches.
local function exact_array(values, beside)
  return array.from(values, beside.session, beside.dtype == dtypes.ulong and dtypes.ulong or dtypes.long)
end

---For each value, the position in `sorted` at which inserting it keeps the order: from 1 to `#sorted + 1`. That is
---before any equal elements, or with `side = "right"` after them.
---@param sorted opencl.NDArray Of one axis, in the order that `sort` gives.
---@param values any An array, a list, or a number, for which the result is a number too.
---@param options? { side: "left"|"right"? }
---@return any
function nd.searchsorted(sorted, values, options)
  if #array.check(sorted, "the sorted array").dims ~= 1 then
    check.fail("value", "the sorted array must have one axis, but its shape is %s", shapes.text(sorted.dims))
  end
  local side = array.options(options, { side = "string" }).side or "left"
  if side ~= "left" and side ~= "right" then check.fail("value", 'side must be "left" or "right", not %q', side) end

  local session, wanted = sorted.session, exact_array(values, sorted)
  if wanted.size == 0 then return (array.new(session, dtypes.long, wanted.dims)) end

  local dtype = session:nearest_type(dtypes.promote(sorted.dtype, wanted.dtype))
  if dtype.kind == "complex" and sorted.dtype ~= dtype then sorted = sorted:astype(dtype.name) end
  local haystack = { buffer = array.contiguous(sorted), dtype = sorted.dtype, count = sorted.size }
  local buffer = search.places(session, haystack, graph.cast(array.node(wanted), dtype), side == "right")

  local places = array.adopt(session, dtypes.long, wanted.dims, buffer)
  if array.is_element(values) then return places:item() end
  return places
end

-- The node with, for each element of a dense vector, the one that lies `distance` further on. It stops at the ends.
local function neighbours(x, distance)
  local positions = graph.position(x.session, x.dims, distance)
  local inside = graph.apply("minimum", graph.apply("maximum", positions, 0), x.size - 1)
  return graph.gather(array.storage(x), inside)
end

-- The mask of the elements of a sorted vector that differ from the one before. NaNs count as equal.
local function first_of_each(sorted)
  local own, earlier = array.node(sorted), neighbours(sorted, -1)
  local differs = graph.apply("not_equal", own, earlier)
  local follows_number = graph.apply("equal", earlier, earlier)
  local is_first = graph.apply("equal", graph.position(sorted.session, sorted.dims, 0), 0)
  return array.of_node(sorted.session, graph.where(is_first, true, graph.where(follows_number, differs, false)))
end

local function select_from(x, mask)
  return vector(x.session, x.dtype, compact.select(x.session, array.node(mask), array.node(x)))
end

local function run_lengths(is_first)
  local starts = nd.flatnonzero(is_first)
  local is_last = graph.apply("equal", graph.position(starts.session, starts.dims, 1), starts.size)
  return array.of_node(starts.session, graph.where(is_last, is_first.size + 1, neighbours(starts, 1))) - starts
end

---@class opencl.ndarray.UniqueOptions
---@field return_index? boolean Also returns where in `x` each value first is, counted through all its elements.
---@field return_inverse? boolean Also returns, in the shape of `x`, where each element is among the values.
---@field return_counts? boolean Also returns how often each value occurs.

local UNIQUE_OPTIONS = { return_index = "boolean", return_inverse = "boolean", return_counts = "boolean" }

---The different values of an array, sorted. All NaNs count as one. The options add results, in their order here.
---@param x opencl.NDArray
---@param options? opencl.ndarray.UniqueOptions
---@return opencl.NDArray values
---@return opencl.NDArray ...
function nd.unique(x, options)
  x, options = array.check(x, "the array"), array.options(options, UNIQUE_OPTIONS)
  local flat = x:reshape { x.size }
  local sorted = sorting.sort(flat)
  local is_first = first_of_each(sorted)
  local values = select_from(sorted, is_first)

  local results = { values }
  if options.return_index then table.insert(results, select_from(sorting.argsort(flat), is_first)) end
  if options.return_inverse then
    -- A complex NaN may sort after the one that stands for them all.
    table.insert(results, nd.searchsorted(values, x):minimum(values.size))
  end
  if options.return_counts then table.insert(results, run_lengths(is_first)) end
  return table.unpack(results)
end

local DEFAULT_BINS, MAX_BINS = 10, 1 << 24

local function is_finite(number)
  return number - number == 0
end

-- Lua holds a ulong of 2^63 or more as a negative integer.
local function as_real(number, dtype)
  if dtype == dtypes.ulong and number < 0 then return number + 2.0 ^ 64 end
  return number + 0.0
end

-- The outer edges of evenly spaced bins.
local function outer_edges(x, range)
  local low, high = 0.0, 1.0
  if range then
    low, high = check.type(range[1], "number", "range[1]") + 0.0, check.type(range[2], "number", "range[2]") + 0.0
    if #range ~= 2 or not is_finite(high - low) or low > high then
      check.fail("value", "range must be two finite numbers, the lower one first, not { %s, %s }", low, high)
    end
  elseif x.size > 0 then
    low, high = as_real(x:min(), x.dtype), as_real(x:max(), x.dtype)
    if not is_finite(high - low) then
      check.fail("value", "the elements go from %s to %s, which is no finite range; give the option range", low, high)
    end
  end

  if low == high then return low - 0.5, high + 0.5 end
  return low, high
end

local function even_edges(x, bins, range)
  if bins < 1 or bins > MAX_BINS then check.fail("value", "bins must be from 1 to 2^24, not %d", bins) end
  local low, high = outer_edges(x, range)
  local step, edges = (high - low) / bins, {}
  for i = 1, bins do edges[i] = low + (i - 1) * step end
  edges[bins + 1] = high

  local dtype = x.session.widest_real
  if x.dtype.kind == "real" then dtype = dtypes.promote(x.dtype, dtypes.float) end
  return array.from(edges, x.session, dtype), bins / (high - low)
end

local function given_edges(x, bins)
  local edges = exact_array(bins, x)
  if #edges.dims ~= 1 or edges.size < 2 or edges.size > MAX_BINS + 1 or edges.dtype.kind == "complex" then
    check.fail("value", "bins must be a count, or a list of 2 to 2^24 + 1 real edges, not %s of the shape %s",
      edges.dtype, shapes.text(edges.dims))
  end
  if not edges:slice(1, edges.size - 1):le(edges:slice(2, edges.size)):all() then
    check.fail("value", "the edges of the bins must rise, and cannot be NaN")
  end
  return edges, 0
end

---@class opencl.ndarray.HistogramOptions
---@field bins? integer|number[]|opencl.NDArray How many bins of equal width, which is 10 by default, or their edges.
---@field range? number[] The outer edges of such bins. By default they are the least and the greatest element.

---Counts the elements in each bin. A bin holds its lower edge, and the last one its upper edge too. NaNs and elements
---outside the edges are not counted.
---@param x opencl.NDArray
---@param options? opencl.ndarray.HistogramOptions
---@return opencl.NDArray counts
---@return opencl.NDArray edges
function nd.histogram(x, options)
  if math.type(options) then check.fail("type", "the bins are given as an option: { bins = %s }", options) end
  x, options = array.check(x, "the array"), array.options(options, { bins = "integer|table", range = "table" })
  if x.dtype.kind == "complex" then check.fail("type", "a histogram needs real numbers; use abs, real or imag") end
  if x.dtype == dtypes.bool then x = x:astype("uchar") end

  local edges, guess_scale
  if type(options.bins) ~= "table" then
    edges, guess_scale = even_edges(x, options.bins or DEFAULT_BINS, options.range)
  elseif options.range then
    check.fail("value", "the edges of the bins already give their range; leave out the option range")
  else
    edges, guess_scale = given_edges(x, options.bins)
  end

  local session, bins = x.session, edges.size - 1
  if x.size == 0 then return array.new(session, dtypes.long, { bins }):fill(0), edges end

  local dtype = session:nearest_type(dtypes.promote(x.dtype, edges.dtype))
  if dtype == dtypes.half then dtype = dtypes.float end
  local edge_buffer = array.contiguous(edges.dtype == dtype and edges or edges:astype(dtype.name))
  local counts = search.histogram(session, graph.cast(array.node(x), dtype), edge_buffer, bins, guess_scale)
  return vector(session, dtypes.long, counts, bins), edges
end

return nd
