/* Serves --count and --scopes, for a command that is linked with libcprofrt. */
#include "record/backend.h"

#include "base/buffer.h"
#include "binary/demangle.h"
#include "model/copy.h"
#include "record/counts/harvest.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/shm.h>

#define RUNTIME_SONAME "libcprofrt.so.0"
#define FRAME_LOST "[lost]"

/* Scopes that a dying thread leaves open end when its death is noticed. */
#define SCOPE_WATCH_NS (NS_PER_SECOND / 1000)

struct counts {
	int segment;
	struct shared_header *header;
	struct harvest harvest;
};

static bool serves(const struct record_options *options)
{
	return options->count || options->scopes;
}

static struct cprof_error *set_variable(const char *name, struct buffer *value)
{
	const char *text = buffer_text(value);
	TRY(buffer_error(value));
	TRY_ALLOC(!setenv(name, text, true));
	return NULL;
}

/* Linux lets a segment be attached after its removal, which takes effect when the last user goes.
 */
static struct cprof_error *share_memory(struct counts *counts, const struct record_options *options)
{
	if (options->runtime_megabytes > SHARED_MAX_BYTES >> 20)
		return error_new(CPROF_ERR_USAGE, "--memory can be at most %" PRIu64,
		                 SHARED_MAX_BYTES >> 20);
	size_t size = options->runtime_megabytes << 20 ?: SHARED_DEFAULT_BYTES;
	int id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
	if (id < 0)
		return error_os(errno, "cannot share %zu MiB with the program (see --memory)", size >> 20);
	void *memory = shmat(id, NULL, 0);
	int failure = errno;
	shmctl(id, IPC_RMID, NULL);
	if (memory == (void *)-1)
		return error_os(failure, "cannot map %zu MiB to count in (see --memory)", size >> 20);
	counts->harvest = (struct harvest){memory, size};
	counts->segment = id;
	counts->header = memory;
	*counts->header = SHARED_EMPTY_HEADER;
	counts->header->wants = (options->count ? WANT_COUNTS : 0) |
	                        (options->scopes ? WANT_SCOPES : 0) |
	                        (options->paused ? WANT_PAUSED : 0);
	AUTO_BUFFER struct buffer value = {0};
	buffer_put_i64(&value, id);
	return set_variable(SHARED_VARIABLE, &value);
}

/* Lets a program that was linked without an rpath start, where the runtime is not installed on the
 * dynamic linker's path but lies in the lib folder beside this program's bin folder. */
static struct cprof_error *offer_runtime(void)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	if (!self || dlopen(RUNTIME_SONAME, RTLD_LAZY))
		return NULL;
	*strrchr(self, '/') = '\0';
	AUTO_BUFFER struct buffer library = {0}, path = {0};
	buffer_printf(&library, "%s/../lib/" RUNTIME_SONAME, self);
	if (access(buffer_text(&library), R_OK))
		return buffer_error(&library);
	const char *given = getenv("LD_LIBRARY_PATH") ?: "";
	buffer_printf(&path, "%s%s%s/../lib", given, *given ? ":" : "", self);
	return set_variable("LD_LIBRARY_PATH", &path);
}

static struct cprof_error *prepare(void *state, struct target *target)
{
	struct counts *counts = state;
	TRY(offer_runtime());
	TRY(share_memory(counts, target->options));
	return harvest_init(&counts->harvest, &target->options->debug_dirs);
}

static struct cprof_error *start(UNUSED void *state, UNUSED struct target *target)
{
	return NULL;
}

static struct cprof_error *collect(void *state, struct target *target, int64_t deadline)
{
	struct counts *counts = state;
	int64_t step = target->options->scopes ? SCOPE_WATCH_NS : NS_PER_SECOND;
	for (int64_t now; (now = target_now(target)) < deadline;) {
		bool runs = target_sleep(target, MIN(now + step, deadline));
		TRY(harvest_watch(&counts->harvest));
		if (!runs)
			break;
	}
	return NULL;
}

/* What found no room goes to a frame of its own, so that totals stay true. */
static struct cprof_error *add_losses(struct counts *counts, struct target *target)
{
	static const struct {
		enum measure measure;
		const char *what;
	} losses[LOSSES] = {
	    [LOST_ENTRIES] = {MEASURE_ENTRIES, "function entries"},
	    [LOST_BLOCKS] = {MEASURE_EXECUTIONS, "executions of blocks"},
	    [LOST_SCOPES] = {MEASURE_ENTRIES, "scope entries"},
	};
	struct harvest *harvest = &counts->harvest;
	for (int loss = 0; loss < LOSSES; loss++) {
		int64_t count = (int64_t)LOAD(counts->header->lost[loss]);
		if (count <= 0 || !(loss == LOST_SCOPES ? target->options->scopes : target->options->count))
			continue;
		profile_warn(target->profile,
		             "the %zu MiB for counting filled up, so %" PRId64
		             " %s are shown as " FRAME_LOST "; raise --memory",
		             harvest->size >> 20, count, losses[loss].what);
		struct function lost = {profile_add_text(harvest->profile, FRAME_LOST)};
		struct sample sample = {
		    harvest_lone_stack(harvest, profile_add_frame(harvest->profile, lost, 0))};
		TRY(harvest_add(harvest, sample, losses[loss].measure, count));
	}
	return NULL;
}

