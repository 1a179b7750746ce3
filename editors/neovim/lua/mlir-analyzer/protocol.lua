---@meta
-- The shapes of the requests `mlir-analyzer/preview` and `mlir-analyzer/previewable`.

---@class mlir.Choice Something that the user may switch. A request holds its value under its `id`.
---@field id string
---@field title string
---@field values { id: string, title: string }[]

---@class mlir.PreviewKind A preview that the server has, as it announces it.
---@field target string
---@field choices mlir.Choice[]

---@class mlir.PreviewOptions
---@field target? string
---@field scope? string
---@field pipeline? string
---@field [string] any The values of choices.

---@class mlir.PreviewParams : mlir.PreviewOptions
---@field textDocument lsp.TextDocumentIdentifier
---@field position lsp.Position

---@class mlir.Origin
---@field line integer A line of the stage's text, from 0.
---@field range lsp.Range The source that it came from.

---@class mlir.Stage
---@field name string
---@field language "mlir"|"llvm"|"spirv"|"text"
---@field syntax? string A grammar that suits the text better than its language's.
---@field text string
---@field sourceMap mlir.Origin[]
---@field unchanged boolean

---@class mlir.Refusal
---@field message string
---@field range? lsp.Range
---@field broken boolean The text has errors, rather than being unsupported.
---@field upstream? boolean It is the verdict of MLIR's own passes.
---@field late boolean The stages before it are worth seeing first.

---@class mlir.PreviewResult
---@field target string
---@field view "inline"|"beside"|"timeline"
---@field title string
---@field scope string
---@field range lsp.Range
---@field anchor? lsp.Position An inline preview goes under this line.
---@field choices mlir.Choice[]
---@field [string] any The values of choices.
---@field stages mlir.Stage[]
---@field defaultStage integer From 0.
---@field refusal? mlir.Refusal

---@class mlir.PreviewableOp An op that has a preview of its own.
---@field position lsp.Position
---@field target string
---@field own boolean It is of the preview's own dialect, and not only within reach of its lowering.
