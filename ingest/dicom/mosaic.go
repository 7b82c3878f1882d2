package dicom

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"image"
	"math"
	"slices"
	"strconv"

	"github.com/suyashkumar/dicom/pkg/tag"

	"voxroom/ingest/dicom/element"
	"voxroom/ingest/input"
	"voxroom/internal/volume"
)

// splitMosaic cuts a Siemens mosaic, a square of tiles, into its slices.
func splitMosaic(frames []*frame, set element.Set) ([]*frame, error) {
	whole, header := frames[0], set.Bytes(element.SiemensImageHeader)
	count, direction := siemensNumbers(header, "NumberOfImagesInMosaic"), siemensNumbers(header, "SliceNormalVector")
	if len(count) == 0 || !(count[0] >= 1 && count[0] <= input.MaxSide) || len(direction) < 3 {
		return nil, input.Refuse("a mosaic without its Siemens private header: the number and direction of its slices are unknown")
	}
	side := int(math.Ceil(math.Sqrt(count[0])))
	size := whole.tile.Size().Div(side)
	along := volume.Vec(direction[:3]).Dot(whole.normal())
	if len(frames) != 1 || !whole.placed || whole.gap == 0 || size.Mul(side) != whole.tile.Size() || !(math.Abs(along) > 0.99) {
		return nil, input.Refuse("a mosaic whose size, position, spacing and private header do not agree")
	}
	// The position is that of a picture as large as the mosaic, centred on the first slice.
	margin := whole.tile.Size().Sub(size)
	origin := whole.origin.Add(whole.across.Scale(whole.spacing[0] * float64(margin.X) / 2)).Add(whole.down.Scale(whole.spacing[1] * float64(margin.Y) / 2))
	step := whole.normal().Scale(math.Copysign(whole.gap, along))
	tiles := cut(whole, int(count[0]), side, size)
	for i, tile := range tiles {
		tile.origin = origin.Add(step.Scale(float64(i)))
	}
	return levelled(tiles), nil
}

// splitGrid cuts a United Imaging grid, whose private sequence has each slice's position.
func splitGrid(frames []*frame, set element.Set) ([]*frame, error) {
	whole, items := frames[0], set.Items(element.UIHGridSequence)
	if len(items) == 0 || len(frames) != 1 {
		return nil, input.Refuse("a grid of slices without its private header: their positions are unknown")
	}
	across := int(math.Ceil(math.Sqrt(float64(len(items)))))
	down := (len(items) + across - 1) / across
	size := image.Pt(whole.tile.Dx()/across, whole.tile.Dy()/down)
	if size.X*across != whole.tile.Dx() || size.Y*down != whole.tile.Dy() {
		return nil, input.Refuse("a grid whose size does not fit its %d slices", len(items))
	}
	tiles := cut(whole, len(items), across, size)
	for i, tile := range tiles {
		if err := tile.readPlane(slices.Concat(items[i], set)); err != nil {
			return nil, err
		}
		if !tile.placed || !items[i].Has(tag.ImagePositionPatient) {
			return nil, input.Refuse("a grid that does not give the position of each slice")
		}
	}
	return levelled(tiles), nil
}

// levelled orders tiles along the normal, and numbers them.
func levelled(tiles []*frame) []*frame {
	normal := tiles[0].normal()
	slices.SortStableFunc(tiles, func(a, b *frame) int { return cmp.Compare(a.origin.Dot(normal), b.origin.Dot(normal)) })
	for i, tile := range tiles {
		tile.level = i + 1
	}
	return tiles
}

func cut(whole *frame, count, across int, size image.Point) []*frame {
	tiles := make([]*frame, count)
	for i := range tiles {
		tiles[i] = new(*whole)
		tiles[i].tile = image.Rectangle{Max: size}.Add(image.Pt(i%across*size.X, i/across*size.Y))
	}
	return tiles
}

// siemensNumbers returns a field of a Siemens CSA header, of either version, or nil.
func siemensNumbers(header []byte, name string) (numbers []float64) {
	const nameBytes, fieldBytes, itemBytes = 64, 84, 16
	word := func(at int) int { return int(binary.LittleEndian.Uint32(header[at:])) }
	second := bytes.HasPrefix(header, []byte("SV10"))
	at := 8
	if second {
		at = 16
	}
	excess := -1 // the first version adds its first field's count of items to every length
	for at+fieldBytes <= len(header) {
		found, items := bytes.HasPrefix(header[at:], []byte(name+"\x00")), word(at+nameBytes+12)
		if excess < 0 {
			excess = items
		}
		for at += fieldBytes; items > 0 && at+itemBytes <= len(header); items-- {
			length := word(at + 4)
			if !second {
				length = word(at) - excess
			}
			if at += itemBytes; length < 0 || length > len(header)-at {
				return nil
			}
			text, _, _ := bytes.Cut(header[at:at+length], []byte{0})
			if found {
				if n, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64); err == nil {
					numbers = append(numbers, n)
				}
			}
			at += (length + 3) &^ 3
		}
		if found {
			return numbers
		}
	}
	return nil
}
