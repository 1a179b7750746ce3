// The two decisions that need to look ahead: where an op ends, and whether `{` opens a region.
// Both come down to one question: does the text ahead look like the start of an op?

#include <string.h>

#include "tree_sitter/parser.h"

enum Token { ITEM_END, REGION_START, ERROR_RECOVERY };

typedef struct {
  char text[64];
  bool dotted;
} Name;

typedef struct {
  bool line_break;
  bool comment;
  bool stray_slash;
} Gap;

static void advance(TSLexer *lexer) { lexer->advance(lexer, false); }

static bool eat(TSLexer *lexer, int32_t character) {
  if (lexer->lookahead != character) return false;
  advance(lexer);
  return true;
}

static bool is_letter(int32_t c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

static bool is_name_part(int32_t c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '$' || c == '.'; }

// Passes white space and comments. With `leading`, they stay outside the token.
static Gap pass_gap(TSLexer *lexer, bool leading) {
  Gap gap = {false, false, false};
  for (;;) {
    int32_t c = lexer->lookahead;
    if (c == ' ' || c == '\t' || c == '\r' || c == '\n') {
      gap.line_break |= c == '\n';
      lexer->advance(lexer, leading);
    } else if (c == '/') {
      lexer->advance(lexer, leading);
      gap.stray_slash = lexer->lookahead != '/';
      if (gap.stray_slash) return gap;
      gap.comment = true;
      while (lexer->lookahead != '\n' && !lexer->eof(lexer)) lexer->advance(lexer, leading);
    } else {
      return gap;
    }
  }
}

static int32_t next_after_gap(TSLexer *lexer) { return pass_gap(lexer, false).stray_slash ? '/' : lexer->lookahead; }

static Name read_name(TSLexer *lexer) {
  Name name = {{0}, false};
  for (size_t length = 0; is_name_part(lexer->lookahead); advance(lexer)) {
    name.dotted |= lexer->lookahead == '.';
    if (length + 1 < sizeof name.text) name.text[length++] = (char)lexer->lookahead;
  }
  return name;
}

// Passes `%name`, `^name`, `#name` or `!name`.
static void pass_prefixed_name(TSLexer *lexer) {
  advance(lexer);
  while (is_name_part(lexer->lookahead) || lexer->lookahead == '-') advance(lexer);
}

static void pass_string(TSLexer *lexer) {
  advance(lexer);
  while (!lexer->eof(lexer) && lexer->lookahead != '\n' && !eat(lexer, '"')) {
    eat(lexer, '\\');
    advance(lexer);
  }
}

// Ops that are commonly written without their dialect.
static bool is_bare_op(const char *name) {
  static const char *const names[] = {"module", "return", "call", "call_indirect", "func", "yield"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    if (strcmp(name, names[i]) == 0) return true;
  }
  return false;
}

static bool is_terminator(const char *name) {
  return strstr(name, "return") || strstr(name, "yield") || strstr(name, "terminator");
}

// `"dialect.op"(`
static bool at_generic_op(TSLexer *lexer) {
  pass_string(lexer);
  return next_after_gap(lexer) == '(';
}

// `%a, %b:2 = name`, but not the `%i = %lower` of a loop header.
static bool at_results(TSLexer *lexer, bool starts_line) {
  do {
    if (next_after_gap(lexer) != '%') return false;
    pass_prefixed_name(lexer);
    if (next_after_gap(lexer) == ':') {
      advance(lexer);
      next_after_gap(lexer);
      while (lexer->lookahead >= '0' && lexer->lookahead <= '9') advance(lexer);
      next_after_gap(lexer);
    }
  } while (eat(lexer, ','));
  if (!eat(lexer, '=')) return false;
  if (next_after_gap(lexer) == '"') return at_generic_op(lexer);
  return is_letter(lexer->lookahead) && (read_name(lexer).dotted || starts_line);
}

// `^name(%argument: type):`, but not a successor.
static bool at_block_label(TSLexer *lexer) {
  pass_prefixed_name(lexer);
  if (next_after_gap(lexer) == '(') {
    unsigned depth = 0;
    do {
      if (next_after_gap(lexer) == '"') {
        pass_string(lexer);
        continue;
      }
      depth += lexer->lookahead == '(';
      depth -= lexer->lookahead == ')';
      advance(lexer);
    } while (depth > 0 && !lexer->eof(lexer));
  }
  return next_after_gap(lexer) == ':';
}

// A name that is neither a dictionary key nor the `module(@name)` clause of a launch.
static bool at_custom_op(TSLexer *lexer, bool starts_line) {
  Name name = read_name(lexer);
  if (!name.dotted && !is_bare_op(name.text)) return false;
  int32_t next = next_after_gap(lexer);
  if (next == '=' || next == ',') return false;
  if (next == '(' && !name.dotted) return false;
  // `{llvm.noalias}` is a dictionary and `{ gpu.terminator }` a region.
  return next != '}' || starts_line || is_terminator(name.text);
}

static bool at_op_or_block(TSLexer *lexer, bool starts_line) {
  switch (lexer->lookahead) {
    case '%':
      return at_results(lexer, starts_line);
    case '"':
      return at_generic_op(lexer);
    case '^':
      return at_block_label(lexer);
    default:
      return is_letter(lexer->lookahead) && at_custom_op(lexer, starts_line);
  }
}

static bool at_item_end(TSLexer *lexer, bool starts_line) {
  if (lexer->eof(lexer) || lexer->lookahead == '}') return true;
  if (!starts_line) return lexer->lookahead == '%' && at_results(lexer, false);
  if (lexer->lookahead == '#' || lexer->lookahead == '!') {
    bool at_margin = lexer->get_column(lexer) == 0;
    advance(lexer);
    bool dotted = read_name(lexer).dotted;
    while (lexer->lookahead == '-') pass_prefixed_name(lexer);
    return (at_margin || !dotted) && next_after_gap(lexer) == '=';
  }
  return at_op_or_block(lexer, true);
}

static bool at_unmistakable_op(TSLexer *lexer) {
  if (lexer->lookahead == '%') return at_results(lexer, false);
  if (!is_letter(lexer->lookahead)) return false;
  Name name = read_name(lexer);
  int32_t next = next_after_gap(lexer);
  if (strcmp(name.text, "return") == 0) return next == '%' || next == '}';
  return name.dotted && (next == '%' || next == '@');
}

// Called just after `{`. Empty braces count as a region when they span lines.
static bool at_region_body(TSLexer *lexer) {
  Gap gap = pass_gap(lexer, false);
  if (gap.stray_slash) return false;
  if (lexer->lookahead == '}') return gap.line_break;
  return at_op_or_block(lexer, gap.line_break);
}

bool tree_sitter_mlir_external_scanner_scan(void *state, TSLexer *lexer, const bool *valid) {
  (void)state;
  if (valid[ERROR_RECOVERY]) return false;

  // The end of an item has no width, so the comments after an op are not part of it.
  lexer->mark_end(lexer);
  lexer->result_symbol = ITEM_END;
  Gap gap = pass_gap(lexer, true);
  if (gap.stray_slash) return false;
  if (!eat(lexer, '{')) {
    if (valid[ITEM_END]) return at_item_end(lexer, gap.line_break);
    // An op inside brackets means that one was left open. Ending the item here, where the grammar
    // does not allow it, keeps the error within that item.
    return valid[REGION_START] && gap.line_break && at_unmistakable_op(lexer);
  }
  if (lexer->lookahead == '-') return valid[ITEM_END] && eat(lexer, '-') && lexer->lookahead == '#';
  if (!valid[REGION_START] || gap.comment) return false;

  lexer->mark_end(lexer);
  lexer->result_symbol = REGION_START;
  return at_region_body(lexer);
}

void *tree_sitter_mlir_external_scanner_create(void) { return NULL; }

void tree_sitter_mlir_external_scanner_destroy(void *state) { (void)state; }

unsigned tree_sitter_mlir_external_scanner_serialize(void *state, char *buffer) {
  (void)state;
  (void)buffer;
  return 0;
}

void tree_sitter_mlir_external_scanner_deserialize(void *state, const char *buffer, unsigned length) {
  (void)state;
  (void)buffer;
  (void)length;
}
