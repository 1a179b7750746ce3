-- The layout that `mlir-analyzer fmt` writes.
vim.bo.expandtab, vim.bo.shiftwidth, vim.bo.softtabstop = true, 2, -1
vim.bo.commentstring = "// %s"
vim.b.undo_ftplugin = (vim.b.undo_ftplugin and vim.b.undo_ftplugin .. " | " or "")
  .. "setlocal expandtab< shiftwidth< softtabstop< commentstring<"
