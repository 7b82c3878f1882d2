package synth

/*
#cgo pkg-config: hdf5-serial
#include <hdf5.h>
#include <string.h>

static hid_t type_named(const char *name) {
	const struct { const char *name; hid_t type; } types[] = {
		{"uint8", H5T_STD_U8LE}, {"int8", H5T_STD_I8LE}, {"uint16", H5T_STD_U16LE}, {"int16", H5T_STD_I16LE},
		{"uint32", H5T_STD_U32LE}, {"int32", H5T_STD_I32LE}, {"float32", H5T_IEEE_F32LE}, {"float64", H5T_IEEE_F64LE},
	};
	for (int i = 0; i < 8; i++)
		if (!strcmp(name, types[i].name))
			return types[i].type;
	return H5T_STD_I64LE;
}

static hid_t new_file(const char *path) { return H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT); }
static hid_t new_layout(void) { return H5Pcreate(H5P_DATASET_CREATE); }

static hid_t new_dataset(hid_t file, const char *name, hid_t type, hid_t space, hid_t layout, const void *data) {
	hid_t links = H5Pcreate(H5P_LINK_CREATE);
	H5Pset_create_intermediate_group(links, 1);
	hid_t dataset = H5Dcreate2(file, name, type, space, links, layout, H5P_DEFAULT);
	H5Pclose(links);
	return data && H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) < 0 ? -1 : dataset;
}

static herr_t new_attribute(hid_t object, const char *name, const void *data, hsize_t count, int text) {
	hid_t type = H5Tcopy(text ? H5T_C_S1 : H5T_NATIVE_DOUBLE);
	if (text)
		H5Tset_size(type, count + 1);
	hid_t space = H5Screate_simple(!text, &count, NULL), attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
	return H5Awrite(attribute, type, data) | H5Aclose(attribute) | H5Sclose(space) | H5Tclose(type);
}
*/
import "C"

import (
	"fmt"
	"syscall"
	"unsafe"

	"github.com/klauspost/compress/zstd"

	"voxroom/internal/volume"
)

// Dataset is one data set of an HDF5 file.
type Dataset struct {
	Name       string
	Dims       []int             // slowest first
	Type       volume.SampleType // or "int64"
	Data       []byte            // nil leaves it unwritten
	Attributes map[string]any    // each a string or a []float64

	Chunk         []int
	Shuffle, Gzip bool
	// Zstandard stores Data as one chunk, packed here since the library has no such filter.
	Zstandard bool

	// At most one of these names another file, which holds the data.
	LinkTo, StoredIn, VirtualOf string
}

// WriteHDF5 writes a volume's samples as the data set /raw, with its spacing if that is known.
func WriteHDF5(path string, v *volume.Volume) error {
	d := Dataset{Name: "/raw", Dims: []int{v.Dims[2], v.Dims[1], v.Dims[0]}, Type: v.Type, Data: v.Data}
	if s := v.Grid().Spacing().Scale(1000); v.Geometry.Scaled {
		d.Attributes = map[string]any{"element_size_um": []float64{s[2], s[1], s[0]}}
	}
	return WriteDatasets(path, d)
}

// WriteDatasets writes an HDF5 file. The library prints why it fails, if it does.
func WriteDatasets(path string, datasets ...Dataset) error {
	// The library's descriptor stays open across exec, so a process started now would keep the file locked.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	file := C.new_file(cString(path))
	ok := file >= 0
	for _, d := range datasets {
		ok = ok && d.write(file)
	}
	if !ok || C.H5Fclose(file) < 0 {
		return fmt.Errorf("synth: cannot write %s", path)
	}
	return nil
}

func (d Dataset) write(file C.hid_t) bool {
	name := cString(d.Name)
	if d.LinkTo != "" {
		return C.H5Lcreate_external(cString(d.LinkTo), name, file, name, 0, 0) >= 0
	}
	space, layout := C.H5Screate_simple(C.int(len(d.Dims)), sizes(d.Dims), nil), C.new_layout()
	defer C.H5Sclose(space)
	defer C.H5Pclose(layout)
	switch {
	case d.StoredIn != "":
		C.H5Pset_external(layout, cString(d.StoredIn), 0, 1<<30)
	case d.VirtualOf != "":
		C.H5Pset_virtual(layout, space, cString(d.VirtualOf), name, space)
	case d.Chunk != nil:
		C.H5Pset_chunk(layout, C.int(len(d.Chunk)), sizes(d.Chunk))
	}
	if d.Shuffle {
		C.H5Pset_shuffle(layout)
	}
	if d.Gzip {
		C.H5Pset_deflate(layout, 4)
	}
	var packed []byte
	if d.Zstandard {
		const filter = 32015
		C.H5Pset_chunk(layout, C.int(len(d.Dims)), sizes(d.Dims))
		C.H5Pset_filter(layout, filter, C.H5Z_FLAG_OPTIONAL, 0, nil)
		packed, d.Data = zstd.EncodeTo(nil, d.Data), nil
	}
	dataset := C.new_dataset(file, name, C.type_named(cString(string(d.Type))), space, layout, unsafe.Pointer(unsafe.SliceData(d.Data)))
	ok := dataset >= 0
	if ok && d.Zstandard {
		ok = C.H5Dwrite_chunk(dataset, 0, 0, sizes(make([]int, len(d.Dims))), C.size_t(len(packed)), unsafe.Pointer(&packed[0])) >= 0
	}
	for key, value := range d.Attributes {
		switch value := value.(type) {
		case string:
			ok = ok && C.new_attribute(dataset, cString(key), unsafe.Pointer(cString(value)), C.hsize_t(len(value)), 1) >= 0
		case []float64:
			ok = ok && C.new_attribute(dataset, cString(key), unsafe.Pointer(&value[0]), C.hsize_t(len(value)), 0) >= 0
		}
	}
	return ok && C.H5Dclose(dataset) >= 0
}

func cString(s string) *C.char { return (*C.char)(unsafe.Pointer(&append([]byte(s), 0)[0])) }

func sizes(values []int) *C.hsize_t {
	array := make([]C.hsize_t, len(values)+1)
	for i, value := range values {
		array[i] = C.hsize_t(value)
	}
	return &array[0]
}
