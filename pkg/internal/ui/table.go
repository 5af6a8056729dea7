package ui

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

// Table aligns rows in columns. Each cell is made printable and kept to one line.
func Table(rows [][]string) string {
	clean := func(cell string) string { return Printable(strings.Join(strings.Fields(cell), " ")) }
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(clean(cell)))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			line += runewidth.FillRight(clean(cell), widths[i]+3)
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}
