[(program) (compound_statement) (colon_block) (declaration_list) (enum_declaration_list) (switch_block)] @block
(php_tag) @inline
(if_statement body: (_) @body) @condition
(else_if_clause body: (_) @body) @clause @condition
(else_clause body: (_) @body) @clause @label
(for_statement body: (_) @body) @loop
(foreach_statement "as" . (_) @define) @loop
(foreach_statement body: (_) @body)
(while_statement body: (_) @body) @loop
(do_statement body: (_) @body) @loop
(switch_statement) @switch
(case_statement value: (_) @inline) @clause @condition @block
(default_statement) @clause @label @block
(try_statement) @label
(catch_clause) @clause @handler
(catch_clause name: (_) @define)
(finally_clause) @clause @label

(return_statement) @return
(yield_expression) @yield
(throw_expression) @throw
[(break_statement) (continue_statement)] @jump
(global_declaration) @declaration @outer
[(namespace_definition) (declare_statement)] @declaration
(namespace_use_declaration) @import @ignore
[(require_expression) (require_once_expression) (include_expression) (include_once_expression)] @import

(function_definition name: (name) @title) @function
(method_declaration name: (name) @title) @function
[(anonymous_function) (arrow_function)] @function
(class_declaration name: (name) @title) @class
(trait_declaration name: (name) @title) @class
(interface_declaration name: (name) @title) @class
(enum_declaration name: (name) @title) @class
(anonymous_class) @class
(formal_parameters) @parameter
(simple_parameter (reference_modifier) name: (_) @reference)
(simple_parameter default_value: (_) @read)
(property_promotion_parameter name: (variable_name) @member)
[(named_type) (attribute_list) (namespace_name)] @ignore

(property_element name: (_) @member @declare) @declaration
(property_element default_value: (_) @assignment)
(const_element . (name) @declare) @assignment
(enum_case name: (name) @declare) @assignment
(static_variable_declaration name: (_) @declare) @assignment
(assignment_expression left: (_) @define) @assignment
(reference_assignment_expression left: (_) @define) @assignment
(augmented_assignment_expression left: (_) @update) @assignment
(update_expression) @assignment @update
(unset_statement) @update
(function_call_expression
  function: (name) @_callee
  arguments: (arguments . (argument) . (argument) . (argument) @define)
  (#any-of? @_callee "preg_match" "preg_match_all"))

(name) @name
(variable_name) @local
(variable_name (name) @ignore)
(member_access_expression name: (name) @member) @access
(nullsafe_member_access_expression name: (name) @member) @access
(scoped_property_access_expression name: (variable_name) @member) @access
(class_constant_access_expression (name) @member .) @access
(subscript_expression) @access
[(function_call_expression) (object_creation_expression) (echo_statement)] @call
(echo_statement (_) @read)
(member_call_expression object: (_) @base name: (_) @member) @call
(nullsafe_member_call_expression object: (_) @base name: (_) @member) @call
(scoped_call_expression scope: (_) @base name: (_) @member) @call
(arguments) @arguments
