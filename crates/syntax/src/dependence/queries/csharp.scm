[(compilation_unit) (global_statement) (declaration_list) (block) (switch_body)] @block
(arrow_expression_clause) @block @valued
(file_scoped_namespace_declaration name: (_) @inline) @block
(namespace_declaration name: (_) @ignore) @declaration
[(preproc_if) (preproc_else) (preproc_endif) (preproc_region) (preproc_endregion)] @prose
[(preproc_define) (preproc_undef) (preproc_pragma) (preproc_nullable) (preproc_line)] @prose
(if_statement consequence: (_) @body) @condition
(if_statement alternative: (_) @body)
(for_statement body: (_) @body) @loop
(foreach_statement left: (_) @declare body: (_) @body) @loop
(while_statement body: (_) @body) @loop
(do_statement body: (_) @body) @loop
(using_statement body: (_) @body)
[(switch_statement) (switch_expression)] @switch
(switch_section) @clause @condition @block
(switch_section "case" . (_) @inline)
(switch_section (when_clause) @inline)
(switch_expression_arm) @clause @branch @condition
(try_statement) @label
(catch_clause) @clause @handler
(finally_clause) @clause @label

(return_statement) @return
(yield_statement) @yield
[(throw_statement) (throw_expression)] @throw
[(break_statement) (continue_statement) (goto_statement)] @jump
(using_directive) @import @ignore
(member_access_expression expression: (identifier) @_class (#eq? @_class "Assert")) @assertion
(member_access_expression name: (identifier) @_method (#match? @_method "^Should")) @assertion

(method_declaration name: (identifier) @title) @function
(constructor_declaration name: (identifier) @title) @function
(local_function_statement name: (identifier) @title) @function
[(operator_declaration) (conversion_operator_declaration) (destructor_declaration) (anonymous_method_expression)]
  @function
(lambda_expression) @function
(accessor_declaration body: (_)) @function
(property_declaration value: (arrow_expression_clause) @function)
(indexer_declaration (arrow_expression_clause) @function)
(class_declaration name: (identifier) @title) @class
(struct_declaration name: (identifier) @title) @class
(interface_declaration name: (identifier) @title) @class
(record_declaration name: (identifier) @title) @class
(enum_declaration name: (identifier) @title) @class
[(parameter_list) (bracketed_parameter_list) (implicit_parameter)] @parameter
(parameter (modifier) @_modifier name: (identifier) @reference (#any-of? @_modifier "ref" "out"))
(parameter type: (_) @ignore)
(record_declaration (parameter_list (parameter name: (identifier) @member @declare)))
[(attribute_list) (type_argument_list) (type_parameter_list) (type_parameter_constraints_clause)] @ignore
(method_declaration returns: (_) @ignore)
(variable_declaration type: (_) @ignore)
(property_declaration type: (_) @ignore)
(declaration_expression type: (_) @ignore)

[(local_declaration_statement) (field_declaration) (event_field_declaration) (delegate_declaration)] @declaration
(property_declaration name: (identifier) @declare) @declaration
(property_declaration "=" value: (_) @assignment)
(variable_declarator name: (_) @declare)
(variable_declarator "=" (_) @assignment)
(enum_member_declaration name: (identifier) @member @declare)
(declaration_expression) @declare
(declaration_pattern name: (identifier) @declare)
(catch_declaration name: (identifier) @declare)
(from_clause name: (identifier) @bound)
(assignment_expression left: (_) @write operator: "=") @assignment
(assignment_expression
  left: (_) @update
  operator: ["+=" "-=" "*=" "/=" "%=" "&=" "|=" "^=" "<<=" ">>=" ">>>=" "??="]) @assignment
(postfix_unary_expression ["++" "--"]) @assignment @update
(prefix_unary_expression ["++" "--"]) @assignment @update
(argument "out" (identifier) @write)
(argument "ref" (identifier) @change)
(argument name: (identifier) @ignore)

[(identifier) (implicit_parameter)] @loose
"this" @name
(member_access_expression name: (_) @member) @access
(member_access_expression name: (generic_name (identifier) @member))
(member_binding_expression name: (identifier) @member)
(object_creation_expression type: (identifier) @type)
(element_access_expression) @access
[(invocation_expression) (object_creation_expression) (implicit_object_creation_expression) (constructor_initializer)]
  @call
(argument_list) @arguments
(initializer_expression) @read
