(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @type
(trait_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(declaration_list (const_declaration (const_element . (name) @name)) @field)
(const_declaration (const_element . (name) @name)) @constant
(property_declaration (property_element name: (variable_name (name) @name))) @field

(namespace_use_declaration (namespace_use_clause (qualified_name) @source)) @import
(require_expression (string) @source) @import
(require_once_expression (string) @source) @import

(function_call_expression function: (name) @reference)
(member_call_expression name: (name) @reference)
(scoped_call_expression name: (name) @reference)
(object_creation_expression (name) @reference)
(base_clause (name) @reference)
