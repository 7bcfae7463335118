# The assembler takes the flame graph's script in, so the compiler's list of headers lacks it.

$(call objects,libcprofio/render/flamegraph.c): libcprofio/render/flamegraph.js
