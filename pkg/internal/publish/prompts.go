package publish

import (
	"context"
	"fmt"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// maxQuote is the most of one issue or comment that goes in a prompt, in bytes.
const maxQuote = 64 << 10

// quote sets others' text off from our instructions.
func quote(text string) string {
	return "> " + strings.ReplaceAll(strings.TrimSpace(cut(strings.ReplaceAll(text, "\r", ""), maxQuote)), "\n", "\n> ") + "\n"
}

func (u *Upstream) issuePrompt(ctx context.Context, issue forge.Issue) (string, error) {
	comments, err := u.forge.Comments(ctx, issue.Number)
	if err != nil {
		return "", err
	}
	if comments, err = u.trusted(ctx, comments, issue.Author); err != nil {
		return "", err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Resolve issue #%d of this repository, which %s wrote:\n\n%s", issue.Number, issue.Author, quote(issue.Title+"\n\n"+issue.Body))
	for _, comment := range comments {
		fmt.Fprintf(&text, "\n%s commented:\n\n%s", comment.Author, quote(comment.Body))
	}
	text.WriteString(`
Read the code that it concerns, make the change in the project's own style, add or update tests, and run them.
Commit everything, with messages that say why: they become the pull request's description. Do only what this issue asks.
You cannot reach the issue tracker or push. The host does that for you.
`)
	return text.String(), nil
}

func fixPrompt(failed []forge.Check, logs []string, comments []forge.Comment) string {
	var text strings.Builder
	text.WriteString("This branch has a pull request that is not ready to merge. Correct what is listed below, and commit. The host pushes for you.\n")
	for i, check := range failed {
		fmt.Fprintf(&text, "\nThe check %q failed. Mend the cause, and do not weaken the check. The end of its log:\n\n%s", check.Name, quote(logs[i]))
	}
	for _, comment := range comments {
		place := ""
		if comment.Path != "" {
			place = fmt.Sprintf(" on %s:%d", comment.Path, comment.Line)
		}
		fmt.Fprintf(&text, "\n%s commented%s:\n\n%s", comment.Author, place, quote(comment.Body))
	}
	if len(comments) > 0 {
		text.WriteString("\nA comment that asks for nothing needs no change.\n")
	}
	return text.String()
}
