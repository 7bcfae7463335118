# make install    to PREFIX (default /usr/local), below DESTDIR; the man pages need scdoc
# make uninstall  removes the same files
# make dist       the committed sources, as build/cprof-VERSION.tar.gz
# make deb        a Debian package in build/

.PHONY: install uninstall dist deb

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
DOCDIR ?= $(DATADIR)/doc/cprof

LIBRARIES := cprofio cprofrt
MAN_PAGES := $(TOOLS:%=$(BUILD)/man/%.1)
BASH_COMPLETIONS := $(TOOLS:%=$(BUILD)/bash/%)
ZSH_COMPLETIONS := $(TOOLS:%=$(BUILD)/zsh/_%)

$(BUILD)/man/%.1: $(BUILD)/bin/%
	@command -v scdoc >/dev/null || { echo 'missing: scdoc (Debian: scdoc)' >&2; exit 1; }
	@mkdir -p $(@D) && $< --describe scdoc >$@.scd && scdoc <$@.scd >$@

$(BUILD)/bash/%: $(BUILD)/bin/%
	@mkdir -p $(@D) && $< --describe bash >$@

$(BUILD)/zsh/_%: $(BUILD)/bin/%
	@mkdir -p $(@D) && $< --describe zsh >$@

# Applies $(1) to each mode, folder and list of files.
define installed_files
$(call $(1),755,$(BINDIR),$(PROGRAMS))
$(call $(1),644,$(LIBDIR),$(LIBRARIES:%=$(BUILD)/lib/lib%.a) $(LIBRARIES:%=$(BUILD)/lib/lib%.so.0))
$(call $(1),644,$(LIBDIR)/pkgconfig,$(LIBRARIES:%=$(BUILD)/pkgconfig/%.pc))
$(call $(1),644,$(INCLUDEDIR)/cprof,$(wildcard libcprofio/include/cprof/*.h))
$(call $(1),644,$(DATADIR)/man/man1,$(MAN_PAGES))
$(call $(1),644,$(DATADIR)/bash-completion/completions,$(BASH_COMPLETIONS))
$(call $(1),644,$(DATADIR)/zsh/site-functions,$(ZSH_COMPLETIONS))
$(call $(1),644,$(DATADIR)/cprof,$(wildcard tools/spark/*.py))
$(call $(1),644,$(DOCDIR),README.md CHANGELOG.md LICENSE)
$(call $(1),644,$(DOCDIR)/docs,$(wildcard docs/*.*))
$(call $(1),644,$(DOCDIR)/formats,$(wildcard formats/*))
$(call $(1),644,$(DOCDIR)/examples,$(wildcard examples/*.c))
endef
copy_files = install -D -m $(1) -t '$(DESTDIR)$(2)' $(3)
remove_files = rm -f $(foreach file,$(notdir $(3)),'$(DESTDIR)$(2)/$(file)')

install: all $(MAN_PAGES) $(BASH_COMPLETIONS) $(ZSH_COMPLETIONS)
	@mkdir -p $(BUILD)/pkgconfig && for name in $(LIBRARIES); do \
		rm -f $(BUILD)/pkgconfig/$$name.pc && \
		sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
			-e 's|@VERSION@|$(VERSION)|; s|@DEP_LIBS@|$(strip $(DEP_LIBS))|' \
			packaging/$$name.pc.in >$(BUILD)/pkgconfig/$$name.pc || exit; \
	done
	$(call installed_files,copy_files)
	for name in $(LIBRARIES); do ln -sf lib$$name.so.0 '$(DESTDIR)$(LIBDIR)'/lib$$name.so; done

uninstall:
	$(call installed_files,remove_files)
	$(call remove_files,,$(LIBDIR),$(LIBRARIES:%=lib%.so))
	for folder in '$(INCLUDEDIR)/cprof' '$(DATADIR)/cprof' '$(DOCDIR)'; do \
		[ ! -d '$(DESTDIR)'"$$folder" ] || find '$(DESTDIR)'"$$folder" -type d -empty -delete; \
	done

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=cprof-$(VERSION)/ -o $(BUILD)/cprof-$(VERSION).tar.gz HEAD

deb:
	@scripts/install-packages build package
	rm -rf $(BUILD)/deb
	$(MAKE) -s install DESTDIR=$(abspath $(BUILD))/deb PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	packaging/make-deb $(BUILD)/deb $(VERSION) $(BUILD)
