#define _GNU_SOURCE
#include "binding.h"

#include <dlfcn.h>
#include <lzf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The library is loaded when first needed: it brings some thirty others, whose loading would
// double the time that every voxroom process takes to start.
#if H5_VERS_MINOR == 10
#define LIBRARY "libhdf5_serial.so.103"
#elif H5_VERS_MINOR == 14
#define LIBRARY "libhdf5_serial.so.310"
#else
#define LIBRARY "libhdf5_serial.so"
#endif
static void *library;
#define QUOTE(name) #name
#define LIB(name) ((__typeof__(&name))dlsym(library, QUOTE(name)))
// Constants would otherwise call the library to start it.
#undef H5CHECK
#undef H5OPEN
#define H5CHECK
#define H5OPEN

static char error_text[256];

const char *last_error(void) { return error_text; }

static herr_t note_innermost(unsigned depth, const H5E_error2_t *error, void *unused) {
	if (depth == 0 && error->desc)
		snprintf(error_text, sizeof error_text, "%s", error->desc);
	return 0;
}

static herr_t note_error(hid_t stack, void *unused) { return LIB(H5Ewalk2)(stack, H5E_WALK_UPWARD, note_innermost, NULL); }

// Error handlers are set for each thread, and Go moves calls between threads.
static void enter(void) { LIB(H5Eset_auto2)(H5E_DEFAULT, note_error, NULL); }

// h5py's LZF filter. Its third value is the size of a chunk.
static size_t unpack_lzf(unsigned flags, size_t count, const unsigned values[], size_t packed, size_t *room, void **data) {
	if (!(flags & H5Z_FLAG_REVERSE) || count < 3)
		return 0;
	void *out = LIB(H5allocate_memory)(values[2], 0);
	size_t size = out ? lzf_decompress(*data, packed, out, values[2]) : 0;
	if (size != values[2]) {
		LIB(H5free_memory)(out);
		return 0;
	}
	LIB(H5free_memory)(*data);
	*data = out;
	return *room = size;
}

static herr_t refuse_link(const char *a, const char *b, const char *c, const char *d, unsigned *flags, hid_t access, void *unused) { return -1; }

static hid_t link_access;

int start(void) {
	static const H5Z_class2_t lzf = {H5Z_CLASS_T_VERS, 32000, 0, 1, "lzf", NULL, NULL, unpack_lzf};
	if (!(library = dlopen(LIBRARY, RTLD_LAZY | RTLD_GLOBAL))) {
		snprintf(error_text, sizeof error_text, "%s", dlerror());
		return -1;
	}
	LIB(H5dont_atexit)();
	LIB(H5open)();
	enter();
	link_access = LIB(H5Pcreate)(*LIB(H5P_CLS_DATASET_ACCESS_ID_g));
	return LIB(H5Pset_elink_cb)(link_access, refuse_link, NULL) < 0 ? -1 : LIB(H5Zregister)(&lzf);
}

hid_t open_file(const char *path) {
	enter();
	return LIB(H5Fopen)(path, H5F_ACC_RDONLY, H5P_DEFAULT);
}

hid_t open_object(hid_t file, const char *name) {
	enter();
	return LIB(H5Oopen)(file, name, link_access);
}

void close_id(hid_t id) {
	enter();
	if (id >= 0)
		LIB(H5Idec_ref)(id);
}

typedef struct {
	FILE *names;
	long room;
} listing;

static herr_t list_link(hid_t file, const char *name, const H5L_info_t *link, void *user) {
	listing *l = user;
	if (--l->room < 0)
		return 1;
	if (link->type == H5L_TYPE_EXTERNAL)
		fprintf(l->names, "X/%s%c", name, 0);
	if (link->type != H5L_TYPE_HARD)
		return 0;
	hid_t object = LIB(H5Oopen)(file, name, link_access);
	if (object < 0 || LIB(H5Iget_type)(object) == H5I_DATASET) // one that fails is reported when opened again
		fprintf(l->names, "D/%s%c", name, 0);
	close_id(object);
	return 0;
}

long list_objects(hid_t file, char **names, long max_links) {
	enter();
	size_t size;
	listing l = {open_memstream(names, &size), max_links};
	if (!l.names)
		return -1;
	herr_t status = LIB(H5Lvisit)(file, H5_INDEX_NAME, H5_ITER_INC, list_link, &l);
	fclose(l.names);
	return status < 0 ? -1 : status > 0 ? -2 : (long)size;
}

static hid_t memory_type(const description *d) {
	if (d->kind == KIND_FLOAT)
		return d->size == 4 ? *LIB(H5T_IEEE_F32LE_g) : *LIB(H5T_IEEE_F64LE_g);
	int sign = d->kind == KIND_SIGNED;
	switch (d->size) {
	case 1: return sign ? *LIB(H5T_STD_I8LE_g) : *LIB(H5T_STD_U8LE_g);
	case 2: return sign ? *LIB(H5T_STD_I16LE_g) : *LIB(H5T_STD_U16LE_g);
	case 4: return sign ? *LIB(H5T_STD_I32LE_g) : *LIB(H5T_STD_U32LE_g);
	default: return sign ? *LIB(H5T_STD_I64LE_g) : *LIB(H5T_STD_U64LE_g);
	}
}

