#pragma once

/* A thread that asks for short time slices runs sooner after it wakes (Linux 6.12). */
void ask_for_short_slices(void);
