/* Keeps what commands printed, and users' names, from acting as commands in a CI system's log. */
#pragma once

#include "base/buffer.h"

/* For text whose control characters are spelled out already. A line that GitHub Actions, Buildkite
   or Travis would obey gets "| " before it. The `##[`, `##vso[` and `##teamcity[` of GitHub, Azure
   and TeamCity act anywhere in a line, and get a space after the hashes. */
void ci_log_defuse(struct buffer *text);
