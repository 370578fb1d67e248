; Follows c.scm.

(field_declaration_list) @block
[(access_specifier) (namespace_definition) (alias_declaration) (using_declaration)] @declaration
(for_range_loop declarator: (_) @declare body: (_) @body) @loop
(try_statement) @label
(catch_clause (parameter_list) @declare) @clause @handler
(throw_statement) @throw
(co_return_statement) @return
(co_yield_statement) @yield

(lambda_expression) @function
(function_declarator
  declarator: (identifier) @_macro
  parameters: (parameter_list (parameter_declaration) @caption .)
  (#any-of? @_macro "TEST" "TEST_F" "TEST_P" "TYPED_TEST"))
(class_specifier name: (_) @title body: (_)) @class
(struct_specifier name: (_) @title body: (_)) @class
(parameter_declaration declarator: (reference_declarator) @reference)
(optional_parameter_declaration default_value: (_) @read)
(field_declaration default_value: (_) @assignment)
(field_initializer (field_identifier) @write) @body @assignment
[(template_parameter_list) (template_argument_list)] @ignore
; A stream changes when it is written to.
(expression_statement (binary_expression operator: "<<") @change)

(identifier) @loose
(this) @name
(type_identifier) @type
(qualified_identifier name: (identifier) @member) @access
(new_expression) @call
