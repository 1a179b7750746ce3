// MLIR of any dialect. A custom op may have any syntax, so the grammar knows only what all ops
// share: results, a name, balanced brackets, regions and MLIR's tokens. `src/scanner.c` decides
// where an op ends and whether a brace opens a region.

const SUFFIX = /[\w$.]([\w$.]|-[\w$.])*/.source;
const STRING = /"([^"\\\n]|\\.)*"/.source;
const DIALECT_NAME = /[a-zA-Z_][\w$]*\.[\w$.]+/.source;
const DIMENSIONS = /(([0-9]+|\?|\*|\[[0-9]+\]) ?x ?)+/;

const commaSeparated = (rule) => seq(rule, repeat(seq(",", rule)));

// The directive outranks a plain comment, although that would be the longer token.
const directiveLine = ($, directive) =>
  seq(alias(token(prec(1, directive)), $.directive), alias($._rest_of_line, $.text));

module.exports = grammar({
  name: "mlir",

  externals: ($) => [$._item_end, $._region_start, $._error_recovery],
  extras: ($) => [/[\s\uFEFF]/, $.comment, $.split_marker, $.run_line, $.check_line, $.expectation],
  word: ($) => $.identifier,

  rules: {
    source_file: ($) => repeat(choice($.operation, $.alias_definition, $.file_metadata)),

    // #map = affine_map<(d0) -> (d0)>
    alias_definition: ($) =>
      seq(field("name", choice($.attribute_alias, $.type_alias)), "=", repeat($._op_part), $._item_end),

    // {-# dialect_resources: {...} #-}
    file_metadata: ($) => seq("{-#", repeat($._part), "#-}"),

    // %sum = arith.addi %a, %b : i32
    operation: ($) =>
      seq(
        optional(seq(field("results", $.results), "=")),
        field("name", choice(alias($.identifier, $.op_name), alias($._string, $.generic_op_name))),
        repeat($._op_part),
        $._item_end,
      ),
    results: ($) => commaSeparated(seq($.value, optional(seq(":", $.integer)))),

    region: ($) => seq(alias($._region_start, "{"), repeat($.operation), repeat($.block), "}"),
    block: ($) => seq($.block_label, repeat($.operation)),
    block_label: ($) => seq(field("name", $.block_name), optional(field("arguments", $.parenthesized)), ":"),

    // Directly inside angle brackets `>` closes them; anywhere else it compares.
    _op_part: ($) => choice($._part, ">", ">=", "<=", "<- "),
    _part: ($) =>
      choice(
        $.value,
        $.binding,
        $.symbol,
        $.block_name,
        $.builtin_type,
        $.dialect_type,
        $.type_alias,
        $.builtin_attribute,
        $.dialect_attribute,
        $.attribute_alias,
        $.location,
        $.string,
        $.integer,
        $.float,
        $.boolean,
        $.dimensions,
        $.identifier,
        $.region,
        $.dictionary,
        $.parenthesized,
        $.bracketed,
        $.angled,
        ...[",", ":", "::", "=", "==", "->", "+", "-", "*", "/", "?", "|", "...", ";", "&", "~"],
      ),

    // The `%i =` of `scf.for %i = %lower to %upper`.
    binding: ($) => prec(1, seq(field("name", $.value), "=")),

    parenthesized: ($) => seq("(", repeat($._op_part), ")"),
    bracketed: ($) => seq("[", repeat($._op_part), "]"),
    angled: ($) => seq("<", repeat($._part), ">"),
    dictionary: ($) => seq("{", repeat(choice($.key, $._op_part)), "}"),
    key: ($) => prec(1, seq(field("name", choice($.identifier, $.string)), "=")),

    builtin_type: ($) =>
      prec.right(
        choice(
          alias($._scalar_type, $.type_name),
          seq(
            alias(choice("memref", "tensor", "vector", "complex", "tuple"), $.type_name),
            optional(alias($._shape, $.angled)),
          ),
        ),
      ),
    // In `tensor<0xf32>` the dimension outranks the hexadecimal number.
    _shape: ($) => seq("<", optional(alias(token(prec(1, DIMENSIONS)), $.dimensions)), repeat($._part), ">"),
    dialect_type: ($) => prec.right(seq(alias($._dialect_type_name, $.type_name), optional($.angled))),

    builtin_attribute: ($) => prec.right(seq(alias($._builtin_attribute_name, $.attribute_name), optional($.angled))),
    _builtin_attribute_name: () =>
      choice("affine_map", "affine_set", "array", "dense", "dense_resource", "sparse", "strided", "unit"),
    dialect_attribute: ($) => prec.right(seq(alias($._dialect_attribute_name, $.attribute_name), optional($.angled))),

    location: ($) => prec.right(seq("loc", optional($.parenthesized))),

    string: ($) => $._string,
    boolean: () => choice("true", "false"),

    // Of two tokens of one length the earlier wins, so these come before `identifier`.
    _scalar_type: () => /[su]?i[0-9]+|(b|t)?f[0-9]+(E[0-9]+M[0-9]+[A-Z0-9]*)?|index|none/,
    _dialect_type_name: () => new RegExp(`!${DIALECT_NAME}`),
    _dialect_attribute_name: () => new RegExp(`#${DIALECT_NAME}`),
    type_alias: () => new RegExp(`!${SUFFIX}`),
    attribute_alias: () => new RegExp(`#${SUFFIX}`),
    value: () => new RegExp(`%-?${SUFFIX}(#[0-9]+)?`),
    block_name: () => new RegExp(`\\^${SUFFIX}`),
    symbol: () => new RegExp(`@(${SUFFIX}|${STRING})`),
    _string: () => new RegExp(STRING),
    integer: () => /[0-9]+|0x[0-9a-fA-F]+/,
    float: () => /[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?/,
    dimensions: () => DIMENSIONS,
    identifier: () => /[a-zA-Z_][\w$.]*/,

    split_marker: () => /\/\/ -----(\/\/ IR Dump [^\r\n]*)?/,
    run_line: ($) => directiveLine($, /\/\/[ \t]*(RUN|REQUIRES|UNSUPPORTED|XFAIL|DEFINE|REDEFINE):/),
    check_line: ($) =>
      directiveLine(
        $,
        /\/\/[ \t]*([A-Z0-9_-]*CHECK[A-Za-z0-9_-]*|[A-Z][A-Z0-9_-]*-(NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-[0-9]+))(\{LITERAL\})?:/,
      ),
    expectation: ($) => directiveLine($, /\/\/[ \t]*expected-(error|warning|note|remark)/),
    _rest_of_line: () => token.immediate(prec(2, /[^\r\n]*/)),
    comment: () => /\/\/[^\r\n]*/,
  },
});
