-- `:MlirDump`: what a pass changed, the history of an op, and a test from a dump.
local server = require("mlir-analyzer.server")

local M = {}

local complain = server.complainer("MlirDump")

---@param buffer integer
---@param method string
---@param params table
---@param show fun(result: any)
local function request(buffer, method, params, show)
  server.request(buffer, method, params, complain, function(result)
    if type(result) == "table" then
      show(result)
    else
      complain("this file is no pass dump")
    end
  end)
end

---@param text string
---@return string[]
local function lines_of(text)
  return vim.split(text, "\n", { trimempty = true })
end

--- Makes the current window one side of a diff.
---@param title string
---@param text string
---@param close fun()
local function show_side(title, text, close)
  local buffer = vim.api.nvim_get_current_buf()
  vim.bo.buftype, vim.bo.bufhidden, vim.bo.buflisted, vim.bo.swapfile = "nofile", "wipe", false, false
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, lines_of(text))
  vim.bo.modifiable, vim.bo.syntax = false, "mlir"
  -- A bare `%` in a title would be evaluated.
  vim.wo[0][0].winbar = title:gsub("%%", "%%%%")
  vim.keymap.set("n", "q", close, { buffer = buffer, desc = "Close the diff" })
  vim.cmd.diffthis()
end

---@param buffer integer
---@param title string
---@param items vim.quickfix.entry[]
---@param selected? integer
local function show_list(buffer, title, items, selected)
  if vim.api.nvim_get_current_buf() == buffer or vim.fn.win_gotoid(vim.fn.bufwinid(buffer)) == 1 then
    vim.fn.setloclist(0, {}, " ", { title = title, items = items, idx = selected })
    vim.cmd.lopen()
  end
end

---@type table<string, fun(buffer: integer, at: lsp.TextDocumentPositionParams)>
local actions = {}

function actions.diff(buffer, at)
  request(buffer, "dumpDiff", at, function(diff)
    local window = vim.api.nvim_get_current_win()
    local function close()
      vim.cmd.tabclose()
      vim.fn.win_gotoid(window)
    end
    vim.cmd.tabnew()
    show_side("before " .. diff.title, diff.before, close)
    vim.cmd("rightbelow vnew")
    show_side("after " .. diff.title, diff.after, close)
  end)
end

function actions.test(buffer, at)
  request(buffer, "dumpTest", at, function(test)
    vim.cmd.new()
    vim.api.nvim_buf_set_lines(0, 0, -1, true, lines_of(test.text))
    vim.bo.filetype = "mlir"
  end)
end

function actions.history(buffer, at)
  ---@param history mlir.History
  request(buffer, "history", at, function(history)
    local items, selected = {}, 1
    for index, event in ipairs(history.events) do
      items[index] = { bufnr = buffer, lnum = event.position.line + 1, text = event.text }
      selected = (event.kind == "made" or event.kind == "removed") and index or selected
    end
    show_list(buffer, history.title, items, selected)
  end)
end

function actions.passes(buffer, at)
  ---@param dump mlir.DumpPasses
  request(buffer, "dumpPasses", at, function(dump)
    local items = {}
    for _, pass in ipairs(dump.passes) do
      local item = { bufnr = buffer, lnum = pass.range.start.line + 1, text = pass.title .. ": " .. pass.summary }
      items[#items + 1] = not pass.unchanged and item or nil
    end
    show_list(buffer, "Passes that changed something", items)
  end)
end

function actions.fold(buffer, at)
  local window = vim.api.nvim_get_current_win()
  request(buffer, "dumpPasses", at, function(dump)
    if vim.list_contains(vim.fn.win_findbuf(buffer), window) then
      require("mlir-analyzer.dump.folds").fold(window, dump)
    end
  end)
end

--- The history of the op at the cursor in a preview's own window.
---@param preview mlir.Preview
local function history_in_stages(preview)
  local window = vim.api.nvim_get_current_win()
  if preview.diff then
    return complain("leave the diff first, and put the cursor on an op")
  end
  local params = {
    textDocument = vim.lsp.util.make_text_document_params(preview.source),
    position = { line = vim.fn.line(".") - 1, character = 0 },
    stages = preview.result.stages,
    stage = preview.stage - 1,
  }
  ---@param history mlir.History
  request(preview.source, "history", params, function(history)
    ---@param event mlir.HistoryEvent
    local function describe(event)
      return ("stage %d: %s"):format(event.stage + 1, event.text)
    end
    vim.ui.select(history.events, { prompt = history.title, format_item = describe }, function(event)
      if event and vim.api.nvim_win_is_valid(window) and preview:select(tostring(event.stage + 1)) then
        vim.api.nvim_win_set_cursor(window, { math.min(event.position.line + 1, vim.fn.line("$", window)), 0 })
      end
    end)
  end)
end

---@param argument string
function M.run(argument)
  local name, buffer = argument == "" and "passes" or argument, vim.api.nvim_get_current_buf()
  if not actions[name] then
    return complain(("unknown argument `%s`; see :help :MlirDump"):format(name))
  end
  local preview = name == "history" and require("mlir-analyzer.preview").at_cursor()
  if preview and preview.source ~= buffer then
    return history_in_stages(preview)
  end
  actions[name](buffer, server.cursor())
end

--- A code lens or code action was chosen.
---@param buffer integer
---@param params mlir.DumpCommand
function M.run_from_server(buffer, params)
  actions[params.show](buffer, params)
end

---@param lead string
---@return string[]
function M.complete(lead)
  local names = vim.tbl_filter(function(name)
    return vim.startswith(name, lead)
  end, vim.tbl_keys(actions))
  table.sort(names)
  return names
end

return M
