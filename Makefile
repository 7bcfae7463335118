# make            the tools in build/bin and the libraries in build/lib
# make demo       installs what is missing, builds, and profiles an example
# make test       installs what is missing, builds, and runs the tests
# make lint       formatting and static checks; `make format` mends the formatting
# The files in mk/ add the other targets, each with a note on top. See also docs/building.md.

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
MAKEFLAGS += --no-builtin-rules --no-print-directory
# A -j on the command line wins over this by itself, but one in the environment would not.
ifeq ($(MAKELEVEL)$(filter -j%,$(shell printenv MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

.PHONY: all clean
.DELETE_ON_ERROR:
all:

ifneq ($(words $(BUILD)),1)
$(error BUILD must name one folder, with no space in its path)
endif

# These remove the build folder or run another make in it, so beside other goals they take turns.
ifneq ($(and $(word 2,$(MAKECMDGOALS)),$(filter clean demo test% deb bench,$(MAKECMDGOALS))),)
.NOTPARALLEL:
endif

# The recorder reads x86-64 registers and machine code. The rest is for any machine.
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))
HAS_RECORDER := $(filter x86_64,$(MACHINE))
LEFT_OUT := $(if $(HAS_RECORDER),,libcprofio/record/% cprof-record)

# Flags that the code needs, kept apart from the user's CFLAGS, CPPFLAGS and LDFLAGS.
MODULES := libprotobuf-c libzstd libdeflate zlib libelf libpcre2-8 yajl libutf8proc
DWARF_CFLAGS ?= $(shell $(PKG_CONFIG) --cflags libdwarf 2>/dev/null || echo -I/usr/include/libdwarf)
DWARF_LIBS ?= $(shell $(PKG_CONFIG) --libs libdwarf 2>/dev/null || echo -ldwarf)
DEP_CFLAGS := $(shell $(PKG_CONFIG) --cflags $(MODULES) 2>/dev/null) $(DWARF_CFLAGS)
DEP_LIBS := $(shell $(PKG_CONFIG) --libs $(MODULES) 2>/dev/null) $(DWARF_LIBS) -liberty -lm -pthread
RECORDER_LIBS := $(if $(HAS_RECORDER),-lZydis)
PROJECT_CFLAGS = -std=gnu11 -D_GNU_SOURCE -DCPROF_VERSION='"$(VERSION)"' -pthread \
	-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-psabi $(WERROR) \
	-Ilibcprofio -Ilibcprofio/include -Itools -isystem $(BUILD)/gen $(DEP_CFLAGS:-I%=-isystem %)
COMPILE = $(CC) $(PROJECT_CFLAGS) -fPIC -fvisibility=hidden $(SANITIZE) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(SANITIZE) $(CFLAGS) -Wl,--as-needed $(LDFLAGS)

sources = $(filter-out $(LEFT_OUT),$(sort $(shell find $(1) -name '*.c')))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

IO_OBJECTS := $(call objects,$(filter-out libcprofio/runtime/%,$(call sources,libcprofio))) \
	$(BUILD)/obj/profile.pb-c.o
# Tools and tests link these archives, which also have the symbols that are not public.
INTERNAL_LIBS := $(BUILD)/obj/libtools.a $(BUILD)/obj/libinternal.a
TOOLS := $(filter-out $(LEFT_OUT),$(notdir $(wildcard tools/cprof-*)))
PROGRAMS := $(TOOLS:%=$(BUILD)/bin/%)

all: $(PROGRAMS)
	$(if $(HAS_RECORDER),,@echo 'cprof-record is left out: it needs x86-64, and this is $(MACHINE).')

$(BUILD)/checked: scripts/packages.txt
	@CC='$(CC) $(DEP_CFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' \
		UNNEEDED=$(if $(HAS_RECORDER),,libzydis-dev) scripts/check-dependencies $(CPPFLAGS) $(CFLAGS)
	@$(PKG_CONFIG) --print-errors --exists $(MODULES)
	@mkdir -p $(@D) && touch $@

$(BUILD)/gen/%.pb-c.c $(BUILD)/gen/%.pb-c.h: formats/%.proto | $(BUILD)/checked
	@mkdir -p $(@D)
	@echo GEN $< && protoc-c --proto_path=formats --c_out=$(@D) $<

$(BUILD)/obj/profile.pb-c.o: $(BUILD)/gen/profile.pb-c.c
	@mkdir -p $(@D)
	@echo CC $< && $(COMPILE) -c -o $@ $<

# The generated header counts as a system header, which the compiler leaves out of its list.
$(BUILD)/obj/%.o: %.c $(BUILD)/gen/profile.pb-c.h
	@mkdir -p $(@D)
	@echo CC $< && $(COMPILE) -c -o $@ $<

$(BUILD)/obj/libinternal.a: $(IO_OBJECTS)
$(BUILD)/obj/libtools.a: $(call objects,$(call sources,tools/common))
$(INTERNAL_LIBS):
	@rm -f $@ && $(AR) rcsT $@ $^

# Named, so that make does not take them for intermediate files and remove them.
$(call objects,$(call sources,tools tests/fuzz)) $(BUILD)/gen/profile.pb-c.h:

.SECONDEXPANSION:
$(BUILD)/bin/%: $$(call objects,$$(call sources,tools/$$*)) $(INTERNAL_LIBS)
	@mkdir -p $(@D)
	@echo LD $@ && $(LINK) -o $@ $^ $(RECORDER_LIBS) $(DEP_LIBS) $(LDLIBS)

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard mk/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
