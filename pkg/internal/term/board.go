package term

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// maxBoardRows keeps the table on a small terminal, where a taller one could not be redrawn.
const maxBoardRows = 20

// issueBoard is the table of a batch's issues, which changes in place below the notices.
type issueBoard struct {
	issues []event.IssueState
	recent []int // indexes into issues, the latest change last
}

func (b *issueBoard) set(issue event.IssueState) {
	at := slices.IndexFunc(b.issues, func(other event.IssueState) bool { return other.Issue == issue.Issue })
	if at < 0 {
		// A new issue is only queued, so it is the first to be left out.
		b.recent = slices.Insert(b.recent, 0, len(b.issues))
		b.issues = append(b.issues, issue)
		return
	}
	b.issues[at] = issue
	b.recent = append(slices.DeleteFunc(b.recent, func(other int) bool { return other == at }), at)
}

// lines returns the table of the issues that changed last, cut to a terminal's width.
func (b *issueBoard) lines(width int) []string {
	shown := b.recent[max(len(b.recent)-maxBoardRows, 0):]
	rows := [][]string{event.IssueHeader()}
	for _, at := range slices.Sorted(slices.Values(shown)) {
		rows = append(rows, b.issues[at].Row())
	}
	lines := strings.Split(strings.TrimSuffix(text.Table(rows), "\n"), "\n")
	for i, line := range lines {
		lines[i] = runewidth.Truncate(line, max(width-1, 20), "…")
	}
	return lines
}

func (c *Console) showIssue(issue event.IssueState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	c.issues.set(issue)
	c.board = c.issues.lines(c.options.Width())
	c.drawBoard()
}

func (c *Console) removeBoard() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	c.issues, c.board = issueBoard{}, nil
}

func (c *Console) drawBoard() {
	if len(c.board) > 0 && !c.midLine {
		fmt.Fprintln(c.options.Err, strings.Join(c.board, "\n"))
		c.boardLines = len(c.board)
	}
}
