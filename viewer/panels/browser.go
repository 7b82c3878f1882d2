package panels

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/AllenDang/cimgui-go/imgui"
)

// browser chooses a file or a folder, by clicking or by typing its path.
type browser struct {
	typed   string
	listed  string // the folder that entries are of
	entries []browserEntry
}

type browserEntry struct {
	name   string
	folder bool
}

// path returns what has been chosen. Like a shell, it takes ~ for the home folder.
func (b *browser) path() string {
	path := strings.TrimSpace(b.typed)
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = home + path[1:]
	}
	if absolute, err := filepath.Abs(path); err == nil && path != "" {
		return absolute
	}
	return path
}

// list shows the folder that the path names or lies in.
func (b *browser) list(withFiles bool) {
	folder := b.path()
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		folder = filepath.Dir(folder)
	}
	b.listed, b.entries = folder, []browserEntry{{"..", true}}
	entries, _ := os.ReadDir(folder) // one that cannot be read shows as empty
	for _, entry := range entries {
		isFolder := entry.IsDir()
		if entry.Type() == fs.ModeSymlink {
			info, err := os.Stat(filepath.Join(folder, entry.Name()))
			isFolder = err == nil && info.IsDir()
		}
		if !strings.HasPrefix(entry.Name(), ".") && (isFolder || withFiles) {
			b.entries = append(b.entries, browserEntry{entry.Name(), isFolder})
		}
	}
	slices.SortStableFunc(b.entries, func(a, b browserEntry) int {
		if a.folder == b.folder {
			return 0
		} else if a.folder {
			return -1
		}
		return 1
	})
}

// browse draws a browser, and reports whether Enter or a double click has confirmed its path.
func (u *UI) browse(b *browser, withFiles bool) (confirmed bool) {
	if b.listed == "" {
		b.typed = cmp.Or(b.typed, "~")
		b.list(withFiles)
	}
	width, height, before := u.px(cardWidth), u.px(22), b.typed
	imgui.SetNextItemWidth(width)
	const flags = imgui.InputTextFlagsEnterReturnsTrue | imgui.InputTextFlagsAutoSelectAll
	if u.session.HideIdentity {
		confirmed = imgui.InputTextWithHint("##path", "Path", &b.typed, flags|imgui.InputTextFlagsPassword, nil)
		u.wrapped(pen{smallSize, muted}, width, "Show identity to see the path and the files.")
		if b.typed != before {
			b.list(withFiles)
		}
		return confirmed
	}
	confirmed = imgui.InputTextWithHint("##path", "Path", &b.typed, flags, nil)
	imgui.PushStyleVarVec2(imgui.StyleVarItemSpacing, xy(0, 0))
	const inSight = 8
	if imgui.BeginChildStrV("entries "+b.listed, xy(width, inSight*height), 0, 0) {
		first := min(int(imgui.ScrollY()/height), len(b.entries)-1)
		end := min(first+inSight+1, len(b.entries))
		imgui.Dummy(xy(0, height*float32(first)))
		for n, entry := range b.entries[first:end] {
			at, path, tone := imgui.CursorScreenPos(), filepath.Join(b.listed, entry.name), bright
			imgui.PushIDInt(int32(first + n))
			if imgui.SelectableBoolV("##entry", !entry.folder && path == b.typed, imgui.SelectableFlagsAllowDoubleClick, xy(0, height)) {
				b.typed, confirmed = path, !entry.folder && path == b.typed && imgui.IsMouseDoubleClicked(imgui.MouseButtonLeft)
			}
			imgui.PopID()
			if entry.folder {
				entry.name, tone = entry.name+"/", plain
			}
			u.write(pen{textSize, tone}, at.Add(xy(u.px(8), u.px(3))), alignLeft, width-u.px(30), strings.ToValidUTF8(entry.name, "?"))
		}
		imgui.Dummy(xy(0, height*float32(len(b.entries)-end)))
	}
	imgui.EndChild()
	imgui.PopStyleVar()
	imgui.Dummy(xy(0, u.px(4)))
	if b.typed != before {
		b.list(withFiles)
	}
	return confirmed
}
