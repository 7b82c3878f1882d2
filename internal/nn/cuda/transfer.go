package cuda

import "voxroom/internal/parallel"

// transfer is a plane on its way through staging, and what the host does with each row of it.
type transfer struct {
	region
	rows int
	row  func(data []byte, y int)
}

// adjoining joins the regions of transfers that follow each other, so that they take one copy.
func adjoining(transfers []transfer, each func(whole region, run []transfer) error) error {
	first := 0
	for i, t := range transfers {
		if i+1 == len(transfers) || transfers[i+1].at != t.at+uint64(len(t.host)) {
			if err := each(transfers[first].join(t.region), transfers[first:i+1]); err != nil {
				return err
			}
			first = i + 1
		}
	}
	return nil
}

// eachRow does the host's part of some transfers on all threads but the one that queues work.
func eachRow(threads int, transfers []transfer) {
	const shareBytes = 64 << 10
	type share struct {
		*transfer
		from, to int
	}
	var shares []share
	for i, t := range transfers {
		for from, rows := 0, ceilDiv(shareBytes*t.rows, len(t.host)); from < t.rows; from += rows {
			shares = append(shares, share{&transfers[i], from, min(from+rows, t.rows)})
		}
	}
	parallel.For(max(parallel.Threads(threads)-1, 1), len(shares), func(_, i int) {
		s := shares[i]
		for y, line := s.from, len(s.host)/s.rows; y < s.to; y++ {
			s.row(s.host[y*line:][:line], y)
		}
	})
}
