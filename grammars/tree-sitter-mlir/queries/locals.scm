; An op is the scope of the arguments in its header; its results belong to the region around it.
(region) @local.scope
(operation !results (region)) @local.scope

(results (value) @local.definition)
(binding name: (value) @local.definition)
(block_label name: (block_name) @local.definition)
(block_label arguments: (parenthesized (value) @local.definition))
(alias_definition name: (_) @local.definition)

(operation
  name: (op_name) @_function
  (parenthesized (value) @local.definition)
  (#match? @_function "(^|[.])func$"))

[(value) (block_name) (attribute_alias) (type_alias)] @local.reference
