package forge

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var closingPhrase = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(\S*?)(?:#|/issues/)(\d+)\b`)

// closes reports whether a pull request's text says that it closes an issue of this repository.
func (l location) closes(text string, issue int) bool {
	return slices.ContainsFunc(closingPhrase.FindAllStringSubmatch(text, -1), func(match []string) bool {
		ours := match[1] == "" || strings.EqualFold(match[1], l.fullName()) || strings.EqualFold(match[1], l.String())
		return ours && match[2] == strconv.Itoa(issue)
	})
}

func commentID(kind string, id int64) string { return kind + "-" + strconv.FormatInt(id, 10) }

func oldestFirst(issues []Issue) []Issue {
	slices.SortFunc(issues, func(a, b Issue) int { return cmp.Compare(a.Number, b.Number) })
	return slices.CompactFunc(issues, func(a, b Issue) bool { return a.Number == b.Number }) // pages can shift
}

func newestFirst(pulls []Pull) []Pull {
	slices.SortFunc(pulls, func(a, b Pull) int { return cmp.Compare(b.Number, a.Number) })
	return slices.CompactFunc(pulls, func(a, b Pull) bool { return a.Number == b.Number })
}

// stateOf reads a status, or the conclusion of a check run.
func stateOf(result string) CheckState {
	switch result {
	case "", "pending":
		return Pending
	case "success", "neutral", "skipped", "warning":
		return Passed
	}
	return Failed
}
