// Command fit times the codebook's fit for the benchmark. It reads float32 vectors from standard
// input, writes the centroids to standard output, and the seconds to standard error.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"time"

	"voxroom/internal/volume"
	"voxroom/pipeline/vq"
)

func main() {
	dim := flag.Int("dim", 1, "values in a vector")
	codes := flag.Int("codes", 256, "centroids to fit")
	threads := flag.Int("threads", 1, "threads to use")
	flag.Parse()
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	vectors := volume.Samples[float32](data)
	sample := vq.Sample{Dim: *dim, Vectors: vectors, Weights: slices.Repeat([]float32{1}, len(vectors) / *dim)}
	start := time.Now()
	centroids := vq.Fit(sample, *codes, *threads)
	fmt.Fprint(os.Stderr, time.Since(start).Seconds())
	if _, err := os.Stdout.Write(volume.AsBytes(centroids)); err != nil {
		log.Fatal(err)
	}
}
