-- One preview: what was asked for, the last good answer, and keeping that current while the user types.
local Anchor = require("mlir-analyzer.preview.anchor")
local page = require("mlir-analyzer.preview.page")
local server = require("mlir-analyzer.server")

local typing_pause_ms = 80
-- An answer that takes longer than this leaves the old one marked as stale meanwhile.
local slow_answer_ms = 700
local gone = "what it showed is no longer in the file"

---@class mlir.View
---@field kind "inline"|"split"
---@field buffer? integer
---@field draw fun(self: mlir.View, page: mlir.Page)
---@field close fun(self: mlir.View)

---@class mlir.Change
---@field kind? "inline"|"split"
---@field options mlir.PreviewOptions
---@field anchor? mlir.Anchor Where the preview moves, if there is one to show.
---@field done? fun()
---@field op_first boolean Try the op at the cursor before its function.

---@class mlir.Preview
---@field source integer The MLIR buffer.
---@field options mlir.PreviewOptions
---@field result? mlir.PreviewResult
---@field source_text string The previewed source when `result` was made.
---@field stale? string Why `result` no longer matches the text.
---@field stage integer From 1. A refusal is one past the last stage.
---@field diff boolean
---@field quiet? boolean It opens with others, and so does not scroll into sight.
---@field view? mlir.View
---@field anchor mlir.Anchor Where the preview is asked for.
---@field private extent { first: integer, header: integer, last: integer } Rows of the source, from the anchor's.
---@field private chosen? { name: string, index: integer } The stage that the user went to.
---@field package answered? integer The source's `changedtick` at the last answer.
---@field private changes mlir.Change[] What the user asked for and the server has yet to answer.
---@field private asking? vim.lsp.Client Set while a request is in flight.
---@field package closed boolean
local Preview = {}
Preview.__index = Preview

---@type mlir.Preview[] Oldest first.
local open = {}

--- Whether the result's range is one op or function, at whose start it can be asked for again.
---@param result mlir.PreviewResult
---@return boolean
local function has_own_op(result)
  return result.scope ~= "file" and result.view ~= "beside"
end

---@param source integer
---@param anchor mlir.Anchor
---@return mlir.Preview
function Preview.new(source, anchor)
  local self = setmetatable({
    source = source,
    options = {},
    source_text = "",
    stage = 1,
    diff = false,
    anchor = anchor,
    extent = { first = 0, header = 0, last = 0 },
    changes = {},
    closed = false,
  }, Preview)
  local edits = 0
  local function changed()
    edits = edits + 1
    local edit, answered = edits, self.answered
    vim.defer_fn(function()
      return edit == edits and self:refresh()
    end, typing_pause_ms)
    vim.defer_fn(function()
      if not self.closed and self.view and not self.stale and answered == self.answered then
        self.stale = "it is being made again"
        self:draw()
      end
    end, slow_answer_ms)
  end
  vim.api.nvim_buf_attach(source, false, {
    on_lines = function(_, _, _, first, old_end, new_end)
      if not self.closed then
        self.anchor:follow(first, old_end, new_end)
        changed()
      end
      return self.closed
    end,
    on_reload = function()
      self.anchor:find_again()
      changed()
    end,
    on_detach = vim.schedule_wrap(function()
      self:close()
    end),
  })
  table.insert(open, self)
  return self
end

---@param source integer
---@return mlir.Preview[] Oldest first.
function Preview.of(source)
  return vim.tbl_filter(function(preview)
    return preview.source == source
  end, open)
end

--- The preview that is the current buffer, or the newest whose op holds the cursor, or else whose function does.
---@return mlir.Preview?
function Preview.at_cursor()
  local buffer, row = vim.api.nvim_get_current_buf(), vim.fn.line(".") - 1
  local function newest(op_only)
    return vim.iter(open):rfind(function(preview)
      local first, _, last = preview:rows()
      local holds_cursor = preview.source == buffer and first <= row and row <= last
      return (preview.view and preview.view.buffer == buffer)
        or (holds_cursor and (preview.options.scope == "op" or not op_only))
    end)
  end
  return newest(true) or newest(false)
end

---@return mlir.Preview?
function Preview.latest()
  return vim.iter(Preview.of(vim.api.nvim_get_current_buf())):last()
end

--- Where the previewed source is now, from 0.
---@return integer first
---@return integer header The row that an inline preview is under.
---@return integer last
function Preview:rows()
  local bottom = vim.api.nvim_buf_line_count(self.source) - 1
  local function row(offset)
    return math.max(math.min(self.anchor.row + offset, bottom), 0)
  end
  return row(self.extent.first), row(self.extent.header), row(self.extent.last)
end

