-- Virtual lines do not wrap, and a table must wrap within its cells, so both are cut into rows here.
local M = {}

---@alias mlir.Pieces [string, string][] Pieces of text with their highlight groups.

--- Breaks after a space where it can, and indents the rows after the first.
---@param pieces mlir.Pieces
---@param width integer
---@param hanging integer
---@return mlir.Pieces[]
function M.rows(pieces, width, hanging)
  local cells = {}
  for _, piece in ipairs(pieces) do
    for character in piece[1]:gmatch("[^\128-\191][\128-\191]*") do
      table.insert(cells, { character, piece[2] })
    end
  end
  local own_indent = #(pieces[1] and pieces[1][1] or ""):match("^ *")
  local indent = math.min(own_indent + hanging, math.floor(width / 2))
  local rows, first = {}, 1
  repeat
    local used = #rows > 0 and indent or 0
    local row, last, space = { { (" "):rep(used), "" } }, first - 1, nil
    while cells[last + 1] and (last < first or used + vim.api.nvim_strwidth(cells[last + 1][1]) <= width) do
      last = last + 1
      used = used + vim.api.nvim_strwidth(cells[last][1])
      space = cells[last][1] == " " and last > own_indent and last or space
    end
    last = cells[last + 1] and space or last
    for index = first, last do
      if row[#row][2] == cells[index][2] then
        row[#row][1] = row[#row][1] .. cells[index][1]
      else
        table.insert(row, cells[index])
      end
    end
    table.insert(rows, row)
    first = last + 1
  until first > #cells
  return rows
end

---@param text string
---@param width integer
---@param hanging integer
---@return string[]
local function plain_rows(text, width, hanging)
  return vim.tbl_map(function(row)
    return (row[1][1]:gsub("%s+$", ""))
  end, M.rows({ { text, "" } }, width, hanging))
end

---@param line string
---@param columns integer
---@param width integer
---@return string[]
local function table_rows(line, columns, width)
  local cells = vim.split(line, "|", { plain = true })
  if vim.startswith(line, "//") or #cells == 1 then
    local rows = plain_rows(line, width - 3, 0)
    for index = 2, vim.startswith(line, "//") and #rows or 0 do
      rows[index] = "// " .. rows[index]
    end
    return rows
  end
  local cell_width, wrapped, height = math.max(math.floor((width + 1) / columns) - 1, 8), {}, 1
  for index, cell in ipairs(cells) do
    local is_rule = cell:match("^%s*%-+%s*$")
    wrapped[index] = is_rule and { ("-"):rep(cell_width) } or plain_rows(vim.trim(cell), cell_width, 0)
    height = math.max(height, #wrapped[index])
  end
  local rows = {}
  for row = 1, height do
    local padded = vim.tbl_map(function(cell)
      return (cell[row] or "") .. (" "):rep(cell_width - vim.api.nvim_strwidth(cell[row] or ""))
    end, wrapped)
    rows[row] = table.concat(padded, "|"):gsub("%s+$", "")
  end
  return rows
end

--- A page of cells between `|`, made to fit `width`.
---@param page mlir.Page
---@param width integer
---@return mlir.Page
function M.fitted_table(page, width)
  local columns, widest = 1, 0
  for _, line in ipairs(page.lines) do
    if not vim.startswith(line, "//") then
      columns, widest = math.max(columns, select(2, line:gsub("|", "")) + 1), math.max(widest, #line)
    end
  end
  local lines, starts, origins = {}, {}, {}
  for index, line in ipairs(page.lines) do
    starts[index] = #lines
    local fits = widest <= width and not vim.startswith(line, "//")
    vim.list_extend(lines, fits and { line } or table_rows(line, columns, width))
  end
  table.insert(starts, #lines)
  for _, origin in ipairs(page.origins) do
    for line = starts[origin.line + 1] or 0, (starts[origin.line + 2] or 0) - 1 do
      table.insert(origins, { line = line, range = origin.range })
    end
  end
  return vim.tbl_extend("force", page, { lines = lines, origins = origins })
end

return M
