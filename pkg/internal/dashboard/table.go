package dashboard

import (
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
)

// table is the sandboxes in their order. The selection stays on its sandbox when that order changes.
type table struct {
	rows   []inventory.Row
	cursor int
	// isPinned is false until the user has pressed a key. The selection meanwhile stays on the first row.
	isPinned bool
	first    int      // on show
	marked   []string // ids, in the order in which they are to land
	// awaited is the repository and the branch of a sandbox to select once it exists.
	awaited [2]string
}

// urgency is highest for an agent that cannot go on without the user.
func urgency(row inventory.Row) int {
	switch {
	case row.AgentState == activity.Blocked, row.AgentState == activity.Waiting:
		return 5
	case row.State == "damaged", row.AgentState == activity.Failed:
		return 4
	case row.State == "stopped" && row.AgentState != activity.Working: // the user has put it aside
		return 0
	case row.AgentState == activity.Done, row.AgentState == activity.Interrupted:
		return 3
	case row.AgentState == activity.Working:
		return 2
	}
	return 1
}

func (t *table) setRows(rows []inventory.Row) {
	before, _ := t.selected()
	t.rows = slices.SortedStableFunc(slices.Values(rows), func(a, b inventory.Row) int { return urgency(b) - urgency(a) })
	if at := t.indexOf(before.ID); at >= 0 && t.isPinned {
		t.cursor = at
	}
	t.marked = slices.DeleteFunc(t.marked, func(id string) bool { return t.indexOf(id) < 0 })
	t.cursor = max(min(t.cursor, len(t.rows)-1), 0)
	t.selectOnceThere(t.awaited[0], t.awaited[1])
}

func (t *table) selectOnceThere(repository, branch string) {
	t.awaited = [2]string{repository, branch}
	at := slices.IndexFunc(t.rows, func(row inventory.Row) bool { return row.Repository == repository && row.Branch == branch })
	if at >= 0 {
		t.cursor, t.awaited = at, [2]string{}
	}
}

func (t *table) indexOf(id string) int {
	return slices.IndexFunc(t.rows, func(row inventory.Row) bool { return row.ID == id })
}

func (t *table) selected() (_ inventory.Row, found bool) {
	if len(t.rows) == 0 {
		return inventory.Row{}, false
	}
	return t.rows[t.cursor], true
}

func (t *table) move(rows int) {
	t.cursor, t.awaited = max(min(t.cursor+rows, len(t.rows)-1), 0), [2]string{}
}

func (t *table) toggleMark(id string) {
	if at := slices.Index(t.marked, id); at >= 0 {
		t.marked = slices.Delete(t.marked, at, at+1)
	} else {
		t.marked = append(t.marked, id)
	}
}

// column is one of the table's.
type column struct {
	title string
	cell  func(inventory.Row) (string, lipgloss.Style)
	most  int // columns of the screen
	// expendable is the order in which columns go when the screen is too narrow. With 0, it stays.
	expendable int
	width      int
}

// leastMessage is the room that the last message gets before other columns do.
const leastMessage = 14

func columnsFor(width int, allRepos bool) []column {
	isWide := width >= 130
	unstyled := func(cell func(inventory.Row) string) func(inventory.Row) (string, lipgloss.Style) {
		return func(row inventory.Row) (string, lipgloss.Style) { return cell(row), normal }
	}
	columns := []column{
		{title: "REPO", most: width / 8, cell: unstyled(func(row inventory.Row) string { return filepath.Base(row.Repository) })},
		{title: "BRANCH", most: max(width/4, 12), cell: unstyled(func(row inventory.Row) string { return row.Branch })},
		{title: "STACK", most: 7, cell: stackCell},
		{title: "AGENT", most: 11, cell: agentCell},
		{title: "COST", most: 8, expendable: 3, cell: unstyled(costOf)},
		{title: "+/-", most: 12, expendable: 5, cell: unstyled(commitsOf)},
		{title: "OVERLAP", most: max(width/8, 7), expendable: 4, cell: func(row inventory.Row) (string, lipgloss.Style) {
			return overlapsOf(row, isWide), yellow
		}},
		{title: "PR", most: 7, expendable: 2, cell: unstyled(pullNumberOf)},
		{title: "URL", most: 32, expendable: 1, cell: unstyled(func(row inventory.Row) string { return urlOf(row, isWide) })},
	}
	if !allRepos {
		return columns[1:]
	}
	return columns
}

