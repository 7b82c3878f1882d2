package main

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// machineAlone times what the steps rest on, for as many bytes as the CT has. A virtual machine that
// has handed free memory back to its host pays far more for the pages of a large job than of a small one.
func (b *bench) machineAlone() {
	block := slices.Repeat([]byte{1}, 2*b.dims[0]*b.dims[1])
	size := len(block) * b.dims[2]
	b.time("Without voxroom: filling new memory", func() error {
		memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
		if err != nil {
			return err
		}
		_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // as voxroom asks
		for slice := range slices.Chunk(memory, len(block)) {
			copy(slice, block)
		}
		return unix.Munmap(memory)
	})
	b.time("Without voxroom: writing and syncing a file", func() error {
		file, err := os.Create(b.path("probe"))
		if err != nil {
			return err
		}
		for n := 0; n < b.dims[2] && err == nil; n++ {
			_, err = file.Write(block)
		}
		return errors.Join(err, file.Sync(), file.Close())
	})
}
