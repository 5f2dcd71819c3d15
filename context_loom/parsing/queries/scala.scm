(function_definition name: (_) @name) @function
(function_declaration name: (_) @name) @function
(class_definition name: (_) @name) @class
(object_definition name: (_) @name) @class
(trait_definition name: (_) @name) @type
(enum_definition name: (_) @name) @type
(type_definition name: (_) @name) @type
(compilation_unit (val_definition pattern: (identifier) @name) @variable)
(compilation_unit (var_definition pattern: (identifier) @name) @variable)
(template_body (val_definition pattern: (identifier) @name) @field)
(template_body (var_definition pattern: (identifier) @name) @field)
(template_body (val_declaration name: (identifier) @name) @field)

(import_declaration (identifier) @source (#match? @source "^[A-Z]")) @import
(import_declaration (namespace_selectors (identifier) @source)) @import

(call_expression function: [(identifier) @reference (field_expression field: (_) @reference)])
(instance_expression (type_identifier) @reference)
(extends_clause type: (type_identifier) @reference)
