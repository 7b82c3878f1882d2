#include <hdf5.h>
#include <stdint.h>

enum { MAX_RANK = 32, MAX_FILTERS = 8 };
enum { KIND_OTHER, KIND_SIGNED, KIND_UNSIGNED, KIND_FLOAT, KIND_COMPLEX };

typedef struct {
	int rank;
	hsize_t dims[MAX_RANK], chunk[MAX_RANK]; // chunk is zero unless the layout is chunked
	int kind, size;
	int plain;      // the stored bytes are samples of the memory type
	int elsewhere;  // external storage or a virtual data set
	int filter_count, filters[MAX_FILTERS];
	int missing_filter; // one that is needed and not installed, or 0
} description;

// Each returns a negative number on failure, whose cause last_error then gives.
int start(void);
const char *last_error(void);
hid_t open_file(const char *path);
hid_t open_object(hid_t file, const char *name);
void close_id(hid_t id);
// list_objects writes, for each data set and external link, 'D' or 'X', its name and a NUL.
long list_objects(hid_t file, char **names, long max_links);
int describe(hid_t dataset, description *d);
int read_box(hid_t dataset, const description *d, const hsize_t *first, const hsize_t *count, void *out);
int read_numbers(hid_t dataset, double *out);
// chunk_size returns 0 for a chunk that was never written.
long chunk_size(hid_t dataset, const hsize_t *first);
int read_chunk(hid_t dataset, const hsize_t *first, uint32_t *skipped_filters, void *out);
// These return the count of what they read, or 0 if there is no such attribute.
long attribute_numbers(hid_t object, const char *name, double *out, long room);
long attribute_text(hid_t object, const char *name, char *out, long room);
