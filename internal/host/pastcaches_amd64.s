#include "textflag.h"

// func storeLines(dst, src *byte, lines int)
//
// MOVNTO is Intel's MOVNTDQ, a store that passes the caches, which every amd64 processor has.
TEXT ·storeLines(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ lines+16(FP), CX

nextLine:
	MOVOU  0(SI), X0
	MOVOU  16(SI), X1
	MOVOU  32(SI), X2
	MOVOU  48(SI), X3
	MOVNTO X0, 0(DI)
	MOVNTO X1, 16(DI)
	MOVNTO X2, 32(DI)
	MOVNTO X3, 48(DI)
	ADDQ   $64, SI
	ADDQ   $64, DI
	DECQ   CX
	JNZ    nextLine

	// Without the fence, a later store that announces these bytes could be seen before them.
	SFENCE
	RET
