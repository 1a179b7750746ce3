#include "places.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/Support/Allocator.h"

using namespace mlir;

namespace analyzer {
namespace {

struct PlaceStorage : AttributeStorage {
  PlaceStorage(const AbstractAttribute &kind, uint32_t offset) : offset(offset) { initializeAbstractAttribute(kind); }

  uint32_t offset;
};

struct Place : Attribute::AttrBase<Place, LocationAttr, PlaceStorage, AttributeTrait::IsLocation> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Place)
  static constexpr StringLiteral name = "mlir_analyzer_places.place";

  using Base::Base;
  uint32_t offset() const { return getImpl()->offset; }
};

// It owns the places, since the context's attributes may refer to them.
struct PlaceDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PlaceDialect)
  static constexpr StringLiteral getDialectNamespace() { return "mlir_analyzer_places"; }

  explicit PlaceDialect(MLIRContext *context) : Dialect(getDialectNamespace(), context, TypeID::get<PlaceDialect>()) {
    addAttributes<Place>();
    kind = &AbstractAttribute::lookup(Place::getTypeID(), context);
  }

  void printAttribute(Attribute, DialectAsmPrinter &printer) const override { printer << "place"; }

  const AbstractAttribute *kind;
  llvm::BumpPtrAllocator places;
};

thread_local const Placing *current = nullptr;

} // namespace

Placing::Placing(MLIRContext *context, StringRef text) : dialect(context->getOrLoadDialect<PlaceDialect>()), text(text) {
  current = this;
}

Placing::~Placing() { current = nullptr; }

std::optional<Location> Placing::place(SMLoc at) const {
  if (at.getPointer() < text.begin() || at.getPointer() > text.end())
    return std::nullopt;
  auto *owner = static_cast<PlaceDialect *>(dialect);
  return Place(new (owner->places.Allocate<PlaceStorage>()) PlaceStorage(*owner->kind, at.getPointer() - text.begin()));
}

std::optional<uint32_t> offsetOfPlaceIn(Location location) {
  auto place = location->findInstanceOf<Place>();
  return place ? std::optional(place.offset()) : std::nullopt;
}

// `Lexer::getEncodedSourceLocation`, and what the linker's `--wrap` calls in its stead. A program that is linked without
// that flag gets lines and columns.
Location lineAndColumn(void *lexer, SMLoc at) asm("__real__ZN4mlir5Lexer24getEncodedSourceLocationEN4llvm5SMLocE")
    __attribute__((weak));
Location locate(void *lexer, SMLoc at) asm("__wrap__ZN4mlir5Lexer24getEncodedSourceLocationEN4llvm5SMLocE");

Location locate(void *lexer, SMLoc at) {
  std::optional<Location> place = current ? current->place(at) : std::nullopt;
  return place ? *place : lineAndColumn(lexer, at);
}

} // namespace analyzer
