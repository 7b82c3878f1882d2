package viewer_test

import (
	"testing"

	"voxroom/viewer"
)

func TestADragIsUndoneAsOneStep(t *testing.T) {
	var history viewer.History
	text := ""
	add := func(letter string) {
		before, after := text, text+letter
		text = after
		history.Record(func() { text = before }, func() { text = after })
	}
	add("a")
	history.Hold(true)
	add("b")
	history.Hold(true)
	add("c")
	history.Hold(false)
	add("d")
	for n, step := range []struct {
		do   func()
		want string
	}{
		{history.Undo, "abc"}, {history.Undo, "a"}, {history.Redo, "abc"}, {history.Undo, "a"}, {history.Undo, ""}, {history.Undo, ""},
		{history.Redo, "a"}, {func() { add("e") }, "ae"}, {history.Redo, "ae"},
	} {
		if step.do(); text != step.want {
			t.Fatalf("step %d gives %q, want %q", n, text, step.want)
		}
	}
}
