-- One user's session. Each step builds on the one before, so the first failure ends it.
local support = require("support")

local step, wait_for, expect, told = support.step, support.wait_for, support.expect, support.told
local text_of, go_to, replace, marks = support.text_of, support.go_to, support.replace, support.marks
local inline, split, split_window, lit = support.inline, support.split, support.split_window, support.lit
local errors, choose_code_action, health = support.errors, support.choose_code_action, support.health

local source

step("an opened file is coloured and its mistake is reported", function()
  vim.cmd.edit("story.mlir")
  source = vim.api.nvim_get_current_buf()
  for text, group in pairs({ ["mpi.send"] = "mlirParallelOp", ["arith.addf"] = "mlirOp", ["%tag"] = "mlirValue" }) do
    go_to(text)
    assert(vim.fn.synIDattr(vim.fn.synID(vim.fn.line("."), vim.fn.col("."), 1), "name") == group, text)
  end
  wait_for("the diagnostic", function()
    return #errors() == 1
  end)
  assert(errors()[1].lnum == 4 and errors()[1].message:find("MPI_ERR_TAG"), vim.inspect(errors()))
end)

step("the diagnostic and the op explain themselves", function()
  go_to("MPI_ERR_TAGG")
  local float, window = vim.diagnostic.open_float()
  assert(text_of(float):find("MPI_ERR_TAG"))
  vim.api.nvim_win_close(window, true)
  go_to("mpi.send")
  vim.lsp.buf.hover()
  expect(function()
    window = vim.b.lsp_floating_preview
    return window and vim.api.nvim_win_is_valid(window) and text_of(vim.api.nvim_win_get_buf(window)) or ""
  end, "MPI_Send")
  vim.api.nvim_win_close(window, true)
end)

step("the quick fix mends it", function()
  go_to("MPI_ERR_TAGG")
  choose_code_action("MPI_ERR_TAG")
  wait_for("the diagnostic to go", function()
    return #errors() == 0 and text_of(0):find("<MPI_ERR_TAG>") ~= nil
  end)
end)

step(":MlirPreview toggles the lowering under the op, coloured, and leaves the text alone", function()
  local tick = vim.b.changedtick
  go_to("mpi.send")
  vim.cmd.MlirPreview()
  expect(inline, "MPI_Send")
  expect(inline, "under %status = mpi.send")
  assert(vim.inspect(marks(0, "mlir-analyzer.inline")):find("mlir%a*Value"), "the preview has no colours")
  vim.cmd.MlirPreview()
  assert(inline() == "" and vim.b.changedtick == tick)
end)

step("a code action previews inline too, and the library can be switched", function()
  choose_code_action("^Preview.*MPI")
  expect(inline, "MPICH")
  vim.cmd.MlirPreview("openmpi")
  expect(inline, "Open MPI")
  vim.cmd.MlirPreview("close")
end)

step("the inline preview follows edits, and is stale while the text is broken", function()
  go_to("mpi.send")
  vim.cmd.MlirPreview()
  expect(inline, "MPI_Send")
  vim.fn.append(0, { "// One more line,", "// and naïvely another." })
  replace("%tag, %peer", "%tag %peer")
  expect(inline, "stale")
  expect(inline, "MPI_Send")
  replace("%status = mpi.send(%buffer, %tag %peer", "%status = mpi.recv(%buffer, %tag, %peer")
  expect(inline, "MPI_Recv")
  expect(inline, "stale", false)
  expect(inline, "under %status = mpi.recv")
  vim.cmd.MlirPreview("close")
end)

step("a code lens previews its function", function()
  go_to("func.func @send")
  vim.ui.select = function(items, _, choose)
    choose(vim.iter(items):find(function(item)
      return (item.lens or item).command.title:find("^Preview")
    end))
  end
  wait_for("code lenses", function()
    return #vim.lsp.codelens.get(vim.lsp.codelens.enable and { bufnr = 0 } or 0) > 0
  end)
  expect(function()
    if inline() == "" then
      vim.lsp.codelens.run()
      vim.wait(1000, function()
        return inline() ~= ""
      end)
    end
    return inline()
  end, "under func.func @send")
  vim.cmd.MlirPreview("close")
end)

step("a kernel opens beside, and the cursor lights matching lines both ways", function()
  go_to("arith.addf")
  vim.cmd.MlirPreview("split vulkan")
  expect(split, "FAdd")
  assert(vim.api.nvim_get_current_buf() == source)
  local beside = vim.api.nvim_win_get_buf(split_window())
  go_to("arith.addf")
  assert(lit(beside):find("FAdd") and not lit(beside):find("Store"), lit(beside))
  vim.api.nvim_set_current_win(split_window())
  go_to("Store")
  assert(lit(source):find("memref.store") and not lit(source):find("addf"), lit(source))
  vim.cmd.normal(vim.keycode("<CR>"))
  assert(vim.api.nvim_get_current_buf() == source and vim.fn.getline("."):find("memref.store"))
end)

step("the split follows an edit", function()
  replace("arith.addf", "arith.mulf")
  expect(split, "FMul")
end)

