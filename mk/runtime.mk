# libcprofrt, which goes into the profiled program. It takes neither the sanitizers of the tools
# nor any instrumentation from CFLAGS, since its hooks would then call themselves.

RT_SONAME := libcprofrt.so.0
RT_MAP := libcprofio/runtime/libcprofrt.map
RT_OBJECTS := $(call objects,$(call sources,libcprofio/runtime))
RT_UNWANTED := -fsanitize% -finstrument-functions% -flto% --coverage -fprofile-% -pg
RT_CFLAGS = $(filter-out $(RT_UNWANTED),$(CFLAGS))

all: $(BUILD)/lib/libcprofrt.a $(BUILD)/lib/libcprofrt.so

$(RT_OBJECTS): $(BUILD)/obj/%.o: %.c | $(BUILD)/checked
	@mkdir -p $(@D)
	@echo CC $< && $(CC) $(PROJECT_CFLAGS) -fPIC -fno-plt -fvisibility=hidden $(CPPFLAGS) \
		$(RT_CFLAGS) -MMD -MP -c -o $@ $<

# One object, so that a program gets all of the runtime or none, and none of its private names.
$(BUILD)/obj/cprofrt.o: $(filter-out %/glibc_version.o,$(RT_OBJECTS))
	@$(CC) -r -nostdlib -o $@ $^ && $(OBJCOPY) --localize-hidden $@

$(BUILD)/lib/libcprofrt.a: $(BUILD)/obj/cprofrt.o
	@mkdir -p $(@D)
	@echo AR $@ && rm -f $@ && $(AR) rcs $@ $<

# Never unloaded, so that its state outlasts a plugin that brought it in. Bound at once, so that no
# hook has to enter the dynamic linker.
$(BUILD)/lib/$(RT_SONAME): $(RT_OBJECTS) $(RT_MAP)
	@mkdir -p $(@D)
	@echo LD $@ && $(CC) $(RT_CFLAGS) $(filter-out $(RT_UNWANTED),$(LDFLAGS)) -shared \
		-Wl,-soname,$(RT_SONAME),--version-script,$(RT_MAP),-z,nodelete,-z,now,-z,defs \
		-Wl,-Bsymbolic-functions -o $@ $(RT_OBJECTS)

$(BUILD)/lib/libcprofrt.so: $(BUILD)/lib/$(RT_SONAME)
	@ln -sf $(RT_SONAME) $@
