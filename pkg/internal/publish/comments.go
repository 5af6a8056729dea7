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
	return fmt.Sprintf("A coding agent read %s and %s.\n\n<!-- docker-sandbox answered: %s -->", text.Count(len(comments), "review comment"), result, strings.Join(ids, " "))
}

func (d *drive) unanswered(ctx context.Context, pull int) ([]forge.Comment, error) {
	conversation, err := d.forge.Comments(ctx, pull)
	if err != nil {
		return nil, err
	}
	reviews, err := d.forge.Reviews(ctx, pull)
	if err != nil {
		return nil, err
	}
	comments, err := d.trusted(ctx, slices.Concat(reviews, conversation))
	answered := slices.Clone(d.answered)
	for _, comment := range comments {
		if match := answeredMarker.FindStringSubmatch(comment.Body); match != nil {
			answered = append(answered, strings.Fields(match[1])...)
			if strings.HasPrefix(comment.Body, "A coding agent") { // and not a reply that quotes it
				answered = append(answered, comment.ID)
			}
		}
	}
	return slices.DeleteFunc(comments, func(comment forge.Comment) bool {
		return slices.Contains(answered, comment.ID) || strings.TrimSpace(comment.Body) == ""
	}), err
}
