package config

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"gotest.tools/v3/assert"
)

// savings are the ways in which editors and shells write the same text.
var savings = map[string]func(string) string{
	"BOM":              func(text string) string { return "\ufeff" + text },
	"CRLF":             crlf,
	"BOM and CRLF":     func(text string) string { return "\ufeff" + crlf(text) },
	"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	"trailing dashes":  func(text string) string { return text + "---\n" },
	"UTF-16 from PowerShell": func(text string) string {
		var content []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + crlf(text))) {
			content = binary.LittleEndian.AppendUint16(content, unit)
		}
		return string(content)
	},
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func TestSavedFileReadsLikeACleanOne(t *testing.T) {
	const text = "hooks:\n  postCreate: |\n    make café\n    make seed\nbase: main\n"
	for how, save := range savings {
		for _, name := range []string{FileName, "sandbox.yml"} {
			t.Run(how+" "+name, func(t *testing.T) {
				got, err := load(t, map[string]string{name: save(text)})
				assert.NilError(t, err)
				assert.DeepEqual(t, got, Config{Base: "main", Hooks: Hooks{PostCreate: Hook{Run: "make café\nmake seed\n"}}})

				got, err = load(t, map[string]string{name: save("# nothing yet\n")})
				assert.NilError(t, err)
				assert.DeepEqual(t, got, Config{})

				_, err = load(t, map[string]string{name: save(text + "templte: go\n")})
				assert.ErrorContains(t, err, name+`: line 6: unknown key "templte"`)
			})
		}
	}
}

func TestSingleValueReadsLikeAList(t *testing.T) {
	const text = "addons: [redis]\ncompose: [a.yaml]\nexclude: [b]\nshare: [c]\nenv: [D=1]\nforge: {bots: [e]}\ncheck: {watch: [src/**]}\n"
	want, err := load(t, map[string]string{FileName: text})
	assert.NilError(t, err)
	got, err := load(t, map[string]string{FileName: strings.NewReplacer("[", "", "]", "").Replace(text)})
	assert.NilError(t, err)
	assert.DeepEqual(t, got, want)
	assert.DeepEqual(t, got.Compose, &List{"a.yaml"})
}

func TestAliasBombIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		level  string
		levels int
	}{
		"wide":   {"[" + strings.Repeat("PREVIOUS, ", 50) + "]", 8},
		"deep":   {"[PREVIOUS]", maxDepth},
		"merged": {"{<<: [" + strings.Repeat("PREVIOUS, ", 50) + "]}", 6},
	} {
		t.Run(name, func(t *testing.T) {
			lines := []string{"variables:", "  v0: &v0 {a: b}"}
			for n := range c.levels {
				lines = append(lines, fmt.Sprintf("  v%d: &v%[1]d %s", n+1, strings.ReplaceAll(c.level, "PREVIOUS", fmt.Sprintf("*v%d", n))))
			}
			_, err := load(t, map[string]string{FileName: strings.Join(lines, "\n")})
			assert.ErrorContains(t, err, "sandbox.yaml: line ")
			assert.ErrorContains(t, err, "past the limit of 20 levels or 20000 values")
		})
	}
}
