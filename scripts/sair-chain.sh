#!/bin/sh
# Prints a Sair program of N maps, each reading the one before, for measuring how verifying grows.
# Every map has all its decisions: the maps share tiled loops in fours, and each four hands on a buffer.
set -eu
count=${1:?usage: sair-chain.sh N}
shape='d0:static_range<64> x d1:static_range<64>'

cat <<END
func.func @chain(%start: f32) {
  sair.program {
    %I = sair.static_range : !sair.static_range<64>
    %scalar = sair.from_scalar %start : !sair.value<(), f32>
END
input=%scalar
for number in $(seq 0 $((count - 1))); do
  group=$((number / 4))
  storage='space = "register"'
  if [ $((number % 4)) = 3 ]; then
    loops="d0:\"tile$group\", d1:\"row$group\", d2:\"point$group\""
    storage="space = \"memory\", name = \"buffer$group\", layout = #sair.named_mapping<[$loops] -> (d1, unstripe(d0, d2, [8, 1]))>"
  fi
  cat <<END
    %v$number = sair.map[d0:%I, d1:%I] $input attributes {
      instances = [{
        sequence = $number,
        loop_nest = [
          {name = "tile$group", iter = #sair.mapping_expr<stripe(d1, [8])>},
          {name = "row$group", iter = #sair.mapping_expr<d0>},
          {name = "point$group", iter = #sair.mapping_expr<stripe(d1, [8, 1])>}
        ],
        storage = [{$storage}]
      }]
    } {
    ^bb0(%i: index, %j: index, %x: f32):
      %y = arith.addf %x, %x : f32
      sair.return %y : f32
    } : #sair.shape<$shape>, (f32) -> f32
END
  input="%v$number(d0, d1)"
done
cat <<END
    sair.exit
  }
  return
}
END
