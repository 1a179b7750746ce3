// RUN: audio-opt %s --audio-resample

func.func @announce(%speech: !audio.stream<2>) -> f32 {
  %pitch = arith.constant 440.0 : f32
  %hum = audio.tone sine %pitch : !audio.stream<2>
  %mix = audio.duck %hum, %speech : !audio.stream<2>
  audio.play %mix at #audio.rate<44100> : !audio.stream<2>
  %peak = audio.peak %mix : !audio.stream<2>
  return %peak : f32
}
