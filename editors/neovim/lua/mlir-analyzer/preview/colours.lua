-- Virtual lines have no syntax of their own, so they borrow it from a hidden buffer.
local M = {}

--- Cuts each line into pieces of one highlight group.
---@param lines string[]
---@param syntax string
---@return [string, string][][]
function M.pieces(lines, syntax)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
  local coloured = {}
  vim.api.nvim_buf_call(buffer, function()
    vim.bo.syntax = syntax
    for row, line in ipairs(lines) do
      local pieces, start, group = {}, 1, vim.fn.synID(row, 1, 1)
      for column = 2, #line + 1 do
        local next_group = column <= #line and vim.fn.synID(row, column, 1) or -1
        if next_group ~= group then
          table.insert(pieces, { line:sub(start, column - 1), vim.fn.synIDattr(group, "name") })
          start, group = column, next_group
        end
      end
      coloured[row] = pieces
    end
  end)
  vim.api.nvim_buf_delete(buffer, { force = true })
  return coloured
end

return M
