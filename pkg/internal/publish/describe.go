package publish

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// Our part of a pull request's body lies between these. People's text outside them stays.
const (
	sectionStart = "<!-- docker-sandbox -->"
	sectionEnd   = "<!-- /docker-sandbox -->"
)

// The forges' limits are 255 characters for a title and 65,536 for a body.
const (
	maxTitle = 200
	maxBody  = 50_000
)

var closesLine = regexp.MustCompile(`(?m)^Closes #(\d+)\r?$`)

func title(commits []git.Commit) string { return cut(commits[0].Subject, maxTitle) }

// body returns current with our section written afresh. An issue that the section
// closed before stays closed by it.
func body(current string, commits []git.Commit, issues []int) string {
	before, rest, found := strings.Cut(current, sectionStart)
	old, after, _ := strings.Cut(rest, sectionEnd)
	if !found && before != "" {
		before += "\n\n"
	}
	text := commits[0].Body
	if len(commits) > 1 {
		var list strings.Builder
		for _, commit := range commits {
			fmt.Fprintf(&list, "- %s\n", commit.Subject)
			if commit.Body != "" {
				fmt.Fprintf(&list, "\n  %s\n\n", strings.ReplaceAll(commit.Body, "\n", "\n  "))
			}
		}
		text = list.String()
	}
	// A commit's message must not pass for a marker, or hide the lines after it.
	text = strings.TrimSpace(cut(strings.ReplaceAll(text, "<!--", "&lt;!--"), maxBody))

	issues = slices.Clone(issues)
	for _, match := range closesLine.FindAllStringSubmatch(old, -1) {
		number, _ := strconv.Atoi(match[1])
		issues = append(issues, number)
	}
	var closes strings.Builder
	for _, number := range slices.Compact(slices.Sorted(slices.Values(issues))) {
		fmt.Fprintf(&closes, "Closes #%d\n", number)
	}
	return before + sectionStart + "\n" + strings.TrimSpace(closes.String()+"\n"+text) + "\n" + sectionEnd + after
}

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