--- The other inline preview of the same op or function, unless a choice that was asked for sets the two apart.
---@return mlir.Preview?
function Preview:inline_twin()
  return vim.iter(Preview.of(self.source)):find(function(other)
    local is_inline = other ~= self and other.view and other.view.kind == "inline"
    return is_inline
      and other.anchor.row == self.anchor.row
      and vim.iter(pairs(self.options)):all(function(id, value)
        return id == "scope" or (other.result[id] or other.options[id]) == value
      end)
  end)
end

--- Opens the preview or changes it, and calls `done` once it shows the answer.
---@param kind? "inline"|"split"
---@param options mlir.PreviewOptions
---@param done? fun()
function Preview:configure(kind, options, done)
  local op_first = not (self.result or options.scope or options.pipeline or kind == "split")
  local change = { kind = kind, options = options, done = done, op_first = op_first }
  if options.scope == "op" and self.result and vim.api.nvim_get_current_buf() == self.source then
    change.anchor = Anchor.at_cursor()
  end
  if self.answered == vim.b[self.source].changedtick and not next(options) and #self.changes == 0 then
    self:present(change)
  else
    table.insert(self.changes, change)
    self:refresh()
  end
end

---@private
---@param change mlir.Change
function Preview:present(change)
  local wide = self.result.view ~= "inline"
  self:show_in(change.kind or wide and "split" or self.view and self.view.kind or "inline")
  if change.done then
    change.done()
  end
end

---@private
---@param kind "inline"|"split"
function Preview:show_in(kind)
  if not self.view or self.view.kind ~= kind then
    if self.view then
      self.view:close()
    end
    self.view = require("mlir-analyzer.preview." .. kind).new(self)
  end
  self:draw()
end

--- One request is in flight at a time, and an answer that an edit overtook is asked for again.
---@package
function Preview:refresh()
  if self.closed or not vim.api.nvim_buf_is_loaded(self.source) or (self.asking and not self.asking:is_stopped()) then
    return
  end
  local client = server.client(self.source)
  if not client then
    return self:fail("the server is not running")
  end
  local change, tick = self.changes[1], vim.b[self.source].changedtick
  local anchor = change and change.anchor or self.anchor
  if anchor.lost then
    self.answered = tick
    return self:fail(gone)
  end
  local options = vim.tbl_extend("force", self.options, change and change.options or {})
  local params = vim.tbl_extend("force", options, {
    textDocument = vim.lsp.util.make_text_document_params(self.source),
    position = anchor:position(client.offset_encoding),
    scope = change and change.op_first and "op" or nil,
  })
  self.asking = client
  ---@diagnostic disable-next-line: param-type-mismatch (Neovim lists only the standard methods.)
  client:request("mlir-analyzer/preview", params, function(failure, result)
    self.asking = nil
    -- Neovim 0.12 gives `vim.NIL` for a JSON null.
    result = result and vim.json.decode(vim.json.encode(result), { luanil = { object = true } })
    if self.closed or not vim.api.nvim_buf_is_loaded(self.source) then
      return
    elseif tick ~= vim.b[self.source].changedtick then
      return self:refresh()
    elseif failure then
      return self:fail(failure.message)
    end
    self.answered = tick
    if change then
      self:finish_change(options, result, client.offset_encoding)
    else
      self:follow_edit(result)
    end
    if #self.changes > 0 then
      self:refresh()
    end
  end, self.source)
end

---@private
---@param options mlir.PreviewOptions
---@param result? mlir.PreviewResult
---@param encoding "utf-8"|"utf-16"|"utf-32"
function Preview:finish_change(options, result, encoding)
  local change = self.changes[1]
  if not result and change.op_first then
    change.op_first = false
    return
  end
  table.remove(self.changes, 1)
  if not result and (not self.result or next(change.options)) then
    vim.notify("MlirPreview: nothing to preview here; see :help :MlirPreview", vim.log.levels.WARN)
    return not self.result and self:close()
  end
  if result then
    -- A function's preview stays with its header, and not with the line that the cursor happened to be on.
    if has_own_op(result) and (change.anchor or not self.result) then
      self.anchor = Anchor.at(self.source, result.range.start, encoding)
    end
    self.options = vim.tbl_extend("force", options, { target = result.target, scope = result.scope })
  end
  self:take(result)
  self:present(change)
end

---@private
---@param result? mlir.PreviewResult
function Preview:follow_edit(result)
  if not self.result then
    return
  elseif result and self:is_being_typed(result) then
    self.stale = page.reason(result.refusal)
    local row = vim.fn.line(".")
    vim.api.nvim_create_autocmd({ "CursorMoved", "CursorMovedI" }, {
      buffer = self.source,
      callback = function()
        local has_left = vim.fn.line(".") ~= row
        if has_left and self.stale then
          self:refresh()
        end
        return has_left or self.closed
      end,
    })
  else
    self:take(result)
  end
  self:draw()
