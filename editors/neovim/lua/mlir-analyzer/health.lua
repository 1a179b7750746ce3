local server = require("mlir-analyzer.server")

local M = {}

---@param program string
local function check_program(program)
  local path = vim.fn.exepath(program)
  if path == "" then
    vim.health.error(("`%s` was not found"):format(program), server.install_advice)
    return
  end
  local run = vim.system({ path, "--version" }, { text = true }):wait(10000)
  if run.code == 0 then
    vim.health.ok(("%s at %s"):format(vim.trim(run.stdout), path))
  else
    vim.health.error(("%s does not run: %s"):format(path, vim.trim(run.stderr or "")), server.install_advice)
  end
end

function M.check()
  vim.health.start("mlir-analyzer")
  if vim.fn.has("nvim-0.11") == 0 then
    vim.health.error("Neovim 0.11 or later is needed")
    return
  end
  local program = server.program()
  if program then
    check_program(program)
  end
  local clients = vim.lsp.get_clients({ name = "mlir_analyzer" })
  for _, client in ipairs(clients) do
    local buffers = vim.tbl_count(client.attached_buffers)
    vim.health.ok(("running in %s for %d buffer(s)"):format(client.root_dir or "no project", buffers))
  end
  if #clients == 0 then
    vim.health.info("not running; it starts with the first MLIR file")
  end
  if #vim.lsp.get_clients({ name = "mlir_lsp_server" }) > 0 then
    vim.health.warn(
      "mlir-lsp-server runs too, so errors show twice",
      "Add `vim.lsp.enable('mlir_lsp_server', false)` to your configuration"
    )
  end
end

return M
