(function_declaration name: (simple_identifier) @name) @function
(protocol_function_declaration name: (simple_identifier) @name) @function
(init_declaration "init" @name) @function
(class_declaration "extension" name: (user_type (type_identifier) @name .)) @impl
(class_declaration "enum" name: (type_identifier) @name) @type
(class_declaration name: (type_identifier) @name) @class
(protocol_declaration name: (type_identifier) @name) @type
(typealias_declaration name: (type_identifier) @name) @type
(source_file (property_declaration name: (pattern bound_identifier: (_) @name)) @variable)
(class_body (property_declaration name: (pattern bound_identifier: (_) @name)) @field)
(enum_class_body (property_declaration name: (pattern bound_identifier: (_) @name)) @field)
(protocol_property_declaration name: (pattern bound_identifier: (_) @name)) @field

(import_declaration (identifier) @source) @import

(call_expression
  . [
    (simple_identifier) @reference
    (navigation_expression suffix: (navigation_suffix suffix: (_) @reference))
  ])
(inheritance_specifier (user_type (type_identifier) @reference))
