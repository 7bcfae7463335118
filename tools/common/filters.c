#include "common/filters.h"

OPTION_SETTER(option_filter)
{
	return filter_add(field, option->constant, argument);
}

#define FILTER(name, argument, kind, help)              \
	{                                                   \
		name, 0, argument, help, option_filter, 0, kind \
	}

const struct option_spec filter_options[] = {
    FILTER("section", "S", FILTER_SECTION,
           "keep only frames in S, which is PATH, PATH:LINE or PATH:FIRST-LAST; the time of the "
           "others goes to the nearest caller that is kept. PATH is a glob for the end of a source "
           "path, or a folder if it ends in /"),
    FILTER("hide-section", "S", FILTER_HIDE_SECTION, "remove frames in S, likewise"),
    FILTER("focus-section", "S", FILTER_FOCUS_SECTION, "keep only samples that have a frame in S"),
    FILTER("ignore-section", "S", FILTER_IGNORE_SECTION, "drop samples that have a frame in S"),
    FILTER("hide-system", NULL, FILTER_HIDE_SYSTEM,
           "remove frames of system libraries, language runtimes and the kernel"),
    FILTER("focus", "REGEX", FILTER_FOCUS,
           "keep only samples with a frame whose function, source file or module matches"),
    FILTER("ignore", "REGEX", FILTER_IGNORE, "drop samples with a frame that matches"),
    FILTER("hide", "REGEX", FILTER_HIDE, "remove frames that match"),
    FILTER("show", "REGEX", FILTER_SHOW, "keep only frames that match"),
    FILTER("show-from", "REGEX", FILTER_SHOW_FROM,
           "start each stack at its outermost match, and drop samples that have none"),
    FILTER("prune-from", "REGEX", FILTER_PRUNE_FROM,
           "end each stack at its innermost function that matches"),
    FILTER("tagfocus", "[KEY=]VALUE", FILTER_TAGFOCUS,
           "keep only samples with such a label: patterns with commas between them, or a range "
           "such as 1kb:64kb"),
    FILTER("tagignore", "[KEY=]VALUE", FILTER_TAGIGNORE, "drop samples with such a label"),
    FILTER("process", "X", FILTER_PROCESS, "keep only the process with this id or name"),
    FILTER("thread", "X", FILTER_THREAD, "keep only the thread with this id or name"),
    FILTER("time", "FROM..TO", FILTER_TIME,
           "keep only these seconds from the start of a recording; either end may be left out"),
    FILTER("fold-recursion", NULL, FILTER_FOLD_RECURSION,
           "make one frame of each run of frames of one function"),
    {0},
};
