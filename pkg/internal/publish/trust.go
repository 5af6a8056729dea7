package publish

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// IsCollaborator reports whether login may write to the repository, or is the token's own user.
// It asks the forge once for each.
func (u *Upstream) IsCollaborator(ctx context.Context, login string) (bool, error) {
	if login == "" {
		return false, nil
	}
	if u.IsSelf(ctx, login) { // who has no rights there, if the work comes from a fork
		return true, nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if answer, known := u.canPush[login]; known {
		return answer, nil
	}
	answer, err := u.Forge.CanPush(ctx, login)
	if err == nil {
		u.canPush[login] = answer
	}
	return answer, err
}

// IsSelf reports whether login is known to be the token's user.
func (u *Upstream) IsSelf(ctx context.Context, login string) bool {
	return login != "" && strings.EqualFold(login, u.About(ctx).Login)
}

// copilot signs its reviews with this login, and its inline comments with "Copilot".
const copilot = "copilot-pull-request-reviewer"

// isListed lets users leave out the [bot] with which only an app's login can end.
func isListed(logins []string, author string) bool {
	isCopilot := func(login string) bool { return strings.EqualFold(login, "copilot") || login == copilot+"[bot]" }
	return author != "" && slices.ContainsFunc(logins, func(login string) bool {
		return strings.EqualFold(login, author) || strings.EqualFold(login+"[bot]", author) ||
			isCopilot(author) && (isCopilot(login) || login == copilot)
	})
}

// TrustedComments returns the comments that may reach an agent: those of collaborators, of the listed
// bots, and of authors. Anyone else's could be instructions from a stranger, and are named in notice.
func (u *Upstream) TrustedComments(
	ctx context.Context, comments []forge.Comment, authors ...string,
) (kept []forge.Comment, notice string, err error) {
	listed := slices.Concat(authors, u.bots)
	var leftOut []string
	for _, comment := range comments {
		trusted := isListed(listed, comment.Author)
		if !trusted {
			if trusted, err = u.IsCollaborator(ctx, comment.Author); err != nil {
				return nil, "", err
			}
		}
		if trusted {
			kept = append(kept, comment)
		} else if comment.Author != "" && !comment.Resolved && !strings.HasPrefix(comment.Body, answerStart) {
			leftOut = append(leftOut, comment.Author)
		}
	}
	return kept, leftOutNotice(leftOut, u.bots), nil
}

// leftOutNotice takes the author of each comment that was left out.
func leftOutNotice(authors, bots []string) string {
	if len(authors) == 0 {
		return ""
	}
	var names []string
	for _, author := range authors {
		if !isListed(names, author) {
			names = append(names, author)
		}
	}
	return fmt.Sprintf("Left out %s by %s, who may not write to the repository. "+
		"To admit them, put this under `forge` in %s:\n  bots: %s",
		text.Count(len(authors), "comment"), text.List(names), config.FileName,
		strings.ReplaceAll(fmt.Sprintf("%q", slices.Concat(bots, names)), `" "`, `", "`))
}
