# `sam build` runs this to make the layer that holds Memhold itself, compiled as the libraries are in requirements/Makefile.
SITE = $(ARTIFACTS_DIR)/python

build-MemholdLayer:
	mkdir -p "$(SITE)"
	cp -R memhold "$(SITE)"
	find "$(SITE)" -name __pycache__ -prune -exec rm -rf {} +
	python3.13 -m compileall -q --invalidation-mode unchecked-hash -d /opt/python "$(SITE)"
