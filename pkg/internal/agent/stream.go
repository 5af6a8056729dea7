package agent

import (
	"bytes"
	"time"
)

// maxLine is the longest line of a stream that is read; a longer one is dropped.
const maxLine = 32 << 20

// lineWriter hands each complete line to handle, which must not keep it.
type lineWriter struct {
	handle   func(line []byte)
	activity func()
	partial  []byte
	dropping bool
}

func (w *lineWriter) Write(p []byte) (int, error) {
	w.activity()
	for chunk := range bytes.Lines(p) {
		if w.dropping = w.dropping || len(w.partial)+len(chunk) > maxLine; w.dropping {
			w.partial = nil
		} else {
			w.partial = append(w.partial, chunk...)
		}
		if chunk[len(chunk)-1] == '\n' {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.handle(bytes.TrimSuffix(w.partial, []byte("\n")))
	}
	w.partial, w.dropping = w.partial[:0], false
}

// watchSilence calls onSilence when activity has not been called for limit. A limit of 0 is none.
func watchSilence(limit time.Duration, onSilence func()) (activity, stop func()) {
	if limit <= 0 {
		return func() {}, func() {}
	}
	timer := time.AfterFunc(limit, onSilence)
	return func() { timer.Reset(limit) }, func() { timer.Stop() }
}
