[(source_file) (block) (class_body) (enum_class_body)] @block
[(function_body) (lambda_literal)] @block @valued
(lambda_parameters) @inline @parameter
(if_expression condition: (_) . (_) @body @branch) @condition
(if_expression "else" . (_) @body @branch)
(if_expression (block) @valued)
(for_statement [(variable_declaration) (multi_variable_declaration)] @declare) @loop
(for_statement ")" . (_) @body)
(while_statement ")" . (_) @body) @loop
(do_while_statement "do" . (_) @body) @loop
(when_expression) @condition
(when_entry "->" . (_) @body @branch) @clause @branch @condition
(when_entry (block) @valued)
(try_expression (block) @valued) @label
(catch_block . (identifier) @declare (block) @valued) @clause @branch @handler
(finally_block) @clause @label
(anonymous_initializer) @label

(return_expression) @return
(return_expression label: (identifier) @ignore)
(throw_expression) @throw
(call_expression . (identifier) @_callee (#any-of? @_callee "error" "TODO")) @throw
(call_expression . (identifier) @_callee (#any-of? @_callee "require" "check" "requireNotNull" "checkNotNull")) @exit
; The grammar takes these keywords for names.
((identifier) @jump @ignore (#any-of? @jump "break" "continue"))
[(import) (package_header)] @import @ignore
(infix_expression (identifier) @_operator (#match? @_operator "^should")) @assertion

(function_declaration name: (identifier) @title) @function
[(secondary_constructor) (anonymous_function) (lambda_literal) (getter) (setter)] @function
(property_declaration (variable_declaration (identifier) @binding) [(lambda_literal) (anonymous_function)])
(call_expression
  (call_expression (value_arguments . (value_argument (string_literal) @caption)))
  (annotated_lambda))
(class_declaration name: (identifier) @title) @class
(object_declaration name: (identifier) @title) @class
(object_literal) @class
(companion_object) @declaration
(function_value_parameters (parameter) @parameter)
(setter (identifier) @parameter)
(class_parameter . (identifier) @member @declare)
(class_parameter (modifiers) . (identifier) @member @declare)
[(modifiers) (annotation) (user_type) (type_arguments) (type_parameters) (type_constraints)] @ignore
(type_alias) @declaration @ignore @erased

(property_declaration [(variable_declaration) (multi_variable_declaration)] @declare) @declaration
(property_declaration "=" . (_) @assignment)
(property_delegate) @assignment
(when_subject (variable_declaration) @declare)
(enum_entry (identifier) @declare) @assignment
(assignment left: (_) @write operator: "=") @assignment
(assignment left: (_) @update operator: ["+=" "-=" "*=" "/=" "%="]) @assignment
(unary_expression operator: ["++" "--"]) @assignment @update
(value_argument . (identifier) @ignore . "=")

(identifier) @loose
(this_expression) @name
(navigation_expression (_) . (identifier) @member) @access
(index_expression) @access
[(call_expression) (constructor_delegation_call)] @call
(value_arguments) @arguments
(annotated_lambda) @read
; In "$name", the grammar has the dollar sign and the text after it as two pieces.
((string_content) @_dollar . (string_content) @words (#eq? @_dollar "$"))
