-- Decides which variants are right. Variants whose outputs agree form a group, and the largest group is right.
--
-- The first group is that of the baseline, the run from which all the variants get their inputs. If the user chose it
-- as the reference, it is right however small it is.
local merge = require("cldrive.internal.options").merge
local outputs = require "cldrive.internal.tune.outputs"

local majority = {}

-- The id of the baseline's group. That of any other is the digest of its first outputs.
majority.FIRST_GROUP = "0"

-- The outputs of this many groups are kept at most. A variant joins one of the others only if its digest is the same.
local MAX_HELD = 6

---@class cldrive.Group
---@field id string
---@field size integer
---@field index integer The lowest index of a member; -1 for the baseline's group. It decides a tie.
---@field outputs? cldrive.Outputs Those of one member, while they are kept.
---@field record? cldrive.Record That member's.
---@field differs_from table<string, true> The ids of groups with which it has been compared. Every group has been
---with the baseline's.
---@field is_resumed? boolean It comes from the resumed file, which does not hold its outputs.

---@class cldrive.Majority
---@field tolerances cldrive.Tolerances
---@field is_fixed boolean True if the baseline's group is right whatever its size.
---@field baseline_index? integer The variant that was run as the baseline. It has been counted already.
---@field groups cldrive.Group[] The baseline's comes first.
---@field by_id table<string, cldrive.Group>
---@field held cldrive.Group[] Those that have their outputs, the oldest first.
---@field group_of table<integer, cldrive.Group> By a variant's index.
---@field leader cldrive.Group The one that is right so far.
---@field total integer The sum of the groups' sizes.
local Majority = {}
Majority.__index = Majority

---@return cldrive.Group
function Majority:add_group(id, index)
  local group = { id = id, size = 0, index = index, differs_from = {} }
  table.insert(self.groups, group)
  self.by_id[id] = group
  return group
end

---Keeps a member's outputs for a group. To make room, the smallest and oldest of the others loses its own.
---@param group cldrive.Group
---@param found cldrive.Outputs
---@param record cldrive.Record
function Majority:hold(group, found, record)
  if #self.held == MAX_HELD then
    local smallest
    for position = 2, #self.held do
      local other = self.held[position]
      if other ~= self.leader and (not smallest or other.size < self.held[smallest].size) then smallest = position end
    end

    local dropped = table.remove(self.held, smallest)
    outputs.release(dropped.outputs)
    dropped.outputs, dropped.record = nil, nil
  end

  -- The record is copied too, since the caller may go on to mark it as a mismatch.
  group.outputs, group.record = outputs.copy(found), merge(record)
  table.insert(self.held, group)
end

---Adds some variants to a group's size, which may make it the leader.
---@param index integer The lowest of their indices.
function Majority:grow(group, count, index)
  group.size, group.index = group.size + count, math.min(group.index, index)
  local leader = self.leader
  local is_ahead = group.size > leader.size or (group.size == leader.size and group.index < leader.index)
  if is_ahead and not self.is_fixed then self.leader = group end
end

function Majority:add_member(group, index)
  self.group_of[index] = group
  if index == self.baseline_index and group == self.groups[1] then return end

  self.total = self.total + 1
  self:grow(group, 1, index)
end

---Whether more than half of the variants are in the leader's group.
---@return boolean
function Majority:exists() return 2 * self.leader.size > self.total end

---Returns the group with which some outputs agree, or a new one. They have been compared with the leader's already.
---@return cldrive.Group
function Majority:find_other_group(index, found)
  if self.by_id[found.digest] then return self.by_id[found.digest] end

  local compared = {}
  for _, group in ipairs(self.held) do
    if group ~= self.leader and #outputs.compare(group.outputs, found, self.tolerances) == 0 then return group end
    compared[group.id] = true
  end

  local group = self:add_group(found.digest, index)
  group.differs_from = compared
  return group
end

---Says how some outputs differ from those that are right so far.
---@param found cldrive.Outputs? Nil if they are known to differ, but have not been kept.
---@return cldrive.Mismatch[]
function Majority:mismatches(found)
  if found and self.by_id[found.digest] == self.leader then return {} end
  if found and self.leader.outputs then return outputs.compare(self.leader.outputs, found, self.tolerances) end
  return { { name = "", message = "its results differ from those of the reference" } }
