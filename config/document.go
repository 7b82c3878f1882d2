package config

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Mistake is one fault in a TOML file.
type Mistake struct {
	File   string `json:"file"`   // empty if the fault is no one file's
	Line   int    `json:"line"`   // 0 if the fault is something left out
	Key    string `json:"key"`    // dotted; empty if the line cannot be parsed
	Remedy string `json:"remedy"` // what is wrong, and what to write instead
}

func (m *Mistake) Error() string {
	if m.File == "" {
		return m.Remedy
	}
	place := m.File
	if m.Line > 0 {
		place += ":" + strconv.Itoa(m.Line)
	}
	if m.Key != "" {
		place += ": " + m.Key
	}
	return place + ": " + m.Remedy
}

// Mistakes lists the faults that an error joins.
func Mistakes(err error) []*Mistake {
	mistakes := []*Mistake{}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			mistakes = append(mistakes, Mistakes(err)...)
		}
	} else if mistake, ok := errors.AsType[*Mistake](err); ok {
		mistakes = append(mistakes, mistake)
	} else if err != nil {
		mistakes = append(mistakes, &Mistake{Remedy: err.Error()})
	}
	return mistakes
}

// document is a decoded TOML file that remembers where its keys stood.
type document struct {
	file     string
	lines    map[string]int // by dotted key; the second [[windows]] is "windows.2"
	mistakes []error
}

// decodeDocument fills the struct that target points to, and refuses keys that it lacks.
func decodeDocument(file string, data []byte, target any) (*document, error) {
	// Windows editors begin a file with a byte order mark, and may write UTF-16.
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(target); err != nil {
		return nil, explain(file, text, reflect.TypeOf(target), err)
	}
	return &document{file: file, lines: keyLines(text)}, nil
}

// mistake describes a fault at the key, or at the nearest table around it that the file has.
func (d *document) mistake(key, format string, args ...any) *Mistake {
	at := key
	for d.lines[at] == 0 && strings.Contains(at, ".") {
		at = at[:strings.LastIndex(at, ".")]
	}
	return &Mistake{File: d.file, Line: d.lines[at], Key: key, Remedy: fmt.Sprintf(format, args...)}
}

// require records a mistake unless ok.
func (d *document) require(ok bool, key, format string, args ...any) {
	if !ok {
		d.mistakes = append(d.mistakes, d.mistake(key, format, args...))
	}
}

// oneOf records a mistake unless the value is among the choices.
func (d *document) oneOf(key, value string, choices []string) {
	d.require(slices.Contains(choices, value), key, `%q is unknown; %swrite one of "%s"`, value, Suggest(value, choices), strings.Join(choices, `", "`))
}

// err returns all that require recorded.
func (d *document) err() error { return errors.Join(d.mistakes...) }

func keyLines(text []byte) map[string]int {
	lines, repeats, table := map[string]int{}, map[string]int{}, ""
	var parser unstable.Parser
	parser.Reset(text)
	line, offset := 1, 0
	for parser.NextExpression() {
		node := parser.Expression()
		var parts []string
		for part := node.Key(); part.Next(); {
			start := int(part.Node().Raw.Offset)
			line, offset = line+bytes.Count(text[offset:start], []byte("\n")), start
			parts = append(parts, strings.ToLower(string(part.Node().Data)))
		}
		key := strings.Join(parts, ".")
		if node.Kind == unstable.ArrayTable {
			repeats[key]++
			key += "." + strconv.Itoa(repeats[key])
		}
		if node.Kind == unstable.KeyValue {
			key = table + key
		} else {
			table = key + "."
		}
		lines[key] = line
	}
	return lines
}
