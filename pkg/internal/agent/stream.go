package agent

import (
	"bytes"
	"os"
	"slices"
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

// secrets are values that must stay out of logs, should the agent print them.
type secrets []string

// hostSecrets returns the host's values of the named variables. Short ones are
// no keys, and hiding them would garble the stream.
func hostSecrets(names []string) secrets {
	var values secrets
	for _, name := range names {
		values = append(values, os.Getenv(name))
	}
	return slices.DeleteFunc(values, func(value string) bool { return len(value) < 8 })
}

func (s secrets) hide(line []byte) []byte {
	for _, value := range s {
		if bytes.Contains(line, []byte(value)) {
			line = bytes.ReplaceAll(line, []byte(value), []byte("[hidden]"))
		}
	}
	return line
}
