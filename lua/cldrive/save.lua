-- A kernel's outputs for other programs: as files, which is `--save`, and as a pickle, which is `-b`.
return require "cldrive.internal.record.save"
