/* What the process was started with. Servers change their directory, clear their workers'
   environment and write a title over their arguments, often before a segment is made.
   So all three are noted when the library is loaded. Nothing here calls malloc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The value of a TARE_ variable, or NULL if it is unset or empty, or the program is
   set-user-ID. An environment that has no such variable left stands for the one at load. */
const char *setting_text(const char *name);

/* Whether that value is "1". */
bool setting_is_on(const char *name);

/* The directory that a relative TARE_DIR starts from. False if it does not fit. */
bool setting_base_directory(char *path, size_t size);

/* $TARE_PROGRAM, else the name that the program was given, or started under. For an interpreter
   that is the name of its script. Never empty. */
const char *setting_program(void);
void setting_name_program(const char *name);
