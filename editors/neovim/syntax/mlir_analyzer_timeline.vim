" The table of a timeline, as previews show it.
if exists('b:current_syntax')
  finish
endif

syntax match mlirTimelineRule /|\|--\+/
syntax match mlirTimelineRank /\<rank \d\+/
syntax match mlirTimelineStuck /STUCK[^|]*/
syntax match mlirTimelineComment "//.*" contains=mlirTimelineStuck

highlight default link mlirTimelineComment Comment
highlight default link mlirTimelineRank Title
highlight default link mlirTimelineRule NonText
highlight default link mlirTimelineStuck DiagnosticError

let b:current_syntax = 'mlir_analyzer_timeline'
