-- A preview in a window beside the source, with matching lines lit in both.
local source_map = require("mlir-analyzer.preview.source_map")
local wrap = require("mlir-analyzer.preview.wrap")

local narrowest_to_halve = 120

--- Each split lights lines of the source on its own.
---@param buffer integer
---@return integer
local function namespace_of(buffer)
  return vim.api.nvim_create_namespace("mlir-analyzer.matches." .. buffer)
end

--- A second preview goes under the first, and a table under its source, where it has the whole width.
---@param preview mlir.Preview
---@return vim.api.keyset.win_config
local function free_place(preview)
  if preview.result.view == "timeline" then
    return { split = "below", win = -1 }
  end
  local other = vim.iter(vim.api.nvim_tabpage_list_wins(0)):rfind(function(window)
    local is_preview = vim.bo[vim.api.nvim_win_get_buf(window)].filetype == "mlir-preview"
    return is_preview and vim.api.nvim_win_get_position(window)[2] > 0
  end)
  return other and { split = "below", win = other }
    or { split = vim.fn.winwidth(0) >= narrowest_to_halve and "right" or "below" }
end

---@class mlir.SplitView : mlir.View
---@field buffer integer
---@field private preview mlir.Preview
---@field private group integer
---@field private origins mlir.Origin[]
local Split = { kind = "split" }
Split.__index = Split

---@param preview mlir.Preview
---@return mlir.SplitView
function Split.new(preview)
  local buffer = vim.api.nvim_create_buf(false, true)
  local group = vim.api.nvim_create_augroup("mlir-analyzer.split." .. buffer, {})
  local self = setmetatable({ preview = preview, buffer = buffer, group = group, origins = {} }, Split)

  local name = vim.fs.basename(vim.api.nvim_buf_get_name(preview.source))
  vim.api.nvim_buf_set_name(buffer, ("mlir-preview://%d/%s"):format(buffer, name))
  local window = vim.api.nvim_open_win(buffer, false, free_place(preview))
  local local_options = vim.wo[window][0]
  local_options.linebreak, local_options.breakindent, local_options.breakindentopt = true, true, "shift:4"
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].undolevels = -1
  self:map_keys()
  vim.bo[buffer].filetype = "mlir-preview"

  for _, watched in ipairs({ preview.source, buffer }) do
    vim.api.nvim_create_autocmd({ "CursorMoved", "CursorMovedI" }, {
      group = group,
      buffer = watched,
      callback = function()
        self:light()
      end,
    })
  end
  vim.api.nvim_create_autocmd("WinResized", {
    group = group,
    callback = function()
      if preview.result.view == "timeline" and vim.api.nvim_buf_is_loaded(preview.source) then
        preview:draw()
      end
    end,
  })
  vim.api.nvim_create_autocmd("BufWipeout", {
    group = group,
    buffer = buffer,
    callback = vim.schedule_wrap(function()
      preview:close()
    end),
  })
  return self
end

---@private
function Split:map_keys()
  for key, action in pairs({ ["]]"] = "next", ["[["] = "previous", d = "diff", q = "close" }) do
    local options = { buffer = self.buffer, nowait = true, desc = "MLIR preview: " .. action }
    vim.keymap.set("n", key, "<Cmd>MlirPreview " .. action .. "<CR>", options)
  end
  vim.keymap.set("n", "<CR>", function()
    local match = source_map.from_stage(self.origins, vim.fn.line(".") - 1)
    if match and vim.fn.win_gotoid(vim.fn.bufwinid(self.preview.source)) == 1 then
      vim.cmd.normal({ (match.first + 1) .. "G^", bang = true })
    end
  end, { buffer = self.buffer, desc = "MLIR preview: go to the source" })
end

---@param page mlir.Page
function Split:draw(page)
  if not vim.api.nvim_buf_is_valid(self.buffer) then
    return
  end
  local info = vim.fn.getwininfo(vim.fn.bufwinid(self.buffer))[1]
  page = page.is_table and info and wrap.fitted_table(page, info.width - info.textoff) or page
  local options = vim.bo[self.buffer]
  options.modifiable = true
  vim.api.nvim_buf_set_lines(self.buffer, 0, -1, true, page.lines)
  options.modifiable = false
  local starts_diff = page.syntax == "diff" and options.syntax ~= "diff"
  options.syntax = page.syntax

  -- A bare `%` in a title would be evaluated. A narrow window cuts what follows the state.
  local function item(piece)
    return ("%%#%s#%s"):format(piece[2], (piece[1]:gsub("%%", "%%%%")))
  end
  local state = table.concat(vim.tbl_map(item, page.state))
  local tail = page.stale and item({ page.title .. " · " .. page.stale, "MlirPreviewStale" }) .. "%<"
    or "%<" .. item({ page.title, "MlirPreviewTitle" })
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    vim.wo[window][0].winbar = state .. tail
    vim.wo[window][0].wrap = not page.is_table
    if starts_diff then
      vim.api.nvim_win_set_cursor(window, { 1, 0 })
    end
  end
  self.origins = page.origins
  self:light()
end

---@param buffer integer
---@param namespace integer
---@param first integer
---@param last integer
local function light_rows(buffer, namespace, first, last)
  if last < vim.api.nvim_buf_line_count(buffer) then
    local mark = { end_row = last + 1, hl_group = "MlirPreviewMatch", hl_eol = true, priority = 10 }
    vim.api.nvim_buf_set_extmark(buffer, namespace, first, 0, mark)
  end
end

--- Lights what matches the cursor's line in both buffers, and reveals it in the other.
---@package
function Split:light()
  local namespace = namespace_of(self.buffer)
  local source, current = self.preview.source, vim.api.nvim_get_current_buf()
  if not vim.api.nvim_buf_is_valid(self.buffer) then
    return
  end
  vim.api.nvim_buf_clear_namespace(source, namespace, 0, -1)
  vim.api.nvim_buf_clear_namespace(self.buffer, namespace, 0, -1)
  local find = current == source and source_map.from_source or current == self.buffer and source_map.from_stage
  local match = find and find(self.origins, vim.fn.line(".") - 1)
  if not match then
    return
  end
  light_rows(source, namespace, match.first, match.last)
  for _, line in ipairs(match.lines) do
    light_rows(self.buffer, namespace, line, line)
  end

  local other, row = self.buffer, match.lines[1]
  if current == self.buffer then
    other, row = source, match.first
  end
  local window = vim.fn.bufwinid(other)
  if window ~= -1 then
    vim.api.nvim_win_set_cursor(window, { math.min(row + 1, vim.api.nvim_buf_line_count(other)), 0 })
  end
end

function Split:close()
  vim.api.nvim_del_augroup_by_id(self.group)
  if vim.api.nvim_buf_is_valid(self.preview.source) then
    vim.api.nvim_buf_clear_namespace(self.preview.source, namespace_of(self.buffer), 0, -1)
  end
  if vim.api.nvim_buf_is_valid(self.buffer) then
    vim.api.nvim_buf_delete(self.buffer, { force = true })
  end
end

return Split
