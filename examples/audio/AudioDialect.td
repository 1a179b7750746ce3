#ifndef AUDIO_DIALECT_TD
#define AUDIO_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Audio_Dialect : Dialect {
  let name = "audio";
  let summary = "Streams of sound";
  let cppNamespace = "::audio";
}

def Audio_Stream : TypeDef<Audio_Dialect, "Stream"> {
  let mnemonic = "stream";
  let summary = "stream of samples";
  let parameters = (ins "unsigned":$channels);
  let assemblyFormat = "`<` $channels `>`";
}

def Audio_RateAttr : AttrDef<Audio_Dialect, "Rate"> {
  let mnemonic = "rate";
  let summary = "samples in a second";
  let parameters = (ins "unsigned":$hertz);
  let assemblyFormat = "`<` $hertz `>`";
}

def Audio_Wave : I32EnumAttr<"Wave", "shape of one period", [
  I32EnumAttrCase<"Sine", 0, "sine">,
  I32EnumAttrCase<"Square", 1, "square">,
  I32EnumAttrCase<"Saw", 2, "saw">
]> {
  let cppNamespace = "::audio";
}

#endif
