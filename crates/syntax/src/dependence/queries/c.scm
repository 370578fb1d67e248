; Also the first part of the query for C++.

[(translation_unit) (compound_statement) (declaration_list) (preproc_else)] @block
(preproc_if condition: (_) @inline @ignore) @block
(preproc_elif condition: (_) @inline @ignore) @block
(preproc_ifdef name: (_) @inline @ignore) @block
(if_statement consequence: (_) @body) @condition
(else_clause (_) @body) @clause @label
(for_statement body: (_) @body) @loop
(while_statement body: (_) @body) @loop
(do_statement body: (_) @body) @loop
(switch_statement) @switch
(case_statement) @clause @condition @block
(case_statement value: (_) @inline)
(labeled_statement) @block
(statement_identifier) @inline

(return_statement) @return
(goto_statement) @exit @jump
[(break_statement) (continue_statement)] @jump
(preproc_include) @import @ignore
(preproc_def name: (identifier) @declare) @assignment
(preproc_function_def name: (identifier) @declare) @assignment
(preproc_params) @bound
(preproc_arg) @words

(function_definition) @function
; In parentheses it is a pointer to a function.
(function_declarator declarator: (_) @title (#not-match? @title "^[(]\\s*[*]"))
(parameter_list) @parameter
(type_definition) @declaration
(enumerator name: (identifier) @declare)

(declaration declarator: (_) @declare) @declaration
(field_declaration declarator: (_) @declare) @declaration
(init_declarator value: (_) @read) @assignment
(array_declarator size: (_) @read)
(assignment_expression left: (_) @write operator: "=") @assignment
(assignment_expression
  left: (_) @update
  operator: ["+=" "-=" "*=" "/=" "%=" "&=" "|=" "^=" "<<=" ">>="]) @assignment
(update_expression) @assignment @update
(field_designator) @write
(argument_list (pointer_expression operator: "&") @change)

(identifier) @name
(field_identifier) @member
[(field_expression) (subscript_expression)] @access
(pointer_expression operator: "*") @access
(call_expression) @call
(argument_list) @arguments
