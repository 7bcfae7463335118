#include "support/shell.h"

#define CPU " \"$CPROF_SOURCE\"/tests/fuzz/inputs/gperftools/example-cpu"
#define HEAP " \"$CPROF_SOURCE\"/tests/fuzz/inputs/gperftools/example-heap"
#define ADDRESSES "cprof-report --collapsed --no-symbolize --addrs"

/* The example has 32-bit big-endian words. */
Test(gperftools, the_trampoline_and_a_repeated_leaf_are_left_out)
{
	expect_output(ADDRESSES CPU, "[app <401100>];[app <401000>] 20000000\n"
	                             "[app <401100>];[app <401004>] 10000000\n");
}

Test(gperftools, a_caller_that_every_sample_has_is_kept)
{
	expect_output("LC_ALL=C sed s/libc.so/libx.so/" CPU " | " ADDRESSES " - | sed -n 2p",
	              "[app <401100>];[libx.so.6 <700f>];[app <401000>] 20000000\n");
}

Test(gperftools, sampled_heaps_are_scaled_as_in_pprof)
{
	/* 1 / (1 - 1/e) is 1.58198. */
	expect_output(ADDRESSES HEAP,
	              "[libc.so.6 <7000>];[app <401000>] 3239\n[unknown <9000>] 1619\n");
	expect_output("sed s,heap_v2/1024,heapprofile," HEAP
	              " | cprof-report --collapsed --no-symbolize --by module --value alloc_objects -",
	              "/lib/libc.so.6;/opt/app 4\n<unknown> 1\n");
}

Test(gperftools, errors_give_the_place)
{
	expect_failure("head -c 50" CPU " | cprof-report -", 1,
	               "byte 40: the CPU profile is cut short");
	expect_failure("sed 's/ 1: 1024/ 0: 1024/'" HEAP " | cprof-report -", 1,
	               "line 3: there are bytes but no objects");
	expect_failure("sed s/0x7001/0xg/" HEAP " | cprof-report -", 1,
	               "line 2: '0xg' is not an address");
	expect_failure("sed s/heap_v2/pile/" HEAP " | cprof-report -", 1, "line 1: unknown kind");
}
