#include <openjpeg.h>
#include <stdio.h>
#include <string.h>

#include "codec.h"

typedef struct {
	const uint8_t *data;
	size_t size, at;
} source;

static OPJ_SIZE_T read_source(void *to, OPJ_SIZE_T count, void *user) {
	source *s = user;
	if (s->at >= s->size)
		return (OPJ_SIZE_T)-1;
	if (count > s->size - s->at)
		count = s->size - s->at;
	memcpy(to, s->data + s->at, count);
	s->at += count;
	return count;
}

static OPJ_OFF_T skip_source(OPJ_OFF_T count, void *user) {
	((source *)user)->at += count;
	return count;
}

static OPJ_BOOL seek_source(OPJ_OFF_T at, void *user) {
	((source *)user)->at = at;
	return OPJ_TRUE;
}

static void note_error(const char *message, void *user) {
	frame *f = user;
	if (!f->error[0])
		snprintf(f->error, sizeof f->error, "%s", message);
}

static int shape_differs(frame *f, opj_image_t *image) {
	for (unsigned c = 0; c < image->numcomps; c++)
		if (check_shape(f, image->comps[c].w, image->comps[c].h, image->numcomps, image->comps[c].prec))
			return 1;
	return image->numcomps == 0;
}

// inspect notes a colour transform, which the decoder undoes, and the irreversible wavelet.
static void inspect(frame *f, opj_codec_t *codec) {
	opj_codestream_info_v2_t *info = opj_get_cstr_info(codec);
	if (!info)
		return;
	f->colour = info->m_default_tile_info.mct ? COLOUR_RGB : COLOUR_UNSAID;
	f->lossy = info->m_default_tile_info.tccp_info && info->m_default_tile_info.tccp_info->qmfbid == 0;
	opj_destroy_cstr_info(&info);
}

int decode_jpeg2000(frame *f, const uint8_t *in, size_t size, uint8_t *out, int threads) {
	// DICOM forbids the JP2 wrapper, which some writers add all the same.
	opj_codec_t *codec = opj_create_decompress(size > 8 && !memcmp(in + 4, "jP  ", 4) ? OPJ_CODEC_JP2 : OPJ_CODEC_J2K);
	opj_stream_t *stream = opj_stream_create(4096, OPJ_TRUE);
	opj_image_t *image = NULL;
	source from = {in, size, 0};
	int ok = codec && stream;
	if (ok) {
		opj_dparameters_t parameters;
		opj_set_default_decoder_parameters(&parameters);
		opj_set_error_handler(codec, note_error, f);
		opj_stream_set_user_data(stream, &from, NULL);
		opj_stream_set_user_data_length(stream, size);
		opj_stream_set_read_function(stream, read_source);
		opj_stream_set_skip_function(stream, skip_source);
		opj_stream_set_seek_function(stream, seek_source);
		ok = opj_setup_decoder(codec, &parameters);
	}
	if (ok && threads > 1)
		opj_codec_set_threads(codec, threads);
	ok = ok && opj_read_header(stream, codec, &image) && !shape_differs(f, image);
	if (ok)
		inspect(f, codec);
	ok = ok && opj_decode(codec, stream, image) && opj_end_decompress(codec, stream) && !shape_differs(f, image);

	size_t count = (size_t)f->columns * f->rows;
	for (int c = 0; ok && c < f->samples; c++) {
		const OPJ_INT32 *plane = image->comps[c].data;
		if (!(ok = plane != NULL))
			break;
		if (f->sample_bytes == 1)
			for (size_t i = 0; i < count; i++)
				out[i * f->samples + c] = plane[i];
		else if (f->sample_bytes == 2)
			for (size_t i = 0; i < count; i++)
				((uint16_t *)out)[i * f->samples + c] = plane[i];
		else
			for (size_t i = 0; i < count; i++)
				((uint32_t *)out)[i * f->samples + c] = plane[i];
	}
	if (!ok)
		note_error("it cannot be decoded", f);
	opj_image_destroy(image);
	opj_stream_destroy(stream);
	opj_destroy_codec(codec);
	return !ok;
}
