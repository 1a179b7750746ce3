-- `:MlirRun`, and the lenses that run a program or time a function.
local findings = require("mlir-analyzer.run.findings")
local server = require("mlir-analyzer.server")
local terminal = require("mlir-analyzer.run.terminal")

local M = {}

--- Each is a process on this machine, so a slip of the finger must not start thousands.
local most_ranks = 256
local last_ranks = "4"

local complain = server.complainer("MlirRun")

---@param text string
---@return integer?
local function ranks_in(text)
  local ranks = text:match("^[1-9]%d*$") and tonumber(text)
  if ranks and ranks <= most_ranks then
    return ranks
  end
  complain(("`%s` is not a number of ranks from 1 to %d"):format(text, most_ranks))
end

---@param source integer
---@param options mlir.RunOptions
local function start(source, options)
  local params = vim.tbl_extend("force", options, { textDocument = vim.lsp.util.make_text_document_params(source) })
  ---@param answer mlir.RunCommand
  server.request(source, "runCommand", params, complain, function(answer)
    terminal.start(source, answer.command, findings.expect(source, answer.range.start.line))
  end)
end

---@param source integer
---@param options mlir.RunOptions
function M.run_from_server(source, options)
  if not options.askForRanks then
    return start(source, options)
  end
  vim.ui.input({ prompt = "Run on how many ranks? ", default = last_ranks }, function(typed)
    local ranks = typed and ranks_in(vim.trim(typed))
    if ranks then
      last_ranks = tostring(ranks)
      start(source, { ranks = ranks })
    end
  end)
end

---@param words string[]
function M.run(words)
  local source = vim.b.mlir_run_source or vim.api.nvim_get_current_buf()
  ---@type mlir.RunOptions
  local options = {}
  for _, word in ipairs(words) do
    if word == "stop" then
      return terminal.stop_all()
    elseif word == "unchecked" then
      options.unchecked = true
    elseif word == "time" then
      options.timeAt = server.cursor().position
    elseif vim.startswith(word, "ranks=") then
      options.ranks = ranks_in(word:sub(#"ranks=" + 1))
      if not options.ranks then
        return
      end
    else
      return complain(("`%s` is none of `ranks=N`, `unchecked`, `time` and `stop`"):format(word))
    end
  end
  start(source, options)
end

---@param lead string
---@return string[]
function M.complete(lead)
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, { "ranks=", "unchecked", "time", "stop" })
end

return M
