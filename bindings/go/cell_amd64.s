#include "go_asm.h"
#include "textflag.h"

TEXT ·addToCounter(SB), NOSPLIT, $0-16
	MOVQ  ·tableOffset(SB), AX
	TESTQ AX, AX
	JEQ   slowly
	LONG  $0x008b4864        // MOVQ FS:(AX), AX, which gives the table
	MOVQ  s+0(FP), BX
	MOVQ  series_id(BX), BX
	MOVL  BX, CX
	CMPQ  CX, (AX)
	JCC   slowly
	MOVQ  8(AX)(CX*8), AX    // the cell
	TESTQ AX, AX
	JEQ   slowly
	CMPQ  BX, (AX)
	JNE   slowly
	MOVQ  amount+8(FP), CX
	ADDQ  16(AX), CX
	JCS   slowly
	MOVQ  CX, 16(AX)
	RET

slowly:
	JMP ·addSlowly(SB)

// The limits of a cell stay 0 on a processor where this store is not atomic.
TEXT ·commit(SB), NOSPLIT, $0-32
	MOVQ       bucket+8(FP), AX
	MOVQ       count+16(FP), X0
	MOVQ       sum+24(FP), X1
	PUNPCKLQDQ X1, X0
	MOVO       X0, (AX)
	RET
