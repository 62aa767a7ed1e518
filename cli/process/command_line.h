/* A command as the user wrote it: whether it needs a shell, its words, and its program. */
#pragma once

#include "util/text.h"

/* Appends the command's words, with their quotes removed. Gives false if the shell would do
   more with it than that; the words are then a rough reading, without the operators. */
bool command_split(const char *command, struct text_list *words);

bool command_needs_shell(const char *command);

/* Appends a space if `out` has text, then `word`, quoted if the shell would change it. */
void command_append_word(struct buffer *out, const char *word);

/* The executable file that a shell in `folder` with that PATH would run for `word`, or NULL.
   Both may be NULL for tare's own. The caller frees the path. */
char *command_find_program(const char *word, const char *folder, const char *search_path,
                           struct error *error);
