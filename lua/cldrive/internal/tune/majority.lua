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
---@field differs_from table<cldrive.Group, true> The earlier groups with which it has been compared.
---@field is_resumed? boolean It was known before this run, and so has been compared with the others that were.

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

function Majority:add_member(group, index)
  self.group_of[index] = group
  if index == self.baseline_index and group == self.groups[1] then return end

  group.size, group.index, self.total = group.size + 1, math.min(group.index, index), self.total + 1
  local leader = self.leader
  local is_ahead = group.size > leader.size or (group.size == leader.size and group.index < leader.index)
  if is_ahead and not self.is_fixed then self.leader = group end
end

---Returns the group with which some outputs agree, or a new one. They have been compared with the leader's already.
---@return cldrive.Group
function Majority:find_other_group(index, found)
  if self.by_id[found.digest] then return self.by_id[found.digest] end

  local compared = {}
  for _, group in ipairs(self.held) do
    if group ~= self.leader and #outputs.compare(group.outputs, found, self.tolerances) == 0 then return group end
    compared[group] = true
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
function Majority:restore(index, id)
  local group = self.by_id[id] or self:add_group(id, index)
  group.is_resumed = true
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

local function were_compared(a, b) return a.differs_from[b] or b.differs_from[a] or (a.is_resumed and b.is_resumed) end

---Compares the leader with each group whose outputs were not at hand when the leader appeared, and merges those that
---agree with it. So no variant is called wrong without having been compared with the reference.
---@param rerun cldrive.Rerun
function Majority:settle(rerun)
  local leader, merged = self.leader, {}
  if leader == self.groups[1] then return end

  for _, group in ipairs(self.groups) do
    if group ~= leader and not were_compared(group, leader) then
      self:fetch_outputs(group, rerun)
      merged[group] = #self:mismatches(group.outputs) == 0
      if merged[group] then leader.size = leader.size + group.size end
    end
  end

  for index, group in pairs(self.group_of) do
    if merged[group] then self.group_of[index] = leader end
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
  first.size, first.is_resumed = 1, true
  self.leader, self.by_id[found.digest] = first, first
  self:hold(first, found, record)
  return self
end

return majority
