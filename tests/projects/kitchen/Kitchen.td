// One op for each kind of check, and for each kind of syntax that must not draw a false error.

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def Kitchen_Dialect : Dialect {
  let name = "kitchen";
  let cppNamespace = "::home::kitchen";
}

def Pot : TypeDef<Kitchen_Dialect, "Pot"> { let mnemonic = "pot"; }
def Pan : TypeDef<Kitchen_Dialect, "Pan"> { let mnemonic = "pan"; }
def Weight : TypeDef<Kitchen_Dialect, "Weight"> {
  let mnemonic = "weight";
  let parameters = (ins "unsigned":$bits);
  let hasCustomAssemblyFormat = 1;
}
def Volume : TypeDef<Kitchen_Dialect, "Volume", [], "::home::kitchen::MeasureType"> {
  let typeName = "kitchen.volume";
  let parameters = (ins "unsigned":$bits);
}
def Edible : Type<CPred<"isEdible($_self)">, "edible">;

def Heat : I32EnumAttr<"Heat", "heat", [I32EnumAttrCase<"low", 0>, I32EnumAttrCase<"high", 1>]> {
  let genSpecializedAttr = 0;
}
def HeatAttr : EnumAttr<Kitchen_Dialect, Heat, "heat">;
def Spices : I32BitEnumAttr<"Spices", "spices", [I32BitEnumAttrCaseBit<"Salt", 0>, I32BitEnumAttrCaseBit<"Mint", 1>]>;

class Kitchen_Op<string name, list<Trait> traits = []> : Op<Kitchen_Dialect, name, traits>;

def Kitchen_MixOp : Kitchen_Op<"mix", [SameOperandsAndResultType]> {
  let arguments = (ins TensorOf<[AnyFloat]>:$lhs, TensorOf<[AnyFloat]>:$rhs);
  let results = (outs AnyTensor:$mixture);
  let assemblyFormat = "$lhs `with` $rhs attr-dict `:` type($mixture)";
}

def Kitchen_BoilOp : Kitchen_Op<"boil"> {
  let arguments = (ins Pot:$pot, HeatAttr:$heat, I32Attr:$minutes, OptionalAttr<Spices>:$spices);
  let assemblyFormat = "$pot `on` $heat (`adding` $spices^)? attr-dict";
}

def Kitchen_TasteOp : Kitchen_Op<"taste"> {
  let arguments = (ins AnyTypeOf<[I8, Edible]>:$food, AllOfType<[AnyInteger, Edible]>:$amount);
  let results = (outs I1:$good);
  let assemblyFormat = "$amount `of` $food attr-dict `:` functional-type(operands, results)";
}

def Kitchen_WeighOp : Kitchen_Op<"weigh"> {
  let arguments = (ins Weight:$weight);
  let assemblyFormat = "$weight attr-dict `:` type($weight)";
}

def Kitchen_SliceOp : Kitchen_Op<"slice"> {
  let arguments = (ins Variadic<Index>:$cuts, DenseI64ArrayAttr:$fixed_cuts);
  let results = (outs Volume:$slice);
  let assemblyFormat = "custom<DynamicIndexList>($cuts, $fixed_cuts) attr-dict `:` type($slice)";
}

def Kitchen_MenuOp : Kitchen_Op<"menu"> {
  let regions = (region AnyRegion:$courses);
  let hasCustomAssemblyFormat = 1;
}

def Kitchen_StackOp : Kitchen_Op<"stack"> {
  let arguments = (ins VariadicOfVariadic<AnyType, "sizes">:$layers, DenseI32ArrayAttr:$sizes);
  let assemblyFormat = "$layers attr-dict `:` type($layers)";
}

def Kitchen_PourOp : Kitchen_Op<"pour", [AttrSizedOperandSegments]> {
  let arguments = (ins Variadic<AnyType>:$from, Optional<Pot>:$into);
  let results = (outs Index:$drops);
  let assemblyFormat = "custom<Sources>($from, type($from), $into) `->` type($drops) attr-dict";
}

def Kitchen_PeelOp : Kitchen_Op<"peel"> {
  let results = (outs AnyType:$peeled);
}

def Kitchen_RecipeOp : Kitchen_Op<"recipe", [FunctionOpInterface, IsolatedFromAbove, OpAsmOpInterface]> {
  let arguments = (ins SymbolNameAttr:$sym_name);
  let regions = (region AnyRegion:$body);
  let hasCustomAssemblyFormat = 1;
}

def Kitchen_NoteOp : Kitchen_Op<"note", [Symbol]> {
  let arguments = (ins FlatSymbolRefAttr:$about, SymbolNameAttr:$sym_name, OptionalAttr<StrAttr>:$text);
  let assemblyFormat = "$about `as` $sym_name ($text^)? attr-dict";
}

def Kitchen_CourseOp : Kitchen_Op<"course"> {
  let regions = (region AnyRegion:$body);
  let assemblyFormat = "attr-dict-with-keyword $body";
}

def Kitchen_ServeOp : Kitchen_Op<"serve", [Terminator, ParentOneOf<["CourseOp", "kitchen::RecipeOp"]>]> {
  let arguments = (ins Variadic<AnyType>:$dishes);
  let assemblyFormat = "attr-dict ($dishes^ `:` type($dishes))?";
}
