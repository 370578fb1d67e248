(program) @block
[(body_statement) (block_body) (then) (do)] @block @valued
(begin) @label @block @valued
[(if) (unless) (case) (case_match)] @condition
[(elsif) (when) (in_clause)] @clause @branch @condition
(else) @clause @branch @label @block @valued
(rescue) @clause @branch @handler
(ensure) @clause @label @block
(if_modifier body: (_) @body @branch) @condition
(unless_modifier body: (_) @body @branch) @condition
[(while) (until)] @loop
(while_modifier body: (_) @body) @loop
(until_modifier body: (_) @body) @loop
(for pattern: (_) @define) @loop
(heredoc_body) @inline

(return) @return
(yield) @yield
(call !receiver method: (identifier) @_callee (#any-of? @_callee "raise" "fail")) @throw
(call !receiver method: (identifier) @_callee (#any-of? @_callee "require" "require_relative" "autoload")) @import
(call !receiver method: (identifier) @_callee (#eq? @_callee "expect")) @assertion
[(break) (next)] @jump

(method name: (_) @title) @function
(singleton_method name: (_) @title) @function
[(block) (do_block)] @function
(class name: (_) @title) @class
(module name: (_) @title) @class
(call arguments: (argument_list . (string) @caption) block: (_))
(call
  method: (identifier) @_callee
  arguments: (argument_list (simple_symbol) @binding @member @declare)
  (#any-of? @_callee "let" "let!" "subject" "define_method"))
[(method_parameters) (block_parameters) (lambda_parameters)] @parameter
(optional_parameter value: (_) @read)
(keyword_parameter value: (_) @read)

(assignment left: (_) @define) @assignment
(operator_assignment left: (_) @update) @assignment
(exception_variable) @define
(in_clause pattern: (_) @define)
(binary left: (_) @change operator: "<<")

[(identifier) (constant)] @loose
(self) @name
[(instance_variable) (class_variable) (global_variable)] @member
(scope_resolution name: (constant) @member) @access
(element_reference) @access
(call) @call
(call method: (_) @member)
(call receiver: (_) @base)
(argument_list) @arguments
