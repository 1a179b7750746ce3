include "mlir/Pass/PassBase.td"

def AudioResample : Pass<"audio-resample"> {
  let summary = "Plays every stream at one rate";
  let options = [Option<"hertz", "hertz", "unsigned", "48000", "The rate to play at">];
}
