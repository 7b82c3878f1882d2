package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxChannels bounds the volumes that one analysis holds at once.
const maxChannels = 16

// Words splits a series description or file name at all that is neither letter nor digit, in lower case.
func Words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(norm.NFKC.String(text)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Takes reports whether a series of that type and description may fill the channel. Where the
// classifier is unsure, the channel's name stands in for the type.
func (c *Channel) Takes(volumeType, description string) bool {
	words := " " + strings.Join(Words(description), " ") + " "
	has := func(phrase string) bool { return strings.Contains(words, " "+strings.Join(Words(phrase), " ")+" ") }
	wanted := c.Words
	if len(wanted)+len(c.Types) == 0 {
		wanted = []string{c.Name}
	}
	return (len(c.Types) == 0 || slices.Contains(c.Types, volumeType) || volumeType == "other" && has(c.Name)) &&
		(len(wanted) == 0 || slices.ContainsFunc(wanted, has)) && !slices.ContainsFunc(c.Unless, has)
}

// checkInput checks the channels and what the model requires of them.
func (m *Model) checkInput(d *document) {
	d.require(len(m.Channels) <= maxChannels, "channels.1", "there are %d; name at most %d", len(m.Channels), maxChannels)
	var names []string
	for i, c := range m.Channels {
		key := fmt.Sprintf("channels.%d.", i+1)
		names = append(names, c.Name)
		d.require(distinct(names), key+"name", `give each channel a name of its own, such as name = "flair"`)
		blank := func(word string) bool { return len(Words(word)) == 0 }
		d.require(!slices.ContainsFunc(c.Words, blank), key+"words", "each word needs a letter or a digit")
		d.require(!slices.ContainsFunc(c.Unless, blank), key+"unless", "each word needs a letter or a digit")
	}
	for _, requirement := range m.Requires {
		d.oneOf("requires", requirement, Requirements)
	}
}
