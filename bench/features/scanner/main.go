// Command scanner writes a made-up CT of a trunk, 512×512×300, as DICOM files in the given folder.
package main

import (
	"log"
	"os"

	"github.com/suyashkumar/dicom/pkg/uid"

	"voxroom/ingest/synth"
	"voxroom/internal/volume"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: scanner DIR")
	}
	scan := synth.Phantom(synth.AxialGrid([3]int{512, 512, 300}, volume.Vec{0.75, 0.75, 1}))
	slices := synth.Slices(scan, volume.Identity{StudyUID: "2.25.1", SeriesUID: "2.25.2"})
	if _, err := synth.WriteFiles(os.Args[1], slices, uid.ExplicitVRLittleEndian); err != nil {
		log.Fatal(err)
	}
}
