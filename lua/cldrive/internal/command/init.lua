-- The list of subcommands. Each is the module cldrive.internal.command.NAME, and is loaded only when it is used.
-- scripts/cldrive.lua makes flags from its options and calls its `main`. Without a subcommand, that module is run.lua.

---What the module of a command returns.
---@class cldrive.Command
---@field description string
---@field operand cldrive.Operand
---@field options cldrive.Option[] Rows without `flags` are ignored.
---@field main fun(given: table, streams: cldrive.Streams): integer Gets the operand and the options that the user
---gave, without defaults, and returns the exit status. An error that it raises gives status 2, or 3 for no device.

---What a command takes besides its flags.
---@class cldrive.Operand
---@field name string Its key in `given`.
---@field value string What the help calls it.
---@field count integer|string How many there may be: 1, "?", "*" or "+".
---@field is_command? boolean It is a command line of its own, which comes after "--".
---@field help string

---A command's stdout. Both functions raise on failure. Messages for stderr go through `core.write`.
---@class cldrive.Streams
---@field write fun(text: string)
---@field flush fun()

---@type { name: string, summary: string }[]
return {
  { name = "batch", summary = "run every kernel of many files, and write a record for each" },
  { name = "compare", summary = "run two kernels, devices or sets of build options on identical inputs" },
  { name = "vote", summary = "run every kernel on every driver, and name the odd one out" },
  { name = "shrink", summary = "make a failing kernel small, and write a bug report" },
  { name = "tune", summary = "search macros and local sizes for the fastest variant that is right" },
  { name = "capture", summary = "run an application, and write a record of each kernel that it launches" },
  { name = "explain", summary = "show what each line of a kernel did, and what limits its speed" },
  { name = "replay", summary = "repeat the run that a JSON record describes" },
}