step("stages are stepped through, compared, completed and saved", function()
  vim.cmd.MlirPreview("stage=1")
  expect(split, "#stage 1/")
  expect(split, "spirv.func", false)
  vim.cmd.MlirPreview("next")
  expect(split, "#stage 1/", false)
  vim.cmd.MlirPreview("diff")
  expect(split, "\n@@ -")
  vim.cmd.MlirPreview("diff")
  assert(vim.deep_equal(vim.fn.getcompletion("MlirPreview split ope", "cmdline"), { "opencl", "openmpi" }))
  local stages = vim.fn.getcompletion("MlirPreview stage=", "cmdline")
  vim.cmd.MlirPreview(stages[#stages])
  expect(split, ("#stage %d/%d"):format(#stages, #stages))
  vim.cmd.MlirPreview("save=the kernel.txt")
  assert(table.concat(vim.fn.readfile("the kernel.txt"), "\n") == text_of(vim.api.nvim_win_get_buf(split_window())))
  vim.cmd.MlirPreview("save=the kernel.txt")
  expect(told, "add ! to overwrite")
  vim.cmd.MlirPreview("opencl")
  expect(split, "OpenCL")
end)

step("a refusal shows its reason where the preview was", function()
  replace("%new = arith.mulf %old, %old : f32", '%new = "mine.twice"(%old) : (f32) -> f32')
  expect(split, "stale")
  go_to("memref.store")
  expect(split, "refused")
  expect(split, "mine.twice")
  replace('"mine.twice"(%old) : (f32) -> f32', "arith.addf %old, %old : f32")
  expect(split, "refused", false)
  vim.api.nvim_set_current_win(split_window())
  vim.cmd.normal("q")
  assert(not split_window() and lit(source) == "")
end)

step("a typed pipeline is previewed", function()
  go_to("mpi.recv")
  vim.fn.append(vim.fn.line("."), "  %unused = arith.constant 12345 : i32")
  vim.cmd.MlirPreview("split pipeline=canonicalize, cse")
  expect(split, "mpi.recv")
  expect(split, "12345", false)
  vim.cmd.MlirPreview("stage=1")
  expect(split, "12345")
  vim.cmd.MlirPreview("close")
end)

step("a wrong argument and an empty place are explained", function()
  vim.cmd.MlirPreview("sideways")
  expect(told, "unknown argument `sideways`")
  go_to("mpi.recv")
  vim.cmd.MlirPreview("sair")
  expect(told, "nothing to preview here")
end)

step("indenting restores the layout", function()
  local before = text_of(0)
  vim.cmd("silent %left | silent normal! gg=G")
  assert(text_of(0) == before, text_of(0))
end)

step(":help and :checkhealth work", function()
  vim.cmd.help(":MlirPreview")
  assert(vim.fn.expand("%:t") == "mlir-analyzer.txt")
  vim.cmd.helpclose()
  local report = health()
  assert(report:find("OK mlir%-analyzer %d") and not report:find("ERROR"), report)
end)

step("the MPI timeline is shown as text", function()
  vim.cmd.edit({ "exchange.mlir", bang = true })
  wait_for("the server", function()
    return #vim.lsp.get_clients({ bufnr = 0 }) == 1
  end)
  go_to("mpi.barrier")
  vim.cmd.MlirPreview("split mpi-timeline")
  expect(split, "rank 1")
  vim.cmd.MlirPreview("close")
end)

step("a missing server is reported with advice", function()
  for _, client in ipairs(vim.lsp.get_clients()) do
    client:stop()
  end
  wait_for("the server to stop", function()
    return #vim.lsp.get_clients() == 0
  end)
  assert(not told():find("mlir-analyzer stopped", 1, true), told())
  vim.lsp.config("mlir_analyzer", { cmd = { "no-such-mlir-analyzer" } })
  vim.cmd.edit({ "new.mlir", bang = true })
  expect(told, "`no-such-mlir-analyzer` was not found. Run `make install`")
  assert(health():find("ERROR"))
end)

step("a server that ends at start-up is reported with its command", function()
  vim.lsp.config("mlir_analyzer", { cmd = { "mlir-analyzer", "--verbose" } })
  vim.cmd.edit({ "newer.mlir", bang = true })
  expect(told, "could not start: `mlir-analyzer --verbose` ended with status 2")
end)

step("a program that never answers is stopped, and holds up no later start", function()
  local server = require("mlir-analyzer.server")
  local patience = server.answer_patience_ms
  server.answer_patience_ms = 100
  vim.lsp.config("mlir_analyzer", { cmd = { "sleep", "600" } })
  vim.cmd.edit({ "silent.mlir", bang = true })
  expect(told, "`sleep 600` does not answer")
  server.answer_patience_ms = patience
  vim.lsp.config("mlir_analyzer", { cmd = { "sh", "-c", "echo $$ >server.pid; exec mlir-analyzer" } })
  vim.bo.filetype = "mlir"
  wait_for("the server", function()
    return #vim.lsp.get_clients({ bufnr = 0 }) == 1
  end)
end)

step("a server that dies is reported with advice", function()
  vim.uv.kill(tonumber(vim.fn.readfile("server.pid")[1]), "sigkill")
  expect(told, "mlir-analyzer stopped")
end)
