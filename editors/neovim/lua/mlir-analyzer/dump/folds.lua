-- Folds away the passes of a dump that changed nothing.
local server = require("mlir-analyzer.server")

local M = {}

local fold_text = "v:lua.require'mlir-analyzer.dump.folds'.text()"

--- A fold of ours says what it hides. Any other looks as usual.
---@return string
function M.text()
  local count = (vim.b.mlir_unchanged_passes or {})[vim.v.foldstart .. "-" .. vim.v.foldend]
  if not count then
    return vim.fn.foldtext()
  end
  return ("// %s changed nothing "):format(count[1] == 1 and count[2] or count[1] .. " passes")
end

---@param window integer
---@param dump mlir.DumpPasses
---@param spared_row? integer The run that holds this row, from 0, stays open.
function M.fold(window, dump, spared_row)
  vim.api.nvim_win_call(window, function()
    local is_manual, counts, index = vim.wo.foldmethod == "manual", vim.empty_dict(), 1
    for _, run in ipairs(dump.unchanged) do
      local first, last, count, title = run.start.line + 1, run["end"].line + 1, 0, ""
      while dump.passes[index] and dump.passes[index].range.start.line < last do
        if dump.passes[index].unchanged then
          count, title = count + 1, dump.passes[index].title
        end
        index = index + 1
      end
      counts[first .. "-" .. last] = count > 0 and { count, title } or nil
      if vim.fn.foldclosed(first) == -1 and not (spared_row and first <= spared_row and spared_row < last) then
        local is_made = not is_manual or vim.fn.foldlevel(first) > 0
        vim.cmd(is_made and ("silent! %dfoldclose"):format(first) or ("%d,%dfold"):format(first, last))
      end
    end
    vim.b.mlir_unchanged_passes = counts
    if vim.wo.foldtext == "foldtext()" then
      vim.wo[0][0].foldtext = fold_text
    end
  end)
end

--- Folds a dump when it is opened, unless the user has folds of another kind.
---@param buffer integer
function M.fold_if_new(buffer)
  local params, tick = { textDocument = vim.lsp.util.make_text_document_params(buffer) }, vim.b[buffer].changedtick
  local function stay_quiet() end
  server.request(buffer, "dumpPasses", params, stay_quiet, function(dump)
    if type(dump) ~= "table" or tick ~= vim.b[buffer].changedtick then
      return
    end
    for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
      if vim.wo[window].foldmethod == "manual" then
        M.fold(window, dump, vim.api.nvim_win_get_cursor(window)[1] - 1)
      end
    end
  end)
end

return M
