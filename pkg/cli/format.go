package cli

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// format is the value of --format. Every command that has the flag takes formatJSON.
type format string

const (
	formatJSON  format = "json"
	formatTable format = "table"
	formatText  format = "text"
	formatYAML  format = "yaml"
)

func addFormatFlag(cmd *cobra.Command, value *format, byDefault format) {
	*value = byDefault
	choiceFlag(cmd, value, "format", "Output format", string(byDefault), string(formatJSON))
}

// printJSON writes value on one line.
func printJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printRows writes values as a table, or as one JSON object a line.
func printRows[T any](out io.Writer, as format, values []T, header []string, row func(T) []string) error {
	if as == formatJSON {
		for _, value := range values {
			if err := printJSON(out, value); err != nil {
				return err
			}
		}
		return nil
	}
	rows := [][]string{header}
	for _, value := range values {
		rows = append(rows, row(value))
	}
	_, err := fmt.Fprint(out, text.Table(rows))
	return err
}
