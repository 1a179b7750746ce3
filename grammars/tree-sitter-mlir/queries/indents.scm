[(region) (dictionary) (parenthesized) (bracketed) (file_metadata)] @indent.begin

["}" ")" "]" "#-}"] @indent.branch @indent.end

; A block's label lines up with the op that holds the region.
(block_label) @indent.branch

(comment) @indent.auto
