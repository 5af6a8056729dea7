package publish

import (
	"fmt"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// maxQuote is the most of one issue or comment that goes in a prompt, in bytes.
const maxQuote = 64 << 10

// Quote sets others' text off from our instructions, in a prompt.
func Quote(text string) string {
	text = strings.TrimSpace(cut(strings.ReplaceAll(text, "\r", ""), maxQuote))
	return "> " + strings.ReplaceAll(text, "\n", "\n> ") + "\n"
}

func fixPrompt(catchUp string, failed []forge.Check, logs []string, comments []forge.Comment) string {
	var text strings.Builder
	text.WriteString("This branch has a pull request that is not ready to merge. " +
		"Correct what is listed below, and commit. The host pushes for you.\n")
	if catchUp != "" {
		text.WriteString("\n" + catchUp + "\n")
	}
	for i, check := range failed {
		fmt.Fprintf(&text, "\nThe check %q failed. Mend the cause, and do not weaken the check. "+
			"From its log:\n\n%s", check.Name, Quote(logs[i]))
	}
	for _, comment := range comments {
		place := ""
		if comment.Path != "" {
			place = fmt.Sprintf(" on %s:%d", comment.Path, comment.Line)
		}
		fmt.Fprintf(&text, "\n%s commented%s:\n\n%s", comment.Author, place, Quote(comment.Body))
	}
	if len(comments) > 0 {
		text.WriteString("\nA comment that asks for nothing needs no change.\n")
	}
	return text.String()
}
