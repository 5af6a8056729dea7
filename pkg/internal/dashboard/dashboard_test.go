package dashboard

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/relay"
)

// session is a dashboard whose commands the test answers. The real ones run in the end-to-end tests.
type session struct {
	*model
	t        *testing.T
	commands chan call // other than the pane's
}

type call struct {
	relay.Command
	exit chan relay.Exit
}

func newSession(t *testing.T, rows ...inventory.Row) session {
	s := session{t: t, commands: make(chan call, 10)}
	s.model = newModel(t.Context(), Options{Repository: "/shop", Run: func(_ context.Context, command relay.Command) relay.Exit {
		if command.EndsWithCaller {
			fmt.Fprintln(command.Results, "output of", strings.Join(command.Args, " "))
			return relay.Exit{}
		}
		c := call{Command: command, exit: make(chan relay.Exit)}
		s.commands <- c
		select {
		case exit := <-c.exit:
			return exit
		case <-t.Context().Done():
			return relay.Exit{}
		}
	}})
	s.show(rows...)
	return s
}

func row(branch string, agent activity.State) inventory.Row {
	r := inventory.Row{IsMeasured: true}
	r.ID, r.Branch, r.Base, r.Repository, r.State, r.AgentState = branch, branch, "main", "/shop", "running", agent
	if agent != "" {
		r.Agent = "claude"
	}
	return r
}

func (s session) show(rows ...inventory.Row) {
	s.Update(changes{func() {
		s.hasOverview = true
		s.table.setRows(rows)
	}})
}

// keys presses named keys, and types any other word.
func (s session) keys(words ...string) {
	named := map[string]rune{"enter": tea.KeyEnter, "esc": tea.KeyEscape, "down": tea.KeyDown, "pgup": tea.KeyPgUp, "end": tea.KeyEnd}
	for _, word := range words {
		if code, isNamed := named[word]; isNamed {
			s.Update(tea.KeyPressMsg{Code: code})
			continue
		}
		for _, r := range word {
			s.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
		}
	}
}

func (s session) text() string { return ansi.Strip(s.View().Content) }

func (s session) await(words string) {
	s.t.Helper()
	for !strings.Contains(s.text(), words) {
		select {
		case <-s.inbox.wake:
			s.Update(s.inbox.take())
		case <-time.After(time.Minute):
			s.t.Fatalf("the screen lacks %q:\n%s", words, s.text())
		}
	}
}

func (s session) ran(want string) call {
	s.t.Helper()
	select {
	case c := <-s.commands:
		assert.Equal(s.t, strings.Join(c.Args, "|"), want)
		return c
	case <-time.After(time.Minute):
		s.t.Fatalf("nothing ran:\n%s", s.text())
		return call{}
	}
}

func TestKeysRunTheirCommands(t *testing.T) {
	for want, keys := range map[string][]string{
		"run|--detach|--prompt=--fix it|new":     {"n", "new", "enter", "--fix it", "enter"},
		"run|--detach|--prompt=More|one":         {"n", "enter", "More", "enter"},
		"run|--detach|--prompt=x|--|--force":     {"n", "--force", "enter", "x", "enter"},
		"run|--detach|--resume|--prompt=Red|one": {"a", "Red", "enter"},
		"run|--detach|--resume|two":              {"j", "a", "enter"},
		"checkpoint|one|my name":                 {"c", "my name", "enter"},
		"land|one":                               {"l", "enter", "y"},
		"land|--verify=make test|two|one":        {"j", " ", "k", " ", "l", "make test", "enter", "y"},
		"publish|one":                            {"p", "y"},
		"open|one":                               {"o"},
		"start|--detach|one":                     {"u"},
		"stop|one":                               {"x", "y"},
		"clean|one":                              {"d", "down", "enter"},
		"clean|--worktree|one":                   {"d", "down", "down", "enter"},
	} {
		s := newSession(t, row("one", activity.Blocked), row("two", activity.Failed))
		s.keys(keys...)
		assert.Equal(t, s.ran(want).Dir, "/shop")
	}
}

func TestEnterAloneDestroysNothing(t *testing.T) {
	for _, key := range []string{"l", "p", "x", "d"} {
		s := newSession(t, row("one", activity.Done))
		for s.keys(key); len(s.dialogs) > 0; {
			s.keys("enter")
		}
		assert.Check(t, cmp.Len(s.jobs.running, 0), key)
	}
}

func TestThoseWhoNeedTheUserComeFirstAndTheSelectionStays(t *testing.T) {
	stopped := row("stopped", activity.Done)
	stopped.State = "stopped"
	rows := []inventory.Row{
		stopped, row("idle", ""), row("working", activity.Working), row("done", activity.Done), row("failed", activity.Failed),
	}
	s := newSession(t, rows...)
	s.keys("j", "j", "x")
	s.show(append(rows, row("blocked", activity.Blocked))...)
	assert.Check(t, cmp.Regexp(`(?s)  blocked .*  failed .*  done .*> working .*  idle .*  stopped `, s.text()))
	s.keys("y")
	s.ran("stop|working")
}

func TestACommandsQuestionIsAskedAndItsRefusalShown(t *testing.T) {
	s := newSession(t, row("one", ""))
	s.keys("n", "enter", "A long task", "enter")
	c := s.ran("run|--detach|--prompt=A long task|one")
	go func() {
		err := event.Confirm(t.Context(), c.Asker, event.Question{Text: "Share the host?"})
		c.exit <- relay.Exit{Code: 1, Message: fmt.Sprint(err, "\nPass --share")}
	}()
	s.await("Share the host?")
	s.keys("enter")
	s.await("run one failed: cancelled")
	assert.Check(t, cmp.Contains(s.text(), "Pass --share"))

	s.keys("n", "other", "enter", "enter")
	s.ran("run|--detach|--prompt=A long task|other")
}

