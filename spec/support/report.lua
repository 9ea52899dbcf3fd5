-- busted's plain output, with the place and the reason of each skip, and a closing line that
-- summary.lua can read.
return function(options)
  local busted = require "busted"
  local handler = require "busted.outputHandlers.plainTerminal"(options)

  -- `return pending(...)` is a tail call, so busted finds no line of the spec on the stack and names
  -- its own script. The place where the test is defined is shown instead.
  local function locate_skips()
    for _, skip in ipairs(handler.pendings) do
      skip.trace = skip.element.trace
      if type(skip.message) == "string" then skip.message = skip.message:gsub("^[^\n]-:%d+: ", "") end
    end
    return nil, true
  end

  local function print_counts()
    local failed = handler.failuresCount + handler.errorsCount
    print(("%d passed, %d failed, %d skipped"):format(handler.successesCount, failed, handler.pendingsCount))
    return nil, true
  end

  busted.subscribe({ "suite", "end" }, locate_skips, { priority = 1 })
  busted.subscribe({ "exit" }, print_counts)
  return handler
end
