package trust

import (
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/golden"
)

func TestHowAChangedDefinitionIsShown(t *testing.T) {
	var long strings.Builder
	for n := range 20 {
		fmt.Fprintf(&long, "line %d\n", n)
	}
	const stack = "services:\n  api:\n    image: node\n  db:\n    image: postgres\n"
	var shown strings.Builder
	for _, c := range []struct{ name, before, after string }{
		{"added", "", stack},
		{"emptied", stack, ""},
		{"one line", "a: 1\n", "a: 2\n"},
		{"no last newline", "a: 1", "a: 1\nb: 2"},
		{"only the last newline", "a: 1", "a: 1\n"},
		{"windows", "a: 1\r\nb: 2\r\n", "a: 1\r\nb: 3\r\n"},
		{"inserted", stack, strings.Replace(stack, "  db:", "    privileged: true\n  db:", 1)},
		{"two lines", stack, strings.Replace(stack, "  api:\n    image: node", "  web:\n    image: nginx", 1)},
		{"two places", long.String(), strings.NewReplacer("line 1\n", "first\n", "line 18\n", "").Replace(long.String())},
		{"two near places", long.String(), strings.NewReplacer("line 5\n", "first\n", "line 11\n", "second\n").Replace(long.String())},
	} {
		fmt.Fprintf(&shown, "# %s\n%s", c.name, unifiedDiff("compose.yaml", []byte(c.before), []byte(c.after)))
	}
	golden.Assert(t, strings.ReplaceAll(shown.String(), "\r", `\r`), "diffs.golden")
}
