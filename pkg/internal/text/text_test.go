package text

import (
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
)

func TestQuote(t *testing.T) {
	for word, want := range map[string]string{"feature/é-1": "feature/é-1", "": "''", "a$b": "'a$b'", "it's": `'it'\''s'`} {
		assert.Equal(t, Quote(word), want)
	}
}

func TestTable(t *testing.T) {
	rows := [][]string{{"NAME", "STATE", "NOTE"}, {"日本語", "up", ""}, {"short"}, {"a\nb", "\x1b[2J", "x\ty"}}
	assert.Equal(t, Table(rows), ""+
		"NAME     STATE   NOTE\n"+
		"日本語   up\n"+
		"short\n"+
		"a b      \ufffd[2J    x y\n")
}

func TestShortPath(t *testing.T) {
	base := t.TempDir()
	below, beside := filepath.Join(base, "a", "b"), filepath.Join(filepath.Dir(base), "other")
	assert.Equal(t, ShortPath(base, below), filepath.Join("a", "b"))
	assert.Equal(t, ShortPath(base, beside), beside)
	assert.Equal(t, ShortPath("", below), below)
}
