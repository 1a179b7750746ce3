-- What a test's tools printed, in a window beside the test, with the part that each CHECK line matched.
local M = {}

local marks_namespace = vim.api.nvim_create_namespace("mlir-analyzer.test")
local cursor_namespace = vim.api.nvim_create_namespace("mlir-analyzer.test.cursor")

local groups = { matched = "MlirTestMatched", failed = "MlirTestFailed", nearest = "MlirTestNearest" }
local verdicts = { pass = "%#DiagnosticOk#passes", fail = "%#DiagnosticError#fails", skip = "%#DiagnosticWarn#skipped" }

---@class mlir.TestView
---@field test integer
---@field buffer integer
---@field group integer
---@field encoding "utf-8"|"utf-16"|"utf-32"
---@field result mlir.TestResult
---@field index integer A test has an output for each FileCheck command.

--- By the test's buffer.
---@type table<integer, mlir.TestView>
local views = {}

---@param view mlir.TestView
---@return mlir.TestOutput
local function shown(view)
  local text = "// The test " .. view.result.summary
  return view.result.outputs[view.index] or { title = "no output", text = text, failed = false, marks = {} }
end

---@param buffer integer
---@param row integer
local function light_row(buffer, row)
  if row < vim.api.nvim_buf_line_count(buffer) then
    vim.api.nvim_buf_set_extmark(buffer, cursor_namespace, row, 0, { line_hl_group = "MlirTestCursor" })
  end
end

--- Lights what belongs to the cursor's line in both buffers, and reveals it, or else the failure, in the other.
---@param view mlir.TestView
local function light(view)
  local in_output, row = vim.api.nvim_get_current_buf() == view.buffer, vim.fn.line(".") - 1
  local in_test, target, failure = vim.api.nvim_get_current_buf() == view.test, nil, nil
  vim.api.nvim_buf_clear_namespace(view.test, cursor_namespace, 0, -1)
  vim.api.nvim_buf_clear_namespace(view.buffer, cursor_namespace, 0, -1)
  for _, mark in ipairs(shown(view).marks) do
    local first, last = mark.range.start.line, mark.range["end"].line
    if in_test and mark.line == row or in_output and first <= row and row <= last then
      light_row(view.test, mark.line)
      light_row(view.buffer, first)
      target = target or in_output and mark.line or first
    end
    failure = failure or mark.kind == "failed" and not in_output and first or nil
  end
  local other = in_output and view.test or view.buffer
  local window, revealed = vim.fn.bufwinid(other), target or failure
  if revealed and window ~= -1 then
    vim.api.nvim_win_set_cursor(window, { math.min(revealed + 1, vim.api.nvim_buf_line_count(other)), 0 })
  end
end

---@param view mlir.TestView
local function draw(view)
  local output, count = shown(view), #view.result.outputs
  local lines = vim.split((output.text:gsub("\r\n?", "\n")), "\n")
  vim.bo[view.buffer].modifiable = true
  vim.api.nvim_buf_set_lines(view.buffer, 0, -1, true, lines)
  vim.bo[view.buffer].modifiable = false

  ---@param position lsp.Position
  local function column(position)
    return vim.str_byteindex(lines[position.line + 1] or "", view.encoding, position.character, false)
  end
  vim.api.nvim_buf_clear_namespace(view.buffer, marks_namespace, 0, -1)
  for _, mark in ipairs(output.marks) do
    local note = ({ failed = ("line %d fails here"):format(mark.line + 1), nearest = "nearest match" })[mark.kind]
    vim.api.nvim_buf_set_extmark(view.buffer, marks_namespace, mark.range.start.line, column(mark.range.start), {
      end_row = mark.range["end"].line,
      end_col = column(mark.range["end"]),
      hl_group = groups[mark.kind],
      virt_text = note and { { note, "Comment" } },
      strict = false,
    })
  end
  -- A bare `%` in a title would be evaluated.
  local title = output.title:gsub("%%", "%%%%") .. (count > 1 and (", %d of %d"):format(view.index, count) or "")
  for _, window in ipairs(vim.fn.win_findbuf(view.buffer)) do
    vim.wo[window][0].winbar = verdicts[view.result.verdict] .. "%* " .. title
  end
  light(view)
