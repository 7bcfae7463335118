#include "record/perf/ledger.h"

struct account {
	struct thread_id id;
	/* The time it ran, less what has been charged. When the kernel switches between related threads
	 * it hands the running timer over, so this wanders to both sides of zero. */
	int64_t owed;
	uint64_t cpus; /* a bit for each that it has run on, where it may have a period under way */
};

static uint64_t key_of(struct thread_id id)
{
	return map_pair(id.pid, id.tid);
}

static struct account *account_of(struct ledger *ledger, struct thread_id id)
{
	uint64_t *entry = map_put(&ledger->index, key_of(id));
	if (!entry || (!*entry && !vec_push(&ledger->accounts, (struct account){id})))
		return NULL;
	if (!*entry)
		*entry = ledger->accounts.len;
	return &ledger->accounts.items[*entry - 1];
}

static void book(struct ledger *ledger, struct account *account, int64_t ns)
{
	account->owed += ns;
	ledger->owed += ns;
}

static struct cprof_error *charge(struct ledger *ledger, struct thread_id id, int64_t time,
                                  int64_t samples, int64_t ns, const char *frame)
{
	ledger->charged += ns;
	return tracker_charge(ledger->tracker,
	                      &(struct trace_sample){id, time, (int64_t[]){samples, ns}}, frame);
}

struct cprof_error *ledger_charge_kernel(struct ledger *ledger, struct thread_id id, int64_t time,
                                         int64_t ticks)
{
	if (ticks <= 0)
		return NULL;
	struct process_health *health = tracker_health(ledger->tracker, id.pid);
	TRY_ALLOC(health);
	health->samples += ticks;
	return charge(ledger, id, time, ticks, ticks * ledger->period, FRAME_KERNEL);
}

/* The most that the periods under way can hold. */
static int64_t under_way(const struct ledger *ledger, const struct account *account)
{
	return __builtin_popcountll(account->cpus) * ledger->period;
}

/* What one thread owes may have been sampled in another, so the sum over all is a limit too. */
static int64_t due(const struct ledger *ledger, const struct account *account)
{
	return MIN(account->owed, ledger->owed);
}

/* Writes off the whole periods that are due beyond the allowance. Where the kernel drops no ticks
 * they are time that the hypervisor took, or the end of the recording charges them. */
static struct cprof_error *settle(struct ledger *ledger, struct account *account, int64_t time,
                                  int64_t allowance)
{
	int64_t ticks = (due(ledger, account) - allowance) / ledger->period;
	if (ticks <= 0)
		return NULL;
	book(ledger, account, -ticks * ledger->period);
	return ledger->user_only ? ledger_charge_kernel(ledger, account->id, time, ticks) : NULL;
}

static struct cprof_error *close_account(struct ledger *ledger, struct account *account,
                                         int64_t time)
{
	TRY(settle(ledger, account, time, under_way(ledger, account) / (ledger->user_only ? 2 : 1)));
	int64_t rest = due(ledger, account);
	if (rest <= 0)
		return NULL;
	book(ledger, account, -rest);
	ledger->charged += rest;
	/* No tick comes in a thread's first period, so it is the start that samples fall short of. */
	return tracker_charge_again(ledger->tracker,
	                            &(struct trace_sample){account->id, time, (int64_t[]){0, rest}},
	                            FIRST_STACK);
}

/* Moves the last account into this one's place. */
static void remove_account(struct ledger *ledger, struct account *account)
{
	struct thread_id id = account->id;
	*account = ledger->accounts.items[--ledger->accounts.len];
	*map_get(&ledger->index, key_of(account->id)) = account - ledger->accounts.items + 1;
	map_remove(&ledger->index, key_of(id));
}

static struct cpu_run *cpu_of(struct ledger *ledger, const struct perf_record *record)
{
	return record->source < ledger->cpus.len || vec_resize(&ledger->cpus, record->source + 1)
	           ? &ledger->cpus.items[record->source]
	           : NULL;
}

/* Every record is written while the thread that it names is on the CPU. */
struct cprof_error *ledger_follow(struct ledger *ledger, const struct perf_record *record,
                                  int64_t time)
{
	struct cpu_run *cpu = cpu_of(ledger, record);
	struct account *account = cpu ? account_of(ledger, record->id) : NULL;
	TRY_ALLOC(account);
	account->cpus |= UINT64_C(1) << record->source % 64;
	if (cpu->id.tid == record->id.tid)
		book(ledger, account, time - cpu->since);
	bool leaves = record->type == PERF_RECORD_EXIT || (record->type == PERF_RECORD_SWITCH &&
	                                                   record->misc & PERF_RECORD_MISC_SWITCH_OUT);
	*cpu = (struct cpu_run){leaves ? (struct thread_id){0} : record->id, time};

	if (record->type == PERF_RECORD_SAMPLE) {
		book(ledger, account, -ledger->period);
		ledger->charged += ledger->period;
	}
	if (record->type != PERF_RECORD_EXIT)
		return settle(ledger, account, time, under_way(ledger, account));
	TRY(close_account(ledger, account, time));
	remove_account(ledger, account);
	return NULL;
}

struct cprof_error *ledger_lose(struct ledger *ledger, const struct perf_record *record,
                                int64_t time, int64_t *count)
{
	struct cpu_run *cpu = cpu_of(ledger, record);
	TRY_ALLOC(cpu);
	int64_t ticks = (time - cpu->since) / ledger->period + 1;
	*count = MIN(*count, ticks);
	*cpu = (struct cpu_run){.since = time};
	return *count > 0
	           ? charge(ledger, record->id, time, 0, *count * ledger->period, FRAME_UNSAMPLED)
	           : NULL;
}

struct cprof_error *ledger_close(struct ledger *ledger, int64_t time)
{
	vec_each (account, &ledger->accounts)
		TRY(close_account(ledger, account, time));
	return NULL;
}

void ledger_deinit(struct ledger *ledger)
{
	vec_free(&ledger->cpus);
	vec_free(&ledger->accounts);
	map_deinit(&ledger->index);
}
