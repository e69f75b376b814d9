PYTHON ?= python3
KERNEL := $(wildcard src/hamwise/kernel/*.pyx src/hamwise/kernel/*.pxi) src/hamwise/kernel/kinds.py

.PHONY: demo test test-quick test-programs test-newest lint benchmark fuzz clean

demo: .venv-demo/installed
	.venv-demo/bin/hamwise classify --spam examples/spam.mbox --ham examples/ham.mbox -- examples/inbox.mbox
	@.venv-demo/bin/hamwise train --db .venv-demo/demo.db --spam examples/spam.mbox --ham examples/ham.mbox >/dev/null
	@printf '\nTo see why, and to correct it, in your browser:\n  %s\n' \
		'.venv-demo/bin/hamwise review --db .venv-demo/demo.db examples/inbox.mbox'

test: .venv/installed
	.venv/bin/pytest -n auto --dist worksteal

test-quick: .venv/installed
	.venv/bin/pytest -n auto --dist worksteal -m 'not outside and not slow'

# These would displace Dovecot or Postfix, so they are only unpacked, with the libraries that nothing else needs.
UNPACKED := cyrus-common cyrus-imapd libical3 libpcre3 libxapian30 sasl2-bin \
	courier-authlib courier-imap libcourier-unicode4 \
	exim4-daemon-heavy opensmtpd opensmtpd-filter-rspamd

# The real programs that cannot simply be installed from Debian. Without them, their tests skip.
test-programs: .venv/installed .venv/debian
	micromamba create --quiet --yes --prefix $(CURDIR)/.venv/valkey --channel conda-forge valkey-server
	ln -sf ../valkey/bin/valkey-server .venv/bin/
	npm install --silent --prefix .venv/haraka Haraka@3.3 haraka-plugin-rspamd@1.6

.venv/debian: | .venv/installed
	rm -rf $@.draft && mkdir -p $@.draft
	cd $@.draft && apt-get download -qq $(UNPACKED) && for deb in *.deb; do dpkg -x $$deb . && rm $$deb || exit; done
	mv $@.draft $@

# The core on the newest Python, where anything deprecated is an error.
test-newest:
	micromamba create --quiet --yes --prefix $(CURDIR)/.venv-newest --channel conda-forge python pip
	.venv-newest/bin/pip install --quiet --disable-pip-version-check '.[milter,redis]' \
		hypothesis icalendar msgforge pytest pytest-timeout pytest-xdist
	PYTHONWARNINGS=error::DeprecationWarning .venv-newest/bin/pytest -W error::DeprecationWarning -n auto \
		tests/cli/test_commands.py tests/engine tests/kernel tests/store tests/mailboxes tests/senders tests/message \
		tests/server --ignore tests/server/test_openapi.py

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/stubtest hamwise.kernel.native
	.venv/bin/lint-imports --no-cache

# make benchmark CORPORA='path/to/corpus ...' [ONLY='speed accuracy ...']
benchmark: .venv/installed
	.venv/bin/python -m compileall -q src
	.venv/bin/python benchmarks/compare.py $(CORPORA) $(if $(ONLY),--only $(ONLY))

fuzz:
	fuzz/run $(SECONDS_EACH)

.venv/installed: pyproject.toml $(KERNEL)
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --disable-pip-version-check --editable '.[test,lint]'
	touch $@

.venv-demo/installed: pyproject.toml $(KERNEL) $(shell find src -name '*.py')
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --disable-pip-version-check .
	touch $@

clean:
	rm -rf .venv .venv-demo .venv-newest build dist src/*.egg-info src/hamwise/kernel/*.so
