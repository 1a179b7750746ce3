" LLVM IR, as previews show it.
if exists('b:current_syntax')
  finish
endif

syntax match mlirLlvmKeyword /\<[a-z_]\w\+\>/
syntax match mlirLlvmType /\<\%(i\d\+\|ptr\|void\|half\|bfloat\|float\|double\|label\)\>/
syntax match mlirLlvmConstant /-\=\<\%(\d[[:alnum:].+-]*\|true\|false\|null\|undef\|poison\|zeroinitializer\)\>/
syntax match mlirLlvmString /c\="[^"]*"/
syntax match mlirLlvmValue /%\%([[:alnum:]_$.-]\+\|"[^"]*"\)/
syntax match mlirLlvmGlobal /@\%([[:alnum:]_$.-]\+\|"[^"]*"\)/
syntax match mlirLlvmMetadata /[!#][[:alnum:]_.]\+/
syntax match mlirLlvmLabel /^[[:alnum:]_$.-]\+:/
syntax match mlirLlvmComment /;.*/

highlight default link mlirLlvmComment Comment
highlight default link mlirLlvmConstant Constant
highlight default link mlirLlvmGlobal Function
highlight default link mlirLlvmKeyword Statement
highlight default link mlirLlvmLabel Label
highlight default link mlirLlvmMetadata PreProc
highlight default link mlirLlvmString String
highlight default link mlirLlvmType Type
highlight default link mlirLlvmValue Identifier

let b:current_syntax = 'mlir_analyzer_llvm'
