(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @function
(class_declaration name: (_) @name) @class
(lexical_declaration
  (variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]))
  @function
(variable_declaration
  (variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]))
  @function
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @function
(expression_statement
  (assignment_expression
    left: (member_expression property: (_) @name)
    right: [(arrow_function) (function_expression)])) @function
(program (lexical_declaration (variable_declarator name: (identifier) @name)) @variable)
(program (variable_declaration (variable_declarator name: (identifier) @name)) @variable)
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name)) @variable)
(export_statement (variable_declaration (variable_declarator name: (identifier) @name)) @variable)

(import_statement source: (string) @source) @import
(export_statement source: (string) @source) @import
(call_expression
  function: (identifier) @_callee
  arguments: (arguments . (string) @source)
  (#eq? @_callee "require")) @import

(call_expression function: [(identifier) @reference (member_expression property: (_) @reference)])
(new_expression constructor: (identifier) @reference)
