/* Bounds the number of segments that crashes leave in the folder. */
#pragma once

/* A starting process that finds more dead segments than this keeps the newest half. */
enum { DEAD_SEGMENT_LIMIT = 64 };

/* It does not call malloc. */
void segments_prune(int folder);
