; Where patterns overlap, the later one wins.

(comment) @comment
(split_marker) @markup.heading
(run_line) @comment
(run_line (directive) @keyword.directive)
(run_line (text) @string.special)
(check_line) @comment.documentation
(check_line (directive) @keyword.directive)
(expectation) @comment
(expectation (directive) @keyword.directive)

["(" ")" "[" "]" "{" "}" "<" ">" "{-#" "#-}"] @punctuation.bracket
["," ":" "::" ";"] @punctuation.delimiter
["=" "==" ">=" "<=" "->" "+" "-" "*" "/" "?" "|"] @operator

(string) @string
(integer) @number
(float) @number.float
(dimensions) @number
(boolean) @boolean

(identifier) @keyword
(angled (identifier) @constant)
(dictionary (identifier) @property)
(key name: (_) @property)
"loc" @keyword

(value) @variable
(symbol) @function
(block_name) @label
(block_label arguments: (parenthesized (value) @variable.parameter))

(builtin_type (type_name) @type.builtin)
(dialect_type (type_name) @type)
(type_alias) @type
(builtin_attribute (attribute_name) @attribute.builtin)
(dialect_attribute (attribute_name) @attribute)
(attribute_alias) @attribute

[(op_name) (generic_op_name)] @function.builtin

; Communication, device code and Sair stand out from the ops around them.
([(op_name) (generic_op_name)] @keyword.coroutine
  (#match? @keyword.coroutine "^\"?(mpi|gpu|sair)[.]"))

((identifier) @constant.builtin
  (#match? @constant.builtin "^MPI_"))
