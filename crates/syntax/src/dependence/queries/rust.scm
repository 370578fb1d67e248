[(source_file) (declaration_list) (match_block)] @block
(block) @block @valued
(attribute_item) @decorator @declaration @ignore
((attribute_item) @test (#match? @test "^#\\[(cfg\\((all\\()?test[,)]|([a-z_]+::)*(test|rstest|bench)[\\](])"))
[(inner_attribute_item) (mod_item) (type_item) (function_signature_item)] @declaration

[(if_expression) (match_expression)] @condition
(else_clause) @clause @branch @label
(else_clause (if_expression) @body @branch)
(match_arm pattern: (_) @declare value: (_) @body @branch) @clause @branch @condition
(match_pattern condition: (_) @read)
[(while_expression) (loop_expression)] @loop
(for_expression pattern: (_) @declare) @loop
; It may be a borrowed iterator, which the loop advances.
(for_expression value: (identifier) @change)

(return_expression) @return
(try_expression) @exit
(macro_invocation
  macro: (identifier) @_macro
  (#any-of? @_macro "panic" "unreachable" "unimplemented" "todo" "bail")) @throw
(macro_invocation macro: (identifier) @_macro (#eq? @_macro "ensure")) @exit
[(break_expression) (continue_expression)] @jump
[(use_declaration) (extern_crate_declaration)] @import @ignore

(function_item name: (_) @title) @function
(macro_definition name: (identifier) @declare) @declaration
(closure_expression) @function
(impl_item type: (_) @title) @class
(trait_item name: (_) @title) @class
(struct_item name: (_) @title) @class
(enum_item name: (_) @title) @class
[(parameters) (closure_parameters)] @parameter
[(field_declaration_list) (type_arguments) (type_parameters) (where_clause) (lifetime) (label)] @ignore

(let_declaration pattern: (_) @declare) @declaration
(let_declaration value: (_) @assignment)
(let_condition pattern: (_) @declare)
(const_item name: (identifier) @declare) @assignment
(static_item name: (identifier) @declare) @assignment
(assignment_expression left: (_) @write) @assignment
(compound_assignment_expr left: (_) @update) @assignment
(tuple_struct_pattern type: (_) @read)
(field_pattern name: (field_identifier) @read)
(field_initializer field: (field_identifier) @write)
(shorthand_field_initializer) @member @write
(shorthand_field_initializer (identifier) @read)
(reference_expression (mutable_specifier) value: (_) @change)

[(identifier) (self) (shorthand_field_identifier)] @name
(field_identifier) @member
(type_identifier) @type
(scoped_identifier name: (identifier) @member) @access
(match_pattern (scoped_identifier) @read)
(or_pattern (scoped_identifier) @read)
[(field_expression) (index_expression)] @access
(unary_expression "*") @access
[(call_expression) (macro_invocation)] @call
[(arguments) (token_tree)] @arguments
; A macro's arguments are bare tokens.
(token_tree (identifier) @loose)
(token_tree (string_literal) @format)

[(struct_item) (enum_item) (union_item) (type_item) (function_signature_item) (attribute_item)] @erased
