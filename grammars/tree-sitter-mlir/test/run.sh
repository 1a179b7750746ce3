#!/usr/bin/env bash
# Checks that src/ is what grammar.js generates, then runs the grammar's tests and parses the project's examples.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TREE_SITTER_DIR="$scratch" TREE_SITTER_LIBDIR="$scratch"
echo '{"parser-directories": [".."]}' >"$scratch/config.json"

# parser.c also varies with tree-sitter's version, so the grammar that it was made from is compared.
tree-sitter generate --output "$scratch/src"
cmp -s src/grammar.json "$scratch/src/grammar.json" || {
  echo "error: src/ is stale; run \`tree-sitter generate\` in $PWD" >&2
  exit 1
}

tree-sitter test
for query in queries/*.scm; do
  tree-sitter query --quiet "$query" test/highlight/dialects.mlir >/dev/null
done
find ../../examples -name '*.mlir' -exec tree-sitter parse --quiet {} +
