" SPIR-V assembly, as previews show it.
if exists('b:current_syntax')
  finish
endif

syntax match mlirSpirvConstant /\<\u\w*\|-\=\<\d[[:alnum:].+-]*/
syntax match mlirSpirvOp /\<Op\u\w*/
syntax match mlirSpirvType /\<OpType\w\+/
syntax match mlirSpirvValue /%[[:alnum:]_.]\+/
syntax region mlirSpirvString start=/"/ skip=/\\./ end=/"\|$/
syntax match mlirSpirvComment /;.*/

highlight default link mlirSpirvComment Comment
highlight default link mlirSpirvConstant Constant
highlight default link mlirSpirvOp Statement
highlight default link mlirSpirvString String
highlight default link mlirSpirvType Type
highlight default link mlirSpirvValue Identifier

let b:current_syntax = 'mlir_analyzer_spirv'
