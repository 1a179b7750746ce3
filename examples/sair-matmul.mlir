// A tiled matrix product in Sair, with the scaling of its result fused into the tiles.
//
// Preview "Sair schedule" to see the loops and the buffer that these decisions make. Then change a tile size, swap two
// loops or rename one, and watch what follows. Hover over a mapping, a loop name or `loop_nest` to have it explained.

func.func @scaled_product(%a: memref<10x6xf32>, %b: memref<6x8xf32>, %out: memref<10x8xf32>, %factor: f32) {
  %c0 = arith.constant 0.0 : f32
  sair.program {
    %I = sair.static_range : !sair.static_range<10>
    %J = sair.static_range : !sair.static_range<8>
    %K = sair.static_range : !sair.static_range<6>
    %zero = sair.from_scalar %c0 : !sair.value<(), f32>
    %scale = sair.from_scalar %factor : !sair.value<(), f32>
    %a_ref = sair.from_scalar %a : !sair.value<(), memref<10x6xf32>>
    %b_ref = sair.from_scalar %b : !sair.value<(), memref<6x8xf32>>
    %out_ref = sair.from_scalar %out : !sair.value<(), memref<10x8xf32>>
    %A = sair.from_memref %a_ref memref[d0:%I, d1:%K] {buffer_name = "A"}
      : #sair.shape<d0:static_range<10> x d1:static_range<6>>, memref<10x6xf32>
    %B = sair.from_memref %b_ref memref[d0:%K, d1:%J] {buffer_name = "B"}
      : #sair.shape<d0:static_range<6> x d1:static_range<8>>, memref<6x8xf32>

    %init = sair.copy[d0:%I, d1:%J] %zero {
      instances = [{loop_nest = [
        {name = "tile", iter = #sair.mapping_expr<stripe(d0, [4])>},
        {name = "init_i", iter = #sair.mapping_expr<stripe(d0, [4, 1])>},
        {name = "init_j", iter = #sair.mapping_expr<d1>}
      ]}]
    } : !sair.value<d0:static_range<10> x d1:static_range<8>, f32>

    %product = sair.map_reduce[d0:%I, d1:%J] %init(d0, d1) reduce[d2:%K] %A(d0, d2), %B(d2, d1) attributes {
      instances = [{loop_nest = [
        {name = "tile", iter = #sair.mapping_expr<stripe(d0, [4])>},
        {name = "k", iter = #sair.mapping_expr<d2>},
        {name = "i", iter = #sair.mapping_expr<stripe(d0, [4, 1])>},
        {name = "j", iter = #sair.mapping_expr<d1>, unroll = 2}
      ]}]
    } {
    ^bb0(%i: index, %j: index, %k: index, %sum: f32, %x: f32, %y: f32):
      %term = arith.mulf %x, %y : f32
      %next = arith.addf %sum, %term : f32
      sair.return %next : f32
    } : #sair.shape<d0:static_range<10> x d1:static_range<8> x d2:static_range<6>>, (f32, f32) -> f32

    %scaled = sair.map[d0:%I, d1:%J] %product(d0, d1), %scale attributes {
      instances = [{loop_nest = [
        {name = "tile", iter = #sair.mapping_expr<stripe(d0, [4])>},
        {name = "out_i", iter = #sair.mapping_expr<stripe(d0, [4, 1])>},
        {name = "out_j", iter = #sair.mapping_expr<d1>}
      ]}]
    } {
    ^bb0(%i: index, %j: index, %x: f32, %s: f32):
      %y = arith.mulf %x, %s : f32
      sair.return %y : f32
    } : #sair.shape<d0:static_range<10> x d1:static_range<8>>, (f32, f32) -> f32

    sair.to_memref %out_ref memref[d0:%I, d1:%J] %scaled(d0, d1) {buffer_name = "OUT"}
      : #sair.shape<d0:static_range<10> x d1:static_range<8>>, memref<10x8xf32>
    sair.exit
  }
  return
}
