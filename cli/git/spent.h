/* Whether a commit is still a part of the change that it was made for. */
#pragma once

/* Why a commit between `base` and `tip` no longer is, or NULL: it was reverted, or `base` has it
   under another hash. `line` is one of its message that a squash would keep beside its subject. */
const char *commit_why_spent(const char *folder, const char *base, const char *tip,
                             const char *commit, const char *subject, const char *line);
