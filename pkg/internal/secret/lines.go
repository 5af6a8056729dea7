package secret

import "strings"

// maxHeld is the most that Lines holds back, in bytes.
const maxHeld = 1 << 20

// Lines hides secrets in text that arrives line by line. A line that may be the start of
// a secret of several lines is held back until the next ones show whether it is.
type Lines struct {
	secrets Set
	emit    func(line string)
	held    strings.Builder
	// expected holds the remaining lines of each secret that the held lines may have begun.
	expected [][]string
}

// Lines returns a filter that hands each line to emit, with the secrets hidden.
func (s Set) Lines(emit func(line string)) *Lines { return &Lines{secrets: s, emit: emit} }

// Add takes the next line, without its line break.
func (l *Lines) Add(line string) {
	l.held.WriteString(line)
	l.held.WriteByte('\n')
	if line = strings.TrimSpace(line); line != "" {
		var expected [][]string
		for _, rest := range append(l.expected, l.secrets.blocks...) {
			if len(rest) > 1 && strings.HasSuffix(line, rest[0]) {
				expected = append(expected, rest[1:])
			}
		}
		l.expected = expected
	}
	if len(l.expected) == 0 || l.held.Len() > maxHeld {
		l.Flush()
	}
}

// Flush emits the lines that are held back.
func (l *Lines) Flush() {
	for line := range strings.Lines(l.secrets.Hide(l.held.String())) {
		l.emit(strings.TrimSuffix(line, "\n"))
	}
	l.held.Reset()
	l.expected = nil
}
