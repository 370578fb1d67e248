; Follows ecmascript.scm.

(field_definition property: (_) @declare) @assignment
(field_definition property: (_) @binding value: [(arrow_function) (function_expression)])
