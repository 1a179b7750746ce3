-- What a preview shows at one moment, whichever view draws it.
local M = {}

---@class mlir.Page
---@field title string
---@field state mlir.Pieces What must stay in sight, the most urgent first.
---@field lines string[]
---@field syntax string
---@field origins mlir.Origin[] Empty when the lines cannot be matched with the source.
---@field refused boolean
---@field stale? string Why.
---@field is_table boolean Its lines must not wrap.

local syntaxes = {
  mlir = "mlir",
  llvm = "mlir_analyzer_llvm",
  spirv = "mlir_analyzer_spirv",
  schedule = "mlir_analyzer_schedule",
}

---@param text string
---@return string[]
function M.lines(text)
  return vim.split((text:gsub("\r?\n$", "")), "\r?\n")
end

--- A refusal is one more page, after the stages that were reached.
---@param result mlir.PreviewResult
---@return integer
function M.count(result)
  return #result.stages + (result.refusal and 1 or 0)
end

---@param result mlir.PreviewResult
---@return integer
function M.default_stage(result)
  local show_refusal = result.refusal and not result.refusal.late
  return show_refusal and M.count(result) or result.defaultStage + 1
end

---@param refusal mlir.Refusal
---@return string
function M.reason(refusal)
  return (refusal.range and ("line %d: "):format(refusal.range.start.line + 1) or "") .. refusal.message
end

---@param before string
---@param after string
---@return string[]
local function diff_lines(before, after)
  ---@diagnostic disable-next-line: deprecated (Neovim 0.11 has only `vim.diff`.)
  local diff = vim.text.diff or vim.diff
  local hunks = diff(vim.trim(before) .. "\n", vim.trim(after) .. "\n", { ctxlen = 3, algorithm = "patience" })
  return M.lines(hunks == "" and "This stage changed nothing." or hunks --[[@as string]])
end

---@param preview mlir.Preview
---@return mlir.Page
function M.of(preview)
  local result = assert(preview.result, "a preview is drawn only once it has a result")
  local stage, before = result.stages[preview.stage], result.stages[preview.stage - 1]
  ---@type mlir.Page
  local page = {
    title = result.title,
    state = {},
    lines = {},
    syntax = "",
    origins = {},
    refused = not stage,
    stale = preview.stale and (preview.stale:gsub("%s+", " ")),
    is_table = stage ~= nil and result.view == "timeline",
  }
  ---@param text string
  ---@param group string
  local function note(text, group)
    table.insert(page.state, { text:gsub("%s+", " ") .. " · ", group })
  end

  if preview.stale then
    note("stale", "MlirPreviewStale")
  end
  if not stage then
    note(result.refusal.upstream and "refused by MLIR's passes" or "refused", "MlirPreviewRefusal")
    page.lines = M.lines(M.reason(result.refusal))
  else
    local number = M.count(result) > 1 and ("stage %d/%d: "):format(preview.stage, M.count(result)) or ""
    note(number .. (preview.diff and "changes by " or "") .. stage.name, "MlirPreviewTitle")
    if preview.diff then
      note(preview.view.kind == "split" and "d goes back" or "`diff` goes back", "MlirPreviewHint")
      page.lines, page.syntax = diff_lines(before and before.text or preview.source_text, stage.text), "diff"
    else
      page.lines = M.lines(stage.text)
      page.syntax = page.is_table and "mlir_analyzer_timeline"
        or syntaxes[stage.syntax]
        or syntaxes[stage.language]
        or ""
      page.origins = preview.stale and {} or stage.sourceMap
    end
  end
  for _, choice in ipairs(result.choices) do
    for _, value in ipairs(choice.values) do
      if value.id == (result[choice.id] or preview.options[choice.id]) then
        note(value.title, "MlirPreviewHint")
      end
    end
  end
  if stage and result.refusal then
    note("a later stage is refused", "MlirPreviewRefusal")
  end
  return page
end

return M
