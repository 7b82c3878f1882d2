package cuda

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/cuda/kernels"
)

// faulty is a card on which one kernel does nothing. Its memory starts as zeros, so that the check and
// not the emulator has to notice.
type faulty struct {
	Device
	kernel string
	zeros  []byte
}

func (f *faulty) Alloc(bytes int) (uint64, error) {
	at, err := f.Device.Alloc(bytes)
	if err == nil {
		err = f.Write(at, f.zeros[:min(bytes, len(f.zeros))])
	}
	return at, err
}

func (f *faulty) Launch(kernel string, blocksX, blocksY, threads, sharedBytes int, args []uint64) error {
	if kernel == f.kernel {
		return nil
	}
	return f.Device.Launch(kernel, blocksX, blocksY, threads, sharedBytes, args)
}

func checkWithFault(t *testing.T, kernel string) (err error) {
	card := &faulty{Device: openDevice(t), kernel: kernel}
	card.zeros, err = card.AllocHost(4 << 20)
	must(t, err)
	clear(card.zeros)
	b, err := New(card)
	must(t, err)
	b.chunkBytes = 0
	must(t, b.staging.resize(1<<20))
	err = b.Check(cpu.New(1))
	must(t, b.Close())
	must(t, card.FreeHost(card.zeros))
	return err
}

func TestCheckPassesAGoodCardAndCatchesAFaultInAnyKernel(t *testing.T) {
	must(t, checkWithFault(t, ""))
	source, err := fs.Glob(kernels.Source, "*.h")
	must(t, err)
	for _, file := range source {
		text, err := kernels.Source.ReadFile(file)
		must(t, err)
		for _, match := range regexp.MustCompile(`(?m)^KERNEL\((\w+)`).FindAllStringSubmatch(string(text), -1) {
			t.Run(match[1], func(t *testing.T) {
				if strings.HasPrefix(match[1], "group_") && openDevice(t).SharedBytes() == 0 {
					t.Skip("this card has no warp groups")
				}
				if checkWithFault(t, match[1]) == nil {
					t.Error("the fault went unseen")
				}
			})
		}
	}
}
