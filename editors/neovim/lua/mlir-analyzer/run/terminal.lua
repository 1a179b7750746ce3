-- A run's process and its terminal. It starts without a shell, and reads the buffer's text from a private file.
local M = {}

local height = 12

---@class mlir.Run
---@field buffer integer The terminal.
---@field job? integer Until it has ended.

---@type table<integer, mlir.Run> The last run of each source.
local runs = {}

--- The window of the source's last run, or a new one at the bottom.
---@param buffer integer
---@param last mlir.Run?
---@return integer
local function show(buffer, last)
  local window = last and vim.fn.bufwinid(last.buffer) or -1
  if window == -1 then
    window = vim.api.nvim_open_win(buffer, false, { split = "below", win = -1, height = height })
    vim.wo[window][0].winfixheight = true
  else
    vim.api.nvim_win_set_buf(window, buffer)
  end
  if last and vim.api.nvim_buf_is_valid(last.buffer) then
    vim.api.nvim_buf_delete(last.buffer, { force = true })
  end
  return window
end

---@param file string
---@return mlir.RunReport?
local function read_report(file)
  local is_read, lines = pcall(vim.fn.readfile, file)
  return is_read and vim.json.decode(table.concat(lines), { luanil = { object = true } }) or nil
end

--- Takes the place of the source's last run.
---@param source integer
---@param command string[]
---@param on_report fun(report: mlir.RunReport)
function M.start(source, command, on_report)
  local text_file, report_file = vim.fn.tempname(), vim.fn.tempname()
  vim.fn.writefile(vim.api.nvim_buf_get_lines(source, 0, -1, true), text_file)
  local folder = vim.fs.dirname(vim.api.nvim_buf_get_name(source))

  ---@type mlir.Run
  local run = { buffer = vim.api.nvim_create_buf(false, true) }
  local window = show(run.buffer, runs[source])
  runs[source] = run
  vim.b[run.buffer].mlir_run_source = source
  vim.keymap.set("n", "q", "<Cmd>bwipeout!<CR>", { buffer = run.buffer, nowait = true, desc = "MLIR run: close" })

  local function on_exit()
    run.job = nil
    local report = read_report(report_file)
    os.remove(text_file)
    os.remove(report_file)
    if report and runs[source] == run and vim.api.nvim_buf_is_loaded(source) then
      on_report(report)
    end
  end
  vim.api.nvim_win_call(window, function()
    local words = vim.list_extend(vim.deepcopy(command), { "--text=" .. text_file, "--report=" .. report_file })
    local cwd = vim.fn.isdirectory(folder) == 1 and folder or nil
    run.job = vim.fn.jobstart(words, { term = true, cwd = cwd, on_exit = on_exit })
    -- A terminal follows its output while the cursor is on the last line.
    vim.fn.cursor(vim.fn.line("$"), 1)
  end)
  local name = vim.fn.strtrans(vim.fs.basename(vim.api.nvim_buf_get_name(source))):gsub("%%", "%%%%")
  vim.wo[window][0].statusline = "Run " .. name .. (vim.bo[source].modified and ", with its unsaved changes" or "")
  vim.bo[run.buffer].filetype = "mlir-run"
end

--- The ranks end with their run.
function M.stop_all()
  for _, run in pairs(runs) do
    if run.job then
      vim.fn.jobstop(run.job)
    end
  end
end

return M
