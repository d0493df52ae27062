# Installing, and the packages. pip and npm build theirs from a checkout through `make payload`.

PREFIX ?= /usr/local
STRIP ?= strip
VERSION := $(shell sed -n 's/.*define MVIEW_VERSION "\(.*\)"/\1/p' include/mview.h)
DIST := $(BUILD)/dist
XXHASH_H = $(shell $(CC) $(CPPFLAGS) -Iext -M ext/base/hash.c | grep -o '[^ ]*/xxhash\.h')

# Paths go through the environment, so that the shell takes them as they are.
install uninstall: export PREFIX := $(PREFIX)

.PHONY: install uninstall dist payload

install: all ## Install into PREFIX (/usr/local), under DESTDIR
	@tools/package/install.sh install "$$DESTDIR" "$$PREFIX" $(BUILD) $(VERSION)

uninstall: ## Remove what was installed
	@tools/package/install.sh uninstall "$$DESTDIR" "$$PREFIX"

payload: $(BUILD)/payload/mview.so $(BUILD)/payload/NOTICE

$(BUILD)/payload/mview.so: $(BUILD)/mview.so
	@mkdir -p $(@D)
	$(STRIP) -S $< -o $@

$(BUILD)/payload/NOTICE:
	@mkdir -p $(@D)
	{ echo 'mview contains xxHash, under this licence.'; sed '/\*\//q' $(XXHASH_H); } >$@

$(DIST)/mview.c: tools/package/amalgamate.py $(wildcard ext/*/*.[ch]) include/mview.h
	@mkdir -p $(@D)
	python3 $< $(XXHASH_H) >$@

$(DIST)/mview.h: include/mview.h
	@mkdir -p $(@D)
	cp $< $@

.PHONY: dist-wheel dist-npm

dist-wheel: payload
	rm -f $(DIST)/*.whl
	python3 -B tools/python/backend.py $(BUILD)/payload $(DIST)

# Unlike a checkout, this package has nothing left to build, and runs on one platform.
dist-npm: payload
	@command -v npm >/dev/null || { echo "The npm package needs Node.js 26 and npm." >&2; exit 1; }
	rm -rf $(BUILD)/npm $(DIST)/*.tgz
	mkdir -p $(BUILD)/npm/tools $(BUILD)/npm/build $(DIST)
	cp package.json $(wildcard README.md) $(BUILD)/npm
	cp -R tools/node $(BUILD)/npm/tools
	cp -R $(BUILD)/payload $(BUILD)/npm/build
	cd $(BUILD)/npm && npm pkg delete scripts && \
	  npm pkg set "os[]=$$(node -p process.platform)" "cpu[]=$$(node -p process.arch)" && \
	  npm pack --silent --pack-destination $(abspath $(DIST)) >/dev/null

dist: ## Write the amalgamation, a wheel and an npm package to build/dist
	@$(INSTALL_PACKAGES) $(BUILD_PACKAGES) python3
	@+$(SUBMAKE) $(DIST)/mview.c $(DIST)/mview.h dist-wheel dist-npm
	@ls -d $(DIST)/*

# The checks of the packages are test/package/NAME_check.py.

# Debian's, because it can load extensions and sees Debian's pip and SQLAlchemy.
PACKAGE_PYTHON ?= /usr/bin/python3
NODE_TOOLS := $(BUILD)/node/installed
run_check = @MVIEW_BUILD=$(abspath $(BUILD)) $(1) -B test/package/$(2)_check.py -v $(CHECKS)

.PHONY: test-packages test-datasette

$(NODE_TOOLS):
	@mkdir -p $(@D)
	npm install --prefix $(@D) --ignore-scripts --loglevel error --no-audit --no-fund \
	  better-sqlite3@13 typescript@7 @types/better-sqlite3@9 @types/node@26
	touch $@

test-packages: dist ## Run a job from the prefix, the amalgamation, each package and each git URL
	@$(INSTALL_PACKAGES) sqlite3 tzdata pkgconf git $(CLANG) python3-pip python3-sqlalchemy
	@+$(SUBMAKE) all $(NODE_TOOLS)
	$(call run_check,$(PACKAGE_PYTHON),packages)

$(BUILD)/datasette/bin/python:
	$(call conda_create,$(BUILD)/datasette,'datasette<1' sqlalchemy)

test-datasette: $(BUILD)/datasette/bin/python ## Run the examples for Datasette and SQLAlchemy 2
	@$(INSTALL_PACKAGES) $(BUILD_PACKAGES) python3 sqlite3 tzdata
	@+$(SUBMAKE) dist-wheel
	$(call run_check,$<,datasette)
