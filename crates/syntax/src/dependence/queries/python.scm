[(module) (block) (decorated_definition)] @block
(expression_statement . (string) .) @prose
(decorator) @decorator
[(elif_clause) (case_clause)] @clause @condition
[(else_clause) (finally_clause)] @clause @label
(except_clause) @clause @handler

(try_statement) @label
[(if_statement) (match_statement)] @condition
(while_statement) @loop
(for_statement left: (_) @define) @loop
(return_statement) @return
(yield) @yield
(raise_statement) @throw
(assert_statement) @assertion
[(break_statement) (continue_statement)] @jump
[(global_statement) (nonlocal_statement)] @declaration @outer
(delete_statement) @update
[(import_statement) (import_from_statement)] @import @define
(import_from_statement module_name: (_) @ignore)
(aliased_import name: (dotted_name (identifier) @member) @read)

(function_definition name: (identifier) @title) @function
(class_definition name: (identifier) @title) @class
(parameters) @parameter
(default_parameter value: (_) @read)
(typed_default_parameter value: (_) @read)
(lambda_parameters) @bound
(for_in_clause left: (_) @bound)
(type) @ignore

(assignment left: (_) @define right: (_)) @assignment
(assignment left: (_) @define !right) @declaration
(augmented_assignment left: (_) @update) @assignment
(named_expression name: (identifier) @define)
[(as_pattern_target) (case_pattern)] @define
(class_pattern (dotted_name) @read)

(identifier) @name
(attribute attribute: (identifier) @member) @access
(subscript) @access
(call) @call
[(argument_list) (generator_expression)] @arguments
(keyword_argument name: (identifier) @ignore)

(if_statement condition: (_) @_flag consequence: (_) @erased (#match? @_flag "^([a-z_]+[.])?TYPE_CHECKING$"))
