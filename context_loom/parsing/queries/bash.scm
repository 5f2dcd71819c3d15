(function_definition name: (_) @name) @function
(program (variable_assignment name: (variable_name) @name) @variable)
(program (declaration_command (variable_assignment name: (variable_name) @name)) @variable)

(command
  name: (command_name) @_command
  . argument: (_) @source
  (#any-of? @_command "source" ".")) @import

(command_name (word) @reference)
