include "AudioDialect.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Audio_Op<string mnemonic, list<Trait> traits = []> : Op<Audio_Dialect, mnemonic, traits>;

def Audio_ToneOp : Audio_Op<"tone", [Pure]> {
  let summary = "Makes a steady tone";
  let description = [{
    The tone has the given `pitch`, in hertz, and never ends.
  }];
  let arguments = (ins Audio_Wave:$wave, F32:$pitch);
  let results = (outs Audio_Stream:$result);
  let assemblyFormat = "$wave $pitch attr-dict `:` qualified(type($result))";
}

def Audio_DuckOp : Audio_Op<"duck", [Pure, SameOperandsAndResultType]> {
  let summary = "Lowers the music while the voice is heard";
  let arguments = (ins Audio_Stream:$music, Audio_Stream:$voice);
  let results = (outs Audio_Stream:$result);
  let assemblyFormat = "$music `,` $voice attr-dict `:` qualified(type($result))";
}

def Audio_PeakOp : Audio_Op<"peak", [Pure]> {
  let summary = "Gives the loudest sample";
  let arguments = (ins Audio_Stream:$input);
  let results = (outs F32:$result);
  let assemblyFormat = "$input attr-dict `:` qualified(type($input))";
}

def Audio_PlayOp : Audio_Op<"play"> {
  let summary = "Sends a stream to the speakers";
  let arguments = (ins Audio_Stream:$input, Audio_RateAttr:$rate);
  let assemblyFormat = "$input `at` qualified($rate) attr-dict `:` qualified(type($input))";
}