end

--- Half a name can be a whole op of another dialect, so a refusal of the cursor's line waits until the cursor leaves.
---@private
---@param result mlir.PreviewResult
---@return boolean
function Preview:is_being_typed(result)
  local refusal, shown = result.refusal, self.result.stages[self.stage]
  if not (refusal and refusal.range and shown) or vim.api.nvim_get_current_buf() ~= self.source then
    return false
  end
  local keeps_stage = refusal.late
    and vim.iter(result.stages):any(function(stage)
      return stage.name == shown.name
    end)
  return refusal.range.start.line == vim.fn.line(".") - 1 and not keeps_stage
end

--- Keeps the last good result unless the answer is one for the same op.
---@private
---@param result? mlir.PreviewResult
function Preview:take(result)
  if not result then
    self.stale = "nothing here has this preview now"
  elseif result.refusal and result.refusal.broken and self.result and #self.result.stages > 0 then
    self.stale = page.reason(result.refusal)
  elseif has_own_op(result) and result.range.start.line > self.anchor.row then
    -- The line is blank now, and the server went on to the next op.
    self.stale = gone
  else
    self:accept(result)
  end
end

---@private
---@param reason string
function Preview:fail(reason)
  local changes = self.changes
  self.changes = {}
  if not self.view then
    vim.notify("MlirPreview: " .. reason, vim.log.levels.ERROR)
    return self:close()
  end
  self.stale = reason
  self:draw()
  for _, change in ipairs(changes) do
    self:present(change)
  end
end

---@private
---@param result mlir.PreviewResult
function Preview:accept(result)
  self.result, self.stale = result, nil
  self.stage = self.chosen and self:find_stage(self.chosen.name, self.chosen.index) or page.default_stage(result)

  local first, last, row = result.range.start.line, result.range["end"].line, self.anchor.row
  if last > first and result.range["end"].character == 0 then
    last = last - 1
  end
  self.source_text = table.concat(vim.api.nvim_buf_get_lines(self.source, first, last + 1, false), "\n")
  local header = first == row and result.anchor and result.anchor.line - row or self.extent.header
  self.extent = { first = math.min(first - row, 0), header = header, last = last - row }
  self.anchor:remember()
end

function Preview:draw()
  self.view:draw(page.of(self))
end

---@return string[]
function Preview:stage_names()
  return vim.tbl_map(function(stage)
    return stage.name
  end, self.result and self.result.stages or {})
end

---@private
---@param name string
---@param near integer
---@return integer?
function Preview:find_stage(name, near)
  -- Pipelines repeat passes, so the current place is tried first.
  local names = self:stage_names()
  local index = names[near] == name and near or vim.fn.index(names, name) + 1
  return index > 0 and index or nil
end

--- The stage is shown again if it is missing for a while.
---@private
---@param index integer
function Preview:go_to(index)
  local stage = self.result.stages[index]
  self.stage, self.chosen = index, stage and { name = stage.name, index = index }
  self:draw()
end

---@param wanted string A stage's name or number.
---@return boolean found
function Preview:select(wanted)
  local index = self:find_stage(wanted, self.stage) or tonumber(wanted)
  if not index or not self.result.stages[index] then
    return false
  end
  self:go_to(index --[[@as integer]])
  return true
end

--- Moves to the next or previous stage that changed something.
---@param direction 1|-1
function Preview:step(direction)
  local index = self.stage + direction
  while self.result.stages[index] and self.result.stages[index].unchanged do
    index = index + direction
  end
  if index >= 1 and index <= page.count(self.result) then
    self:go_to(index)
  end
end

function Preview:toggle_diff()
  self.diff = not self.diff
  self:draw()
end

---@param path string
---@param overwrite boolean
---@return string? problem
function Preview:save(path, overwrite)
  local stage = self.result.stages[self.stage]
  if not stage then
    return "a refused lowering has nothing to save"
  elseif path == "" then
    return "name a file after `save=`"
  elseif self.stale and not overwrite then
    return ("this preview is stale (%s); add ! to save it anyway"):format(self.stale)
  elseif vim.uv.fs_stat(path) and not overwrite then
    return path .. " exists; add ! to overwrite it"
  end
  local written, problem = pcall(vim.fn.writefile, page.lines(stage.text), path)
  return not written and tostring(problem) or nil
end

function Preview:close()
  if self.closed then
    return
  end
  self.closed = true
  open = vim.tbl_filter(function(preview)
    return preview ~= self
  end, open)
  if self.view then
    self.view:close()
  end
end

return Preview
