package text

import (
	"fmt"
	"strings"

	"github.com/docker/cli/cli/command/formatter/tabwriter"
)

// Table aligns rows in columns. Each cell is made printable and kept to one line.
func Table(rows [][]string) string {
	columns := 0
	for _, row := range rows {
		columns = max(columns, len(row))
	}
	var aligned strings.Builder
	writer := tabwriter.NewWriter(&aligned, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, columns) // a shorter row would start the alignment afresh
		for i, cell := range row {
			cells[i] = Printable(strings.Join(strings.Fields(cell), " "))
		}
		fmt.Fprintln(writer, strings.Join(cells, "\t"))
	}
	_ = writer.Flush() // a strings.Builder never fails
	var table strings.Builder
	for line := range strings.Lines(aligned.String()) {
		table.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return table.String()
}
