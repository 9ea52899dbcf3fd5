-- Build options as a list of words, for changing some of them and leaving the rest as they were written.
local words = {}

-- The options that take a value, which may be the next word. Each maps to the option that it stands for.
-- They are tried in this order. lib/source/options.c reads options by the same rules.
local VALUE_FLAGS = {
  { "-D", "-D" }, { "-U", "-U" }, { "-I", "-I" }, { "-isystem", "-I" }, { "-iquote", "-I" }, { "-idirafter", "-I" },
  { "-include", "-include" }, { "--include", "-include" }, { "-imacros", "-include" },
}

---@class cldrive.BuildOption
---@field text string As it was written, with its value.
---@field flag? "-D"|"-U"|"-I"|"-include"
---@field value? string With `flag`: without quotes and escapes.

---Reads the word that begins at or after a position.
---@return string? word Without quotes and escapes; nil at the end.
---@return integer? first
---@return integer? after The position after it.
local function next_word(text, position)
  local first = text:find("%S", position)
  if not first then return nil end

  local pieces, is_quoted, at = {}, false, first
  while at <= #text and (is_quoted or not text:find("^%s", at)) do
    if text:find('^\\["\\ ]', at) then
      at = at + 1
      table.insert(pieces, text:sub(at, at))
    elseif text:sub(at, at) == '"' then
      is_quoted = not is_quoted
    else
      table.insert(pieces, text:sub(at, at))
    end
    at = at + 1
  end
  return table.concat(pieces), first, at
end

---@param text string
---@return cldrive.BuildOption[]
function words.split(text)
  local list = {}
  local word, first, after = next_word(text, 1)
  while word do
    local option = {}
    for _, pair in ipairs(VALUE_FLAGS) do
      if not option.flag and word:sub(1, #pair[1]) == pair[1] then
        option.flag, option.value = pair[2], word:sub(#pair[1] + 1)
        if #pair[1] > #"-D" then option.value = option.value:gsub("^=", "") end
      end
    end
    if option.value == "" then
      local value, _, after_value = next_word(text, after)
      option.value, after = value or "", after_value or after
    end

    option.text = text:sub(first --[[@as integer]], after - 1)
    table.insert(list, option)
    word, first, after = next_word(text, after)
  end
  return list
end

---@param option cldrive.BuildOption
---@return string? name The macro that an option defines or undefines.
function words.macro_of(option)
  if option.flag == "-D" or option.flag == "-U" then return option.value:match("^[%w_]*") end
  return nil
end

---Some options without those of their macros that later options define again.
---@param earlier string
---@param later string
---@return string
function words.without_redefined(earlier, later)
  local is_redefined = {}
  for _, option in ipairs(words.split(later)) do
    local name = words.macro_of(option)
    if name then is_redefined[name] = true end
  end
  if not next(is_redefined) then return earlier end

  local kept = {}
  for _, option in ipairs(words.split(earlier)) do
    if not is_redefined[words.macro_of(option)] then table.insert(kept, option.text) end
  end
  return table.concat(kept, " ")
end

return words
