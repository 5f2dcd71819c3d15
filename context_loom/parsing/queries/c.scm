(function_definition
  declarator: [
    (function_declarator declarator: (identifier) @name)
    (_ (function_declarator declarator: (identifier) @name))
    (_ (_ (function_declarator declarator: (identifier) @name)))
  ]) @function
(preproc_function_def name: (_) @name) @function
(preproc_def name: (_) @name value: (_)) @constant
(type_definition declarator: (type_identifier) @name) @type
(struct_specifier name: (type_identifier) @name body: (_)) @type
(union_specifier name: (type_identifier) @name body: (_)) @type
(enum_specifier name: (type_identifier) @name body: (_)) @type
(translation_unit
  (declaration
    declarator: (init_declarator
      declarator: [(identifier) @name (_ declarator: (identifier) @name)])) @variable)

(preproc_include path: (_) @source) @import

(call_expression function: [(identifier) @reference (field_expression field: (_) @reference)])
