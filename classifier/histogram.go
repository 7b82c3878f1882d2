package classifier

import "math"

// histogram counts points on two axes. Each point is shared among its four nearest bins, so that a
// small change of values is a small change of the histogram.
type histogram struct {
	columns, rows int
	counts        []float64
}

func newHistogram(columns, rows int) histogram {
	return histogram{columns, rows, make([]float64, columns*rows)}
}

// add counts a point; x and y run from 0 to 1.
func (h histogram) add(x, y float32) {
	column, right := between(x, h.columns)
	row, below := between(y, h.rows)
	at := row*h.columns + column
	h.counts[at] += (1 - right) * (1 - below)
	h.counts[at+1] += right * (1 - below)
	h.counts[at+h.columns] += (1 - right) * below
	h.counts[at+h.columns+1] += right * below
}

func between(x float32, bins int) (first int, weightOfNext float64) {
	position := float64(x) * float64(bins-1)
	if !(position > 0) {
		return 0, 0
	}
	if position >= float64(bins-1) {
		return bins - 2, 1
	}
	return int(position), position - float64(int(position))
}

// appendTo appends the square root of each bin's share, which lets the thin arcs of boundaries count
// beside the peaks of tissues.
func (h histogram) appendTo(features []float32) []float32 {
	total := 0.0
	for _, count := range h.counts {
		total += count
	}
	for _, count := range h.counts {
		features = append(features, float32(math.Sqrt(count/max(total, 1))))
	}
	return features
}
