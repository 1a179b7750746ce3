# The editor plugins, the grammars and the packages. The including Makefile sets SERVER to the built binary.

EDITOR_TARGETS := lint-editors format-editors test-grammars test-editors dist screenshots rule-settings
.PHONY: $(EDITOR_TARGETS)
$(EDITOR_TARGETS): export PATH := $(CURDIR)/.tools/bin:$(CURDIR)/node_modules/.bin:$(PATH)
$(EDITOR_TARGETS): export MLIR_ANALYZER_CACHE := $(CURDIR)/target/cache

NODE_MODULES := node_modules/.package-lock.json
PRETTIER_FILES := package.json tsconfig.json eslint.config.mjs 'scripts/*.ts' 'tests/editors/**/*.ts' \
	'editors/vscode/**/*.{ts,css,json}' 'grammars/textmate/**/*.json' grammars/tree-sitter-mlir/grammar.js
STYLUA := stylua --config-path editors/neovim/stylua.toml editors/neovim tests/editors

$(NODE_MODULES): package-lock.json
	@scripts/tools.sh node
	npm ci --ignore-scripts --no-audit --no-fund --loglevel=error

lint-editors: $(NODE_MODULES)
	@scripts/tools.sh node nvim stylua lua-language-server
	prettier --check $(PRETTIER_FILES)
	tsc
	eslint --max-warnings 0 editors/vscode/src tests/editors 'scripts/*.ts'
	$(STYLUA) --check
	VIMRUNTIME=$$(nvim --clean --headless -c 'lua io.write(vim.env.VIMRUNTIME)' -c quit) \
		lua-language-server --check editors/neovim --checklevel Hint --logpath .tools/lua-language-server-log

format-editors: $(NODE_MODULES)
	@scripts/tools.sh node stylua
	prettier --write --log-level warn $(PRETTIER_FILES)
	$(STYLUA)

test-grammars: $(NODE_MODULES)
	@scripts/tools.sh node tree-sitter cc
	vscode-tmgrammar-test --config grammars/textmate/test/grammars.json \
		'grammars/textmate/test/*.{mlir,md,ll,spvasm,schedule}'
	grammars/tree-sitter-mlir/test/run.sh

dist: $(SERVER) $(NODE_MODULES)
	@scripts/tools.sh node
	scripts/dist.sh $(SERVER)

test-editors: dist
	@scripts/tools.sh nvim code-server chromium
	tests/editors/neovim/run.sh $(SERVER)
	node --import tsx --test --test-concurrency=1 --test-reporter=spec tests/editors/*.test.ts

screenshots: dist
	@scripts/tools.sh code-server chromium
	tsx tests/editors/screenshots.ts docs/images

rule-settings: $(DEBUG) $(NODE_MODULES)
	tsx scripts/rule-settings.ts $(DEBUG)
	prettier --write --log-level warn editors/vscode/package.json
