package mesh

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 {
		pickVector, connectVector = pickAVX2, connectAVX2
	}
}