static void warn_of_faults(const struct counts *counts, struct cprof_profile *profile)
{
	uint64_t unmatched = LOAD(counts->header->unmatched_ends);
	if (unmatched)
		profile_warn(profile,
		             "unmatched cprof_scope_end: %" PRIu64
		             " had no cprof_scope_begin, and changed nothing",
		             unmatched);
	if (counts->harvest.damaged_cells)
		profile_warn(
		    profile,
		    "the program overwrote the memory that it counts in; %zu damaged entries are left out",
		    counts->harvest.damaged_cells);
	if (LOAD(counts->header->seen) & SEEN_OTHER_VERSION)
		profile_warn(profile,
		             "a process was left out, because its libcprofrt is of another version");
}

/* Such as a daemon. The recorder is attached too. */
static void warn_of_survivors(const struct counts *counts, struct target *target)
{
	struct shmid_ds status;
	if (target->ended && !shmctl(counts->segment, IPC_STAT, &status) && status.shm_nattch > 1)
		profile_warn(target->profile,
		             "the command left processes running, and what they count from now on is "
		             "missing; make it wait for them");
}

/* An empty result is an error unless the program's own calls, or --paused, account for it. */
static struct cprof_error *explain_nothing(const struct counts *counts, struct target *target)
{
	const struct record_options *options = target->options;
	unsigned seen = LOAD(counts->header->seen);
	const char *remedy =
	    options->count
	        ? "compile with -g and -finstrument-functions (for functions and calls) or "
	          "-fsanitize-coverage=trace-pc (for lines), and link with -lcprofrt "
	          "(with -flto, after -Wl,--no-as-needed)"
	        : "put CPROF_SCOPE(\"name\") from <cprof/runtime.h> in the blocks to time, compile "
	          "without -DCPROF_DISABLE, and link with -lcprofrt";
	if (!(seen & SEEN_RUNTIME))
		return error_new(CPROF_ERR_INCOMPATIBLE, "%s did not load this version of libcprofrt: %s",
		                 options->command[0], remedy);
	if (!(seen & SEEN_COLLECTING))
		profile_warn(
		    target->profile,
		    "nothing was collected: with --paused, the program must call cprof_collect_start");
	else if (seen & SEEN_CONTROL)
		profile_warn(target->profile,
		             "nothing was collected while collection was on; if that is unexpected, %s",
		             remedy);
	else
		return error_new(CPROF_ERR_INCOMPATIBLE, "%s has libcprofrt, but nothing was collected: %s",
		                 options->command[0], remedy);
	return NULL;
}

/* Gives the recording the values that were used, with time, or else the first, as
 * its default, and the samples with only what they refer to. */
static struct cprof_error *deliver(struct harvest *harvest, struct cprof_profile *profile)
{
	struct cprof_profile *from = harvest->profile;
	size_t types[MEASURES], count = 0;
	for (size_t type = 0; type < MEASURES; type++) {
		if (!harvest->used[type])
			continue;
		types[count++] = type;
		struct value_type value = from->types.items[type];
		TRY(profile_add_type(profile, profile_string(from, value.name),
		                     profile_string(from, value.unit)));
		if (count == 1 || type == MEASURE_WALL)
			profile->default_type = vec_last(&profile->types).name;
	}
	TRY(profile_keep_types(from, types, count));
	TRY(demangle_profile(from, DEMANGLE_DEFAULT));
	CLEANUP(copier_deinit) struct copier copier = {0};
	TRY(copier_start(&copier, profile, from));
	for (size_t i = 0; i < from->samples.len; i++)
		TRY(profile_add_sample(profile, copy_sample(&copier, from->samples.items[i]),
		                       profile_values(from, i)));
	return NULL;
}

static struct cprof_error *stop(void *state, struct target *target)
{
	struct counts *counts = state;
	struct harvest *harvest = &counts->harvest;
	warn_of_survivors(counts, target);
	TRY(harvest_watch(harvest));
	if (target->options->scopes)
		TRY(harvest_scopes(harvest));
	if (target->options->count) {
		TRY(harvest_tallies(harvest));
		TRY(harvest_calls(harvest));
		TRY(harvest_lines(harvest));
	}
	TRY(add_losses(counts, target));
	warn_of_faults(counts, target->profile);
	if (!harvest->profile->samples.len) {
		TRY(explain_nothing(counts, target));
		harvest->used[MEASURE_ENTRIES] = true;
		harvest->used[MEASURE_WALL] = target->options->scopes;
	}
	return deliver(harvest, target->profile);
}

static void deinit(void *state)
{
	struct counts *counts = state;
	harvest_deinit(&counts->harvest);
	if (counts->header)
		shmdt(counts->header);
}

const struct backend counts_backend = {
    .name = "runtime",
    .serves = serves,
    .state_size = sizeof(struct counts),
    .prepare = prepare,
    .start = start,
    .collect = collect,
    .stop = stop,
    .deinit = deinit,
};
