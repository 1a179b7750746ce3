// SYNTAX TEST "source.mlir"

   memref<4x?xf32>
// ^^^^^^ support.type.builtin.mlir
//        ^ constant.numeric.dimension.mlir
//          ^ constant.numeric.dimension.mlir
//            ^^^ support.type.builtin.mlir
   tensor<0xf32> dense<0xFF>
//        ^ constant.numeric.dimension.mlir
//          ^^^ support.type.builtin.mlir
//               ^^^^^ support.function.attribute.mlir
//                     ^^^^ constant.numeric.mlir
   vector<[4]x!my.type> f8E4M3FN 1.5e-3
//            ^^^^^^^^ entity.name.type.mlir
//                      ^^^^^^^^ support.type.builtin.mlir
//                               ^^^^^^ constant.numeric.mlir
   #sair.shape<d0:static_range<4>>
// ^^^^^^^^^^^ variable.other.constant.attribute.mlir
//             ^^ - constant.numeric.mlir
