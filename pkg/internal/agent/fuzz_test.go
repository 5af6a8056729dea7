package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// FuzzParsers checks that no stream breaks a parser or puts an escape sequence on the
// user's terminal, and that it does not matter how a stream is cut up on its way.
func FuzzParsers(f *testing.F) {
	files, err := filepath.Glob("testdata/*.jsonl")
	assert.NilError(f, err)
	for _, file := range files {
		stream, err := os.ReadFile(file)
		assert.NilError(f, err)
		for line := range strings.Lines(string(stream)) {
			f.Add(line, uint8(7))
		}
	}
	f.Add("\x1b[2J\n"+`{"type":"text","part":{"text":"\u001b]0;title\u0007"}}`, uint8(0))
	f.Fuzz(func(t *testing.T, stream string, size uint8) {
		for _, a := range append([]*Adapter{custom}, adapters...) {
			whole, view := read(a, stream, len(stream)+1)
			pieces, piecesView := read(a, stream, int(size)+1)
			assert.Check(t, cmp.Equal(whole.reply, pieces.reply), a.name)
			assert.Check(t, cmp.Equal(view, piecesView), a.name)
			assert.Check(t, !strings.Contains(view, "\x1b"), "%s shows %q", a.name, view)
		}
	})
}
