(function_definition
  declarator: (function_declarator
    declarator: [
      (field_identifier) @name
      (destructor_name) @name
      (operator_name) @name
      (qualified_identifier scope: (_) @owner name: [(identifier) (destructor_name) (operator_name)] @name)
      (qualified_identifier name: (qualified_identifier scope: (_) @owner name: (_) @name))
    ])) @function
(function_definition
  declarator: (_
    (function_declarator
      declarator: [
        (field_identifier) @name
        (operator_name) @name
        (qualified_identifier scope: (_) @owner name: (_) @name)
      ]))) @function
(class_specifier name: (type_identifier) @name body: (_)) @class
(alias_declaration name: (_) @name) @type
(namespace_definition name: (_) @name) @module

(call_expression function: (qualified_identifier name: (identifier) @reference))
(base_class_clause (type_identifier) @reference)
