" A loop schedule, as previews show it.
if exists('b:current_syntax')
  finish
endif

syntax match mlirScheduleNumber /\<\d\+\>/
syntax match mlirScheduleValue /%[[:alnum:]_$.#-]\+/
syntax match mlirScheduleCall /\%(= \)\@2<=[a-z_]\+\ze\%(\[[^]]*]\)\=(\|\<\%(min\|max\|ceildiv\|map\|copy\)\ze[[(]/
syntax match mlirScheduleKeyword /^\s*\zs\%(for\|external\|buffer\|free\|first\|next\|exit\)\ze\%( \|$\)/
syntax match mlirScheduleKeyword /\<\%(in\|step\|unroll\|up to\|mod\)\ze /
syntax match mlirScheduleType "\%(: \)\@2<=[!a-z].\{-}\ze\%(  //\|$\)"
syntax match mlirScheduleComment "//.*"

highlight default link mlirScheduleCall Function
highlight default link mlirScheduleComment Comment
highlight default link mlirScheduleKeyword Keyword
highlight default link mlirScheduleNumber Number
highlight default link mlirScheduleType Type
highlight default link mlirScheduleValue Identifier

let b:current_syntax = 'mlir_analyzer_schedule'
