package check

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

func TestMain(m *testing.M) { os.Exit(gittest.Isolate(m.Run)) }

// tree holds files' contents by their paths.
type tree map[string]string

// branch is a real repository, on the branch "feature".
type branch struct {
	gittest.Dir
	t      *testing.T
	config config.Check
	typed  string // at the terminal; "" for no terminal
	asked  bool
	said   strings.Builder
}

// newBranch commits the trees to main, later ones on top of earlier ones.
func newBranch(t *testing.T, settings config.Check, trees ...tree) *branch {
	t.Helper()
	b := &branch{Dir: gittest.Empty(t, t.TempDir()), t: t, config: settings}
	for _, files := range trees {
		for name, content := range files {
			b.Write(name, content)
		}
	}
	b.Git("add", "--all")
	b.Git("commit", "--quiet", "--allow-empty", "-m", "Start")
	b.Git("switch", "--quiet", "--create", "feature")
	return b
}

// edit changes or creates files, and commits nothing.
func (b *branch) edit(names ...string) *branch {
	for _, name := range names {
		content, _ := os.ReadFile(b.Join(name))
		b.Write(name, string(content)+"\n# edited\n")
	}
	return b
}

// CanAsk and Ask make the branch the user, who types one line.
func (b *branch) CanAsk() bool { return b.typed != "" }

func (b *branch) Ask(_ context.Context, q event.Question) (event.Answer, error) {
	if b.asked {
		return event.Answer{}, event.ErrCancelled
	}
	b.asked = true
	b.said.WriteString(q.Text + "\n")
	return event.Answer{Text: strings.TrimSpace(b.typed)}, nil
}

func (b *branch) open() (*Checker, Layout) {
	b.t.Helper()
	repo, err := git.Open(b.t.Context(), b.Path)
	assert.NilError(b.t, err)
	checker := &Checker{
		Checkout: repo, Config: config.Config{Check: b.config}, Host: &worktree.Host{Repo: repo},
		Events: event.Reporter{}.ToLog(&b.said), Asker: b,
	}
	layout, err := checker.Layout()
	assert.NilError(b.t, err)
	return checker, layout
}

func (b *branch) try(options Options) (Report, error) {
	b.t.Helper()
	checker, layout := b.open()
	return checker.Check(b.t.Context(), layout, options)
}

func (b *branch) check(options Options) Report {
	b.t.Helper()
	report, err := b.try(options)
	assert.NilError(b.t, err)
	return report
}

// pairingCase is one rule: what a branch edits, and the rows that it must get.
type pairingCase struct {
	name    string
	files   tree // on main, beside the layout's own
	edits   []string
	answers map[string]string
	typed   string
	want    []string // status, item, scenario and hint
	says    string   // "" if nothing may be asked
}

func testPairings(t *testing.T, settings config.Check, files tree, cases []pairingCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			b := newBranch(t, settings, files, c.files).edit(c.edits...)
			b.typed = c.typed
			before := b.Git("status", "--porcelain")
			var rows []string
			for _, f := range b.check(Options{Answers: c.answers}).Findings {
				rows = append(rows, strings.Join(strings.Fields(fmt.Sprintln(f.Status, f.Item, f.Scenario, f.Hint)), " "))
			}
			assert.DeepEqual(t, rows, c.want)
			b.assertSaid(c.says)
			assert.Equal(t, b.Git("status", "--porcelain"), before)
		})
	}
}

func (b *branch) assertSaid(text string) {
	b.t.Helper()
	said := b.said.String()
	assert.Assert(b.t, strings.Contains(said, text) && (text != "" || said == ""), "want %q, got %q", text, said)
}

var skillsSettings = config.Check{Layout: config.SkillsLayout, Prefix: "canon"}

func skillFile(name string) string { return "claude/skills/" + name + "/SKILL.md" }

var skillsTree = tree{
	skillFile("git-commit"): "", skillFile("git-pr"): "", skillFile("git-split"): "", skillFile("setup-init"): "",
	skillFile("setup-gov"): "", skillFile("web-search"): "", skillFile("write-docs"): "",
	"scripts/sandbox/git/commit.sh":                   "source lib/ui.sh\n",
	"scripts/sandbox/git/pr.sh":                       "use_anchor() { :; }\n",
	"scripts/sandbox/git/split.sh":                    "select_or_route_scenario small large\n",
	"scripts/sandbox/claude/setup-init.sh":            "source \"$ROOT/lib/ui.sh\"\nsource lib/gov.sh\n",
	"scripts/sandbox/infra/gov.sh":                    "echo ui\n",
	"scripts/sandbox/fixtures/git/commit/expect.toml": "",
	"scripts/sandbox/exempt.toml":                     "[web-search]\nreason = \"Needs the network, which a run lacks.\"\n",
}

var nativeTree = tree{
	"bin/greet": "", "bin/count": "", "lib/text.sh": "", "logo.svg": "", "Makefile": "", "docs/guide.txt": "",
	"scenarios/cli/greet.yaml": "covers: [bin/greet, lib/**]\ncommand: bin/greet\nexpect: {exitCode: 0}\n",
	"scenarios/cli/count.yaml": "covers: [bin/count, lib]\narms:\n  lines: {command: bin/count}\n  words: {prompt: Count the words}\n",
	"scenarios/exempt.yaml":    "logo.svg: {reason: Only a person can judge it.}\n",
}
