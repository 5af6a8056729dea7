package publish

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// The forge itself remembers which comments are answered, so this survives a crash or a clean.
var answeredMarker = regexp.MustCompile(`<!-- docker-sandbox answered: (.*?) -->`)

const answerStart = "A coding agent"

// answer holds none of the agent's words, which could carry anything out of the sandbox.
func answer(comments []forge.Comment, before, after string) string {
	ids := make([]string, len(comments))
	for i, comment := range comments {
		ids[i] = comment.ID
	}
	result := "made no change"
	if before != after {
		result = "pushed " + git.ID(after).Short()
	}
	return fmt.Sprintf(answerStart+" read %s and %s.\n\n<!-- docker-sandbox answered: %s -->",
		text.Count(len(comments), "review comment"), result, strings.Join(ids, " "))
}

func (l *fixLoop) unanswered(ctx context.Context, pull int) ([]forge.Comment, error) {
	conversation, err := l.forge.PullComments(ctx, pull)
	if err != nil {
		return nil, err
	}
	reviews, err := l.forge.Reviews(ctx, pull)
	if err != nil {
		return nil, err
	}
	comments, leftOut, err := l.upstream.TrustedComments(ctx, slices.Concat(reviews, conversation))
	l.notices.add(leftOut)
	answered := slices.Clone(l.answered)
	for _, comment := range comments {
		if match := answeredMarker.FindStringSubmatch(comment.Body); match != nil {
			answered = append(answered, strings.Fields(match[1])...)
			if strings.HasPrefix(comment.Body, answerStart) { // and not a reply that quotes it
				answered = append(answered, comment.ID)
			}
		}
	}
	return slices.DeleteFunc(comments, func(comment forge.Comment) bool {
		return slices.Contains(answered, comment.ID) || comment.Resolved || strings.TrimSpace(comment.Body) == ""
	}), err
}
