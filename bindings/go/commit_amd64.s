#include "textflag.h"

// The limits of a cell stay 0 on a processor where this store is not atomic.
TEXT ·commit(SB), NOSPLIT, $0-32
	MOVQ       bucket+8(FP), AX
	MOVQ       count+16(FP), X0
	MOVQ       sum+24(FP), X1
	PUNPCKLQDQ X1, X0
	MOVO       X0, (AX)
	RET
