-- A place in a buffer that stays with its op through edits, also when the whole text is replaced.

-- How many lines on each side tell equal ops apart.
local context_lines = 8

---@class mlir.Anchor
---@field row integer From 0.
---@field lost boolean Its op was removed. It is found again if an edit brings it back.
---@field private buffer integer
---@field private column integer
---@field private name? string
---@field private owner? string
---@field private context string[]
local Anchor = {}
Anchor.__index = Anchor

---@param buffer integer
---@param row integer
---@return string
local function line_at(buffer, row)
  return row >= 0 and vim.api.nvim_buf_get_lines(buffer, row, row + 1, false)[1] or ""
end

---@param line string
---@return string?
local function op_name(line)
  return line:gsub("^%s*%%[^=]*=", ""):match('^%s*"?(/*%s*[%w_.$]+)')
end

--- The symbol of the nearest function or module that starts at or above `row`.
---@param buffer integer
---@param row integer
---@return string?
local function owner_at(buffer, row)
  for above = row, 0, -1 do
    local op, symbol = line_at(buffer, above):match("^%s*([%w_.]+)[^@(]*(@[^%s({]+)")
    if op and (vim.endswith(op, "func") or vim.endswith(op, "module")) then
      return symbol
    end
  end
end

---@param buffer integer
---@param row integer
---@return string[]
local function context_at(buffer, row)
  local context = {}
  for near = row - context_lines, row + context_lines do
    table.insert(context, (line_at(buffer, near):gsub("%s+", "")))
  end
  return context
end

---@param buffer integer
---@param row integer
---@param column integer In bytes.
---@return mlir.Anchor
function Anchor.new(buffer, row, column)
  local self = setmetatable({ buffer = buffer, row = row, column = column, lost = false, context = {} }, Anchor)
  self:remember()
  return self
end

---@param buffer integer
---@param position lsp.Position
---@param encoding "utf-8"|"utf-16"|"utf-32"
---@return mlir.Anchor
function Anchor.at(buffer, position, encoding)
  local column = vim.str_byteindex(line_at(buffer, position.line), encoding, position.character, false)
  return Anchor.new(buffer, position.line, column)
end

---@return mlir.Anchor
function Anchor.at_cursor()
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  return Anchor.new(vim.api.nvim_get_current_buf(), row - 1, column)
end

--- Notes what the place looks like, while the text there is sound.
function Anchor:remember()
  self.name = op_name(line_at(self.buffer, self.row))
  self.owner, self.context = owner_at(self.buffer, self.row), context_at(self.buffer, self.row)
end

--- The rows from `first` up to `old_end` are now those up to `new_end`.
---@param first integer
---@param old_end integer
---@param new_end integer
function Anchor:follow(first, old_end, new_end)
  local within_a_line = old_end == first + 1 and new_end == old_end
  if old_end <= self.row then
    self.row = self.row + new_end - old_end
  elseif first <= self.row and not within_a_line then
    self.lost, self.row = true, math.max(math.min(self.row, new_end - 1), first)
  end
  if self.lost and (not within_a_line or first == self.row) then
    self:search(first, new_end)
  end
end

--- For a text that may have changed in any way.
function Anchor:find_again()
  self.lost = true
  self:search(0, vim.api.nvim_buf_line_count(self.buffer))
end

--- Takes the op of the same name and function whose line and surroundings are the most alike.
---@private
---@param first integer
---@param stop integer
function Anchor:search(first, stop)
  local candidates = {}
  for row = first, stop - 1 do
    if op_name(line_at(self.buffer, row)) == self.name then
      local likeness = 1 / (2 + math.abs(row - self.row))
      for index, line in ipairs(context_at(self.buffer, row)) do
        local weight = index == context_lines + 1 and #self.context or 1
        likeness = likeness + (line == self.context[index] and weight or 0)
      end
      table.insert(candidates, { row = row, likeness = likeness })
    end
  end
  table.sort(candidates, function(a, b)
    return a.likeness > b.likeness
  end)
  for _, candidate in ipairs(candidates) do
    if owner_at(self.buffer, candidate.row) == self.owner then
      self.row, self.lost = candidate.row, false
      return
    end
  end
end

---@param encoding "utf-8"|"utf-16"|"utf-32"
---@return lsp.Position
function Anchor:position(encoding)
  local line = line_at(self.buffer, self.row)
  local column = math.min(math.max(self.column, #line:match("^%s*")), #line)
  return { line = self.row, character = vim.str_utfindex(line, encoding, column, false) }
end

return Anchor
