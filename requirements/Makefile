# `sam build` runs these to make the two layers of libraries. They need no Docker, for either architecture.
ARCHITECTURE ?= arm64
MACHINE := $(if $(filter arm64,$(ARCHITECTURE)),aarch64,x86_64)
SITE = $(ARTIFACTS_DIR)/python

# The runtime is Amazon Linux 2023, which has glibc 2.34.
INSTALL = python3.13 -m pip install --quiet --no-deps --no-compile --only-binary :all: --target "$(SITE)" \
	$(foreach tag,manylinux_2_34 manylinux_2_28 manylinux_2_17 manylinux2014,--platform $(tag)_$(MACHINE))
# Lambda cannot write bytecode, and SAM's zip resets the dates that ordinary .pyc files are checked against.
COMPILE = python3.13 -m compileall -q -j 0 --invalidation-mode unchecked-hash -d /opt/python "$(SITE)"

build-LibrariesLayer:
	$(INSTALL) --requirement lambda.txt
	rm -rf "$(SITE)/bin"
	find "$(SITE)/numpy" -type d -name tests -prune -exec rm -rf {} +
# botocore lists its hundreds of service models each time that it makes a first client.
	find "$(SITE)/botocore/data" -mindepth 1 -maxdepth 1 -type d ! -name dynamodb ! -name bedrock-runtime -exec rm -rf {} +
	$(COMPILE)

build-McpLayer:
	$(INSTALL) --requirement lambda-mcp.txt
	rm -rf "$(SITE)/bin"
	$(COMPILE)
