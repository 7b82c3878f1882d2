package api

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Import sends files and folders to the daemon, waits until it has built their series, and returns
// the rows. A row that is not Viewable has a Reason. Sending the same files again gives the same
// rows. progress, unless nil, gets the share of the bytes that has been sent, on another goroutine.
func (c *Client) Import(ctx context.Context, paths []string, progress func(float64)) ([]Series, error) {
	files, size, err := findFiles(paths)
	if err != nil {
		return nil, err
	}
	archive, writer := io.Pipe()
	defer archive.Close()
	go func() { writer.CloseWithError(writeArchive(writer, files, size, progress)) }()
	var rows []Series
	err = c.decode(ctx, http.MethodPost, "/imports", archive, &rows)
	return rows, err
}

type outgoing struct {
	path, name string // here, and in the archive
	size       int64
}

// findFiles lists what paths hold. Files of one folder stay together and those of two stay apart,
// as the daemon groups by folder, but the names of the folders above them are not sent.
func findFiles(paths []string) (files []outgoing, size int64, err error) {
	folders, seen := map[string]int{}, map[string]bool{}
	for _, path := range paths {
		if path, err = filepath.Abs(path); err != nil {
			return nil, 0, err
		}
		above := filepath.Dir(path)
		if folders[above] == 0 {
			folders[above] = len(folders) + 1
		}
		for _, named := range append(partners(path), path) {
			if err := visitFiles(named, true, func(path string, bytes int64) {
				if !seen[path] {
					files = append(files, outgoing{path, filepath.Join(strconv.Itoa(folders[above]), path[len(above):]), bytes})
					size, seen[path] = size+bytes, true
				}
			}); err != nil {
				return nil, 0, err
			}
		}
	}
	if len(files) == 0 {
		return nil, 0, errors.New("there are no files to import")
	}
	slices.SortFunc(files, func(a, b outgoing) int { return strings.Compare(a.name, b.name) })
	return files, size, nil
}

// visitFiles follows links to files, but no link to a folder that it comes upon.
func visitFiles(path string, enter bool, visit func(path string, size int64)) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	case info.Mode().IsRegular():
		visit(path, info.Size())
	case info.IsDir() && enter:
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			if name := entry.Name(); err == nil && name[0] != '.' && name != "lost+found" {
				err = visitFiles(filepath.Join(path, name), entry.IsDir(), visit)
			}
		}
		return err
	}
	return nil
}

// partners returns the other half of a NIfTI or Analyze pair.
func partners(path string) (found []string) {
	plain := strings.TrimSuffix(path, ".gz")
	extension := filepath.Ext(plain)
	if other := map[string]string{".hdr": ".img", ".img": ".hdr", ".HDR": ".IMG", ".IMG": ".HDR"}[extension]; other != "" {
		for _, suffix := range []string{other, other + ".gz"} {
			partner := strings.TrimSuffix(plain, extension) + suffix
			if _, err := os.Stat(partner); err == nil {
				found = append(found, partner)
			}
		}
	}
	return found
}

func writeArchive(w io.Writer, files []outgoing, size int64, progress func(float64)) error {
	archive, buffer, sent := tar.NewWriter(w), make([]byte, 1<<20), int64(0)
	send := func(f outgoing) error {
		file, err := os.Open(f.path)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := archive.WriteHeader(&tar.Header{Name: f.name, Size: f.size, Mode: 0o600, Format: tar.FormatGNU}); err != nil {
			return err
		}
		for left := f.size; left > 0; {
			n, err := io.ReadFull(file, buffer[:min(left, int64(len(buffer)))])
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				return fmt.Errorf("%s shrank while it was being sent", f.path)
			} else if err != nil {
				return err
			}
			if _, err := archive.Write(buffer[:n]); err != nil {
				return err
			}
			if left, sent = left-int64(n), sent+int64(n); progress != nil {
				progress(float64(sent) / float64(size))
			}
		}
		return nil
	}
	for _, f := range files {
		if err := send(f); err != nil {
			return err
		}
	}
	return archive.Close()
}
