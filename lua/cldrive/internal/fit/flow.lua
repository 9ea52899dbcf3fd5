-- A flow tells where a value comes from. It is what walk.lua computes for each expression in place of its value.
--
-- Whatever the search can change goes by a path. That of an argument is its position, and then any elements, fields
-- and lanes, as in "2" or "3.#0.size.1". An image's size is "4.shape", and the launch has "grid" and "group".

---@class cldrive.fit.Flow
---@field from table<string, true> The paths that it depends on.
---@field ids table<integer, true> The axes of the global ids and group ids that it depends on.
---@field locals table<integer, true> The axes of the local ids.
---@field tests table<integer, true> For a truth value: the lines of the comparisons that made it.
---@field leads string[] The paths that it is roughly equal to, or the product of.
---@field ratio number About how many times its lead, or its id, it is.
---@field step? number Set if it changes in a loop: about how much in each iteration.
---@field is_data? boolean Whether it depends on the elements of a buffer or an image.
---@field pointer? string The argument that it points into.
---@field constant? integer This and the rest describe one exact value, so merging drops them.
---@field whole? string The path that it is.
---@field is_start? boolean Whether it points to the start of its argument.
---@field id? { kind: "global"|"local"|"group", axis: integer, shift: integer } It is `ratio` times this id, shifted.
---@field row? integer It is something that moves, times this constant.
---@field stride? integer It is a loop's counter, times this constant.
---@field is_group_size? boolean
---@field is_quotient? boolean Whether it is an id divided by something, as the row of a flattened index is.
---@field lanes? cldrive.fit.Flow[]

local flows = {}

local EMPTY = {}

---@type cldrive.fit.Flow
flows.NOTHING = { from = EMPTY, ids = EMPTY, locals = EMPTY, tests = EMPTY, leads = EMPTY, ratio = 1 }

---Sets are never changed, so the result may be one of the two.
---@generic T
---@param a table<T, true>
---@param b table<T, true>
---@return table<T, true>
function flows.union(a, b)
  if a == b or not next(b) then return a end
  if not next(a) then return b end

  local both = {}
  for key in pairs(a) do both[key] = true end
  for key in pairs(b) do both[key] = true end
  return both
end
local union = flows.union

---Whether a value differs between work-items or iterations, other than through data.
---@param flow cldrive.fit.Flow
---@return boolean
function flows.moves(flow) return next(flow.ids) ~= nil or next(flow.locals) ~= nil or flow.step ~= nil end

---The flow of a value that is made from two others.
---@param a cldrive.fit.Flow
---@param b cldrive.fit.Flow
---@return cldrive.fit.Flow
function flows.merge(a, b)
  local leader = a
  if not flows.moves(a) and (flows.moves(b) or not a.leads[1]) then leader = b end

  return { from = union(a.from, b.from), ids = union(a.ids, b.ids), locals = union(a.locals, b.locals),
    tests = union(a.tests, b.tests), leads = a.leads[1] and a.leads or b.leads, ratio = leader.ratio,
    step = a.step or b.step, is_data = a.is_data or b.is_data, pointer = a.pointer or b.pointer }
end

---A flow without its exact value, and with some changes.
---@param flow cldrive.fit.Flow
---@param changes table
---@return cldrive.fit.Flow
function flows.with(flow, changes)
  local copy = flows.merge(flow, flow)
  for key, value in pairs(changes) do copy[key] = value end
  return copy
end

---The flow of an argument, or of a part of one.
---@param path string
---@return cldrive.fit.Flow
function flows.of_path(path)
  return flows.with(flows.NOTHING, { from = { [path] = true }, leads = { path }, whole = path })
end

return flows
