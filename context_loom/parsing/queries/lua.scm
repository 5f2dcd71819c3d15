(function_declaration
  name: [
    (identifier) @name
    (dot_index_expression table: (_) @owner field: (_) @name)
    (method_index_expression table: (_) @owner method: (_) @name)
  ]) @function
(assignment_statement
  (variable_list . name: [(identifier) @name (dot_index_expression table: (_) @owner field: (_) @name)])
  (expression_list . value: (function_definition))) @function
(field name: (identifier) @name value: (function_definition)) @function
(chunk (variable_declaration (assignment_statement (variable_list name: (identifier) @name))) @variable)
(chunk (assignment_statement (variable_list name: (identifier) @name)) @variable)
(chunk
  (assignment_statement
    (variable_list name: (dot_index_expression table: (_) @owner field: (_) @name))) @field)

(function_call
  name: (identifier) @_callee
  arguments: (arguments . (string) @source)
  (#eq? @_callee "require")) @import

(function_call
  name: [
    (identifier) @reference
    (dot_index_expression field: (_) @reference)
    (method_index_expression method: (_) @reference)
  ])
