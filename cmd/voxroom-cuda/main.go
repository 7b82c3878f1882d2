//go:build cuda

// Command voxroom-cuda is the analysis worker on the CUDA backend. It is a program of its own because
// one that links gorgonia.org/cu cannot start without a driver and a card.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"voxroom/internal/job/analyse"
	"voxroom/internal/nn"
	"voxroom/internal/nn/cpu"
	"voxroom/internal/nn/cuda"
	"voxroom/internal/nn/cuda/driver"
)

const usage = `voxroom starts this program by itself, when it lies beside it, to analyse on an NVIDIA card.

Usage:
  voxroom-cuda check    Compare the card's results with the CPU's

Exit status: 0 done, 1 failed, 2 wrong usage.`

func main() {
	var err error
	switch strings.Join(os.Args[1:], " ") {
	case "check":
		err = withCheckedCard(func(card *driver.Card, _ *cuda.Backend) error {
			fmt.Printf("The %s agrees with the CPU.\n", card.Name())
			return nil
		})
	case "worker " + analyse.Kind:
		err = withCheckedCard(serve)
	case "help", "-h", "--help":
		fmt.Println(usage)
	default:
		fmt.Fprintln(os.Stderr, usage)
		os.Exit(2)
	}
	if err != nil {
		// The parent takes the last line as the reason.
		fmt.Fprintln(os.Stderr, strings.ReplaceAll(err.Error(), "\n", "; "))
		os.Exit(1)
	}
}

// withCheckedCard leaves the card to be released by the end of the process.
func withCheckedCard(use func(*driver.Card, *cuda.Backend) error) error {
	card, err := driver.Open()
	if err != nil {
		return err
	}
	backend, err := cuda.New(card)
	if err != nil {
		return err
	}
	if err := backend.Check(cpu.New(1)); err != nil {
		return err
	}
	return use(card, backend)
}

func serve(card *driver.Card, backend *cuda.Backend) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return analyse.Serve(ctx, func(threads int) nn.Backend {
		backend.Threads = threads
		return backend
	}, func() { _ = card.Trim() }) // a card that fails here fails the next job too, which then says why
}