static void describe_type(hid_t type, description *d) {
	H5T_class_t class = LIB(H5Tget_class)(type);
	size_t size = LIB(H5Tget_size)(type);
	if (class == H5T_ENUM) { // h5py's booleans
		hid_t base = LIB(H5Tget_super)(type);
		describe_type(base, d);
		close_id(base);
		return;
	}
	if (class == H5T_COMPOUND && LIB(H5Tget_nmembers)(type) == 2 && LIB(H5Tget_member_class)(type, 0) == H5T_FLOAT)
		d->kind = KIND_COMPLEX;
	if (size < 1 || size > 8 || (class != H5T_INTEGER && class != H5T_FLOAT))
		return;
	d->kind = class == H5T_FLOAT ? KIND_FLOAT : LIB(H5Tget_sign)(type) == H5T_SGN_2 ? KIND_SIGNED : KIND_UNSIGNED;
	for (d->size = class == H5T_FLOAT ? 4 : 1; (size_t)d->size < size;)
		d->size *= 2;
	d->plain = LIB(H5Tequal)(type, memory_type(d)) > 0;
}

int describe(hid_t dataset, description *d) {
	enter();
	hid_t creation = LIB(H5Dget_create_plist)(dataset);
	if (creation < 0)
		return -1;
	H5D_layout_t layout = LIB(H5Pget_layout)(creation);
	// Even asking for a virtual data set's size can open other files.
	if ((d->elsewhere = layout == H5D_VIRTUAL || LIB(H5Pget_external_count)(creation) != 0)) {
		close_id(creation);
		return 0;
	}
	hid_t space = LIB(H5Dget_space)(dataset), type = LIB(H5Dget_type)(dataset);
	d->rank = LIB(H5Sget_simple_extent_dims)(space, d->dims, NULL);
	describe_type(type, d);
	if (layout == H5D_CHUNKED)
		LIB(H5Pget_chunk)(creation, MAX_RANK, d->chunk);
	for (int i = 0; i < LIB(H5Pget_nfilters)(creation); i++) {
		size_t no_values = 0;
		int filter = LIB(H5Pget_filter2)(creation, i, NULL, &no_values, NULL, 0, NULL, NULL);
		if (d->filter_count < MAX_FILTERS)
			d->filters[d->filter_count++] = filter;
		if (LIB(H5Zfilter_avail)(filter) <= 0)
			d->missing_filter = filter;
	}
	close_id(creation), close_id(space), close_id(type);
	return type < 0 ? -1 : d->rank;
}

int read_box(hid_t dataset, const description *d, const hsize_t *first, const hsize_t *count, void *out) {
	enter();
	hid_t stored = LIB(H5Dget_space)(dataset), box = LIB(H5Screate_simple)(d->rank, count, NULL);
	herr_t status = LIB(H5Sselect_hyperslab)(stored, H5S_SELECT_SET, first, NULL, count, NULL);
	if (status >= 0)
		status = LIB(H5Dread)(dataset, memory_type(d), box, stored, H5P_DEFAULT, out);
	close_id(stored), close_id(box);
	return status;
}

int read_numbers(hid_t dataset, double *out) {
	enter();
	return LIB(H5Dread)(dataset, *LIB(H5T_NATIVE_DOUBLE_g), H5S_ALL, H5S_ALL, H5P_DEFAULT, out);
}

long chunk_size(hid_t dataset, const hsize_t *first) {
	enter();
	hsize_t size = 0;
	return LIB(H5Dget_chunk_storage_size)(dataset, first, &size) < 0 ? 0 : (long)size;
}

int read_chunk(hid_t dataset, const hsize_t *first, uint32_t *skipped_filters, void *out) {
	enter();
	return LIB(H5Dread_chunk)(dataset, H5P_DEFAULT, first, skipped_filters, out);
}

static hid_t open_attribute(hid_t object, const char *name, long *count) {
	enter();
	hid_t attribute = LIB(H5Aexists)(object, name) > 0 ? LIB(H5Aopen)(object, name, H5P_DEFAULT) : -1;
	hid_t space = attribute < 0 ? -1 : LIB(H5Aget_space)(attribute);
	*count = space < 0 ? 0 : LIB(H5Sget_simple_extent_npoints)(space);
	close_id(space);
	return attribute;
}

long attribute_numbers(hid_t object, const char *name, double *out, long room) {
	long count;
	hid_t attribute = open_attribute(object, name, &count);
	if (count < 1 || count > room || LIB(H5Aread)(attribute, *LIB(H5T_NATIVE_DOUBLE_g), out) < 0)
		count = 0;
	close_id(attribute);
	return count;
}

long attribute_text(hid_t object, const char *name, char *out, long room) {
	long count, length = 0;
	hid_t attribute = open_attribute(object, name, &count);
	hid_t type = count == 1 ? LIB(H5Aget_type)(attribute) : -1;
	if (type >= 0 && LIB(H5Tget_class)(type) == H5T_STRING) {
		char *text = NULL;
		if (LIB(H5Tis_variable_str)(type) <= 0) {
			if (LIB(H5Tget_size)(type) <= (size_t)room && LIB(H5Aread)(attribute, type, out) >= 0)
				length = strnlen(out, LIB(H5Tget_size)(type));
		} else if (LIB(H5Aread)(attribute, type, &text) >= 0 && text) {
			memcpy(out, text, length = strnlen(text, room));
			LIB(H5free_memory)(text);
		}
	}
	close_id(type), close_id(attribute);
	return length;
}
