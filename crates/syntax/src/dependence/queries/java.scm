[(program) (block) (constructor_body) (class_body) (interface_body) (enum_body) (enum_body_declarations) (switch_block)]
  @block
(if_statement consequence: (_) @body) @condition
(if_statement alternative: (_) @body)
(for_statement body: (_) @body) @loop
(enhanced_for_statement name: (_) @declare body: (_) @body) @loop
(while_statement body: (_) @body) @loop
(do_statement body: (_) @body) @loop
(switch_expression) @switch
[(switch_block_statement_group) (switch_rule)] @clause @branch @condition @block
(switch_label) @inline
(switch_rule (expression_statement) @branch)
(yield_statement) @branch
[(try_statement) (static_initializer)] @label
(catch_clause) @clause @handler
(finally_clause) @clause @label

(return_statement) @return
(throw_statement) @throw
(assert_statement) @assertion
[(break_statement) (continue_statement)] @jump
[(import_declaration) (package_declaration)] @import @ignore

(method_declaration name: (identifier) @title) @function
(constructor_declaration name: (identifier) @title) @function
(compact_constructor_declaration name: (identifier) @title) @function
(lambda_expression parameters: (_) @parameter) @function
(class_declaration name: (identifier) @title) @class
(interface_declaration name: (identifier) @title) @class
(enum_declaration name: (identifier) @title) @class
(record_declaration name: (identifier) @title) @class
(object_creation_expression (class_body) @class)
(formal_parameters) @parameter
[(modifiers) (throws) (type_arguments) (type_parameters)] @ignore

[(local_variable_declaration) (field_declaration) (constant_declaration)] @declaration
(variable_declarator name: (_) @declare)
(variable_declarator value: (_) @assignment)
(enum_constant name: (identifier) @declare) @assignment
(resource name: (_) @declare)
(instanceof_expression name: (identifier) @declare)
[(catch_formal_parameter) (type_pattern)] @declare
(assignment_expression left: (_) @write operator: "=") @assignment
(assignment_expression
  left: (_) @update
  operator: ["+=" "-=" "*=" "/=" "%=" "&=" "|=" "^=" "<<=" ">>=" ">>>="]) @assignment
(update_expression) @assignment @update

(identifier) @loose
(this) @name
(type_identifier) @type
(field_access field: (identifier) @member) @access
(array_access) @access
(method_invocation name: (identifier) @member) @call
(method_invocation object: (_) @base)
[(object_creation_expression) (explicit_constructor_invocation)] @call
(argument_list) @arguments
