//go:build cgo && linux && !android && (amd64 || arm64)
#include "lib/instruments/gauge_histogram.c"
