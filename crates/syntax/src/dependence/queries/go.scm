[(source_file) (block) (statement_list) (var_spec_list)] @block
(const_declaration "(") @block
(var_declaration (var_spec_list)) @block
(if_statement) @condition
(if_statement alternative: (if_statement) @body)
(for_statement) @loop
[(expression_switch_statement) (type_switch_statement) (select_statement)] @switch
[(expression_case) (type_case) (communication_case)] @clause @condition
(default_case) @clause @label

(return_statement) @return
(call_expression function: (identifier) @_callee (#eq? @_callee "panic")) @throw
[(break_statement) (continue_statement) (goto_statement)] @jump
[(import_declaration) (package_clause)] @import @ignore

(function_declaration name: (identifier) @title) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration name: (identifier)? @receiver type: (_) @owner))
  name: (field_identifier) @title) @function
(func_literal) @function
(type_spec name: (type_identifier) @title) @class
[(field_declaration_list) (interface_type) (function_type)] @ignore
(parameter_list) @parameter
(function_declaration result: (parameter_list) @result)
(method_declaration result: (parameter_list) @result)
(func_literal result: (parameter_list) @result)

[(var_declaration) (const_declaration) (var_spec) (const_spec)] @declaration
(var_spec name: (identifier) @declare)
(const_spec name: (identifier) @declare)
(var_spec value: (_) @assignment)
(const_spec value: (_) @assignment)
(short_var_declaration left: (_) @declare) @assignment
(range_clause left: (_) @declare)
(receive_statement left: (_) @declare)
(type_switch_statement alias: (_) @declare)
(assignment_statement left: (_) @write operator: "=") @assignment
(assignment_statement
  left: (_) @update
  operator: ["+=" "-=" "*=" "/=" "%=" "&=" "|=" "^=" "<<=" ">>=" "&^="]) @assignment
[(inc_statement) (dec_statement)] @assignment @update
(send_statement channel: (_) @change) @assignment
(keyed_element key: (literal_element (identifier) @member @update))
(argument_list (unary_expression operator: "&") @change)

(identifier) @name
(field_identifier) @member
(type_identifier) @type
[(selector_expression) (index_expression) (slice_expression)] @access
(unary_expression operator: "*") @access
(call_expression) @call
(argument_list) @arguments

(type_declaration) @erased