func TestRewindOffersTheNewestCheckpointFirst(t *testing.T) {
	s := newSession(t, row("one", ""))
	s.keys("r")
	c := s.ran("checkpoint|--list|--format=json|one")
	_, _ = io.WriteString(c.Results, `{"Name": "old", "Data": true}`+"\n"+`{"Name": "new", "Reason": "before round 2"}`+"\n")
	c.exit <- relay.Exit{}
	s.await("before round 2  (code only)")
	s.keys("down", "enter")
	s.ran("rewind|one|old")
}

func TestThePaneFollowsTheSelectionAndTheTab(t *testing.T) {
	s := newSession(t, row("one", activity.Working), row("two", ""))
	s.await("output of logs --agent --tail=1000 one")
	s.keys("j")
	s.await("No agent has worked here yet")
	s.keys("2")
	s.await("output of logs --tail=200 two")
	s.keys("3", "k")
	s.await("output of diff one")
}

func TestAScrolledLogStaysPut(t *testing.T) {
	s := newSession(t, row("one", ""))
	add := func(from, to int) {
		for n := from; n < to; n++ {
			s.jobs.log.add(fmt.Sprintf("line %d %s end", n, strings.Repeat("word ", n%40)))
		}
	}
	add(0, 100)
	s.keys("4", "pgup")
	scrolled := s.text()
	add(100, 200)
	assert.Equal(t, s.text(), scrolled)
	add(200, 2*maxLines)
	assert.Check(t, cmp.Contains(s.text(), fmt.Sprint("line ", maxLines, " ")))
	s.keys("end")
	assert.Check(t, cmp.Contains(s.text(), fmt.Sprint("line ", 2*maxLines-1, " ")))
}

func TestALongDiffSaysWhatItLeavesOut(t *testing.T) {
	p := &page{changed: func() {}}
	p.add(strings.Repeat("x", 2*maxLineBytes) + strings.Repeat("\n+", maxLines+1))
	lines, _ := p.read()
	assert.Equal(t, lines[0], strings.Repeat("x", maxLineBytes)+"…")
	assert.Check(t, cmp.Contains(lines[maxLines], "2 more lines"))
}

func TestEveryScreenFitsAndHostileTextStaysText(t *testing.T) {
	const hostile = "日本\x1b]0;title\x07\x1b[2J\r\n\u009b31m\u202e\t\xff"
	var rows []inventory.Row
	for n := range 50 {
		r := row(fmt.Sprint(hostile, strings.Repeat("long", n)), activity.Blocked)
		r.LastMessage, r.Base, r.PullRequest, r.AppURL, r.Cost = strings.Repeat(hostile, 20), hostile, hostile, hostile, 1234.5
		r.URLs, r.MeasureProblem = []string{hostile}, hostile
		r.Overlaps = []inventory.Overlap{{Branch: hostile, Files: []string{hostile}, Count: 2}}
		rows = append(rows, r)
	}
	ownStyles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	for _, size := range [][2]int{{80, 24}, {200, 60}, {leastWidth, leastHeight}, {10, 3}, {0, 0}} {
		for _, keys := range [][]string{nil, {"G", " "}, {"?"}, {"a", "typed"}, {"d"}, {"p"}, {"4", "pgup"}, {"o", "q"}} {
			s := newSession(t, rows...)
			s.problems = []string{strings.Repeat(hostile, 30), hostile, hostile}
			s.jobs.log.add(strings.Repeat(hostile, 40))
			s.Update(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
			s.keys(keys...)
			lines := strings.Split(ownStyles.ReplaceAllString(s.View().Content, ""), "\n")
			assert.Check(t, len(lines) == size[1] || size[1] < leastHeight, "%v %v: %d lines", size, keys, len(lines))
			for _, line := range lines {
				isUnsafe := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
				assert.Check(t, ansi.StringWidth(line) <= size[0] && !strings.ContainsFunc(line, isUnsafe), "%v %v: %q", size, keys, line)
			}
		}
	}
}

func TestARowHasEveryFactAt80Columns(t *testing.T) {
	r := row("feature/login", activity.Blocked)
	r.Cost, r.Ahead, r.Behind, r.Uncommitted, r.LastMessage = 1.5, 3, 1, true, "A day or a week?"
	r.PullRequest, r.AppURL = "https://example.com/shop/pull/12", "http://localhost:20123"
	r.Overlaps = []inventory.Overlap{{Branch: "other", Files: []string{"api.js"}, Count: 1}}
	line := strings.Split(newSession(t, r).text(), "\n")[2]
	assert.Equal(t, strings.Join(strings.Fields(line), " "), "> feature/login running blocked $1.50 +3 -1* with 1 #12 :20123 A day or a week?")
}

func TestAPasteKeepsItsLinesAndPressesNoKey(t *testing.T) {
	s := newSession(t, row("one", ""))
	s.Update(tea.PasteMsg{Content: "xy"})
	s.keys("a")
	s.Update(tea.PasteMsg{Content: strings.Repeat("x", maxTyped+1)})
	assert.Check(t, cmp.Contains(s.text(), "Nothing was pasted"))
	s.Update(tea.PasteMsg{Content: "one\r\ntwo\rthree"})
	s.keys("enter")
	s.ran("run|--detach|--resume|--prompt=one\ntwo\nthree|one")
}
