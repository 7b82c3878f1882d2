#include <stddef.h>
#include <stdint.h>

enum { COLOUR_UNSAID, COLOUR_RGB, COLOUR_YBR };

// One compressed frame, and the picture that it must decode to.
typedef struct {
	int columns, rows, samples;
	int sample_bytes; // 1, 2 or 4

	// What the stream turned out to hold.
	int precision, colour, planar, lossy;
	char error[256];
} frame;

// Each returns 0, or else sets f->error. Samples come out little-endian.
int decode_jpeg8(frame *f, const uint8_t *in, size_t size, uint8_t *out);
int decode_jpeg12(frame *f, const uint8_t *in, size_t size, uint8_t *out);
int decode_jpeg16(frame *f, const uint8_t *in, size_t size, uint8_t *out);
int decode_jpegls(frame *f, const uint8_t *in, size_t size, uint8_t *out);
int decode_jpeg2000(frame *f, const uint8_t *in, size_t size, uint8_t *out, int threads);

// Sets f->error, unless the stream's picture is the header's.
int check_shape(frame *f, long columns, long rows, long samples, int precision);
