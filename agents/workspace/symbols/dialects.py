"""Where each grammar declares and scopes names.

A position is `parent.field`, or the parent's node type alone for a child without a field.
"""

from agents.frozen import frozen
from context_loom.parsing import language_of


@frozen
class Dialect:
    name: str
    separators: frozenset[str]
    """The tokens between a receiver and its member."""
    scopes: frozenset[str]
    binders: frozenset[str]
    """Positions that declare a name in the nearest scope."""
    definitions: frozenset[str]
    """The same, where the declaring node does not count as that scope."""
    patterns: frozenset[str]
    """Positions that lie between a name and its binder."""
    labels: frozenset[str]
    """Positions at which a name refers to nothing in scope."""
    hoisted: bool = False
    """A local name holds in all its scope, and not only after its declaration."""
    implicit_this: bool = False
    tokens: frozenset[str] = frozenset()
    """The node types of names, besides those with `identifier` in them."""
    bodies: frozenset[str] = frozenset()
    """The scopes that hold a type's members."""
    other_users: tuple[str, ...] = ()
    """The suffixes of files in other languages that can use the dialect's names."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PYTHON = Dialect(
    "python",
    separators=_words("."),
    scopes=_words("""function_definition class_definition lambda list_comprehension
        set_comprehension dictionary_comprehension generator_expression"""),
    binders=_words("""assignment.left augmented_assignment.left for_statement.left
        for_in_clause.left named_expression.name as_pattern_target parameters lambda_parameters
        default_parameter.name typed_default_parameter.name typed_parameter aliased_import.alias
        import_from_statement.name import_statement.name type_alias_statement.left"""),
    definitions=_words("function_definition.name class_definition.name"),
    patterns=_words("""pattern_list tuple_pattern list_pattern list_splat_pattern tuple list
        dictionary_splat_pattern dotted_name type"""),
    labels=_words("""keyword_argument.name keyword_pattern aliased_import.name relative_import
        import_from_statement.module_name"""),
    hoisted=True,
)
SCRIPT_FUNCTIONS = _words("""function_declaration generator_function_declaration function_expression
    generator_function arrow_function method_definition""")
SCRIPT = Dialect(
    "script",
    separators=_words(". ?. optional_chain"),
    scopes=SCRIPT_FUNCTIONS
    | _words("""statement_block for_statement for_in_statement catch_clause switch_body
        function_signature method_signature abstract_method_signature function_type
        call_signature construct_signature"""),
    binders=_words("""variable_declarator.name formal_parameters required_parameter.pattern
        optional_parameter.pattern arrow_function.parameter catch_clause.parameter
        for_in_statement.left import_clause namespace_import import_specifier.name
        import_specifier.alias import_require_clause"""),
    definitions=_words("""function_declaration.name generator_function_declaration.name
        class_declaration.name abstract_class_declaration.name interface_declaration.name
        type_alias_declaration.name enum_declaration.name internal_module.name
        function_signature.name"""),
    patterns=_words("""object_pattern array_pattern rest_pattern pair_pattern.value
        assignment_pattern.left object_assignment_pattern.left"""),
    labels=_words("export_specifier.alias labeled_statement.label break_statement.label"),
    hoisted=True,
)
GO = Dialect(
    "go",
    separators=_words("."),
    scopes=_words("""block function_declaration method_declaration func_literal function_type
        method_elem if_statement for_statement expression_switch_statement type_switch_statement
        expression_case type_case communication_case default_case"""),
    binders=_words("""parameter_declaration.name variadic_parameter_declaration.name var_spec.name
        const_spec.name short_var_declaration.left range_clause.left type_spec.name
        type_switch_statement.alias"""),
    definitions=_words("function_declaration.name"),
    patterns=_words("expression_list"),
    labels=_words("package_clause import_spec.name qualified_type.package"),
)
RUST = Dialect(
    "rust",
    separators=_words(". ::"),
    scopes=_words("""block function_item function_signature_item closure_expression for_expression
        if_expression while_expression match_arm"""),
    binders=_words("""parameter.pattern let_declaration.pattern let_condition.pattern
        for_expression.pattern closure_parameters match_pattern"""),
    definitions=_words("function_item.name"),
    patterns=_words("""tuple_pattern tuple_struct_pattern struct_pattern slice_pattern ref_pattern
        reference_pattern mut_pattern or_pattern field_pattern.name field_pattern.pattern"""),
    labels=_words("""enum_variant.name use_as_clause.alias lifetime label attribute mod_item.name
        extern_crate_declaration.name"""),
)
JAVA = Dialect(
    "java",
    separators=_words(". ::"),
    scopes=_words("""block constructor_body method_declaration constructor_declaration class_body
        interface_body enum_body record_declaration lambda_expression for_statement
        enhanced_for_statement catch_clause try_with_resources_statement"""),
    binders=_words("""variable_declarator.name formal_parameter.name catch_formal_parameter.name
        enhanced_for_statement.name lambda_expression.parameters inferred_parameters resource.name
        instanceof_expression.name enum_constant.name"""),
    definitions=frozenset(),
    patterns=frozenset(),
    labels=_words("labeled_statement element_value_pair.key"),
    implicit_this=True,
    other_users=(".kt", ".scala", ".groovy"),
)
C = Dialect(
    "c",
    separators=_words(". -> ::"),
    scopes=_words("""compound_statement function_definition for_statement for_range_loop
        lambda_expression declaration field_declaration field_declaration_list type_definition
        preproc_function_def"""),
    binders=_words("""parameter_declaration.declarator optional_parameter_declaration.declarator
        for_range_loop.declarator preproc_params"""),
    definitions=_words("declaration.declarator field_declaration.declarator"),
    patterns=_words("""pointer_declarator.declarator array_declarator.declarator
        init_declarator.declarator reference_declarator parenthesized_declarator"""),
    labels=_words("labeled_statement.label goto_statement.label"),
    implicit_this=True,
)
CSHARP = Dialect(
    "csharp",
    separators=_words(". ::"),
    scopes=_words("""block method_declaration constructor_declaration local_function_statement
        lambda_expression for_statement foreach_statement catch_clause using_statement
        declaration_list enum_member_declaration_list record_declaration"""),
    binders=_words("""variable_declarator.name parameter.name foreach_statement.left
        catch_declaration.name declaration_pattern.name declaration_expression.name
        enum_member_declaration.name property_declaration.name"""),
    definitions=frozenset(),
    patterns=frozenset(),
    labels=_words("argument.name attribute_argument.name tuple_element.name labeled_statement"),
    implicit_this=True,
    tokens=_words("implicit_parameter"),
    bodies=_words("declaration_list enum_member_declaration_list record_declaration"),
    other_users=(".razor", ".cshtml", ".xaml", ".axaml", ".aspx", ".fs", ".vb"),
)
KOTLIN = Dialect(
    "kotlin",
    separators=_words(". ?. ::"),
    scopes=_words("""block function_declaration secondary_constructor lambda_literal for_statement
        anonymous_function catch_block class_declaration class_body enum_class_body"""),
    binders=_words("variable_declaration parameter class_parameter enum_entry catch_block"),
    definitions=frozenset(),
    patterns=frozenset(),
    labels=_words("label"),
    implicit_this=True,
    bodies=_words("class_declaration class_body enum_class_body"),
    other_users=(".java", ".scala", ".groovy"),
)
SWIFT = Dialect(
    "swift",
    separators=_words("."),
    scopes=_words("""statements function_declaration protocol_function_declaration init_declaration
        lambda_literal for_statement if_statement class_body enum_class_body protocol_body"""),
    binders=_words("""pattern.bound_identifier parameter.name lambda_parameter.name enum_entry.name
        if_statement.bound_identifier guard_statement.bound_identifier"""),
    definitions=frozenset(),
    patterns=frozenset(),
    labels=_words("value_argument_label parameter.external_name"),
    implicit_this=True,
    bodies=_words("class_body enum_class_body protocol_body"),
    other_users=(".m", ".mm", ".h", ".storyboard", ".xib"),
)
RUBY = Dialect(
    "ruby",
    separators=_words(". &. ::"),
    scopes=_words("method singleton_method block do_block lambda class module"),
    binders=_words("""assignment.left operator_assignment.left left_assignment_list for.pattern
        method_parameters block_parameters lambda_parameters optional_parameter.name
        keyword_parameter.name splat_parameter.name block_parameter.name exception_variable"""),
    definitions=frozenset(),
    patterns=frozenset(),
    labels=_words("setter.name"),
    implicit_this=True,
    tokens=_words("constant"),
    bodies=_words("class module"),
    other_users=(".erb", ".haml", ".slim", ".jbuilder", ".ru", "Rakefile"),
)
PHP = Dialect(
    "php",
    separators=_words("-> ?-> :: \\"),
    scopes=_words("function_definition method_declaration anonymous_function arrow_function"),
    binders=_words(
        "simple_parameter.name property_promotion_parameter.name assignment_expression.left"
    ),
    definitions=frozenset(),
    patterns=_words("variable_name"),
    labels=_words("argument.name enum_case.name namespace_name"),
    hoisted=True,
    tokens=_words("name"),
    other_users=(".twig", ".phtml", ".inc"),
)
LUA = Dialect(
    "lua",
    separators=_words(". :"),
    scopes=_words("block function_declaration function_definition for_statement"),
    binders=_words("""parameters.name for_numeric_clause.name for_generic_clause
        variable_declaration"""),
    definitions=frozenset(),
    patterns=_words("variable_list.name variable_list assignment_statement"),
    labels=_words("field.name"),
)
SCALA = Dialect(
    "scala",
    separators=_words("."),
    scopes=_words("""block indented_block function_definition function_declaration case_clause
        lambda_expression for_expression class_definition template_body enum_body"""),
    binders=_words("""val_definition.pattern var_definition.pattern parameter.name binding.name
        class_parameter.name lambda_expression.parameters simple_enum_case.name"""),
    definitions=frozenset(),
    patterns=_words("tuple_pattern"),
    labels=_words("arrow_renamed_identifier.alias package_identifier"),
    implicit_this=True,
    bodies=_words("class_definition template_body enum_body"),
    other_users=(".java", ".kt", ".sbt"),
)
BASH = Dialect(
    "bash",
    separators=frozenset(),
    scopes=frozenset(),
    binders=_words("variable_assignment.name"),
    definitions=_words("function_definition.name"),
    patterns=frozenset(),
    labels=frozenset(),
    tokens=_words("word variable_name"),
    other_users=(".zsh", ".bats", "Makefile"),
)

_DIALECTS = {
    "python": PYTHON,
    "javascript": SCRIPT,
    "typescript": SCRIPT,
    "tsx": SCRIPT,
    "go": GO,
    "rust": RUST,
    "java": JAVA,
    "c": C,
    "cpp": C,
    "csharp": CSHARP,
    "kotlin": KOTLIN,
    "swift": SWIFT,
    "ruby": RUBY,
    "php": PHP,
    "lua": LUA,
    "scala": SCALA,
    "bash": BASH,
    "vue": SCRIPT,
    "svelte": SCRIPT,
}


def dialect_of(path: str) -> Dialect | None:
    """Files of one dialect can refer to each other."""
    return _DIALECTS.get(language_of(path) or "")
