# libcprofio as users link it: only the public symbols, and only the code that those reach.

IO_SONAME := libcprofio.so.0
IO_MAP := libcprofio/api/libcprofio.map
API_OBJECTS := $(call objects,$(call sources,libcprofio/api))

all: $(BUILD)/lib/libcprofio.a $(BUILD)/lib/libcprofio.so

# With -flto, as distributions build, the code must be compiled here for objcopy to see its symbols.
FINISH_LTO := $(if $(filter -flto%,$(CFLAGS)), \
	$(CFLAGS) -Wno-psabi $(if $(findstring clang,$(CC)),,-flinker-output=nolto-rel))

$(BUILD)/obj/cprofio.o: $(API_OBJECTS) $(BUILD)/obj/libinternal.a
	@$(CC) $(FINISH_LTO) -r -nostdlib -o $@ $^
	@$(OBJCOPY) --localize-hidden -w --localize-symbol 'wire__*' $@

$(BUILD)/lib/libcprofio.a: $(BUILD)/obj/cprofio.o
	@mkdir -p $(@D)
	@echo AR $@ && rm -f $@ && $(AR) rcs $@ $<

$(BUILD)/lib/$(IO_SONAME): $(BUILD)/obj/cprofio.o $(IO_MAP)
	@mkdir -p $(@D)
	@echo LD $@ && $(LINK) -shared -Wl,-soname,$(IO_SONAME),--version-script,$(IO_MAP) \
		-o $@ $< $(DEP_LIBS) $(LDLIBS)

$(BUILD)/lib/libcprofio.so: $(BUILD)/lib/$(IO_SONAME)
	@ln -sf $(IO_SONAME) $@
