// What MLIR's C API cannot do: parse without verifying, tell where in the text an op is whatever its `loc(...)` says,
// and define a value whose type only its uses know.

#include "places.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/CAPI/IR.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/ExtensibleDialect.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace {

// Mirrors `Event` in mod.rs.
enum class Event : uint32_t { SyntaxError, Error, Warning, Remark, Note, Literal, ValueType, Restart };

using Callback = void (*)(void *state, Event event, uint32_t offset, uint32_t index, MlirStringRef text);

constexpr uint32_t nowhere = UINT32_MAX;

constexpr StringLiteral sourceName = "<document>";
constexpr StringLiteral untypedName = "mlir_analyzer.untyped";

// `%a = mlir_analyzer.untyped(%a)` stands after every use of `%a`, and gives it the type that those uses expect. The
// parser reveals that type only in its complaint about another one.
ParseResult parseUntyped(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> names;
  if (parser.parseOperandList(names, AsmParser::Delimiter::Paren))
    return failure();
  for (auto &name : names) {
    Type type = NoneType::get(parser.getContext());
    ScopedDiagnosticHandler complaints(parser.getContext(), [&](Diagnostic &complaint) {
      for (DiagnosticArgument &argument : complaint.getArguments())
        if (argument.getKind() == DiagnosticArgument::DiagnosticArgumentKind::Type)
          type = argument.getAsType();
      return success();
    });
    SmallVector<Value> unused;
    (void)parser.resolveOperand(name, type, unused);
    state.addTypes(type);
  }
  return success();
}

// Moves the untyped definitions up to where they dominate their uses.
void hoistUntyped(Operation *root) {
  SmallVector<Operation *> untyped;
  root->walk([&](Operation *op) {
    if (op->getName().getStringRef() == untypedName)
      untyped.push_back(op);
  });
  for (Operation *op : untyped) {
    // Standing last, it made the parser add an implicit terminator after the written one.
    Operation *before = op->getPrevNode(), *after = op->getNextNode();
    if (before && after && before->hasTrait<OpTrait::IsTerminator>() && after->hasTrait<OpTrait::IsTerminator>())
      after->erase();
    Block &entry = op->getParentRegion()->front();
    if (op != &entry.front())
      op->moveBefore(&entry.front());
  }
}

// Whether the keyword `loc` occurs, and not just the letters as in `memref.alloc`.
bool hasLocation(StringRef text) {
  for (size_t at = text.find("loc"); at != StringRef::npos; at = text.find("loc", at + 1))
    if ((at == 0 || text[at - 1] != 'l') && text.drop_front(at + 3).ltrim().starts_with("("))
      return true;
  return false;
}

class Run {
public:
  Run(MLIRContext *context, StringRef text, Callback callback, void *state)
      : context(context), text(text), placing(context, text), callback(callback), state(state) {
    sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text, sourceName), SMLoc());
  }

  // With `locate`, ops and block arguments get their place in the text as their location.
  bool parse(bool locate) {
    ScopedDiagnosticHandler handler(context, [&](Diagnostic &found) { return report(found, Event::SyntaxError); });
    module = ModuleOp::create(UnknownLoc::get(context));
    AsmParserState places;
    ParserConfig config(context, /*verifyAfterParse=*/false, &resources);
    if (failed(parseAsmSourceFile(sources, module->getBody(), config, locate ? &places : nullptr)))
      return false;
    for (const auto &definition : places.getOpDefs())
      definition.op->setLoc(locationOf(definition.loc.Start));
    for (const auto &block : places.getBlockDefs())
      for (auto [argument, place] : llvm::zip(block.block->getArguments(), block.arguments))
        if (place.loc.isValid())
          argument.setLoc(locationOf(place.loc.Start));
    if (text.contains(untypedName))
      hoistUntyped(*module);
    return true;
  }

  bool verify() {
    ScopedDiagnosticHandler handler(context, [&](Diagnostic &found) { return report(found, Event::Error); });
    return succeeded(mlir::verify(*module));
  }

  void reportTypes() {
    auto reportType = [&](Value value, unsigned index) {
      std::string type;
      llvm::raw_string_ostream(type) << value.getType();
      emit(Event::ValueType, value.getLoc(), index, type);
    };
    module->walk([&](Block *block) {
      for (BlockArgument argument : block->getArguments())
        reportType(argument, 0);
      for (Operation &op : *block)
        for (OpResult result : op.getResults())
          reportType(result, result.getResultNumber());
    });
  }

  MlirModule release() { return wrap(module.release()); }

