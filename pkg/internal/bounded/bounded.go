// Package bounded holds output of any length in a fixed amount of memory. A
// write never fails, so whatever produces the output runs to its end.
package bounded

import "strings"

// Head keeps the first Limit bytes written to it.
type Head struct {
	Limit int

	text       []byte
	overflowed bool
}

// Write implements io.Writer.
func (h *Head) Write(p []byte) (int, error) {
	room := min(len(p), h.Limit-len(h.text))
	h.text, h.overflowed = append(h.text, p[:room]...), h.overflowed || room < len(p)
	return len(p), nil
}

// Overflowed reports whether anything was dropped.
func (h *Head) Overflowed() bool { return h.overflowed }

// String returns exactly the bytes that were kept.
func (h *Head) String() string { return string(h.text) }

// Tail keeps the last Limit bytes written to it.
type Tail struct {
	Limit int

	text []byte
}

// Write implements io.Writer.
func (t *Tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p[max(len(p)-t.Limit, 0):]...)
	t.text = t.text[max(len(t.text)-t.Limit, 0):]
	return len(p), nil
}

// String returns what was kept as valid UTF-8, since the cut may split a character.
func (t *Tail) String() string { return LastBytes(string(t.text), t.Limit) }

// LastBytes returns at most limit bytes from the end of text, as valid UTF-8.
func LastBytes(text string, limit int) string {
	return strings.ToValidUTF8(text[max(len(text)-limit, 0):], "")
}
