(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name) @function
(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(trait_item name: (_) @name) @type
(type_item name: (_) @name) @type
(impl_item type: [(type_identifier) @name (generic_type type: (_) @name)]) @impl
(mod_item name: (_) @name body: (_)) @module
(const_item name: (_) @name) @constant
(static_item name: (_) @name) @constant

(use_declaration argument: (_) @source) @import
(mod_item name: (_) @source !body) @import

(call_expression
  function: [
    (identifier) @reference
    (field_expression field: (_) @reference)
    (scoped_identifier name: (_) @reference)
  ])
(struct_expression name: (type_identifier) @reference)
