; Follows ecmascript.scm.

[(type_annotation) (type_arguments) (type_parameters) (implements_clause)] @ignore
[(interface_declaration) (type_alias_declaration) (ambient_declaration)] @declaration @ignore
[(function_signature) (method_signature) (abstract_method_signature)] @declaration @ignore
(abstract_class_declaration name: (_) @title) @class
(enum_declaration name: (identifier) @declare) @assignment
(public_field_definition name: (_) @declare) @declaration
(public_field_definition value: (_) @assignment)
(public_field_definition name: (_) @binding value: [(arrow_function) (function_expression)])
(required_parameter value: (_) @read)
(optional_parameter value: (_) @read)
; `constructor(private a)` sets a field.
(required_parameter (accessibility_modifier) pattern: (identifier) @member)

[(interface_declaration) (type_alias_declaration) (ambient_declaration)] @erased
[(function_signature) (method_signature) (abstract_method_signature) (index_signature)] @erased
(export_statement [(interface_declaration) (type_alias_declaration) (ambient_declaration) (function_signature) "type"])
  @erased
(import_statement "type") @erased
(public_field_definition !value) @erased
