package screen

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	esc = 0x1b
	bel = 0x07
	// maxSequence is the longest escape sequence that is waited for, such as an image or the clipboard's text.
	maxSequence = 1 << 20
)

// splitter cuts a terminal's stream into pieces, each either plain text or one whole escape sequence.
type splitter struct{ pending []byte }

// split calls handle with each piece that is complete. It keeps the start of a sequence or a character for the next call.
func (s *splitter) split(data []byte, handle func(piece []byte)) {
	s.pending = append(s.pending, data...)
	rest := s.pending
	for len(rest) > 0 {
		length := pieceLength(rest)
		if length == 0 && len(rest) <= maxSequence {
			break
		}
		if length > 0 {
			handle(rest[:length])
		}
		rest = rest[cmp.Or(length, len(rest)):]
	}
	s.pending = append(s.pending[:0], rest...)
}

// pieceLength returns the length of the piece at the start of data, or 0 if its end is still to come.
func pieceLength(data []byte) int {
	if data[0] != esc {
		return textLength(data)
	}
	if len(data) == 1 {
		return 0
	}
	start, isEnd := 1, func(b byte) bool { return b >= '0' || b == esc }
	switch data[1] {
	case '[':
		start, isEnd = 2, func(b byte) bool { return b >= '@' || b == esc }
	case ']', 'P', 'X', '^', '_':
		start, isEnd = 2, func(b byte) bool { return b == bel || b == esc }
	}
	at := slices.IndexFunc(data[start:], isEnd)
	end := start + at
	switch {
	case at < 0, data[end] == esc && end+1 == len(data):
		return 0
	case data[end] != esc:
		return end + 1
	case data[end+1] == '\\':
		return end + 2
	}
	return end // another sequence cuts this one short
}

func textLength(data []byte) int {
	if end := bytes.IndexByte(data, esc); end >= 0 {
		return end
	}
	for start := len(data) - 1; start >= max(len(data)-utf8.UTFMax, 0); start-- {
		if utf8.RuneStart(data[start]) && !utf8.FullRune(data[start:]) {
			return start
		}
	}
	return len(data)
}

// control is a sequence that begins with "ESC [".
type control struct {
	// name is what is left without the numbers, such as "?h".
	name    string
	numbers []int // of each, only the part before a colon
}

func parseControl(piece []byte) (_ control, ok bool) {
	body, ok := bytes.CutPrefix(piece, []byte{esc, '['})
	if !ok {
		return control{}, false
	}
	afterPrefix := bytes.TrimLeft(body, "<=>?")
	suffix := bytes.TrimLeft(afterPrefix, "0123456789;:")
	c := control{name: string(body[:len(body)-len(afterPrefix)]) + string(suffix)}
	for field := range strings.SplitSeq(string(afterPrefix[:len(afterPrefix)-len(suffix)]), ";") {
		digits, _, _ := strings.Cut(field, ":")
		number, _ := strconv.Atoi(digits)
		c.numbers = append(c.numbers, number)
	}
	return c, true
}

// number returns 0 for one that is left out.
func (c control) number(index int) int {
	if index < len(c.numbers) {
		return c.numbers[index]
	}
	return 0
}
