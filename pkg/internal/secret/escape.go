package secret

import (
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// escape says where an escape sequence was, and where its meaning is in the unescaped text.
type escape struct{ source, plain span }

// escapes are in the order of the text.
type escapes []escape

// unescape removes one layer of escapes: a terminal's colour codes if there are any, or
// else backslash escapes, as JSON, shells and most languages write them.
func unescape(text string) (string, escapes) {
	if plain, found := resolve(text, '\x1b', readColourCode); len(found) > 0 {
		return plain, found
	}
	return resolve(text, '\\', readBackslash)
}

// escapeReader returns the meaning and length of the escape that text starts with. The length is 0 if it is none.
type escapeReader func(text string) (meaning string, length int)

// resolve replaces each escape that starts with the byte first by its meaning.
func resolve(text string, first byte, read escapeReader) (string, escapes) {
	var plain strings.Builder
	var found escapes
	done := 0
	for at := 0; ; {
		next := strings.IndexByte(text[at:], first)
		if next < 0 {
			break
		}
		at += next
		meaning, length := read(text[at:])
		if length == 0 {
			at++
			continue
		}
		plain.WriteString(text[done:at])
		found = append(found, escape{source: span{at, at + length}, plain: span{plain.Len(), plain.Len() + len(meaning)}})
		plain.WriteString(meaning)
		at += length
		done = at
	}
	if len(found) == 0 {
		return text, nil
	}
	plain.WriteString(text[done:])
	return plain.String(), found
}

var colourCode = regexp.MustCompile(`^\x1b\[[0-9;]*[mK]`)

func readColourCode(text string) (meaning string, length int) {
	return "", len(colourCode.FindString(text))
}

func readBackslash(text string) (meaning string, length int) {
	if len(text) > 1 && text[1] < utf8.RuneSelf && !unicode.IsLetter(rune(text[1])) && !unicode.IsDigit(rune(text[1])) {
		return text[1:2], 2
	}
	if first, ok := codeUnit(text); ok && utf16.IsSurrogate(first) {
		if second, ok := codeUnit(text[6:]); ok {
			return string(utf16.DecodeRune(first, second)), 12
		}
		return string(utf8.RuneError), 6
	}
	char, multibyte, rest, err := strconv.UnquoteChar(text, 0)
	if err != nil {
		return "", 0
	}
	if !multibyte {
		return string([]byte{byte(char)}), len(text) - len(rest)
	}
	return string(char), len(text) - len(rest)
}

// codeUnit reads the \uXXXX that text starts with.
func codeUnit(text string) (rune, bool) {
	if len(text) < 6 || !strings.HasPrefix(text, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[2:6], 16, 16)
	return rune(unit), err == nil
}

// source returns the part of the escaped text that became plain.
func (e escapes) source(plain span) span {
	return span{e.sourceOfByte(plain.start).start, e.sourceOfByte(plain.end - 1).end}
}

func (e escapes) sourceOfByte(at int) span {
	after := sort.Search(len(e), func(n int) bool { return e[n].plain.start > at })
	if after > 0 {
		last := e[after-1]
		if at < last.plain.end {
			return last.source
		}
		at += last.source.end - last.plain.end
	}
	return span{at, at + 1}
}
