// Package text words values for messages: counts, lists, paths and tables.
package text

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/docker/go-units"
	"github.com/mattn/go-runewidth"
)

// Printable replaces control characters, other than newline and tab, so that
// text from a sandbox or a remote cannot drive the user's terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Count writes n with its noun: "1 commit", "2 commits".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if strings.HasSuffix(noun, "x") {
		noun += "e"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first few of items and counts the rest.
func List(items []string) string {
	const shown = 8
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

// Ago writes the time since t: "3 days ago".
func Ago(t time.Time) string { return strings.ToLower(units.HumanDuration(time.Since(t))) + " ago" }

// Size writes a number of bytes: "1.5GiB".
func Size(bytes int64) string { return units.BytesSize(float64(bytes)) }

// ShortPath makes a path relative to dir, if it lies below it.
func ShortPath(dir, path string) string {
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

var plainWord = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)

// Quote makes word safe in a command that the user will paste into a shell.
func Quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Indent prefixes each line of text with two spaces.
func Indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
}

// Shorten cuts text to a number of columns. Its cost does not grow with the length of text.
func Shorten(text string, width int) string {
	return runewidth.Truncate(text[:min(len(text), 4*width+4)], width, "…")
}

// OneLine returns the start of text as one printable line of at most width columns.
func OneLine(text string, width int) string {
	return Printable(Shorten(strings.Join(strings.Fields(Shorten(text, 8*width)), " "), width))
}
