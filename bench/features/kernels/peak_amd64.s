#include "textflag.h"

// Twelve independent sums keep every multiplier busy.
#define TWELVE(op, a, b, c, d, e, f, g, h, i, j, k, l, x) \
	op x, x, a; op x, x, b; op x, x, c; op x, x, d; op x, x, e; op x, x, f; \
	op x, x, g; op x, x, h; op x, x, i; op x, x, j; op x, x, k; op x, x, l
#define WIDE(op) TWELVE(op, Z0, Z1, Z2, Z3, Z4, Z5, Z6, Z7, Z8, Z9, Z10, Z11, Z12)
#define NARROW(op) TWELVE(op, Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7, Y8, Y9, Y10, Y11, Y12)
#define REPEAT(body) MOVQ rounds+0(FP), AX; VZEROALL; again: body; DECQ AX; JNZ again; VZEROUPPER; RET

TEXT ·floats16(SB), NOSPLIT, $0-8
	REPEAT(WIDE(VFMADD231PS))

TEXT ·integers32(SB), NOSPLIT, $0-8
	REPEAT(WIDE(VPDPWSSD))

TEXT ·floats8(SB), NOSPLIT, $0-8
	REPEAT(NARROW(VFMADD231PS))

TEXT ·integers16(SB), NOSPLIT, $0-8
	REPEAT(NARROW(VPMADDWD))
