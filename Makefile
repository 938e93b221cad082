# Each target sets up what it needs inside this folder. ARGS goes to the command: make serve ARGS="--port 9000"
PYTHON ?= python3
STACK ?= memhold
ARCHITECTURE ?= arm64

BIN := .venv/bin
SAM := .tools/sam/bin/sam
# More workers than cores, since many tests wait for a server.
PARALLEL ?= -n $(shell expr $$(getconf _NPROCESSORS_ONLN) + 2)
WITHOUT_SDKS := $(addprefix tests/,api/test_requests.py api/test_serve.py api/test_connections.py blocks cli client/test_routes.py \
	conversations/test_items.py entries mcp/test_tools.py mcp/test_transport.py search/test_matching.py \
	stack/test_functions.py stack/test_time.py storage tenancy transfer/test_commands.py)

# The layers' makefiles read ARCHITECTURE, so the libraries that they fetch match the functions that are deployed.
export ARCHITECTURE
export PATH := $(CURDIR)/.tools/bin:$(PATH)
export PIP_DISABLE_PIP_VERSION_CHECK := 1
export SAM_CLI_TELEMETRY := 0

.PHONY: help serve test test-slow test-lowest test-oldest-agents lint format openapi bench build deploy local tools lock

help:
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-20s%s\n", $$1, $$2}' Makefile

serve: .venv/runtime.installed ## Serve Memhold on this machine
	$(BIN)/memhold serve $(ARGS)

test: .venv/dev.installed .tools/ministack/installed ## Run the tests, but for the slow ones
	$(BIN)/python -m pytest $(PARALLEL) -m "not slow" $(ARGS)

test-slow: .venv/dev.installed .tools/ministack/installed $(SAM) ## Run the slow tests: builds, installs and long sweeps
	$(BIN)/python -m pytest $(PARALLEL) -m slow $(ARGS)

test-lowest: .tools/lowest/memhold.installed .tools/ministack/installed ## Test with the lowest versions of the libraries
	.tools/lowest/bin/python -m pytest $(PARALLEL) -m "not slow" -W default --disable-warnings $(WITHOUT_SDKS) $(ARGS)

test-oldest-agents: .tools/oldest-agents/memhold.installed .tools/ministack/installed ## Test with the oldest Agents SDK
	.tools/oldest-agents/bin/python -m pytest tests/conversations/test_agents_sdk.py $(ARGS)

lint: .venv/dev.installed $(SAM) ## Check style, types, layering and the template
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(SAM) validate --lint --region us-east-1

format: .venv/dev.installed ## Format the code
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .

openapi: .venv/dev.installed ## Write docs/openapi.json again, after a route has changed
	$(BIN)/python -c 'from memhold.api.docs import get_openapi_document as get; print(get().body.decode())' \
		| $(BIN)/python -m json.tool --indent 1 > docs/openapi.json

bench: .venv/dev.installed tools ## Run the benchmarks
	$(BIN)/python -m benchmarks $(ARGS)

build: $(SAM) ## Build the functions and their layers (needs python3.13)
	@python3.13 -c '' 2>/dev/null || { echo "The functions run on Python 3.13, so building them needs python3.13 on PATH." >&2; exit 1; }
	@python3.13 -m pip --version >/dev/null 2>&1 || { echo "Building needs pip in python3.13. Try: python3.13 -m ensurepip" >&2; exit 1; }
	$(SAM) build --parameter-overrides Architecture=$(ARCHITECTURE)

deploy: build .venv/runtime.installed ## Build, and deploy to AWS: PARAMETERS="AlarmEmail=..."
	$(SAM) deploy --stack-name $(STACK) --parameter-overrides Architecture=$(ARCHITECTURE) $(PARAMETERS) $(ARGS)
	@echo "For the first admin token, run: $(BIN)/memhold bootstrap --stack $(STACK)"

local: ARCHITECTURE = $(if $(filter x86_64,$(shell uname -m)),x86_64,arm64)
local: build ## Run the built functions under sam local (needs Docker)
	$(SAM) local start-api --parameter-overrides Architecture=$(ARCHITECTURE) $(ARGS)

tools: $(SAM) .tools/ministack/installed ## Install SAM and the DynamoDB emulator

COMPILE := .tools/uv/bin/uv pip compile --quiet --no-header --no-annotate $(ARGS)
ANYWHERE := --universal --python-version 3.11
FOR_PEERS := --universal --python-version 3.12
ON_LAMBDA := --python-platform linux --python-version 3.13

# Everything that Memhold runs on is constrained by dev.txt, so the versions that are tested are those that ship.
lock: .tools/uv/bin/uv ## Pin requirements/*.txt again: ARGS=--upgrade takes newer versions
	$(COMPILE) $(ANYWHERE) pyproject.toml --all-extras requirements/dev.in -o requirements/dev.txt
	$(COMPILE) $(ANYWHERE) pyproject.toml -c requirements/dev.txt -o requirements/runtime.txt
	$(COMPILE) $(ANYWHERE) pyproject.toml requirements/oldest-agents.in -o requirements/oldest-agents.txt
	$(COMPILE) $(ANYWHERE) --resolution lowest-direct pyproject.toml requirements/lowest.in -o requirements/lowest.txt
	$(COMPILE) $(ANYWHERE) --resolution lowest-direct shared/pyproject.toml -o requirements/lowest-client.txt
	$(COMPILE) $(ANYWHERE) requirements/ministack.in -o requirements/ministack.txt
	$(COMPILE) $(ANYWHERE) requirements/sam.in -o requirements/sam.txt
	$(COMPILE) $(FOR_PEERS) requirements/peer-stores.in -o requirements/peer-stores.txt
	$(COMPILE) $(FOR_PEERS) requirements/peer-ogx.in -o requirements/peer-ogx.txt
	$(COMPILE) $(ON_LAMBDA) requirements/lambda.in -c requirements/dev.txt -o requirements/lambda.txt
	$(COMPILE) $(ON_LAMBDA) requirements/lambda-mcp.in -c requirements/dev.txt -o requirements/lambda-mcp.txt \
		$$(sed 's/==.*//; s/^/--no-emit-package=/' requirements/lambda.txt)

.PRECIOUS: %/bin/pip .tools/%/installed

%/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Memhold needs Python 3.11 or newer: make PYTHON=python3.13 ...")'
	$(PYTHON) -m venv $*

.venv/%.installed: requirements/%.txt pyproject.toml | .venv/bin/pip
	$(BIN)/pip install --quiet --no-deps --requirement $< --editable .
	@touch $@

# A tool whose pins clash with Memhold's gets an environment of its own.
.tools/%/installed: requirements/%.txt | .tools/%/bin/pip
	$(@D)/bin/pip install --quiet --no-deps --requirement $<
	@touch $@

.tools/%/memhold.installed: .tools/%/installed pyproject.toml
	$(@D)/bin/pip install --quiet --no-deps --editable .
	@touch $@

$(SAM): .tools/sam/installed
	@touch $@

.tools/uv/bin/uv: | .tools/uv/bin/pip
	$(@D)/pip install --quiet uv
