; What JavaScript and TypeScript share.

[(program) (statement_block) (class_body) (switch_body)] @block
(if_statement consequence: (_) @body) @condition
(else_clause (_) @body) @clause @label
(for_statement body: (_) @body) @loop
(for_in_statement left: (_) @declare body: (_) @body) @loop
(while_statement body: (_) @body) @loop
(do_statement body: (_) @body) @loop
(switch_statement) @switch
(switch_case value: (_) @inline) @clause @condition @block
(switch_default) @clause @label @block
(try_statement) @label
(catch_clause) @clause @handler
(catch_clause parameter: (_) @declare)
(finally_clause) @clause @label

(return_statement) @return
(yield_expression) @yield
(throw_statement) @throw
[(break_statement) (continue_statement)] @jump
(import_statement) @import @declare
(import_specifier name: (identifier) @member @read alias: (identifier))
(export_statement source: (string)) @import
(export_statement (export_clause) !source) @declaration
(export_statement "default" @member @write)
(export_specifier alias: (identifier) @declare)
(call_expression function: (identifier) @_callee (#eq? @_callee "require")) @import

[(function_declaration) (generator_function_declaration) (function_expression) (generator_function) (arrow_function)]
  @function
(function_declaration name: (identifier) @title)
(generator_function_declaration name: (identifier) @title)
(method_definition name: (_) @title) @function @body
(class_declaration name: (_) @title) @class
(class) @class
(variable_declarator name: (identifier) @binding value: [(arrow_function) (function_expression)])
(assignment_expression
  left: (member_expression property: (property_identifier) @binding)
  right: [(arrow_function) (function_expression)])
(assignment_expression right: (function_expression name: (identifier) @title))
(export_statement value: (function_expression name: (identifier) @title))
(pair key: (property_identifier) @binding value: [(arrow_function) (function_expression)]) @body
(arguments . [(string) (template_string)] @caption . [(arrow_function) (function_expression)])
(formal_parameters) @parameter
(arrow_function parameter: (identifier) @parameter)
(assignment_pattern right: (_) @read)
(object_assignment_pattern right: (_) @read)

[(lexical_declaration) (variable_declaration)] @declaration
(variable_declarator name: (_) @declare)
(variable_declarator value: (_) @assignment)
(assignment_expression left: (_) @write) @assignment
(augmented_assignment_expression left: (_) @update) @assignment
(update_expression) @assignment @update
(unary_expression "delete" argument: (_) @write)
(pair key: (property_identifier) @write)
(pair_pattern key: (_) @read)

[(identifier) (this) (shorthand_property_identifier) (shorthand_property_identifier_pattern)] @name
[(property_identifier) (private_property_identifier)] @member
[(member_expression) (subscript_expression)] @access
[(call_expression) (new_expression)] @call
(arguments) @arguments
