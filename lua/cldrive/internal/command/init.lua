-- The command's subcommands. Each is the module cldrive.command.NAME, loaded only when it is used;
-- scripts/cldrive.lua turns it into flags and calls it.

---@class cldrive.Command
---@field description string
---@field operand { name: string, value: string, count: integer|string, help: string } `count` is 1, "?", "*" or "+".
---@field options cldrive.Option[] Those without `flags` are passed over.
---@field main fun(given: table, streams: cldrive.Streams): integer Gets only what the user gave, with the
---operand under its name, and returns the exit status. An error that it raises gives status 2, or 3 for no device.

---Messages go through core.write. Both of these raise where they fail.
---@class cldrive.Streams
---@field write fun(text: string) To stdout.
---@field flush fun()

---@type { name: string, summary: string }[]
return {
  { name = "batch", summary = "run every kernel of many files, and write a record for each" },
  { name = "compare", summary = "run two kernels, devices or sets of build options on identical inputs" },
  { name = "tune", summary = "search macros and local sizes for the fastest variant that is right" },
  { name = "replay", summary = "repeat the run that a JSON record describes" },
}
