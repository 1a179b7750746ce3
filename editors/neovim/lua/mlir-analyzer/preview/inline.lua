-- A preview as virtual lines under the op or function.
local colours = require("mlir-analyzer.preview.colours")

local namespace = vim.api.nvim_create_namespace("mlir-analyzer.inline")

---@class mlir.InlineView : mlir.View
---@field private preview mlir.Preview
---@field private mark? integer
local Inline = { kind = "inline" }
Inline.__index = Inline

---@param preview mlir.Preview
---@return mlir.InlineView
function Inline.new(preview)
  return setmetatable({ preview = preview }, Inline)
end

---@param lines string[]
---@param width integer
---@return string[]
local function wrapped(lines, width)
  local rows = {}
  for _, line in ipairs(lines) do
    table.insert(rows, "")
    for word in line:gmatch("%s*%S+") do
      if rows[#rows] ~= "" and vim.fn.strdisplaywidth(rows[#rows] .. word) > width then
        table.insert(rows, vim.trim(word))
      else
        rows[#rows] = rows[#rows] .. word
      end
    end
  end
  return rows
end

--- The cursor cannot enter virtual lines, so the block must fit in the window.
---@param page mlir.Page
---@param width integer
---@param height integer
---@return [string, string][][]
local function body(page, width, height)
  local lines = page.refused and wrapped(page.lines, width) or page.lines
  local shown = vim.tbl_map(function(line)
    return vim.fn.strcharpart(line, 0, vim.o.columns)
  end, vim.list_slice(lines, 1, height))
  local group = page.refused and "MlirPreviewRefusal" or page.stale and "MlirPreviewHint"
  local rows = group and vim.tbl_map(function(line)
    return { { line, group } }
  end, shown) or colours.pieces(shown, page.syntax)
  local rest = #lines > #shown and ("%d more lines · "):format(#lines - #shown) or ""
  table.insert(rows, { { rest .. ":MlirPreview split | next | previous | diff | close", "MlirPreviewHint" } })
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
  local first, last = self.preview:rows()
  local window = source == vim.api.nvim_get_current_buf() and vim.fn.win_getid() or vim.fn.bufwinid(source)
  local info = vim.fn.getwininfo(window)[1] or { width = vim.o.columns, height = vim.o.lines, textoff = 0 }
  local first_line = vim.api.nvim_buf_get_lines(source, first, first + 1, true)[1]
  local margin = (" "):rep(vim.fn.strdisplaywidth(first_line:match("^%s*")))

  local rows = body(page, info.width - info.textoff - #margin - 2, math.max(math.floor(info.height * 2 / 3) - 2, 3))
  table.insert(rows, 1, page.heading)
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

  local opening = not self.mark
  self.mark = vim.api.nvim_buf_set_extmark(source, namespace, last, 0, { id = self.mark, virt_lines = virtual_lines })
  if opening and window == vim.fn.win_getid() then
    reveal(last, #virtual_lines)
  end
end

function Inline:close()
  if self.mark and vim.api.nvim_buf_is_valid(self.preview.source) then
    vim.api.nvim_buf_del_extmark(self.preview.source, namespace, self.mark)
  end
end

return Inline
