-- Reads piglit's program tests: sections of `key: value`, in a /*! !*/ comment or a file of their own.
local support = require "spec.support"

local piglit = {}

local function words_of(text)
  local words = {}
  for word in text:gmatch("%S+") do words[#words + 1] = word end
  return words
end

local NAMED = { nan = 0 / 0, inf = math.huge, infinity = math.huge }

-- As C's strtoll and strtod: a leading 0 means octal, and what follows the number is ignored.
local function number_of(word, is_real)
  local sign, digits = word:lower():match("^([-+]?)(.*)")
  local value
  if is_real then
    local hex = digits:match("^0x[%x.]+p[-+]?%d+") or digits:match("^0x%x+")
    local decimal = digits:match("^[%d.]+e[-+]?%d+") or digits:match("^[%d.]+")
    value = NAMED[digits:match("^%a+")] or tonumber(hex or decimal) + 0.0
  elseif digits:find("^0x") then
    value = tonumber(digits:match("^0x%x+"))
  else
    value = tonumber(digits:match("^%d+"), digits:find("^0") and 8 or 10)
  end
  return sign == "-" and -value or value
end

local IMAGE_KEYS = {
  image_type = true, image_width = true, image_height = true,
  image_channel_order = true, image_channel_data_type = true,
  normalized_coords = true, addressing_mode = true, filter_mode = true,
}

-- INDEX [buffer|image|sampler] TYPE[LENGTH] [NULL|repeat] VALUES [KEY VALUE]... [tolerance N [ulp]]
local function argument_of(text)
  local words = words_of(text)
  local argument = { position = tonumber(table.remove(words, 1)) + 1, kind = "value", values = {} }
  if words[1] == "buffer" or words[1] == "image" or words[1] == "sampler" then
    argument.kind = table.remove(words, 1)
  end
  if argument.kind ~= "sampler" then
    local name, length = table.remove(words, 1):match("^(%w+)%[?(%d*)")
    argument.type, argument.length = name, tonumber(length) or 1
    argument.is_real = name:find("^float") or name:find("^double") or name:find("^half")
  end
  local i = 1
  while words[i] do
    local word = words[i]
    if IMAGE_KEYS[word] or word == "tolerance" then
      argument[word], i = words[i + 1]:lower(), i + 1
    elseif word == "ulp" or word == "repeat" or word:upper() == "NULL" then
      argument[word:lower()] = true
    else
      table.insert(argument.values, number_of(word, argument.is_real))
    end
    i = i + 1
  end
  return argument
end

local function sections_of(text)
  local sections = {}
  text = text:gsub("#[^\n]*", ""):gsub("\\[ \t]*\n", " ")
  for line in text:gmatch("[^\n]+") do
    local key, value = line:match("^%s*([%w_]+)%s*:%s*(.-)%s*$")
    local section = sections[#sections]
    if line:find("^%s*%[%a+%]%s*$") then
      sections[#sections + 1] = { is_config = line:find("config") ~= nil, arg_in = {}, arg_out = {} }
    elseif key == "arg_in" or key == "arg_out" then
      table.insert(section[key], argument_of(value))
    elseif key then
      section[key] = value
    end
  end
  return sections
end

local function sizes_of(text, dimensions)
  local sizes = {}
  for i, word in ipairs(words_of(text)) do sizes[i] = i <= dimensions and number_of(word) or nil end
  return sizes
end

-- Returns the file's settings, with `path` for its source and `tests`, which inherit from them.
function piglit.read(path)
  local text = support.read(path)
  local config = { path = path }
  local tests = {}
  for _, section in ipairs(sections_of(path:find("%.cl$") and text:match("/%*!(.-)!%*/") or text)) do
    if section.is_config then
      config = setmetatable(section, { __index = config })
    else
      tests[#tests + 1] = section
    end
  end
  for _, test in ipairs(tests) do
    setmetatable(test, { __index = config })
    local dimensions = tonumber(test.dimensions or 1)
    test.global = sizes_of(test.global_size or "1 1 1", dimensions)
    test.options = {
      local_work_size = test.local_size ~= "NULL" and sizes_of(test.local_size or "1 1 1", dimensions) or nil,
      global_work_offset = sizes_of(test.global_offset or "0 0 0", dimensions),
    }
  end
  if config.program_source_file then config.path = path:gsub("[^/]*$", config.program_source_file) end
  config.tests = tests
  return config
end

return piglit
