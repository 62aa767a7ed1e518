//go:build cgo && linux && !android && (amd64 || arm64)
#include "lib/probes/stage/stage_timer.c"
