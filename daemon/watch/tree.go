package watch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// maxDepth also ends the loops that bind mounts and shares can make.
const maxDepth = 64

// folder is what the last look at a folder found.
type folder struct {
	stamp      Stamp // 0 if it must be listed again
	subfolders map[string]bool
}

// sighting is a file that may still be changing.
type sighting struct {
	stamp Stamp
	since time.Time
}

// look compares one path with what is known of it.
func (w *Watcher) look(path string) {
	// Copying tools give such names to files that are not finished.
	if strings.HasPrefix(filepath.Base(path), ".") {
		return
	}
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		w.loseFolder(path)
		w.loseFile(idOf(path))
		delete(w.moving, path)
	case err != nil:
		delete(w.moving, path)
		// A share's passing error must not make a known file look new afterwards.
		if id := idOf(path); w.Known[id.Folder][id.Name] == 0 {
			w.report(File{Path: path, Stamp: Unexamined, Obstacle: "it cannot be examined: " + Cause(err).Error()})
		}
	case os.SameFile(info, w.Exclude) || info.Mode().Type() == fs.ModeSocket: // the daemon's own may lie here
	case info.IsDir():
		delete(w.moving, path)
		if parent := w.folders[filepath.Dir(path)]; parent != nil {
			parent.subfolders[path] = true
		}
		if known := w.folders[path]; known == nil || known.stamp != stampOf(info) {
			w.list(path, known == nil)
		}
	default:
		w.loseFolder(path)
		w.lookAtFile(path, info)
	}
}

func (w *Watcher) lookAtFile(path string, info fs.FileInfo) {
	id, stamp := idOf(path), stampOf(info)
	if w.Known[id.Folder][id.Name] == stamp {
		delete(w.moving, path)
		return
	}
	last, seen := w.moving[path]
	if !seen || last.stamp != stamp {
		last = sighting{stamp, time.Now()}
		w.moving[path] = last
	}
	// A share's clock may lag, but a file that is read too early is read again when it changes.
	age := time.Since(changeTime(info))
	if age < Stillness && time.Since(last.since) < Stillness {
		return
	}
	delete(w.moving, path)
	if age < recentTime {
		w.recent[path] = time.Now()
	}
	w.report(File{Path: path, Stamp: stamp, Size: info.Size(), Obstacle: obstacleOf(info.Mode())})
}

// report announces a file, unless it is known as it is.
func (w *Watcher) report(file File) {
	id := file.ID()
	if w.Known[id.Folder][id.Name] == file.Stamp {
		return
	}
	if w.Known[id.Folder] == nil {
		w.Known[id.Folder] = map[int64]Stamp{}
	}
	w.Known[id.Folder][id.Name] = file.Stamp
	file.Drop = w.Root
	w.changes.Found = append(w.changes.Found, file)
}

// list compares a folder's names with those known, and looks at the new ones or, if thorough, at all.
func (w *Watcher) list(path string, thorough bool) {
	if w.folders[path] == nil {
		w.folders[path] = &folder{subfolders: map[string]bool{}}
	}
	// Watching comes before listing, or a file could land between the two unseen.
	w.subscribe(path)
	f := w.folders[path]
	f.stamp = 0
	info, names, err := w.readFolder(path)
	switch {
	case path == w.Root:
		w.setFault(err)
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		w.loseFolder(path)
	case err != nil:
		w.report(File{Path: path, Stamp: Unexamined, Obstacle: "the folder cannot be listed: " + Cause(err).Error()})
	default:
		w.loseFile(idOf(path))
	}
	if err != nil {
		return
	}
	// A time stamp as coarse as FAT's cannot show a second change within two seconds.
	if time.Since(changeTime(info)).Abs() > 2*time.Second {
		f.stamp = stampOf(info)
	}

	// A long scan reports as it goes, so that reading can begin.
	defer w.flush()
	folderHash := hash(path)
	present := make(map[int64]bool, len(names))
	for _, name := range names {
		nameHash := hash(name)
		present[nameHash] = true
		if _, known := w.Known[folderHash][nameHash]; thorough || !known {
			w.look(filepath.Join(path, name))
		}
	}
	for nameHash := range w.Known[folderHash] {
		if !present[nameHash] {
			w.loseFile(ID{folderHash, nameHash})
		}
	}
	for subfolder := range f.subfolders {
		if !present[hash(filepath.Base(subfolder))] {
			w.loseFolder(subfolder)
		}
	}
}

func (w *Watcher) readFolder(path string) (fs.FileInfo, []string, error) {
	flags := os.O_RDONLY | syscall.O_DIRECTORY
	if path != w.Root {
		flags |= syscall.O_NOFOLLOW
	}
	if strings.Count(path[len(w.Root):], "/") > maxDepth {
		return nil, nil, errors.New("it lies more than 64 folders deep")
	}
	dir, err := os.OpenFile(path, flags, 0)
	if err != nil {
		return nil, nil, err
	}
	defer dir.Close()
	info, err := dir.Stat()
	if err != nil {
		return nil, nil, err
	}
	names, err := dir.Readdirnames(0)
	return info, names, err
}

func (w *Watcher) loseFile(id ID) {
	if _, known := w.Known[id.Folder][id.Name]; known {
		delete(w.Known[id.Folder], id.Name)
		w.changes.Gone = append(w.changes.Gone, id)
	}
}

func (w *Watcher) loseFolder(path string) {
	f := w.folders[path]
	if f == nil {
		return
	}
	for subfolder := range f.subfolders {
		w.loseFolder(subfolder)
	}
	if w.events != nil {
		_ = w.events.Remove(path) // the kernel may have ended the watch already
	}
	w.loseFiles(hash(path))
	delete(w.folders, path)
	if parent := w.folders[filepath.Dir(path)]; parent != nil {
		delete(parent.subfolders, path)
	}
}

func (w *Watcher) loseFiles(folderHash int64) {
	for nameHash := range w.Known[folderHash] {
		w.loseFile(ID{folderHash, nameHash})
	}
	delete(w.Known, folderHash)
}

// loseUnlisted drops the known files of folders that went while nobody was watching.
func (w *Watcher) loseUnlisted() {
	listed := make(map[int64]bool, len(w.folders))
	for path := range w.folders {
		listed[hash(path)] = true
	}
	for folderHash := range w.Known {
		if !listed[folderHash] {
			w.loseFiles(folderHash)
		}
	}
}
