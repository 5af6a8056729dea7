// Package secret hides known values in text, however a program has quoted or laid them out.
package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Mark takes a secret's place.
const Mark = "[hidden]"

const (
	// minLength is that of the shortest value, or line of one, that is hidden. Shorter ones
	// are no keys, and hiding them would garble the text.
	minLength = 8
	// minPartLength is the same for what lies between two quotes or backslashes of a line.
	minPartLength = 16
	// maxNesting is how many layers of escapes are looked through.
	maxNesting = 8
)

// lineBreak matches what a value's line break becomes in print: any white space, or a
// new line that may start with a prefix such as its number.
const lineBreak = `(?:\s*\n[^\n]{0,40}?|\s*)`

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

var secretName = regexp.MustCompile(`(?i)TOKEN|SECRET|PASSW|CREDENTIAL|(^|_)(API)?KEY($|_)|(^|_)PAT$`)

// LooksSecret reports whether a variable's name suggests a key or a password.
func LooksSecret(name string) bool { return secretName.MatchString(name) }

// Set is the values to hide. The zero Set hides nothing.
type Set struct {
	literals []string         // values, and those pieces of them that are hidden alone too
	layouts  []*regexp.Regexp // values that hold white space
	blocks   [][]string       // the lines of each value that has several
}

// NewSet returns a Set that hides values.
func NewSet(values ...string) Set {
	var s Set
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		// A shell's echo, or a JSON parser, resolves the escapes in the value itself.
		for range maxNesting {
			s.add(value)
			plain, escapes := unescape(value)
			if len(escapes) == 0 {
				break
			}
			value = plain
		}
	}
	s.literals = slices.Compact(slices.Sorted(slices.Values(s.literals)))
	return s
}

func (s *Set) add(value string) {
	value = strings.TrimSpace(value)
	if len(value) < minLength {
		return
	}
	// JSON encoders replace each byte that is not UTF-8, as this conversion does.
	valid := string([]rune(value))
	s.literals = append(s.literals, value, valid)

	var lines, patterns []string
	for _, line := range lineEnd.Split(valid, -1) {
		line = strings.TrimSpace(line)
		patterns = append(patterns, strings.Join(strings.Fields(regexp.QuoteMeta(line)), `[\s\pZ]+`))
		if line != "" {
			lines = append(lines, line)
		}
		if len(line) >= minLength {
			s.literals = append(s.literals, line)
		}
		for _, part := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(`"'\`, r) }) {
			if len(part) >= minPartLength {
				s.literals = append(s.literals, part)
			}
		}
	}
	if len(strings.Fields(valid)) > 1 {
		// This fails only for a value of many megabytes, whose lines are still hidden.
		if layout, err := regexp.Compile(strings.Join(patterns, lineBreak)); err == nil {
			s.layouts = append(s.layouts, layout)
		}
	}
	if len(lines) > 1 {
		s.blocks = append(s.blocks, lines)
	}
}

// Hide replaces each secret in text with Mark. Text that is JSON stays so.
func (s Set) Hide(text string) string {
	if len(s.literals) == 0 {
		return text
	}
	spans := s.find(text, maxNesting)
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var hidden strings.Builder
	done := 0
	for _, found := range spans {
		if found.start >= done {
			hidden.WriteString(text[done:found.start] + Mark)
		}
		done = max(done, found.end)
	}
	return hidden.String() + text[done:]
}

// span is a range of bytes, without the one at end.
type span struct{ start, end int }

// find returns where text holds a secret, under at most nesting layers of escapes.
func (s Set) find(text string, nesting int) (spans []span) {
	for _, literal := range s.literals {
		for from := 0; ; {
			at := strings.Index(text[from:], literal)
			if at < 0 {
				break
			}
			spans = append(spans, span{from + at, from + at + len(literal)})
			from += at + len(literal)
		}
	}
	for _, layout := range s.layouts {
		for _, match := range layout.FindAllStringIndex(text, -1) {
			spans = append(spans, span{match[0], match[1]})
		}
	}
	if nesting == 0 {
		return spans
	}
	if plain, escapes := unescape(text); len(escapes) > 0 {
		for _, found := range s.find(plain, nesting-1) {
			spans = append(spans, escapes.source(found))
		}
	}
	return spans
}

// HideError returns an error that wraps err, and has no secret in its message.
func (s Set) HideError(err error) error {
	if err == nil {
		return nil
	}
	return &hiddenError{message: s.Hide(err.Error()), cause: err}
}

type hiddenError struct {
	message string
	cause   error
}

func (e *hiddenError) Error() string { return e.message }
func (e *hiddenError) Unwrap() error { return e.cause }
