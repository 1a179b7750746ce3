-- Which lines of the source and of a stage belong together.
local M = {}

---@class mlir.Match
---@field first integer The first source line, from 0.
---@field last integer
---@field lines integer[] Lines of the stage, from 0.

--- An op that holds other ops is matched by its first line alone.
---@param origins mlir.Origin[]
---@param first integer
---@return mlir.Match
local function starting_at(origins, first)
  local match = { first = first, last = first, lines = {} }
  for _, origin in ipairs(origins) do
    if origin.range.start.line == first then
      table.insert(match.lines, origin.line)
      match.last = math.max(match.last, origin.range["end"].line)
    end
  end
  for _, origin in ipairs(origins) do
    if first < origin.range.start.line and origin.range.start.line <= match.last then
      match.last = first
    end
  end
  return match
end

---@param origins mlir.Origin[]
---@param row integer
---@return mlir.Match?
function M.from_source(origins, row)
  local first = -1
  for _, origin in ipairs(origins) do
    if origin.range.start.line <= row then
      first = math.max(first, origin.range.start.line)
    end
  end
  local match = starting_at(origins, first)
  return row <= match.last and match or nil
end

---@param origins mlir.Origin[]
---@param line integer
---@return mlir.Match?
function M.from_stage(origins, line)
  local origin = vim.iter(origins):find(function(candidate)
    return candidate.line == line
  end)
  return origin and starting_at(origins, origin.range.start.line)
end

return M
