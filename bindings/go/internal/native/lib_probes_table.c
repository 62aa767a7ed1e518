//go:build cgo && linux && !android && (amd64 || arm64)
#include "lib/probes/table.c"
