#include <charls/charls.h>
#include <stdio.h>
#include <string.h>

#include "codec.h"

int decode_jpegls(frame *f, const uint8_t *in, size_t size, uint8_t *out) {
	charls_jpegls_decoder *decoder = charls_jpegls_decoder_create();
	charls_frame_info info;
	charls_interleave_mode interleave;
	int32_t near;
	size_t count = (size_t)f->columns * f->rows * f->samples;
	charls_jpegls_errc code = CHARLS_JPEGLS_ERRC_NOT_ENOUGH_MEMORY;
	int failed = !decoder || (code = charls_jpegls_decoder_set_source_buffer(decoder, in, size)) ||
	             (code = charls_jpegls_decoder_read_header(decoder)) ||
	             (code = charls_jpegls_decoder_get_frame_info(decoder, &info)) ||
	             (code = charls_jpegls_decoder_get_interleave_mode(decoder, &interleave)) ||
	             (code = charls_jpegls_decoder_get_near_lossless(decoder, 0, &near)) ||
	             check_shape(f, info.width, info.height, info.component_count, info.bits_per_sample) ||
	             (code = charls_jpegls_decoder_decode_to_buffer(decoder, out, count * f->sample_bytes, 0));
	charls_jpegls_decoder_destroy(decoder);
	if (code)
		snprintf(f->error, sizeof f->error, "%s", charls_get_error_message(code));
	if (failed)
		return 1;
	f->planar = interleave == CHARLS_INTERLEAVE_MODE_NONE;
	f->lossy = near > 0;
	// Widen in place, from the back, samples that the header makes wider than the stream does.
	int narrow = (f->precision + 7) / 8;
	for (size_t i = count; narrow < f->sample_bytes && i-- > 0;) {
		uint32_t sample = 0;
		memcpy(&sample, out + i * narrow, narrow);
		memcpy(out + i * f->sample_bytes, &sample, f->sample_bytes);
	}
	return 0;
}
