package dashboard

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// The colours are the terminal's own, so they suit a light theme and a dark one.
var (
	normal  = lipgloss.NewStyle()
	bold    = normal.Bold(true)
	faint   = normal.Faint(true)
	inverse = normal.Reverse(true)
	red     = normal.Foreground(lipgloss.Red)
	green   = normal.Foreground(lipgloss.Green)
	yellow  = normal.Foreground(lipgloss.Yellow)
	cyan    = normal.Foreground(lipgloss.Cyan)
)

// The smallest screen that is drawn.
const (
	leastWidth  = 40
	leastHeight = 14
)

// fit cuts or pads a line to a width.
func fit(line string, width int) string {
	line = ansi.Truncate(line, width, "…")
	return line + strings.Repeat(" ", max(width-ansi.StringWidth(line), 0))
}

// fill cuts or pads lines to a number.
func fill(lines []string, height int) []string {
	height = max(height, 0)
	return append(slices.Clip(lines[:min(len(lines), height)]), make([]string, max(height-len(lines), 0))...)
}

// View implements tea.Model.
func (m *model) View() tea.View {
	lines := m.screen()
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "…")
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	return view
}

func (m *model) screen() []string {
	if m.width < leastWidth || m.height < leastHeight {
		return wrap(fmt.Sprintf("The dashboard needs %d columns and %d rows. q quits.", leastWidth, leastHeight), max(m.width, 1))
	}
	if m.showsHelp && len(m.dialogs) == 0 {
		return append(fill(m.help(), m.height-1), faint.Render("Any key returns."))
	}
	above, window, below := m.layout()
	return fill(slices.Concat(above, fill(m.pane.view(window), window.height), below), m.height)
}

// layout returns the lines above the pane, the pane's window, and the lines below it.
func (m *model) layout() (above []string, _ window, below []string) {
	below = []string{m.statusLine(), m.keyLine()}
	if len(m.dialogs) > 0 {
		below = m.dialogs[0].view(m.width, m.height/2)
	}
	above = []string{m.heading()}
	for _, problem := range m.problems[:min(len(m.problems), 2)] {
		lines := wrap(plain(problem), m.width)
		for _, line := range lines[:min(len(lines), 2)] {
			above = append(above, red.Render(line))
		}
	}
	if row, found := m.table.selected(); found {
		rows := min(len(m.table.rows), (m.height-8)/2)
		above = slices.Concat(above, m.table.view(m.width, rows, m.options.AllRepos), m.details(row, min(m.height/8, 4)))
	} else if m.hasOverview {
		above = append(above, "", "No sandbox yet.", "Press "+bold.Render("n")+" to give an agent a task on a new branch.",
			"Or quit, and run: docker sandbox start -d BRANCH", "")
	}
	if len(m.table.rows) > 0 || m.pane.tab() == commandsTab {
		above = append(above, m.tabLine())
	}
	above = above[:min(len(above), m.height-len(below))]
	return above, m.pane.window(m.width, m.height-len(above)-len(below)), below
}

func (m *model) heading() string {
	title := "all repositories"
	if !m.options.AllRepos {
		title = plain(filepath.Base(m.options.Repository))
	}
	states, cost := map[activity.State]int{}, 0.0
	for _, row := range m.table.rows {
		states[row.AgentState]++
		cost += row.Cost
	}
	parts := []string{bold.Render(ansi.Truncate(title, m.width/4, "…"))}
	if len(m.table.rows) > 0 {
		parts = append(parts, fmt.Sprintf("sandbox %d of %d", m.table.cursor+1, len(m.table.rows)))
	}
	if waiting := states[activity.Blocked] + states[activity.Waiting]; waiting > 0 {
		parts = append(parts, yellow.Bold(true).Render(fmt.Sprint(waiting, " waiting for you")))
	}
	if working := states[activity.Working]; working > 0 {
		parts = append(parts, fmt.Sprint(working, " working"))
	}
	if cost > 0 {
		parts = append(parts, fmt.Sprintf("$%.2f", cost))
	}
	return strings.Join(parts, "   ")
}

