package forge

import (
	"cmp"
	"context"
	"io"
	"net/http"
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

// jobLog implements CheckLog, whose path is the same on both forges. Their
// clients would hold a whole log in memory, or not fetch it at all.
func (c connection) jobLog(ctx context.Context, check Check) (string, error) {
	description := tail([]byte(check.Description))
	if check.Job == 0 {
		return description, nil
	}
	address := c.api().JoinPath("repos", c.owner, c.name, "actions/jobs", strconv.FormatInt(check.Job, 10), "logs")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return description, ctx.Err()
	}
	defer func() { _ = response.Body.Close() }()
	var end tailWriter
	if _, err := io.Copy(&end, response.Body); err != nil || response.StatusCode != http.StatusOK {
		return description, ctx.Err() // logs expire, and need a permission of their own
	}
	return cmp.Or(tail(end), description), nil
}

func tail(text []byte) string {
	return strings.ToValidUTF8(string(text[max(len(text)-MaxLog, 0):]), "")
}

// tailWriter keeps the last MaxLog bytes.
type tailWriter []byte

func (w *tailWriter) Write(data []byte) (int, error) {
	all := append(*w, data...)
	*w = all[max(len(all)-MaxLog, 0):]
	return len(data), nil
}