end

--- The cursor on a CHECK line brings up the output that the line is about.
---@param view mlir.TestView
local function follow(view)
  local row = vim.api.nvim_get_current_buf() == view.test and vim.fn.line(".") - 1
  ---@param output mlir.TestOutput
  local function is_about(output)
    return vim.iter(output.marks):any(function(mark)
      return mark.line == row
    end)
  end
  for index, output in ipairs(is_about(shown(view)) and {} or view.result.outputs) do
    if is_about(output) then
      view.index = index
      return draw(view)
    end
  end
  light(view)
end

---@param view mlir.TestView
local function map_keys(view)
  for key, step in pairs({ ["]]"] = 1, ["[["] = -1 }) do
    vim.keymap.set("n", key, function()
      view.index = (view.index - 1 + step) % math.max(#view.result.outputs, 1) + 1
      draw(view)
    end, { buffer = view.buffer, desc = "MLIR test: another RUN line's output" })
  end
  vim.keymap.set("n", "q", function()
    M.close(view.test)
  end, { buffer = view.buffer, nowait = true, desc = "MLIR test: close the output" })
end

---@param test integer
---@param result mlir.TestResult
---@param encoding "utf-8"|"utf-16"|"utf-32"
---@return mlir.TestView
local function create(test, result, encoding)
  local buffer = vim.api.nvim_create_buf(false, true)
  local group = vim.api.nvim_create_augroup("mlir-analyzer.test." .. buffer, {})
  local view = { test = test, buffer = buffer, group = group, encoding = encoding, result = result, index = 1 }
  local name = vim.fs.basename(vim.api.nvim_buf_get_name(test))
  vim.api.nvim_buf_set_name(buffer, ("mlir-test://%d/%s"):format(buffer, name))
  vim.wo[vim.api.nvim_open_win(buffer, false, { split = "right" })][0].wrap = false
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].undolevels = -1
  map_keys(view)
  vim.bo[buffer].filetype = "mlir-test"
  vim.bo[buffer].syntax = "mlir"
  for _, watched in ipairs({ test, buffer }) do
    vim.api.nvim_create_autocmd({ "CursorMoved", "CursorMovedI" }, {
      group = group,
      buffer = watched,
      callback = function()
        follow(view)
      end,
    })
    vim.api.nvim_create_autocmd("BufUnload", {
      group = group,
      buffer = watched,
      callback = vim.schedule_wrap(function()
        M.close(test)
      end),
    })
  end
  return view
end

---@param view mlir.TestView
---@param result mlir.TestResult
local function show(view, result)
  view.result = result
  view.index = result.outputs[view.index] and view.index or 1
  for index, output in ipairs(shown(view).failed and {} or result.outputs) do
    if output.failed then
      view.index = index
      break
    end
  end
  draw(view)
end

---@param test integer
---@param result mlir.TestResult
---@param encoding "utf-8"|"utf-16"|"utf-32"
function M.open(test, result, encoding)
  views[test] = views[test] or create(test, result, encoding)
  show(views[test], result)
end

--- A live test has run again.
---@param result mlir.TestResult
function M.update(result)
  for test, view in pairs(views) do
    if
      view.result.uri == result.uri
      and vim.api.nvim_buf_is_loaded(test)
      and vim.api.nvim_buf_is_valid(view.buffer)
    then
      show(view, result)
    end
  end
end

--- The test that a buffer is the output of, or else the buffer itself.
---@param buffer integer
---@return integer
function M.test_of(buffer)
  for test, view in pairs(views) do
    if view.buffer == buffer then
      return test
    end
  end
  return buffer
end

---@param test integer
function M.close(test)
  local view = views[test]
  if not view then
    return
  end
  views[test] = nil
  vim.api.nvim_del_augroup_by_id(view.group)
  if vim.api.nvim_buf_is_valid(test) then
    vim.api.nvim_buf_clear_namespace(test, cursor_namespace, 0, -1)
  end
  if vim.api.nvim_buf_is_valid(view.buffer) then
    vim.api.nvim_buf_delete(view.buffer, { force = true })
  end
end

return M
