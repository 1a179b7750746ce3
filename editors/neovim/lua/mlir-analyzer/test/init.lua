-- `:MlirTest`, and the lens on a RUN line.
local output = require("mlir-analyzer.test.output")
local server = require("mlir-analyzer.server")

local M = {}

---@class mlir.TestMark What a CHECK line has to do with a part of the output.
---@field kind "matched"|"failed"|"nearest"
---@field line integer Of the test, from 0.
---@field range lsp.Range

---@class mlir.TestOutput
---@field title string
---@field text string
---@field failed boolean
---@field marks mlir.TestMark[]

---@class mlir.TestResult
---@field uri string
---@field verdict "pass"|"fail"|"skip"
---@field summary string It continues "The test".
---@field outputs mlir.TestOutput[]

local complain = server.complainer("MlirTest")

---@param buffer integer
---@param method string
---@param run_line integer? From 0.
---@param on_result fun(result: mlir.TestResult, client: vim.lsp.Client)
local function request(buffer, method, run_line, on_result)
  local params = { textDocument = vim.lsp.util.make_text_document_params(buffer), runLine = run_line }
  server.request(buffer, method, params, complain, on_result)
end

---@param buffer integer
---@param run_line integer? From 0.
---@param opens_output boolean
function M.start(buffer, run_line, opens_output)
  request(buffer, "runTest", run_line, function(result, client)
    -- A failure's message is at its line, and would not fit here.
    local summary = result.verdict == "fail" and "fails" or result.summary
    vim.notify("The test " .. summary, result.verdict == "pass" and vim.log.levels.INFO or vim.log.levels.WARN)
    if opens_output and #result.outputs > 0 then
      output.open(buffer, result, client.offset_encoding)
    end
  end)
end

---@param argument string
---@param is_quiet boolean
function M.run(argument, is_quiet)
  local buffer = output.test_of(vim.api.nvim_get_current_buf())
  if argument == "stop" then
    request(buffer, "stopTest", nil, function()
      output.close(buffer)
    end)
  elseif argument == "" or argument:match("^[1-9]%d?%d?$") then
    M.start(buffer, argument ~= "" and tonumber(argument) - 1 or nil, not is_quiet)
  else
    complain(("`%s` is neither the number of a RUN line nor `stop`"):format(argument))
  end
end

return M