end

---Counts a variant that has just run.
---@param index integer
---@param found cldrive.Outputs
---@param record cldrive.Record
---@return cldrive.Group
---@return cldrive.Mismatch[] mismatches Empty if its group is the one that is right so far.
function Majority:vote(index, found, record)
  local mismatches = self:mismatches(found)
  local group = mismatches[1] and self:find_other_group(index, found) or self.leader
  if not group.outputs and not self.is_fixed then self:hold(group, found, record) end

  self:add_member(group, index)
  if group == self.leader then return group, {} end
  return group, mismatches
end

---Counts a variant from a resumed file.
---@param index integer
---@param id string Of its group.
---@param other_id string? Of a group from which it was found to differ.
function Majority:restore(index, id, other_id)
  local group = self.by_id[id] or self:add_group(id, index)
  group.is_resumed = true
  if other_id then group.differs_from[other_id] = true end
  self:add_member(group, index)
end

---Runs a variant again, and returns its outputs and its record, or nil if it fails this time.
---@alias cldrive.Rerun fun(index: integer): cldrive.Outputs?, cldrive.Record?

---Gets the outputs of a group that has none, as after resuming.
---@param group cldrive.Group
---@param rerun cldrive.Rerun
function Majority:fetch_outputs(group, rerun)
  if group.outputs then return end
  local found, record = rerun(group.index)
  if found then self:hold(group, found, record --[[@as cldrive.Record]]) end
end

---Whether two groups might agree, as they have not been compared. One that has been merged into another is empty.
local function might_agree(a, b)
  if a == b or a.size == 0 or b.size == 0 then return false end
  if a.id == majority.FIRST_GROUP or b.id == majority.FIRST_GROUP then return false end
  return not (a.differs_from[b.id] or b.differs_from[a.id])
end

---Moves the members of a group to another one, if their outputs agree.
---@param group cldrive.Group
---@param other cldrive.Group
function Majority:merge_if_agreeing(group, other)
  if not group.outputs or not other.outputs then return end
  if #outputs.compare(other.outputs, group.outputs, self.tolerances) > 0 then
    group.differs_from[other.id] = true
    return
  end

  for index, own in pairs(self.group_of) do
    if own == group then self.group_of[index] = other end
  end
  self:grow(other, group.size, group.index)
  group.size = 0
end

---Merges a resumed group into one whose outputs are kept, if there is one with which it agrees.
---@param group cldrive.Group
---@param rerun cldrive.Rerun
function Majority:place_resumed(group, rerun)
  for _, other in ipairs(self.groups) do
    if might_agree(group, other) then
      self:fetch_outputs(group, rerun)
      break
    end
  end

  for _, other in ipairs(self.held) do
    if might_agree(group, other) then self:merge_if_agreeing(group, other) end
  end
end

---Makes the comparisons that were left out because a group's outputs were not at hand.
---@param rerun cldrive.Rerun
function Majority:settle(rerun)
  if self.is_fixed then return end

  -- Variants that agree within the tolerance may be in several groups of a resumed file, which can hide a majority.
  for _, group in ipairs(self.groups) do
    if group.is_resumed and not self:exists() then self:place_resumed(group, rerun) end
  end

  -- No variant is called wrong without having been compared with the reference.
  for _, group in ipairs(self.groups) do
    if might_agree(group, self.leader) then
      self:fetch_outputs(group, rerun)
      self:merge_if_agreeing(group, self.leader)
    end
  end
end

function Majority:__close()
  for _, group in ipairs(self.held) do outputs.release(group.outputs) end
end

---@param found cldrive.Outputs The baseline's.
---@param record cldrive.Record The baseline's.
---@param baseline_index integer? Nil if the user chose the baseline as the reference.
---@param tolerances cldrive.Tolerances
---@return cldrive.Majority
function majority.create(found, record, baseline_index, tolerances)
  local self = setmetatable({ tolerances = tolerances, is_fixed = baseline_index == nil,
    baseline_index = baseline_index, groups = {}, by_id = {}, held = {}, group_of = {}, total = 1 }, Majority)

  local first = self:add_group(majority.FIRST_GROUP, -1)
  first.size = 1
  self.leader, self.by_id[found.digest] = first, first
  self:hold(first, found, record)
  return self
end

return majority
