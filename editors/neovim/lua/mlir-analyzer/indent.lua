local M = {}

---@param number integer
---@return string
local function code_of(number)
  local without_strings = vim.fn.getline(number):gsub("\\.", ""):gsub('"[^"]*"', '""')
  return vim.trim((without_strings:gsub("//.*", "")))
end

--- One level more after an opening bracket or a block's label, and one less for a closing bracket or a label.
---@param number integer
---@return integer
function M.of_line(number)
  local above = vim.fn.prevnonblank(number - 1)
  if above == 0 then
    return 0
  end
  local opens = code_of(above):match("[{(%[]$") or code_of(above):match("^%^.*:$")
  local closes = code_of(number):match("^[})%]^]")
  return math.max(vim.fn.indent(above) + ((opens and 1 or 0) - (closes and 1 or 0)) * vim.fn.shiftwidth(), 0)
end

return M