func stackCell(row inventory.Row) (string, lipgloss.Style) {
	styles := map[string]lipgloss.Style{"running": green, "partial": yellow, "stopped": faint, "damaged": red, "unknown": red}
	return row.State, styles[row.State]
}

func agentCell(row inventory.Row) (string, lipgloss.Style) {
	styles := map[activity.State]lipgloss.Style{
		activity.Blocked: yellow.Bold(true), activity.Waiting: yellow.Bold(true), activity.Working: cyan,
		activity.Done: green, activity.Failed: red, activity.Interrupted: red,
	}
	return string(row.AgentState), styles[row.AgentState]
}

func costOf(row inventory.Row) string {
	if row.Cost == 0 {
		return ""
	}
	return fmt.Sprintf("$%.2f", row.Cost)
}

func commitsOf(row inventory.Row) string {
	if !row.IsMeasured {
		return "…"
	}
	commits := fmt.Sprintf("+%d -%d", row.Ahead, row.Behind)
	if row.Uncommitted {
		commits += "*"
	}
	if row.MeasureProblem != "" {
		commits += "?"
	}
	return commits
}

func overlapsOf(row inventory.Row, isWide bool) string {
	switch {
	case len(row.Overlaps) == 0:
		return ""
	case len(row.Overlaps) == 1 && isWide:
		return row.Overlaps[0].Branch
	}
	return fmt.Sprint("with ", len(row.Overlaps))
}

func pullNumberOf(row inventory.Row) string {
	if row.PullRequest == "" {
		return ""
	}
	return "#" + path.Base(row.PullRequest)
}

func urlOf(row inventory.Row, isWide bool) string {
	if address, err := url.Parse(row.AppURL); !isWide && err == nil && address.Port() != "" {
		return ":" + address.Port()
	}
	return row.AppURL
}

// fitColumns leaves out those that are empty or do not fit, and returns the room that is left.
func fitColumns(columns []column, rows []inventory.Row, width, gap int) (fitted []column, room int) {
	room = width
	for _, c := range columns {
		for _, row := range rows {
			content, _ := c.cell(row)
			c.width = max(c.width, lipgloss.Width(plain(content)))
		}
		if c.width > 0 || c.expendable == 0 {
			c.width = max(min(c.width, c.most), len(c.title))
			fitted, room = append(fitted, c), room-c.width-gap
		}
	}
	for next := 1; room < leastMessage && next <= len(columns); next++ {
		if at := slices.IndexFunc(fitted, func(c column) bool { return c.expendable == next }); at >= 0 {
			room += fitted[at].width + gap
			fitted = slices.Delete(fitted, at, at+1)
		}
	}
	return fitted, max(room, 0)
}

// view returns the titles and height rows, among which is the selected one.
func (t *table) view(width, height int, allRepos bool) []string {
	gap, margin := " ", 2
	if width >= 100 {
		gap = "  "
	}
	if len(t.marked) > 0 {
		margin += len(fmt.Sprint(len(t.marked)))
	}
	columns, room := fitColumns(columnsFor(width, allRepos), t.rows, width-margin, len(gap))
	titles := strings.Repeat(" ", margin)
	for _, c := range columns {
		titles += fit(c.title, c.width) + gap
	}
	lines := []string{faint.Render(titles + fit("LAST MESSAGE", room))}

	t.first = max(min(t.first, t.cursor, len(t.rows)-height), t.cursor-height+1, 0)
	for at, row := range t.rows[t.first:min(t.first+height, len(t.rows))] {
		cursor, mark := " ", ""
		render := func(content string, style lipgloss.Style) string { return style.Render(content) }
		if t.first+at == t.cursor {
			cursor = ">"
			render = func(content string, _ lipgloss.Style) string { return inverse.Render(content) }
		}
		if place := slices.Index(t.marked, row.ID); place >= 0 {
			mark = fmt.Sprint(place + 1)
		}
		line := render(fit(cursor+mark, margin), bold)
		for _, c := range columns {
			content, style := c.cell(row)
			line += render(fit(plain(content), c.width)+gap, style)
		}
		lines = append(lines, line+render(fit(plain(row.LastMessage), room), normal))
	}
	return lines
}
