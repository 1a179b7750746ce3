-- A preview as virtual lines under the op or function.
local colours = require("mlir-analyzer.preview.colours")
local wrap = require("mlir-analyzer.preview.wrap")

local namespace = vim.api.nvim_create_namespace("mlir-analyzer.inline")

---@class mlir.InlineView : mlir.View
---@field private preview mlir.Preview
---@field private resizing integer The autocommand that wraps it anew.
---@field private mark? integer
local Inline = { kind = "inline" }
Inline.__index = Inline

---@param preview mlir.Preview
---@return mlir.InlineView
function Inline.new(preview)
  local resizing = vim.api.nvim_create_autocmd("WinResized", {
    callback = function()
      if vim.api.nvim_buf_is_loaded(preview.source) then
        preview:draw()
      end
    end,
  })
  return setmetatable({ preview = preview, resizing = resizing }, Inline)
end

--- The cursor cannot enter virtual lines, so the block must fit in the window. Going stale changes no height.
---@param page mlir.Page
---@param width integer
---@param height integer
---@return mlir.Pieces[]
local function body(page, width, height)
  local lines = vim.tbl_map(function(line)
    return vim.fn.strcharpart(line, 0, width * height)
  end, vim.list_slice(page.lines, 1, height))
  local group = page.refused and "MlirPreviewRefusal" or page.stale and "MlirPreviewHint"
  local coloured = group and vim.tbl_map(function(line)
    return { { line, group } }
  end, lines) or colours.pieces(lines, page.syntax)

  local rows, shown = {}, 0
  for _, pieces in ipairs(coloured) do
    local own = page.is_table and { pieces } or wrap.rows(pieces, width, page.refused and 0 or 4)
    if shown > 0 and #rows + #own > height then
      break
    end
    vim.list_extend(rows, own, 1, height)
    shown = shown + 1
  end
  local rest = #page.lines > shown and ("%d more lines · "):format(#page.lines - shown) or ""
  local keys = { rest .. ":MlirPreview split | next | previous | diff | close", "MlirPreviewHint" }
  table.insert(rows, { page.stale and { page.stale, "MlirPreviewStale" } or keys })
  return rows
end

--- Scrolls so that `count` virtual lines under `row` are on the screen.
---@param row integer
---@param count integer
local function reveal(row, count)
  local room = vim.fn.winheight(0) - count - 1
  local top = vim.fn.line("w0") - 1
  while top < row and vim.api.nvim_win_text_height(0, { start_row = top, end_row = row }).all > room do
    top = math.max(top + 1, row - room)
  end
  local cursor = math.max(vim.fn.line("."), math.min(top + 1 + vim.fn.eval("&scrolloff"), row + 1))
  vim.fn.winrestview({ topline = top + 1, lnum = cursor })
end

---@param page mlir.Page
function Inline:draw(page)
  local source = self.preview.source
  local _, last = self.preview:rows()
  local window = source == vim.api.nvim_get_current_buf() and vim.fn.win_getid() or vim.fn.bufwinid(source)
  local info = vim.fn.getwininfo(window)[1] or { width = vim.o.columns, height = vim.o.lines, textoff = 0 }
  local line_above = vim.api.nvim_buf_get_lines(source, last, last + 1, true)[1]
  local margin = (" "):rep(math.min(vim.fn.strdisplaywidth(line_above:match("^%s*")), math.floor(info.width / 4)))

  local rows = body(page, info.width - info.textoff - #margin - 2, math.max(math.floor(info.height * 2 / 3) - 2, 3))
  table.insert(rows, 1, vim.list_extend(vim.list_slice(page.state), { { page.title, "MlirPreviewTitle" } }))
  local virtual_lines = {}
  for index, pieces in ipairs(rows) do
    local edge = index == 1 and "╭ " or index == #rows and "╰ " or "│ "
    local line = { { margin }, { edge, { "MlirPreviewBlock", "MlirPreviewHint" } } }
    for _, piece in ipairs(pieces) do
      table.insert(line, { piece[1], { "MlirPreviewBlock", piece[2] ~= "" and piece[2] or nil } })
    end
    table.insert(line, { (" "):rep(vim.o.columns), "MlirPreviewBlock" })
    virtual_lines[index] = line
  end

  local opening = not self.mark and not self.preview.quiet
  self.mark = vim.api.nvim_buf_set_extmark(source, namespace, last, 0, { id = self.mark, virt_lines = virtual_lines })
  if opening and window == vim.fn.win_getid() then
    reveal(last, #virtual_lines)
  end
end

function Inline:close()
  vim.api.nvim_del_autocmd(self.resizing)
  if self.mark and vim.api.nvim_buf_is_valid(self.preview.source) then
    vim.api.nvim_buf_del_extmark(self.preview.source, namespace, self.mark)
  end
end

return Inline
