(function_declaration name: (_) @name) @function
(class_declaration "interface" name: (_) @name) @type
(class_declaration name: (_) @name) @class
(object_declaration name: (_) @name) @class
(type_alias type: (_) @name) @type
(source_file (property_declaration (variable_declaration (identifier) @name)) @variable)
(class_body (property_declaration (variable_declaration (identifier) @name)) @field)
(class_parameter ["val" "var"] (identifier) @name) @field

(import (qualified_identifier) @source) @import

(call_expression . [(identifier) @reference (navigation_expression (identifier) @reference .)])
(constructor_invocation (user_type (identifier) @reference))
