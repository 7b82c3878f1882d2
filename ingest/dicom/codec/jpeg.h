// The JPEG decoder, included once for each of GDCM's three builds of the IJG library, which
// differ in the width of a sample. The includer names the function in DECODE.
#include <setjmp.h>
#include <string.h>

#include "codec.h"

typedef struct {
	struct jpeg_error_mgr manager;
	jmp_buf escape;
	frame *frame;
} failure;

static void fail(j_common_ptr jpeg) {
	failure *f = (failure *)jpeg->err;
	jpeg->err->format_message(jpeg, f->frame->error);
	longjmp(f->escape, 1);
}

// The library warns of corrupt data and goes on with made-up pixels. Only these leave them true.
static void warn(j_common_ptr jpeg, int level) {
	int code = jpeg->err->msg_code;
	int before_scan = ((j_decompress_ptr)jpeg)->input_scan_number == 0;
	if (level < 0 && code != JWRN_NOT_SEQUENTIAL && code != JWRN_JFIF_MAJOR && !(code == JWRN_EXTRANEOUS_DATA && before_scan))
		fail(jpeg);
}

static void nothing(j_decompress_ptr jpeg) {}

// Some writers leave out the closing marker. If more is missing, meeting this one early is an error.
static boolean run_out(j_decompress_ptr jpeg) {
	jpeg->src->next_input_byte = (const JOCTET *)"\xff\xd9";
	jpeg->src->bytes_in_buffer = 2;
	return TRUE;
}

static void skip(j_decompress_ptr jpeg, long count) {
	if (count <= 0)
		return;
	if ((size_t)count > jpeg->src->bytes_in_buffer)
		ERREXIT(jpeg, JERR_INPUT_EOF);
	jpeg->src->next_input_byte += count;
	jpeg->src->bytes_in_buffer -= count;
}

// colour says what the stream itself shows its components to be.
static int colour(j_decompress_ptr jpeg) {
	jpeg_component_info *c = jpeg->comp_info;
	if (jpeg->num_components != 3)
		return COLOUR_UNSAID;
	if (c[0].component_id == 'R' && c[1].component_id == 'G')
		return COLOUR_RGB;
	if (jpeg->process == JPROC_LOSSLESS)
		return COLOUR_UNSAID;
	if (jpeg->saw_Adobe_marker)
		return jpeg->Adobe_transform ? COLOUR_YBR : COLOUR_RGB;
	return jpeg->saw_JFIF_marker || c[0].h_samp_factor > c[1].h_samp_factor ? COLOUR_YBR : COLOUR_UNSAID;
}

int DECODE(frame *f, const uint8_t *in, size_t size, uint8_t *out) {
	struct jpeg_decompress_struct jpeg = {0};
	failure failed = {.frame = f};
	jpeg.err = jpeg_std_error(&failed.manager);
	failed.manager.error_exit = fail;
	failed.manager.emit_message = warn;
	if (setjmp(failed.escape)) {
		jpeg_destroy_decompress(&jpeg);
		return 1;
	}
	jpeg_create_decompress(&jpeg);
	struct jpeg_source_mgr source = {in, size, nothing, run_out, skip, jpeg_resync_to_restart, nothing};
	jpeg.src = &source;
	jpeg_read_header(&jpeg, TRUE);
	if (check_shape(f, jpeg.image_width, jpeg.image_height, jpeg.num_components, jpeg.data_precision))
		longjmp(failed.escape, 1);
	f->colour = colour(&jpeg);
	f->lossy = jpeg.process != JPROC_LOSSLESS;
	jpeg.jpeg_color_space = jpeg.out_color_space = JCS_UNKNOWN;
	jpeg_start_decompress(&jpeg);

	size_t width = (size_t)f->columns * f->samples;
	JSAMPARRAY line = jpeg.mem->alloc_sarray((j_common_ptr)&jpeg, JPOOL_IMAGE, width, 1);
	for (int row = 0; row < f->rows; row++) {
		uint8_t *to = out + row * width * f->sample_bytes;
		if (sizeof(JSAMPLE) == f->sample_bytes) {
			jpeg_read_scanlines(&jpeg, (JSAMPARRAY)&to, 1);
			continue;
		}
		jpeg_read_scanlines(&jpeg, line, 1);
		memset(to, 0, width * f->sample_bytes);
		for (size_t i = 0; i < width; i++)
			memcpy(to + i * f->sample_bytes, &line[0][i], sizeof(JSAMPLE));
	}
	// More than padding after the last row means that a flipped bit threw the decoder off.
	if (source.bytes_in_buffer > 16 && !jpeg.unread_marker && !jpeg_has_multiple_scans(&jpeg) &&
	    !memmem(source.next_input_byte, 16, "\xff\xd9", 2)) {
		snprintf(f->error, sizeof f->error, "the picture ends before its data does");
		longjmp(failed.escape, 1);
	}
	jpeg_destroy_decompress(&jpeg);
	return 0;
}