private:
  Location locationOf(SMLoc at) { return placing.place(at).value_or(UnknownLoc::get(context)); }

  uint32_t offsetOf(Location location) {
    if (auto offset = analyzer::offsetOfPlaceIn(location))
      return *offset;
    // The lexer's own errors may have no place.
    auto at = location->findInstanceOf<FileLineColLoc>();
    SMLoc line = at && at.getFilename() == sourceName ? sources.FindLocForLineAndColumn(1, at.getLine(), 1) : SMLoc();
    return line.isValid() ? line.getPointer() - text.begin() + std::max(at.getColumn(), 1u) - 1 : nowhere;
  }

  void emit(Event event, Location location, uint32_t index, StringRef message) {
    callback(state, event, offsetOf(location), index, {message.data(), message.size()});
  }

  LogicalResult report(Diagnostic &found, Event error) {
    DiagnosticSeverity severity = found.getSeverity();
    Event event = severity == DiagnosticSeverity::Error     ? error
                  : severity == DiagnosticSeverity::Warning ? Event::Warning
                                                            : Event::Remark;
    emit(event, found.getLocation(), 0, found.str());
    std::string literal;
    uint32_t types = 0;
    for (DiagnosticArgument &argument : found.getArguments()) {
      using Kind = DiagnosticArgument::DiagnosticArgumentKind;
      types += argument.getKind() == Kind::Type;
      literal += argument.getKind() == Kind::String ? argument.getAsString() : "{}";
    }
    emit(Event::Literal, found.getLocation(), types, literal);
    for (Diagnostic &note : found.getNotes())
      emit(Event::Note, note.getLocation(), 0, note.str());
    return success();
  }

  MLIRContext *context;
  StringRef text;
  analyzer::Placing placing;
  Callback callback;
  void *state;
  llvm::SourceMgr sources;
  FallbackAsmResourceMap resources;
  OwningOpRef<ModuleOp> module;
};

} // namespace

extern "C" void mlirAnalyzerPrepareContext(MlirContext raw) {
  MLIRContext *context = unwrap(raw);
  context->printOpOnDiagnostic(false);
  context->getOrLoadDynamicDialect("mlir_analyzer", [](DynamicDialect *dialect) {
    auto accept = [](Operation *) { return success(); };
    auto print = [](Operation *op, OpAsmPrinter &printer, StringRef) { printer.printGenericOp(op); };
    dialect->registerDynamicOp(DynamicOpDefinition::get("untyped", dialect, accept, accept, parseUntyped, print));
  });
}

// `text` must be followed by a NUL. The caller destroys the module, which for a large one takes a while.
extern "C" MlirModule mlirAnalyzerVerify(MlirContext context, MlirStringRef text, Callback callback, void *state) {
  StringRef source(text.data, text.length);
  Run run(unwrap(context), source, callback, state);
  // Finding the places costs 70% more, so it waits until there is an error to place.
  if (run.parse(/*locate=*/false) && !run.verify() && hasLocation(source)) {
    callback(state, Event::Restart, nowhere, 0, {nullptr, 0});
    if (run.parse(/*locate=*/true))
      run.verify();
  }
  return run.release();
}

extern "C" MlirModule mlirAnalyzerInferTypes(MlirContext context, MlirStringRef text, Callback callback, void *state) {
  Run run(unwrap(context), StringRef(text.data, text.length), callback, state);
  if (run.parse(/*locate=*/true))
    run.reportTypes();
  return run.release();
}
