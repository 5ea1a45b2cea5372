-- luacheck: read globals vim
-- Edits the open model as a user would, and exits with 1 at the first surprise.

local model = vim.api.nvim_get_current_buf()
local ERROR, WARN, HINT = vim.diagnostic.severity.ERROR, vim.diagnostic.severity.WARN, vim.diagnostic.severity.HINT

local function lines()
  return vim.api.nvim_buf_get_lines(model, 0, -1, true)
end

local function equal(found, expected)
  assert(vim.deep_equal(found, expected), vim.inspect(found) .. " is not " .. vim.inspect(expected))
end

-- The line, from 0, and the byte at which the text first stands.
local function find(text)
  for number, line in ipairs(lines()) do
    local start = line:find(text, 1, true)
    if start then
      return number - 1, start - 1
    end
  end
  error("no " .. text .. " in " .. table.concat(lines(), "\n"))
end

local function replace(old, new)
  local line, start = find(old)
  vim.api.nvim_buf_set_text(model, line, start, line, start + #old, { new })
end

local function ask(method, params)
  params = vim.tbl_extend("keep", params or {}, { textDocument = { uri = vim.uri_from_bufnr(model) } })
  local _, answer = next(assert(vim.lsp.buf_request_sync(model, method, params, 60000)))
  return answer.result, answer.error or answer.err
end

local function ask_at(method, text, skipped, params)
  local line, start = find(text)
  vim.api.nvim_win_set_cursor(0, { line + 1, start + skipped })
  return ask(method, vim.tbl_extend("keep", params or {}, vim.lsp.util.make_position_params(0, "utf-16")))
end

-- Waits until the buffer's diagnostics are those given, as the marked text, the severity and a part of the message.
local function shown(expected)
  local function is_shown(it)
    return #vim.tbl_filter(function(found)
      local marked = lines()[found.lnum + 1]:sub(found.col + 1, found.end_col)
      return marked == it[1] and found.severity == it[2] and found.message:find(it[3], 1, true)
    end, vim.diagnostic.get(model)) > 0
  end
  local arrived = vim.wait(60000, function()
    return #vim.tbl_filter(is_shown, expected) == #expected and #vim.diagnostic.get(model) == #expected
  end)
  assert(arrived, vim.inspect(vim.diagnostic.get(model)))
end

local function action_at(text)
  local position = { line = find(text), character = 0 }
  local range = { start = position, ["end"] = position }
  return ask("textDocument/codeAction", { range = range, context = { diagnostics = {} } })[1]
end

local function each(field, list)
  return vim.tbl_map(function(it) return it[field] end, list)
end

local binding = "Cools[celsius <- heat, on <- cooler.on]"
local proved = { { "Cools", HINT, "PO_Fan_fulfills_Cools is proved" }, { binding, HINT, "is proved" } }

local function errors_and_fixes()
  replace("(celsius > 60)", "(celsus > 60)")
  replace("reactor Room", "reacter Room")
  shown({ { "celsus", ERROR, "did you mean `celsius`?" }, { "reacter", ERROR, "did you mean `reactor`?" } })
  vim.lsp.util.apply_workspace_edit(action_at("celsus").edit, "utf-16")
  vim.lsp.util.apply_workspace_edit(action_at("reacter").edit, "utf-16")
  shown({})
end

local function navigation()
  equal(ask_at("textDocument/definition", "cooler.celsius", 8).range.start, { line = 13, character = 10 })
  local in_c = ask_at("textDocument/definition", "hot(", 1)
  equal({ in_c.uri:match("[^/]*$"), in_c.range.start.line }, { "limit.h", 1 })
  equal(ask_at("textDocument/hover", "celsius > 60", 0).contents.value, "input celsius : int16\n\nGemessen in °C.")
  equal(#ask_at("textDocument/references", "celsius > 60", 0, { context = { includeDeclaration = true } }), 6)
  equal(each("label", ask_at("textDocument/completion", "cooler.celsius", 7)), { "celsius", "on" })
  local outline = ask("textDocument/documentSymbol")
  equal(each("name", outline), { "Cools", "Fan", "Room" })
  equal(each("name", outline[1].children), { "celsius", "on", "idle" })
end

local function edits()
  for _, refused in ipairs({ { "on = (", "celsius" }, { "on = (", "hot" }, { "on = (", "if" }, { "idle", "Idle" } }) do
    local edit, why = ask_at("textDocument/rename", refused[1], 0, { newName = refused[2] })
    assert(why and not edit, "renamed to " .. refused[2])
  end
  vim.lsp.util.apply_workspace_edit(ask_at("textDocument/rename", "on = (", 0, { newName = "fan" }), "utf-16")
  find("/* 🌡 heiß */ true ==> fan = (celsius > 60)")
  local tidy = lines()
  replace("input heat : int16", "input   heat:int16")
  local options = { tabSize = 4, insertSpaces = true }
  vim.lsp.util.apply_text_edits(ask("textDocument/formatting", { options = options }), model, "utf-16")
  equal(lines(), tidy)
end

local function verdicts()
  replace("celsius > 60", "celsius > 61")
  vim.cmd("silent write")
  local violated = "PO_Fan_fulfills_Cools is violated in step 1"
  binding = "Cools[celsius <- heat, fan <- cooler.fan]"
  shown({ { "Cools", ERROR, violated }, { "fan = (celsius > 61)", ERROR, violated }, { binding, WARN, "but relies" } })
  equal(ask("textDocument/codeLens")[1].command.title, violated)
  local trace = table.concat(vim.fn.readfile(vim.uri_to_fname(action_at("heiß").arguments[1])), "\n")
  assert(trace:find("1 | 61 ", 1, true), trace)
  replace("celsius > 61", "celsius > 60")
  shown({})
  vim.cmd("silent write")
  shown({ proved[1], { binding, HINT, "is proved" } })
end

-- A use that the server does not know would keep its old name, and the server would notice the error.
local function every_name_can_be_renamed(client, path)
  vim.cmd("silent view " .. vim.fn.fnameescape(path))
  model = vim.api.nvim_get_current_buf()
  vim.lsp.buf_attach_client(model, client)
  local pending = ask("textDocument/documentSymbol")
  while #pending > 0 do
    local symbol = table.remove(pending)
    vim.list_extend(pending, symbol.children)
    local asked = { position = symbol.selectionRange.start, newName = symbol.name .. "_new" }
    local _, why = ask("textDocument/rename", asked)
    assert(not why or why.message:find("C files are never changed"), path .. ": " .. vim.inspect({ symbol.name, why }))
  end
end

local succeeded, why = xpcall(function()
  local client = vim.lsp.start_client({ name = "cagen", cmd = { "cagen", "lsp", "-I", "include" } })
  vim.lsp.buf_attach_client(model, client)
  shown(proved)
  errors_and_fixes()
  navigation()
  edits()
  verdicts()
  for _, path in ipairs(vim.fn.glob(vim.env.EXAMPLES .. "/*/*.sys", false, true)) do
    every_name_can_be_renamed(client, path)
  end
end, debug.traceback)
io.stdout:write(succeeded and "done" or why, "\n")
vim.cmd(succeeded and "qall!" or "cquit")
