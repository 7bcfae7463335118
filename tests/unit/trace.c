#include "support/check.h"
#include "support/shell.h"
#include "trace/state.h"

Test(trace, a_space_holds_the_last_mapping_of_each_address)
{
	enum { SIZE = 64 };
	uint64_t seed = 1, owners[SIZE] = {0};
	struct space space = {0};
	for (uint64_t number = 1; number < 500; number++) {
		struct region region = {.start = random_below(&seed, SIZE), .inode = number};
		region.limit = region.start + 1 + random_below(&seed, MIN(SIZE - region.start, 12));
		cr_assert(space_insert(&space, &region));
		for (uint64_t address = 0; address < SIZE; address++) {
			if (address >= region.start && address < region.limit)
				owners[address] = number;
			const struct region *found = space_find(&space, address);
			cr_assert_eq(found ? found->inode : 0, owners[address]);
		}
	}
	vec_free(&space.regions);
}

static struct cprof_profile *profile;
static struct tracker *tracker;

static void set_up(void)
{
	profile = profile_create();
	assert_ok(tracker_create(profile, &(struct tracker_options){0}, &tracker));
	assert_ok(tracker_exec(tracker, 1, SPAN("shell")));
	assert_ok(tracker_set_maps(tracker, (struct thread_id){1, 1},
	                           SPAN("1000-2000 r-xp 00000000 00:00 5    /no/a b\n"
	                                "2000-3000 rw-p 00001000 00:00 5    /no/a b\n")));
}

static void tear_down(void)
{
	tracker_destroy(tracker);
	profile_destroy(profile);
}

static const char *label_of(struct thread_id id, const char *key)
{
	profile_clear_samples(profile);
	assert_ok(tracker_add_chain(tracker, &(struct trace_sample){id, NO_TIME}, NULL, 0, true));
	struct labels labels = profile_labels(profile, profile->samples.items->labels);
	return profile_text(profile, labels_find(labels, profile_find_text(profile, key))->text);
}

Test(trace, names_follow_fork_rename_and_exec, .init = set_up, .fini = tear_down)
{
	const struct thread_id parent = {1, 1}, child = {2, 2}, worker = {2, 3};
	assert_ok(tracker_fork(tracker, parent, child));
	assert_ok(tracker_fork(tracker, child, worker));
	cr_expect_str_eq(label_of(worker, LABEL_THREAD), "shell");
	assert_ok(tracker_rename(tracker, worker, SPAN("worker")));
	assert_ok(tracker_rename(tracker, child, SPAN("daemon")));
	cr_expect_str_eq(label_of(worker, LABEL_THREAD), "worker");
	cr_expect_str_eq(label_of(worker, LABEL_COMM), "daemon");
	cr_expect(tracker_is_mapped(tracker, 2, 0x1000) && !tracker_is_mapped(tracker, 2, 0x2000));

	assert_ok(tracker_exec(tracker, 2, SPAN("other")));
	cr_expect_str_eq(label_of(child, LABEL_COMM), "other");
	cr_expect(!tracker_is_mapped(tracker, 2, 0x1000) && tracker_is_mapped(tracker, 1, 0x1000));
	cr_assert_eq(profile->processes.len, 2);
	cr_expect_str_eq(profile_text(profile, profile->processes.items[1].comm), "other");
}

Test(trace, tasks_that_have_gone_are_released, .init = set_up, .fini = tear_down)
{
	/* A process outlives its first thread. */
	const struct thread_id survivor = {1, 2};
	assert_ok(tracker_fork(tracker, (struct thread_id){1, 1}, survivor));
	tracker_exit(tracker, (struct thread_id){1, 1});
	for (pid_t pid = 10; pid < 20000; pid += 2) {
		struct thread_id child = {pid, pid};
		assert_ok(tracker_fork(tracker, survivor, child));
		/* The thread that calls exec is never seen to exit. */
		assert_ok(tracker_fork(tracker, child, (struct thread_id){pid, pid + 1}));
		assert_ok(tracker_exec(tracker, pid, SPAN("job")));
		tracker_exit(tracker, child);
		cr_assert_lt(tracker->threads.entries.len, 1000);
	}
	cr_expect(tracker_is_mapped(tracker, 1, 0x1000));
}

Test(trace, the_main_program_is_the_first_mapping_even_if_its_exec_was_sampled)
{
	profile = profile_create();
	assert_ok(tracker_create(profile, &(struct tracker_options){0}, &tracker));
	struct trace_sample in_exec = {{1, 1}, NO_TIME, .in_kernel = true};
	assert_ok(tracker_add_chain(tracker, &in_exec, NULL, 0, true));
	assert_ok(tracker_map(tracker, 1, &(struct code_range){0x1000, 0x2000, 0, "/no/main"}));
	assert_ok(tracker_add_chain(tracker, &in_exec, &(uint64_t){0x1000}, 1, true));
	cr_assert_eq(profile->mappings.len, 3);
	cr_expect_str_eq(profile_text(profile, profile_mapping(profile, 1)->file), "/no/main");
	tear_down();
}

Test(trace, kernel_names_allow_for_a_kernel_that_has_moved, .init = set_up, .fini = tear_down)
{
	write_file("kallsyms", SPAN("0000 A per_cpu\n5000 T _text\n5100 t first\n5200 T second\n5200 D "
	                            "mark\n5300 D data\n9000 t in_module\t[ext4]\n"));
	assert_ok(tracker_map(tracker, KERNEL_PID,
	                      &(struct code_range){0x1000, 0x2000, 0x1000, KERNEL_IMAGE "_text"}));
	assert_ok(tracker_map(tracker, KERNEL_PID, &(struct code_range){0x5000, 0x6000, 0, "[ext4]"}));
	static const struct {
		uint64_t address;
		const char *name;
	} cases[] = {
	    {0x1200, "second"}, {0x11ff, "first"}, {0x1100, "first"}, {0x1300, ""}, {0x5010, ""}};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		code_location(tracker, &tracker->kernel, cases[i].address);
	assert_ok(kernel_names_look_up(&tracker->kernel_names, "kallsyms"));
	kernel_names_apply(&tracker->kernel_names, profile);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct location *location =
		    profile_location(profile, code_location(tracker, &tracker->kernel, cases[i].address));
		uint32_t function = location->line_count ? location->lines->function : 0;
		cr_expect_str_eq(profile_text(profile, profile_function(profile, function)->name),
		                 cases[i].name);
	}
}
