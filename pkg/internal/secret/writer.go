package secret

import (
	"fmt"
	"io"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
)

// Writer returns a writer that passes whole lines on to w, with the secrets hidden. Each stream needs
// its own, so that a line of one cannot split a secret in another. activity may be nil.
func (s Set) Writer(w io.Writer, activity func()) (_ io.Writer, flush func()) {
	hidden := s.Lines(func(line string) { _, _ = fmt.Fprintln(w, line) })
	lines := &bounded.Lines{Activity: activity, Handle: func(line []byte) { hidden.Add(string(line)) }}
	return lines, func() {
		lines.Flush()
		hidden.Flush()
	}
}
