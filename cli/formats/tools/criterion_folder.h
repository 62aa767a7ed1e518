/* Reads the raw samples that criterion leaves under target/criterion. */
#ifndef TARE_FORMATS_TOOLS_CRITERION_FOLDER_H
#define TARE_FORMATS_TOOLS_CRITERION_FOLDER_H

#include "record/record.h"

bool criterion_detect_folder(const char *path);
bool criterion_read_folder(const char *path, struct record *record, struct error *error);

#endif