// details spells out what the selected row abbreviates.
func (m *model) details(row inventory.Row, height int) []string {
	lines := []string{rule(bold.Render(plain(row.Branch))+" "+plain(summaryOf(row)), m.width)}
	var facts []string
	for _, problem := range []string{row.Problem, row.MeasureProblem} {
		if problem != "" {
			for _, line := range wrap(plain(problem), m.width) {
				facts = append(facts, red.Render(line))
			}
		}
	}
	if links := strings.TrimSpace(row.PullRequest + "  " + strings.Join(row.URLs, "  ")); links != "" {
		facts = append(facts, plain(links))
	}
	var overlaps []string
	for _, overlap := range row.Overlaps {
		files := overlap.Files[0]
		if overlap.Count > 1 {
			files += fmt.Sprintf(" and %d more", overlap.Count-1)
		}
		overlaps = append(overlaps, overlap.Branch+" in "+files)
	}
	if len(overlaps) > 0 {
		facts = append(facts, yellow.Render(plain("Overlaps "+strings.Join(overlaps, "; "))))
	}
	if row.LastMessage != "" {
		facts = append(facts, wrap(plain(row.LastMessage), m.width)...)
	}
	return fill(append(lines, facts...), height)
}

func summaryOf(row inventory.Row) string {
	if !row.IsMeasured {
		return "on " + row.Base
	}
	summary := fmt.Sprintf("%s ahead of %s, %d behind", text.Count(row.Ahead, "commit"), row.Base, row.Behind)
	if row.Uncommitted {
		summary += ", with edits"
	}
	if row.Agent != "" && row.Agent != activity.CustomAgent {
		summary += "; " + strings.TrimSpace(row.Agent+" "+costOf(row))
	}
	return summary
}

func rule(label string, width int) string {
	line := faint.Render("── ") + label + " "
	return line + faint.Render(strings.Repeat("─", max(width-ansi.StringWidth(line), 0)))
}

func (m *model) tabLine() string {
	var labels []string
	for i, name := range tabNames {
		label := fmt.Sprint(i+1, " ", name)
		if tab(i) == m.pane.tab() {
			labels = append(labels, bold.Render("["+label+"]"))
		} else {
			labels = append(labels, faint.Render(" "+label+" "))
		}
	}
	if m.pane.top != nil && m.pane.tab() != diffTab {
		labels = append(labels, yellow.Render("scrolled; End follows"))
	}
	return rule(strings.Join(labels, " "), m.width)
}

// status is what the last command came to.
type status struct {
	text     string
	isFailed bool
}

func (m *model) statusLine() string {
	var parts []string
	if m.status.isFailed {
		parts = append(parts, red.Render(plain(m.status.text)))
	} else if m.status.text != "" {
		parts = append(parts, plain(m.status.text))
	}
	for _, running := range m.jobs.running {
		parts = append(parts, cyan.Render(plain(running.describe())))
	}
	return strings.Join(parts, "   ")
}

// keyLine has the keys that are most likely wanted, as many as fit.
func (m *model) keyLine() string {
	row, hasRow := m.table.selected()
	hints := []string{"n task"}
	switch {
	case !hasRow:
	case row.AgentState == activity.Blocked:
		hints = append(hints, "a answer")
	case row.LiveAgent != "":
		hints = append(hints, "enter attach")
	case row.State == "stopped":
		hints = append(hints, "u start")
	case row.IsResumable && row.AgentState != activity.Done:
		hints = append(hints, "a resume")
	}
	if hasRow {
		hints = append(hints, "s shell", "l land", "p publish", "r rewind", "x stop", "o open", "c checkpoint", "d clean", "space mark")
	}
	last := []string{"? keys", "q quit"}
	for len(hints) > 0 && len(strings.Join(slices.Concat(hints, last), "  ")) > m.width {
		hints = hints[:len(hints)-1]
	}
	hints = append(hints, last...)
	for i, hint := range hints {
		key, what, _ := strings.Cut(hint, " ")
		hints[i] = bold.Render(key) + " " + faint.Render(what)
	}
	return strings.Join(hints, "  ")
}

func (m *model) help() (lines []string) {
	for _, b := range bindings() {
		lines = append(lines, bold.Render(fit(b.label, 11))+b.help)
	}
	return append(lines, "", "+2 -1* is 2 commits ahead of the base and 1 behind, with uncommitted work.")
}
