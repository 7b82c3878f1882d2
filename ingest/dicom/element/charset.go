package element

import (
	"bytes"
	"strings"
	"unicode/utf8"

	textencoding "golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
)

const escape = 0x1B

// upperSets are the character sets for bytes above 127, by ISO-IR number and by the escape
// sequence that selects each (PS3.3 C.12.1.1.2).
var upperSets = []struct {
	number, escape string
	encoding       textencoding.Encoding
}{
	{"100", "-A", charmap.Windows1252}, // Latin-1, as Windows programs extend it
	{"101", "-B", charmap.ISO8859_2},
	{"109", "-C", charmap.ISO8859_3},
	{"110", "-D", charmap.ISO8859_4},
	{"144", "-L", charmap.ISO8859_5},
	{"127", "-G", charmap.ISO8859_6},
	{"126", "-F", charmap.ISO8859_7},
	{"138", "-H", charmap.ISO8859_8},
	{"148", "-M", charmap.ISO8859_9},
	{"203", "-b", charmap.ISO8859_15},
	{"166", "-T", charmap.Windows874},
	{"13", ")I", japanese.ShiftJIS},
	{"149", "$)C", korean.EUCKR},
	{"58", "$)A", simplifiedchinese.GBK},
}

// decodeText turns a value into UTF-8, given the values of SpecificCharacterSet. Different bytes
// give different text wherever they are valid, so that no two names become one.
func decodeText(raw []byte, terms []string) string {
	if !bytes.ContainsFunc(raw, func(r rune) bool { return r >= utf8.RuneSelf || r == escape }) {
		return string(raw)
	}
	var first textencoding.Encoding
	for _, term := range terms {
		if term == "GB18030" || term == "GBK" {
			return decode(simplifiedchinese.GB18030, raw)
		}
		number := term[strings.LastIndexAny(term, " _-")+1:]
		for _, set := range upperSets {
			if set.number == number && first == nil {
				first = set.encoding
			}
		}
	}
	if first == nil {
		// ISO_IR 192, or nothing declared, where writers mean UTF-8 or Latin-1.
		if first = charmap.Windows1252; utf8.Valid(raw) {
			first = textencoding.Nop
		}
	}
	var text strings.Builder
	upper := first
	for i, run := range bytes.Split(raw, []byte{escape}) {
		if i > 0 {
			if bytes.HasPrefix(run, []byte("$B")) || bytes.HasPrefix(run, []byte("$(D")) {
				text.WriteString(decodeKanji(run))
				continue
			}
			if bytes.HasPrefix(run, []byte("(B")) || bytes.HasPrefix(run, []byte("(J")) {
				run = run[2:]
			} else {
				for _, set := range upperSets {
					if rest, found := bytes.CutPrefix(run, []byte(set.escape)); found {
						run, upper = rest, set.encoding
						break
					}
				}
			}
		}
		// After each delimiter the first set holds again (PS3.5 6.1.2.5.3).
		if cut := bytes.IndexAny(run, `^=\`); cut >= 0 && upper != first {
			text.WriteString(decode(upper, run[:cut]))
			run, upper = run[cut:], first
		}
		text.WriteString(decode(upper, run))
	}
	return text.String()
}

// decodeKanji reads an escape sequence for JIS X 0208 or 0212, and the run that follows it.
func decodeKanji(run []byte) string {
	return decode(japanese.ISO2022JP, append([]byte{escape}, bytes.TrimRight(run, " ")...))
}

func decode(e textencoding.Encoding, raw []byte) string {
	text, _ := e.NewDecoder().Bytes(raw) // these decoders replace what is invalid, and never fail
	return string(text)
}
