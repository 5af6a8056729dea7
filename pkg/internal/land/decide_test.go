package land

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestChooseBase(t *testing.T) {
	for _, c := range []struct{ names, bases, want, refusal string }{
		{names: "a b", bases: "main main", want: "main"},
		{names: "parent child b", bases: "main parent main", want: "main"},
		{names: "child", bases: "parent", want: "parent"},
		{names: "child parent", bases: "parent main", refusal: "name that one first"},
		{names: "a b", bases: "main release", refusal: "land them apart"},
		{names: "a a", bases: "main main", refusal: "named twice"},
		{names: "a main", bases: "main main", refusal: "is the base itself"},
	} {
		base, err := chooseBase(strings.Fields(c.names), strings.Fields(c.bases))
		if c.refusal != "" {
			assert.Check(t, cmp.ErrorContains(err, c.refusal))
		}
		assert.Check(t, cmp.Equal(base, c.want), c.names)
	}
}

func TestFirstToBreak(t *testing.T) {
	// A mark for the base alone, and then one with each more branch: + passes, x fails, and s does not start.
	for marks, want := range map[string]int{
		"+x": 1, "xx": 1, "+s": 1, "ss": 0, "++x": 2, "+xx": 1, "+x+x": 1, "x+x": 2, "xx+x": 3, "xxx": 0, "+++x": 3,
	} {
		try := func(count int) (*failure, error) {
			if marks[count] == '+' {
				return nil, nil
			}
			return &failure{atStart: marks[count] == 's'}, nil
		}
		whole, _ := try(len(marks) - 1)
		culprit, failed, err := firstToBreak(len(marks)-1, whole, try)
		assert.NilError(t, err)
		assert.Check(t, culprit == want && failed != nil, "%s gives %d", marks, culprit)
	}
}
