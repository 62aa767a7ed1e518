//go:build cgo && linux && !android && (amd64 || arm64)
#include "lib/instruments/signed_gauge.c"
