-- The timeline of a run that hangs, as a table under its source.
local source_map = require("mlir-analyzer.preview.source_map")
local wrap = require("mlir-analyzer.preview.wrap")

local M = {}

local title = "Timeline of the run"

---@type table<integer, integer> The buffer of each source's timeline.
local buffers = {}

---@param source integer
function M.close(source)
  if buffers[source] and vim.api.nvim_buf_is_valid(buffers[source]) then
    vim.api.nvim_buf_delete(buffers[source], { force = true })
  end
  buffers[source] = nil
end

---@param source integer
---@param drawn mlir.RunTable
function M.open(source, drawn)
  local buffer = vim.api.nvim_create_buf(false, true)
  buffers[source] = buffer
  local above = vim.fn.bufwinid(source)
  local window = vim.api.nvim_open_win(buffer, false, { split = "below", win = above })
  local info = vim.fn.getwininfo(window)[1]
  local whole = { lines = vim.split(drawn.text, "\n", { trimempty = true }), origins = drawn.sourceMap }
  local page = wrap.fitted_table(whole --[[@as mlir.Page]], info.width - info.textoff)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, page.lines)
  local options = vim.bo[buffer]
  options.modifiable, options.bufhidden, options.filetype = false, "wipe", "mlir-run-timeline"
  options.syntax = "mlir_analyzer_timeline"
  vim.wo[window][0].wrap = false
  vim.wo[window][0].winbar = "%#MlirPreviewTitle#" .. title
  vim.b[buffer].mlir_run_source = source

  vim.keymap.set("n", "q", "<Cmd>bwipeout!<CR>", { buffer = buffer, nowait = true, desc = "MLIR run: close" })
  vim.keymap.set("n", "<CR>", function()
    local match = source_map.from_stage(page.origins, vim.fn.line(".") - 1)
    if match and vim.fn.win_gotoid(vim.fn.bufwinid(source)) == 1 then
      vim.cmd.normal({ (match.first + 1) .. "G^", bang = true })
    end
  end, { buffer = buffer, desc = "MLIR run: go to the source" })
end

---@param source integer
function M.mark_stale(source)
  for _, window in ipairs(buffers[source] and vim.fn.win_findbuf(buffers[source]) or {}) do
    vim.wo[window][0].winbar = "%#MlirPreviewStale#" .. title .. " · stale: the text has changed since"
  end
end

return M
