package cuda

import (
	"errors"
	"image"

	"voxroom/internal/nn"
	"voxroom/internal/volume"
)

// uploads is planes on their way to the card. The host's other cores read their rows while this one
// goes on queueing work.
type uploads struct {
	planes    []nn.Plane
	transfers []transfer
	filled    chan struct{} // nil until the reading has begun
}

func (b *Backend) Upload(dst nn.Plane, rows nn.Rows) error {
	if dst.Rect.Empty() {
		return nil
	}
	b.address(dst) // an earlier upload to it must come first
	var err error
	if b.uploads.planes == nil || b.uploads.filled != nil {
		err = b.inputs.turn() // so that a batch has a whole segment
	}
	// A copy straight into dst could overtake kernels that still read what is there.
	values, errReserving := b.inputs.reserve(4*dst.Pixels()*dst.Channels, 4)
	if err := errors.Join(err, errReserving); err != nil {
		return err
	}
	u := &b.uploads
	u.planes = append(u.planes, dst)
	u.transfers = append(u.transfers, transfer{values, dst.Rect.Dy(), func(data []byte, y int) { rows(volume.Samples[float32](data), y) }})
	dst.Buffer.(*buffer).uploading = true
	if b.together == 0 {
		return b.finishUploads()
	}
	return nil
}

func (u *uploads) begin(threads int) {
	if u.planes == nil || u.filled != nil {
		return
	}
	transfers, filled := u.transfers, make(chan struct{})
	u.filled = filled
	go func() {
		eachRow(threads, transfers)
		close(filled)
	}()
}

// finishUploads waits for the rows, and queues their way into the planes.
func (b *Backend) finishUploads() error {
	b.uploads.begin(b.Threads)
	u := b.uploads
	if b.uploads = (uploads{}); u.planes == nil {
		return nil
	}
	<-u.filled
	return errors.Join(
		adjoining(u.transfers, func(whole region, _ []transfer) error { return b.device.Send(whole.at, whole.host) }),
		b.Together(func() (err error) {
			for i, dst := range u.planes {
				memory, src := dst.Buffer.(*buffer), shapeOf(dst)
				memory.uploading, src.isFloat = false, 1
				err = errors.Join(err, b.place(shapeOf(dst), src, nn.Placement{Channels: dst.Channels, Step: image.Pt(1, 1)}, memory.at, u.transfers[i].at))
			}
			return err
		}))
}
