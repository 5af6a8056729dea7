package bounded

import "bytes"

// MaxLine is the longest line of a stream that is read; a longer one is dropped.
const MaxLine = 32 << 20

// Lines hands each complete line to Handle, which must not keep it.
type Lines struct {
	Handle func(line []byte)
	// Activity, if set, is called at each write.
	Activity func()

	partial  []byte
	dropping bool
}

// Write implements io.Writer.
func (w *Lines) Write(p []byte) (int, error) {
	if w.Activity != nil {
		w.Activity()
	}
	for chunk := range bytes.Lines(p) {
		if w.dropping = w.dropping || len(w.partial)+len(chunk) > MaxLine; w.dropping {
			w.partial = nil
		} else {
			w.partial = append(w.partial, chunk...)
		}
		if chunk[len(chunk)-1] == '\n' {
			w.Flush()
		}
	}
	return len(p), nil
}

// Flush hands on a last line that has no line break.
func (w *Lines) Flush() {
	if len(w.partial) > 0 {
		w.Handle(bytes.TrimSuffix(w.partial, []byte("\n")))
	}
	w.partial, w.dropping = w.partial[:0], false
}
