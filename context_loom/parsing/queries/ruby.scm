(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(class name: [(constant) @name (scope_resolution scope: (_) @owner name: (_) @name)]) @class
(module name: [(constant) @name (scope_resolution scope: (_) @owner name: (_) @name)]) @type
(assignment left: (constant) @name) @constant

(call
  method: (identifier) @_callee
  arguments: (argument_list . (string) @source)
  (#any-of? @_callee "require" "require_relative")) @import

(call method: (identifier) @reference)
(call receiver: (constant) @reference)
(superclass (constant) @reference)
