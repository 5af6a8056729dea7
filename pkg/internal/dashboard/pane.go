package dashboard

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/relay"
)

// tab is what the pane shows.
type tab int

const (
	agentTab tab = iota
	logsTab
	diffTab
	commandsTab
)

var tabNames = []string{"Agent", "Logs", "Diff", "Commands"}

const (
	// settleTime is how long a row must stay selected before a command is run for its pane.
	settleTime = 80 * time.Millisecond
	// diffPause is the wait before the diff of an agent at work is read again, since that reads all its files.
	diffPause = 5 * time.Second
)

// pane shows the output of a command for the selected sandbox, or that of the commands which the user has run.
type pane struct {
	chosen tab
	// showsJob puts the Commands tab on top, until the user moves on.
	showsJob bool

	source source
	page   *page
	stop   context.CancelFunc
	// top is the first row on show, or nil to show a log's end and another page's start.
	top *position
}

// position is one row of a wrapped line.
type position struct{ line, row int }

func (p position) isBefore(other position) bool {
	return p.line < other.line || p.line == other.line && p.row < other.row
}

func (p *pane) tab() tab {
	if p.showsJob {
		return commandsTab
	}
	return p.chosen
}

// source is what fills a pane. When it changes, the command is run again.
type source struct {
	tab     tab
	sandbox string
	version string
}

// sourceOf returns the command that fills a tab, or else what to say in its place.
func sourceOf(shown tab, row inventory.Row) (_ source, args []string, instead string) {
	from := source{tab: shown, sandbox: row.ID, version: row.Branch + " "}
	switch shown {
	case agentTab:
		from.version += fmt.Sprint(row.Agent, row.LiveAgent)
		if row.LiveAgent == "" { // one may have come and gone unseen
			from.version += fmt.Sprint(row.AgentState, row.LastMessage, row.Cost)
		}
		if row.Agent == "" {
			return from, nil, "No agent has worked here yet. Press n to give one a task."
		}
		return from, relay.Args("logs", []string{"--agent", "--tail=1000"}, row.Branch), ""
	case logsTab:
		from.version += row.State
		if row.State == "stopped" {
			return from, nil, "The sandbox is stopped. Press u to start it."
		}
		return from, relay.Args("logs", []string{"--tail=200"}, row.Branch), ""
	}
	from.version += fmt.Sprint(row.State == "unknown", row.WorkVersion)
	return from, relay.Args("diff", nil, row.Branch), ""
}

// fillPane follows the selection, the tab and the sandbox.
func (m *model) fillPane() {
	p := &m.pane
	row, hasRow := m.table.selected()
	from, args, instead := sourceOf(p.tab(), row)
	if p.tab() == commandsTab || !hasRow {
		from, args, instead = source{tab: p.tab()}, nil, ""
	}
	if from == p.source && p.page != nil {
		return
	}
	renewsDiff := from.tab == diffTab && p.source.tab == diffTab && from.sandbox == p.source.sandbox && p.source.version != ""
	if p.stop != nil && renewsDiff {
		return // a diff that takes long would otherwise never be shown while an agent works
	} else if p.stop != nil {
		p.stop()
	}
	next := &page{isLog: from.tab != diffTab, changed: m.inbox.redraw}
	if from.tab == commandsTab {
		next = m.jobs.log
	} else if instead != "" {
		next.add(instead)
	}
	p.source, p.stop = from, nil
	wait := settleTime
	if !renewsDiff { // otherwise the old diff stays until the new one is whole
		p.page, p.top = next, nil
	} else if row.AgentState == activity.Working {
		wait = diffPause
	}
	if args != nil {
		ctx, stop := context.WithCancel(m.ctx)
		p.stop = stop
		go m.fill(ctx, wait, next, relay.Command{Args: args, Dir: row.Repository, EndsWithCaller: true})
	}
}

func (m *model) fill(ctx context.Context, wait time.Duration, into *page, command relay.Command) {
	if deadline.Sleep(ctx, wait) != nil {
		return
	}
	command.Results, command.Events = into, event.SinkFunc(func(e event.Event) {
		if message, isMessage := e.Body.(event.Message); isMessage {
			into.add(message.Line())
		}
	})
	exit := m.options.Run(ctx, command)
	if lines, _ := into.read(); exit.Message != "" {
		into.add(exit.Message)
	} else if len(lines) == 0 {
		into.add("Nothing to show.")
	}
	m.inbox.post(func() {
		if ctx.Err() == nil {
			m.pane.stop()
			m.pane.page, m.pane.stop = into, nil
		}
	})
}

// window is a page's lines, wrapped as they are needed.
type window struct {
	lines         []string
	first         int
	width, height int
	isDiff        bool
}

func (p *pane) window(width, height int) window {
	w := window{width: width, height: height, isDiff: p.source.tab == diffTab}
	if p.page != nil {
		w.lines, w.first = p.page.read()
	}
	return w
}

func (w window) rowsOf(line int) []string {
	content := w.lines[line-w.first]
	if !w.isDiff {
		return wrap(content, w.width)
	} else if ansi.StringWidth(content) <= w.width {
		return []string{content}
	}
	// The mark keeps the rest of a line from looking like a line that was added or removed.
	return strings.Split(strings.ReplaceAll(ansi.Hardwrap(content, w.width-1, true), "\n", "\n↳"), "\n")
}

func wrap(line string, width int) []string { return strings.Split(ansi.Wrap(line, width, ""), "\n") }

// moved returns the position some rows further down or, for a negative number, up.
func (w window) moved(from position, rows int) position {
	from.row += rows
	for from.row < 0 && from.line > w.first {
		from.line--
		from.row += len(w.rowsOf(from.line))
	}
	for from.line < w.first+len(w.lines) && from.row >= len(w.rowsOf(from.line)) {
		from.row -= len(w.rowsOf(from.line))
		from.line++
	}
	from.row = max(from.row, 0)
	return from
}

// lastTop is the position from which the last row is at the bottom.
func (w window) lastTop() position {
	return w.moved(position{line: w.first + len(w.lines)}, -w.height)
}

func (p *pane) topIn(w window) position {
	switch last := w.lastTop(); {
	case p.top == nil && w.isDiff, p.top != nil && p.top.line < w.first:
		return position{line: w.first}
	case p.top == nil, last.isBefore(*p.top):
		return last
	}
	return w.moved(*p.top, 0)
}

func (p *pane) scroll(w window, rows int) {
	p.top = new(w.moved(p.topIn(w), rows))
	if !w.isDiff && !p.top.isBefore(w.lastTop()) {
		p.top = nil
	}
}

func (p *pane) view(w window) (rows []string) {
	top := p.topIn(w)
	for line := top.line; line < w.first+len(w.lines) && len(rows) < w.height; line++ {
		style := p.styleOf(w.lines[line-w.first])
		for _, row := range w.rowsOf(line)[top.row:] {
			rows = append(rows, style.Render(row))
		}
		top.row = 0
	}
	return rows[:min(len(rows), w.height)]
}

func (p *pane) styleOf(line string) lipgloss.Style {
	begins := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
	}
	switch isDiff := p.source.tab == diffTab; {
	case begins("$ docker sandbox ", "diff --git ", "--- ", "+++ "):
		return bold
	case begins("warning: "):
		return yellow
	case isDiff && begins("@@"), !isDiff && begins("  > "):
		return cyan
	case isDiff && begins("+"):
		return green
	case isDiff && begins("-"):
		return red
	}
	return normal
}
