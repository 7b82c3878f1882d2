// Command train makes the built-in general network: the encoder of a denoising autoencoder (Cheng et
// al., §4.5), trained on random synthetic scenes. It reads no scan and no label.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/google/renameio/v2"

	"voxroom/internal/nn/onnx"
)

func main() {
	out := flag.String("out", "general.onnx", "the `file` to write")
	steps := flag.Int("steps", 8000, "steps of the optimiser")
	flag.Parse()
	if err := run(*out, *steps); err != nil {
		log.Fatal(err)
	}
}

func run(out string, steps int) error {
	start, model := time.Now(), newAutoencoder()
	err := fit(model, steps, func(step int, loss float64) {
		left := time.Since(start) / time.Duration(step) * time.Duration(steps-step)
		fmt.Fprintf(os.Stderr, "step %d of %d: loss %.4f, %v left\n", step, steps, loss, left.Round(time.Second))
	})
	if err != nil {
		return err
	}
	encoder, err := model.encoder()
	if err != nil {
		return err
	}
	data, err := onnx.Marshal(encoder, fmt.Sprintf("voxroom's general features: a denoising autoencoder trained for %d steps on synthetic scenes", steps))
	if err != nil {
		return err
	}
	return renameio.WriteFile(out, data, 0o644)
}
