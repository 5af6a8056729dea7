package publish

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// Our part of a pull request's body lies between these. People's text outside them stays.
const (
	sectionStart = "<!-- docker-sandbox -->"
	sectionEnd   = "<!-- /docker-sandbox -->"
)

// The forges' limits are 255 characters for a title and 65,536 for a body.
const (
	maxTitle    = 200
	maxBody     = 50_000
	maxTemplate = 10_000
)

var closesLine = regexp.MustCompile(`(?m)^Closes #(\d+)\r?$`)

// unfinished matches the start of a title that some forge takes for a draft's, and so will not merge.
var unfinished = regexp.MustCompile(`(?i)^(\s*((wip|draft)(:|$)|[\[(](wip|draft)[\])]|(fixup|squash|amend)!))+\s*`)

// title is that of the first issue, if there is one, and else of the first commit that is no work in progress.
func title(issue string, moreIssues int, commits []git.Commit) string {
	at := slices.IndexFunc(commits, func(commit git.Commit) bool { return !unfinished.MatchString(commit.Subject) })
	subject, more := commits[max(at, 0)].Subject, ""
	chosen := cmp.Or(unfinished.ReplaceAllString(issue, ""), unfinished.ReplaceAllString(subject, ""), "Untitled")
	if moreIssues > 0 {
		more = " (and " + text.Count(moreIssues, "more issue") + ")"
	}
	return cut(chosen, maxTitle) + more
}

// description is what our part of a pull request's body is made from.
type description struct {
	issues   []int
	verified []workspace.Verified
	tree     git.ID // of the last commit
	commits  []git.Commit
}

// body returns current with our section written afresh. An issue that the section
// closed before stays closed by it.
func (d description) body(current string) string {
	before, rest, found := strings.Cut(current, sectionStart)
	old, after, _ := strings.Cut(rest, sectionEnd)
	if !found && before != "" {
		before += "\n\n"
	}
	issues := slices.Clone(d.issues)
	for _, match := range closesLine.FindAllStringSubmatch(old, -1) {
		number, _ := strconv.Atoi(match[1])
		issues = append(issues, number)
	}
	var closes strings.Builder
	for _, number := range slices.Compact(slices.Sorted(slices.Values(issues))) {
		fmt.Fprintf(&closes, "Closes #%d\n", number)
	}
	// What we verified comes first, so that no commit's message can pass for it.
	parts := []string{closes.String(), d.verifiedPart(old)}
	if messages := commitMessages(d.commits); messages != "" {
		parts = append(parts, "**From the commit messages**\n\n"+messages)
	}
	return before + sectionStart + "\n" + strings.TrimSpace(strings.Join(parts, "\n")) + "\n" + sectionEnd + after
}

// verifiedPart keeps the one in old if that is about the same code, and this sandbox has verified nothing.
func (d description) verifiedPart(old string) string {
	const heading = "**Verified by docker sandbox**"
	end := fmt.Sprintf("<!-- verified: %s -->", d.tree)
	if len(d.verified) == 0 {
		if earlier, _, found := strings.Cut(old, end); found && strings.Contains(earlier, heading) {
			return earlier[strings.Index(earlier, heading):] + end + "\n"
		}
		return heading + ": nothing was run.\n"
	}
	part := heading + "\n\n"
	for _, result := range d.verified {
		switch {
		case result.Command != "":
			part += "- " + asCode(result.Command) + " passed"
		case result.Scenario != "":
			part += "- Scenario " + asCode(result.Scenario) + " " + result.Outcome
		default:
			part += "- " + result.Outcome
		}
		if result.Tree != d.tree {
			part += " (on earlier code; not run again since)"
		}
		part += "\n"
	}
	return part + "\n" + end + "\n"
}

// asCode returns one line of Markdown that shows words as they are.
func asCode(words string) string {
	fence := "`"
	for words = text.OneLine(words, maxTitle); strings.Contains(words, fence); {
		fence += "`"
	}
	if fence != "`" {
		words = " " + words + " "
	}
	return fence + strings.ReplaceAll(words, "<!--", "<! --") + fence
}

func commitMessages(commits []git.Commit) string {
	messages := commits[0].Body
	if len(commits) > 1 {
		var list strings.Builder
		for _, commit := range commits {
			fmt.Fprintf(&list, "- %s\n", commit.Subject)
			if commit.Body != "" {
				fmt.Fprintf(&list, "\n  %s\n\n", strings.ReplaceAll(commit.Body, "\n", "\n  "))
			}
		}
		messages = list.String()
	}
	// A commit's message must not pass for a marker, or hide the lines after it.
	return strings.TrimSpace(cut(strings.ReplaceAll(messages, "<!--", "&lt;!--"), maxBody))
}

func cut(words string, limit int) string {
	if len(words) <= limit {
		return words
	}
	return strings.ToValidUTF8(words[:limit], "") + "…"
}
