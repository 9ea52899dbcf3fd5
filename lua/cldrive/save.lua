-- A kernel's outputs for other programs: as files, which is `--save`, and as a pickle, which is `-b`.

---@class cldrive.save
local save = {
  folder = require("cldrive.internal.record.save").folder,
  pickle = require("cldrive.internal.record.pickle").encode,
}

return save
