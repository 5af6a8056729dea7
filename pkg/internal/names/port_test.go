package names

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestNREPLPortIsTheBranchsFNV(t *testing.T) {
	// These are FNV-1a's 32-bit test vectors.
	for branch, hash := range map[string]uint32{"a": 0xe40c292c, "foobar": 0xbf9cf968} {
		assert.Equal(t, Port{NREPL: true}.Choice(branch, 0), 17000+int(hash%1000))
	}
}

func TestChoicesCoverTheRange(t *testing.T) {
	for port, limits := range map[Port][2]int{{NREPL: true}: {17000, 17999}, {Service: "db", Target: 5432}: {20000, 29999}} {
		seen, count := map[int]bool{}, limits[1]-limits[0]+1
		for n := range count {
			choice := port.Choice("topic", n)
			assert.Assert(t, choice >= limits[0] && choice <= limits[1], choice)
			seen[choice] = true
		}
		assert.Equal(t, len(seen), count)
	}
}
