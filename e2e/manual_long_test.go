//go:build long

package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

// lesson is a command of the manual, with the lines that it is shown to print.
type lesson struct {
	command string
	output  []string
}

// lessonsOf reads a page's console blocks.
func lessonsOf(t *testing.T, page string) (lessons []lesson) {
	content, err := os.ReadFile(page)
	assert.NilError(t, err)
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(string(content), -1) {
		for line := range strings.Lines(block[1]) {
			if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
				lessons = append(lessons, lesson{command: strings.TrimSpace(command)})
			} else if line != "...\n" {
				last := &lessons[len(lessons)-1]
				last.output = append(last.output, withoutNumbers(line))
			}
		}
	}
	return lessons
}

var numbers = regexp.MustCompile(`\b[0-9a-f]{7,}\b|\b[0-9]{5}\b|[0-9]+\.[0-9]+|(less than a|about a|[0-9]+) (second|minute)s?`)

// withoutNumbers leaves out what differs from run to run: ids, ports, sizes, times and the width of columns.
func withoutNumbers(line string) string {
	return strings.Join(strings.Fields(numbers.ReplaceAllString(line, "N")), " ")
}

// guideSteps is what the model does with each prompt of the page.
func guideSteps() []step {
	task := func(prompt, command, subject, reply string) []step {
		return when(prompt, shellStep(command), shellStep("git add -A && git commit -qm '"+subject+"'"), textStep(reply+"\n"+completeSignal))
	}
	question := when("Sort the products", textStep("Should the newest come first or last?\n<promise>BLOCKED</promise>"))
	return slices.Concat(
		task("Add a kettle", `echo "insert into products values ('Kettle') on conflict do nothing;" >api/migrations/002-kettle.sql`,
			"Add a kettle", "The shop has a kettle now."),
		task("Call the shop Tea Time", "sed -i 's/>Shop</>Tea Time</' web/index.html", "Rename the shop", "The page has its new title."),
		task("Add a footer", "echo '<footer>Open every day</footer>' >>web/index.html", "Add a footer", "The footer is in place."),
		question,
		task("Sort the products", "sed -i 's/order by name/order by ctid desc/' api/server.js", "List the newest first", "The newest now come first."),
	)
}

// The real Claude CLI does the work. Each line of the page's output must come, in its order.
func TestGettingStarted(t *testing.T) {
	t.Parallel()
	u, _ := newUser(t).install().withSharedModel(guideSteps()...)
	u = u.with("NODE_IMAGE="+nodeImage(), "POSTGRES_IMAGE="+cmp.Or(os.Getenv("SANDBOX_POSTGRES_IMAGE"), "postgres:17.7-bookworm"))
	assert.NilError(t, os.CopyFS(filepath.Join(u.home, "clone", "examples", "shop"), os.DirFS("../examples/shop")))
	t.Cleanup(u.in("shop").cleanAll)
	u = u.in("clone")

	for _, l := range lessonsOf(t, "../docs/getting-started.md") {
		if strings.HasPrefix(l.command, "cd ") {
			u = u.in(u.run("sh", "-c", l.command+" && pwd"))
			continue
		}
		expected := icmd.Success
		if _, code, _ := strings.Cut(l.command, "# exits with "); code != "" {
			expected.ExitCode = decode[int](t, code)
		}
		printed := u.try("sh", "-c", "exec 2>&1; "+l.command).Assert(t, expected).Stdout()
		t.Logf("$ %s\n%s", l.command, printed)
		missing := l.output
		for line := range strings.Lines(printed) {
			if len(missing) > 0 && withoutNumbers(line) == missing[0] {
				missing = missing[1:]
			}
		}
		assert.Check(t, len(missing) == 0, "%s does not print %q", l.command, missing)
	}
}
