# `make install`, `make uninstall` and `make deb`.

PREFIX ?= /usr/local
BINDIR = $(DESTDIR)$(PREFIX)/bin
MANDIR = $(DESTDIR)$(PREFIX)/share/man/man1
BASH_COMPLETION = $(DESTDIR)$(PREFIX)/share/bash-completion/completions/perf
ZSH_COMPLETION = $(DESTDIR)$(PREFIX)/share/zsh/site-functions/_perf
# The tests leave out `all`, to install the binary under test as it is.
BEFORE_INSTALL := all docs

.PHONY: install uninstall deb spare-packaged-perf

install: spare-packaged-perf
	@scripts/packages install build docs
	@$(MAKE) $(SUBMAKE_FLAGS) $(BEFORE_INSTALL)
	install -D -m 755 $(PERF) "$(BINDIR)/perf"
	install -D -m 644 -t "$(MANDIR)" $(MANUAL)
	install -D -m 644 completion/perf.bash "$(BASH_COMPLETION)"
	install -D -m 644 completion/_perf "$(ZSH_COMPLETION)"

uninstall: spare-packaged-perf
	$(RM) "$(BINDIR)/perf" "$(BASH_COMPLETION)" "$(ZSH_COMPLETION)" \
		$(patsubst build/man/%,"$(MANDIR)/%",$(MANUAL))

spare-packaged-perf:
	@if dpkg-query --search "$$(realpath -m "$(BINDIR)")/perf" >/dev/null 2>&1; then \
		echo "$(BINDIR)/perf belongs to a package; choose another PREFIX." >&2; exit 1; fi

DEB_DIR ?= build

deb:
	@scripts/packages install build docs deb
	+@MAKE='$(MAKE)' scripts/deb "$(DEB_DIR)"
