package secret

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func asJSON(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded[1 : len(encoded)-1])
}

// asCodeUnits escapes all but letters and digits, as the strictest JSON encoders do.
func asCodeUnits(text string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if 'a' <= unit && unit <= 'z' || '0' <= unit && unit <= '9' {
			escaped.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&escaped, `\u%04X`, unit)
		}
	}
	return escaped.String()
}

func TestEachValueIsHiddenInEachForm(t *testing.T) {
	forms := map[string]func(string) string{
		"plain":          func(v string) string { return v },
		"JSON":           asJSON,
		"JSON in JSON":   func(v string) string { return asJSON(asJSON(asJSON(v))) },
		"code units":     func(v string) string { return asJSON(asCodeUnits(v)) },
		"slashes":        func(v string) string { return strings.ReplaceAll(asJSON(v), "/", `\/`) },
		"Go":             func(v string) string { q := strconv.QuoteToASCII(v); return q[1 : len(q)-1] },
		"shell":          strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, " ", `\ `).Replace,
		"CRLF":           strings.NewReplacer("\n", "\r\n").Replace,
		"CRLF in JSON":   func(v string) string { return asJSON(strings.ReplaceAll(v, "\n", "\r\n")) },
		"LF":             strings.NewReplacer("\r", "").Replace,
		"unquoted echo":  func(v string) string { return strings.Join(strings.Fields(v), " ") },
		"echo of dash":   strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t").Replace,
		"numbered lines": strings.NewReplacer("\n", "\n    12\t").Replace,
		"coloured":       func(v string) string { return asJSON(v[:2] + "\x1b[01;31m\x1b[K" + v[2:]) },
	}
	for _, value := range []string{
		"plain-token", `pass"word`, `pass\word`, `ends-with\`, `"in quotes"`, `a\\b\nc\td"efgh`, "ab\ncd\n\nef", "one\r\ntwo\r\n3",
		"<a>&b/$c  é😀", "not\xffUTF-8", "-----BEGIN KEY-----\nMIIEvQIBADANBg+/\nAQ==\n-----END KEY-----",
	} {
		secrets := NewSet(value)
		for name, form := range forms {
			text := "KEY=" + form(value) + ";"
			assert.Check(t, cmp.Equal(secrets.Hide(text+text), "KEY=[hidden];KEY=[hidden];"), "%q as %s", value, name)
		}
	}
}

func TestHide(t *testing.T) {
	for name, c := range map[string]struct {
		values     []string
		text, want string
	}{
		"no secret":            {nil, `a\nb`, `a\nb`},
		"too short":            {[]string{"", "true", "   1234567\n"}, "true 1234567", "true 1234567"},
		"other escapes stay":   {[]string{"12345678"}, `\u00e9\"12345678\"\ud83d\`, `\u00e9\"[hidden]\"\ud83d\`},
		"one holds another":    {[]string{"12345678", "0123456789"}, "0123456789 12345678", "[hidden] [hidden]"},
		"two overlap":          {[]string{"12345678", "5678abcd"}, "12345678abcd", "[hidden]"},
		"a final line break":   {[]string{"12345678\n"}, "12345678.", "[hidden]."},
		"one line alone":       {[]string{"first line\nsecond line\n}"}, "second line }", "[hidden] }"},
		"a field of a value":   {[]string{`{"key": "0123456789abcdef"}`}, "key 0123456789abcdef", "key [hidden]"},
		"words that are apart": {[]string{"a b c d e"}, "a bad cod died here", "a bad cod died here"},
	} {
		assert.Check(t, cmp.Equal(NewSet(c.values...).Hide(c.text), c.want), name)
	}
}

func TestLinesHoldBackOnlyWhatMayBeASecret(t *testing.T) {
	var got []string
	lines := NewSet("abc\ndef\n\nghi").Lines(func(line string) { got = append(got, line) })
	add := func(text string) string {
		got = nil
		for line := range strings.SplitSeq(text, "\n") {
			lines.Add(line)
		}
		return strings.Join(got, "|")
	}
	assert.Equal(t, add("one\n\ntwo"), "one||two")
	assert.Equal(t, add("KEY=abc\r\ndef\r\n\r"), "")
	assert.Equal(t, add("ghi and abc\ndef\n\nghi."), "KEY=[hidden] and [hidden].")
	assert.Equal(t, add("abc\nother\nabc"), "abc|other")
	lines.Flush()
	assert.DeepEqual(t, got, []string{"abc", "other", "abc"})
}

func TestHideErrorKeepsTheCause(t *testing.T) {
	secrets := NewSet(`pass"word`)
	err := secrets.HideError(fmt.Errorf("open %q: %w", `pass"word`, fs.ErrNotExist))
	assert.Error(t, err, `open "[hidden]": file does not exist`)
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.NilError(t, secrets.HideError(nil))
}
