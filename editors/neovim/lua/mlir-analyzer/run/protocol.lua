---@meta
-- The request `mlir-analyzer/runCommand`, and what `run --report` writes. A report counts columns in UTF-16.

---@class mlir.RunOptions
---@field ranks? integer
---@field askForRanks? boolean
---@field unchecked? boolean
---@field timeAt? lsp.Position A place in the function to time. Without it, the program is run.

---@class mlir.RunCommand
---@field command string[] The program and its arguments.
---@field range lsp.Range Where a fault without a place belongs.

---@class mlir.RunTable
---@field text string
---@field sourceMap mlir.Origin[]

---@class mlir.RunReport
---@field fault { message: string, range: lsp.Range? }[] The error, and then its notes.
---@field timeline? { table: mlir.RunTable }
