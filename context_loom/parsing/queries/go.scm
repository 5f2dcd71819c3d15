(function_declaration name: (_) @name) @function
(method_declaration
  receiver: (parameter_list
    (parameter_declaration
      type: [
        (type_identifier) @owner
        (generic_type type: (_) @owner)
        (pointer_type [(type_identifier) @owner (generic_type type: (_) @owner)])
      ]))
  name: (_) @name) @function

; A declaration in parentheses has one span for each name; any other takes in its keyword.
(type_declaration "(" (_ name: (_) @name) @type)
(type_declaration (_ name: (_) @name)) @type
(source_file (const_declaration "(" (const_spec name: (identifier) @name) @constant))
(source_file (const_declaration (const_spec name: (identifier) @name)) @constant)
(source_file (var_declaration (var_spec_list (var_spec name: (identifier) @name) @variable)))
(source_file (var_declaration (var_spec name: (identifier) @name)) @variable)

(import_declaration (import_spec path: (_) @source)) @import
(import_declaration (import_spec_list (import_spec path: (_) @source))) @import

(call_expression function: [(identifier) @reference (selector_expression field: (_) @reference)])
(composite_literal type: (type_identifier) @reference)
