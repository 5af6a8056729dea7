package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/ui"
)

// printJSON writes value on one line.
func printJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printRows writes values as a table, or as one JSON object a line.
func printRows[T any](a *app, format string, values []T, header []string, row func(T) []string) (err error) {
	rows := [][]string{header}
	for _, value := range values {
		if rows = append(rows, row(value)); format == "json" {
			err = errors.Join(err, printJSON(a.Out(), value))
		}
	}
	if format != "json" {
		_, err = fmt.Fprint(a.Out(), ui.Table(rows))
	}
	return err
}
