package nifti

import (
	"io"
	"regexp"
	"strconv"
)

var caretLabel = regexp.MustCompile(`<Label Key="(\d+)"[^>]*>\s*(?:<!\[CDATA\[)?([^<\]]+)`)

// LabelNames returns the names of label numbers from a file's Caret label table, which
// TotalSegmentator and Connectome Workbench write as a header extension. Most files have none.
func LabelNames(file io.Reader) map[int]string {
	r, err := Unpack(file)
	if err != nil {
		return nil
	}
	h, err := ReadHeader(r)
	if err != nil {
		return nil
	}
	const most = 4 << 20
	extensions, _ := io.ReadAll(io.LimitReader(r, min(h.fields.Offset-int64(h.fields.Size), most))) // reading the samples reports damage
	names := map[int]string{}
	for _, match := range caretLabel.FindAllSubmatch(extensions, -1) {
		if number, err := strconv.Atoi(string(match[1])); err == nil {
			names[number] = string(match[2])
		}
	}
	return names
}
