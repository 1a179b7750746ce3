" MLIR of any dialect. Of two matches that start at one place, the later wins.
if exists('b:current_syntax')
  finish
endif

syntax iskeyword @,48-57,_,$,.
syntax sync minlines=1

syntax match mlirNumber /\<\%(0x\x\+\|\d\+\%(\.\d*\%([eE][-+]\=\d\+\)\=\)\=\)/
syntax match mlirShape /<\@1<=\%(\%(\d\+\|[?*]\|\[\d\+]\)x\)\+/ nextgroup=mlirElement
syntax match mlirElement /\h\w*/ contained
syntax match mlirType /\<\%([su]\=i\d\+\|[bt]\=f\d\+\%(E\d\+M\w\+\)\=\|index\|none\)\>/
syntax match mlirType /\<\%(memref\|tensor\|vector\|complex\|tuple\)\ze</
syntax match mlirType /![[:alnum:]_$.]\+/
syntax match mlirAttribute /#[[:alnum:]_$.]\+/
syntax match mlirAttribute /\<\%(affine_map\|affine_set\|array\|dense\|dense_resource\|sparse\|strided\|loc\)\ze[<(]/
syntax match mlirConstant /\<\%(MPI_\w\+\|true\|false\|unit\)\>/
syntax keyword mlirKeyword private public nested attributes kernel workgroup to step iter_args ins outs else do in
syntax keyword mlirKeyword blocks threads args floordiv ceildiv mod

syntax region mlirString start=/"/ skip=/\\./ end=/"\|$/
syntax match mlirOp /\<\%(\h\w*\.[[:alnum:]_$.]\+\|module\|return\|call\|call_indirect\|yield\)\>/
syntax match mlirOp /"\w\+\.[[:alnum:]_$.]\+"\ze\s*(/
syntax match mlirParallelOp /\<\%(mpi\|gpu\|sair\)\.[[:alnum:]_$.]\+/
syntax match mlirParallelOp /"\%(mpi\|gpu\|sair\)\.[[:alnum:]_$.]\+"\ze\s*(/
syntax match mlirKey /\<\h[[:alnum:]_$.]*\ze\s*=[^=]/

syntax match mlirValue /%[[:alnum:]_$.]\%(-\=[[:alnum:]_$.]\)*\%(#\d\+\)\=/
syntax match mlirBlock /\^[[:alnum:]_$.-]\+/
syntax match mlirSymbol /@\%([[:alnum:]_$.-]\+\|"\%([^"\\]\|\\.\)*"\)/

syntax match mlirComment "//.*" contains=mlirDirective,@Spell
syntax match mlirDirective "\%(//\s*\)\@16<=\%(RUN\|REQUIRES\|UNSUPPORTED\|XFAIL\|DEFINE\|REDEFINE\|[A-Z0-9_-]*CHECK[[:alnum:]_-]*\):" contained
syntax match mlirDirective "\%(//\s*\)\@16<=[A-Z0-9_-]\+-\%(NEXT\|SAME\|NOT\|DAG\|LABEL\|EMPTY\|COUNT-\d\+\):" contained
syntax match mlirDirective "\%(//\s*\)\@16<=expected-\%(error\|warning\|note\|remark\)" contained
syntax match mlirSplit "// -----\%(// IR Dump .*\|\s*\)$"

highlight default link mlirAttribute PreProc
highlight default link mlirBlock Label
highlight default link mlirComment Comment
highlight default link mlirConstant Constant
highlight default link mlirDirective SpecialComment
highlight default link mlirElement Type
highlight default link mlirKeyword Keyword
highlight default link mlirNumber Number
highlight default link mlirOp Statement
highlight default link mlirParallelOp Special
highlight default link mlirShape Number
highlight default link mlirSplit Title
highlight default link mlirString String
highlight default link mlirSymbol Function
highlight default link mlirType Type
highlight default link mlirValue Identifier

let b:current_syntax = 'mlir'
