//go:build !amd64

package cpu

func vectorSets() []*isa { return nil }
