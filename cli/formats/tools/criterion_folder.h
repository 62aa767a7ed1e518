/* Reads the raw samples that criterion leaves under target/criterion. */
#pragma once

#include "record/record.h"

bool criterion_detect_folder(const char *path);
bool criterion_read_folder(const char *path, struct record *record, struct error *error);
