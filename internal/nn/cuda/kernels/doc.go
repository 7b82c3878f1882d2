// Package kernels holds the CUDA C++ source of the backend. nvcc compiles kernels.cu for cards, and
// the emulator package compiles it for the host.
package kernels

import "embed"

// Source is embedded because the go command sees no header outside a cgo package's own folder: by
// importing this package, the emulator is rebuilt whenever a kernel changes.
//
//go:embed *.cu *.h
var Source embed.FS
