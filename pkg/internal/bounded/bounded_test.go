package bounded

import (
	"io"
	"testing"

	"gotest.tools/v3/assert"
)

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct {
		writes     []string
		head, tail string
		overflowed bool
	}{
		"nothing":           {},
		"exactly the limit": {writes: []string{"ab", "cd", ""}, head: "abcd", tail: "abcd"},
		"one long write":    {writes: []string{"abcdef"}, head: "abcd", tail: "cdef", overflowed: true},
		"many short writes": {writes: []string{"abc", "de", "f", ""}, head: "abcd", tail: "cdef", overflowed: true},
		"a split character": {writes: []string{"éaé"}, head: "éa\xc3", tail: "aé", overflowed: true},
	} {
		t.Run(name, func(t *testing.T) {
			head, tail := &Head{Limit: 4}, &Tail{Limit: 4}
			for _, text := range c.writes {
				_, err := io.WriteString(io.MultiWriter(head, tail), text)
				assert.NilError(t, err)
			}
			assert.Equal(t, head.String(), c.head)
			assert.Equal(t, head.Overflowed(), c.overflowed)
			assert.Equal(t, tail.String(), c.tail)
		})
	}
}
