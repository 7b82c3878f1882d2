#include <stdio.h>

#include "codec.h"

int check_shape(frame *f, long columns, long rows, long samples, int precision) {
	f->precision = precision;
	if (columns == f->columns && rows == f->rows && samples == f->samples && precision >= 1 && precision <= 8 * f->sample_bytes)
		return 0;
	snprintf(f->error, sizeof f->error, "it holds %ld x %ld x %ld samples of %d bits, which is not what the header says",
	         columns, rows, samples, precision);
	return 1;
}
