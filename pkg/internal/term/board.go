package term

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/mattn/go-runewidth"
)

// maxBoardRows keeps the table on a small terminal, where a taller one could not be redrawn.
const maxBoardRows = 20

// Board is a table that changes in place. Without a terminal it prints each
// change as a line.
type Board struct {
	console *Console
	mu      sync.Mutex
	rows    [][]string
	recent  []int // rows, the latest change last
}

// Board returns an empty table. Notices appear above it until it is closed.
func (c *Console) Board(header ...string) *Board { return &Board{console: c, rows: [][]string{header}} }

// Set replaces the nth row. The rows before it must have been set.
func (b *Board) Set(n int, cells ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.console.options.Width == nil {
		b.console.say("%s", strings.TrimSpace(strings.Join(cells, "  ")))
		return
	}
	if n++; n == len(b.rows) {
		b.rows, b.recent = append(b.rows, cells), append([]int{n}, b.recent...)
	} else {
		b.rows[n], b.recent = cells, append(slices.DeleteFunc(b.recent, func(row int) bool { return row == n }), n)
	}
	shown := [][]string{b.rows[0]}
	for _, row := range slices.Sorted(slices.Values(b.recent[max(len(b.recent)-maxBoardRows, 0):])) {
		shown = append(shown, b.rows[row])
	}
	lines := strings.Split(strings.TrimSuffix(text.Table(shown), "\n"), "\n")
	for i, line := range lines {
		lines[i] = runewidth.Truncate(line, max(b.console.options.Width()-1, 20), "…")
	}
	b.console.showBoard(lines)
}

// Close removes the table from the terminal.
func (b *Board) Close() { b.console.showBoard(nil) }

func (c *Console) showBoard(lines []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	c.board = lines
	c.drawBoard()
}

func (c *Console) drawBoard() {
	if len(c.board) > 0 && !c.midLine {
		fmt.Fprintln(c.options.Err, strings.Join(c.board, "\n"))
		c.boardLines = len(c.board)
	}
}
