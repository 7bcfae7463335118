/* What the scope timers do when threads and processes come and go. Both need the lock. */
#pragma once

/* Ends the scopes that the calling thread has open. */
void scopes_end_thread(void);

/* Opens the scopes that a forked child has inherited again, in a tree of its own. */
void scopes_reopen_in_child(void);
