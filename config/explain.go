package config

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"
)

// explain turns the decoder's errors, which speak of Go types, into mistakes with a remedy.
func explain(file string, text []byte, schema reflect.Type, err error) error {
	mistake := func(e *toml.DecodeError, remedy string) error {
		line, _ := e.Position()
		return &Mistake{File: file, Line: line, Key: strings.Join(e.Key(), "."), Remedy: remedy}
	}
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var mistakes []error
		for _, e := range unknown.Errors {
			mistakes = append(mistakes, mistake(&e, "no such key; "+remedyForKey(schema, e.Key())))
		}
		return errors.Join(mistakes...)
	}
	e, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", file, err)
	}
	cause := strings.TrimPrefix(e.Error(), "toml: ")
	if toml.Unmarshal(text, new(map[string]any)) != nil {
		// The line is quoted in ASCII, which shows up curly quotes and no-break spaces.
		line, _ := e.Position()
		return mistake(e, fmt.Sprintf(`cannot read %+.80q (%s); write each key once, as key = "text" or key = 1.5, with plain quotes and spaces`,
			bytes.TrimSpace(bytes.Split(text, []byte("\n"))[line-1]), cause))
	}
	if field, found := follow(schema, e.Key()); found && strings.HasPrefix(cause, "cannot ") {
		return mistake(e, "wrong kind of value; write "+describe(field))
	}
	return mistake(e, cause)
}

func remedyForKey(schema reflect.Type, key toml.Key) string {
	table, _ := follow(schema, key)
	last := strings.ToLower(key[len(key)-1])
	if len(key) > 1 && slices.Contains(keysOf(schema), last) {
		return "it belongs above the first line in [brackets], so move it up"
	}
	for field := range element(schema).Fields() {
		if len(key) == 1 && slices.Contains(keysOf(field.Type), last) {
			return "it belongs in the table " + keyOf(field) + ", so move it under that line"
		}
	}
	return Suggest(last, keysOf(table)) + "the keys here are " + strings.Join(keysOf(table), ", ")
}

// Suggest returns `did you mean "CHOICE"? If not, ` for the choice that a word may be a misspelling of, or else "".
func Suggest(word string, choices []string) string {
	if len(choices) == 0 || len(word) > 100 {
		return ""
	}
	distance := func(choice string) int { return levenshtein.ComputeDistance(strings.ToLower(word), choice) }
	nearest := slices.MinFunc(choices, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) > max(2, len(word)/4) || distance(nearest) >= len(word) {
		return ""
	}
	return fmt.Sprintf("did you mean %q? If not, ", nearest)
}

// follow returns the type of the key's field, or of the last table on the way to one that is missing.
func follow(t reflect.Type, key toml.Key) (last reflect.Type, found bool) {
next:
	for _, part := range key {
		if t.Kind() == reflect.Map {
			t = t.Elem()
			continue
		}
		if table := element(t); table.Kind() == reflect.Struct {
			for _, field := range reflect.VisibleFields(table) {
				if strings.EqualFold(keyOf(field), part) {
					t = field.Type
					continue next
				}
			}
		}
		return t, false
	}
	return t, true
}

func element(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
	return key
}

func keysOf(t reflect.Type) (keys []string) {
	if t = element(t); t.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(t) {
		if key := keyOf(field); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.Map:
		return "a table, each entry " + describe(t.Elem())
	case reflect.Slice, reflect.Array:
		return "a list in [brackets], each entry " + describe(t.Elem())
	case reflect.Struct:
		return "a table with the keys " + strings.Join(keysOf(t), ", ")
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Float32, reflect.Float64:
		return "a number such as 1.5, without quotes or unit"
	case reflect.Int:
		return "a whole number, without quotes or unit"
	default:
		return `text in "quotes"`
	}
}
