//go:build cgo && linux && !android && (amd64 || arm64)
#include "lib/os/files.c"
