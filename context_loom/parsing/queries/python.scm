(function_definition name: (identifier) @name) @function
(class_definition name: (identifier) @name) @class
(type_alias_statement left: (type (identifier) @name)) @type
(module (expression_statement (assignment left: (identifier) @name)) @variable)
(class_definition body: (block (expression_statement (assignment left: (identifier) @name)) @field))

(import_statement name: [(dotted_name) @source (aliased_import name: (_) @source)]) @import
(import_from_statement module_name: (_) @source) @import
(future_import_statement "__future__" @source) @import

(call function: [(identifier) @reference (attribute attribute: (_) @reference)])
(class_definition
  superclasses: (argument_list [(identifier) @reference (attribute attribute: (_) @reference)]))
(import_from_statement name: (dotted_name) @reference)
