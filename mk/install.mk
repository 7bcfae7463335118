# make install    to PREFIX (default /usr/local), below DESTDIR; the man pages need scdoc,
#                 and a cross build needs EMULATOR to run the tools that describe themselves
# make uninstall  removes the same files
# make dist       the committed sources, as build/cprof-VERSION.tar.gz
# make deb        a Debian package in build/

.PHONY: install uninstall dist deb has-scdoc

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
DOCDIR ?= $(DATADIR)/doc/cprof

LIBRARIES := cprofio cprofrt

# These go in a folder that `make` has made, and are removed before they are written, so that
# `sudo make install` leaves nothing that the user cannot replace.
MAN_PAGES := $(TOOLS:%=$(BUILD)/gen/%.1)
BASH_COMPLETIONS := $(TOOLS:%=$(BUILD)/gen/%)
ZSH_COMPLETIONS := $(TOOLS:%=$(BUILD)/gen/_%)
PC_FILES := $(LIBRARIES:%=$(BUILD)/gen/%.pc)

$(MAN_PAGES): $(BUILD)/gen/%.1: $(BUILD)/bin/% | has-scdoc
	@rm -f $@ && page=$$($(EMULATOR) $< --describe scdoc) && printf '%s\n' "$$page" | scdoc >$@

$(BASH_COMPLETIONS): $(BUILD)/gen/%: $(BUILD)/bin/%
	@rm -f $@ && $(EMULATOR) $< --describe bash >$@

$(ZSH_COMPLETIONS): $(BUILD)/gen/_%: $(BUILD)/bin/%
	@rm -f $@ && $(EMULATOR) $< --describe zsh >$@

has-scdoc:
	@command -v scdoc >/dev/null || { echo 'missing: scdoc (Debian: scdoc)' >&2; exit 1; }

# Written each time, since they hold the folders of this installation.
.PHONY: $(PC_FILES)
$(PC_FILES): $(BUILD)/gen/%: packaging/%.in | $(BUILD)/gen/profile.pb-c.h
	@rm -f $@ && sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
		-e 's|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@DEP_LIBS@|$(strip $(DEP_LIBS))|' $< >$@

# Applies $(1) to each mode, folder and list of files.
define installed_files
$(call $(1),755,$(BINDIR),$(PROGRAMS))
$(call $(1),644,$(LIBDIR),$(LIBRARIES:%=$(BUILD)/lib/lib%.a) $(LIBRARIES:%=$(BUILD)/lib/lib%.so.0))
$(call $(1),644,$(LIBDIR)/pkgconfig,$(PC_FILES))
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
copy_files = @echo INSTALL '$(DESTDIR)$(2)' && install -D -m $(1) -t '$(DESTDIR)$(2)' $(3)
remove_files = @rm -f $(foreach file,$(notdir $(3)),'$(DESTDIR)$(2)/$(file)')
# The dynamic linker finds the libraries of /usr/local only through its cache.
REFRESH_LOADER = [ -n '$(DESTDIR)' ] || [ "$$(id -u)" != 0 ] || PATH=$$PATH:/sbin ldconfig

install: all $(MAN_PAGES) $(BASH_COMPLETIONS) $(ZSH_COMPLETIONS) $(PC_FILES)
	$(call installed_files,copy_files)
	@for name in $(LIBRARIES); do ln -sf lib$$name.so.0 '$(DESTDIR)$(LIBDIR)'/lib$$name.so; done
	@$(REFRESH_LOADER)

uninstall:
	$(call installed_files,remove_files)
	$(call remove_files,,$(LIBDIR),$(LIBRARIES:%=lib%.so))
	@for folder in '$(INCLUDEDIR)/cprof' '$(DATADIR)/cprof' '$(DOCDIR)'; do \
		[ ! -d '$(DESTDIR)'"$$folder" ] || find '$(DESTDIR)'"$$folder" -type d -empty -delete; \
	done
	@$(REFRESH_LOADER)

dist:
	$(if $(wildcard .git),,$(error make dist packs a git commit, and this is not a git checkout))
	@mkdir -p $(BUILD)
	git archive --prefix=cprof-$(VERSION)/ -o $(BUILD)/cprof-$(VERSION).tar.gz HEAD

deb:
	@scripts/install-packages build package
	@rm -rf $(BUILD)/deb
	@$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	@packaging/make-deb $(BUILD)/deb $(VERSION) $(BUILD)
