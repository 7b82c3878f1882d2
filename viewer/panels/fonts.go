package panels

/*
#include <stdarg.h>
#include <stdio.h>

// ImGui's prebuilt archive was linked against a glibc that has this name; Debian 12's does not.
__attribute__((weak)) int __isoc23_sscanf(const char *text, const char *format, ...) {
	va_list arguments;
	va_start(arguments, format);
	int matched = vsscanf(text, format, arguments);
	va_end(arguments);
	return matched;
}
*/
import "C"

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/AllenDang/cimgui-go/imgui"
	"golang.org/x/image/font/gofont/goregular"
)

// fonts is the embedded font, with the system's merged in for scripts that it lacks.
type fonts struct {
	face   *imgui.Font
	asked  map[rune]bool
	wanted []rune
	merged []string
}

func newFonts() *fonts {
	// The atlas takes the copy over, and frees it.
	face := imgui.CurrentIO().Fonts().AddFontFromMemoryTTF(uintptr(C.CBytes(goregular.TTF)), int32(len(goregular.TTF)))
	return &fonts{face: face, asked: map[rune]bool{}}
}

// ready reports whether text can be drawn. If not, it can in the next frame: ImGui would remember
// a glyph as missing if it were drawn before its font is merged.
func (f *fonts) ready(text string) bool {
	for _, r := range text {
		if r > unicode.MaxLatin1 && !f.asked[r] {
			if f.face.IsGlyphInFont(imgui.Wchar(r)) {
				f.asked[r] = true
				continue
			}
			f.wanted = append(f.wanted, r)
			return false
		}
	}
	return true
}

// merge asks fontconfig for the characters that were lacking. It must be called between frames.
// A character that no font has is drawn as a mark.
func (f *fonts) merge() {
	for _, r := range f.wanted {
		if f.asked[r] || f.face.IsGlyphInFont(imgui.Wchar(r)) {
			continue
		}
		f.asked[r] = true
		match, err := exec.Command("fc-match", "--format=%{index} %{file}", fmt.Sprintf("sans:charset=%x:color=false:variable=false", r)).Output()
		number, file, _ := strings.Cut(string(match), " ")
		index, _ := strconv.ParseUint(number, 10, 16)
		if err != nil || slices.Contains(f.merged, file) || !slices.Contains([]string{".ttf", ".ttc", ".otf"}, filepath.Ext(file)) {
			continue
		}
		f.merged = append(f.merged, file)
		config := imgui.NewFontConfig()
		config.SetMergeMode(true)
		config.SetFontNo(uint32(index))
		imgui.CurrentIO().Fonts().AddFontFromFileTTFV(file, 0, config, nil)
		config.Destroy()
	}
	f.wanted = nil
}
