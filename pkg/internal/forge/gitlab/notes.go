package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// GitLab carries out a line such as "/merge" or "/close" in a description or a comment, with the token's rights.
var (
	quickAction        = regexp.MustCompile(`(?m)^([ \t]*)(/\w+(?:[^\w/.\n-].*)?)$`)
	escapedQuickAction = regexp.MustCompile(`(?m)^([ \t]*)\\(/\w+(?:[^\w/.\n-].*)?)$`)
)

// asText escapes each quick action. GitLab drops carriage returns before it looks for them.
func asText(markdown string) *string {
	return new(quickAction.ReplaceAllString(strings.ReplaceAll(markdown, "\r", ""), `$1\$2`))
}

// fromText undoes asText.
func fromText(markdown string) string { return escapedQuickAction.ReplaceAllString(markdown, "$1$2") }

// toComments leaves out GitLab's own notes, and those that only members may see.
func toComments(notes []*sdk.Note) (comments []forge.Comment) {
	slices.SortFunc(notes, func(a, b *sdk.Note) int { return cmp.Compare(a.ID, b.ID) })
	for _, note := range notes {
		if note.System || note.Internal {
			continue
		}
		comment := forge.Comment{
			ID: forge.CommentID("note", note.ID), Author: note.Author.Username, Body: fromText(note.Body),
			Resolved: note.Resolved,
		}
		if at := note.Position; at != nil {
			comment.Path, comment.Line = cmp.Or(at.NewPath, at.OldPath), int(cmp.Or(at.NewLine, at.OldLine))
		}
		comments = append(comments, comment)
	}
	return comments
}

func (r *repository) IssueComments(ctx context.Context, issue int) ([]forge.Comment, error) {
	notes, err := allPages(ctx, r.client.Notes.ListIssueNotes, r.project, int64(issue),
		&sdk.ListIssueNotesOptions{ListOptions: fullPage})
	return toComments(notes), r.fail(fmt.Sprintf("read the comments on #%d", issue), err)
}

func (r *repository) mergeRequestNotes(ctx context.Context, pull int) ([]forge.Comment, error) {
	notes, err := allPages(ctx, r.client.Notes.ListMergeRequestNotes, r.project, int64(pull),
		&sdk.ListMergeRequestNotesOptions{ListOptions: fullPage})
	return toComments(notes), r.fail(fmt.Sprintf("read the comments on !%d", pull), err)
}

// PullComments includes the texts of reviews, which GitLab stores as comments.
func (r *repository) PullComments(ctx context.Context, pull int) ([]forge.Comment, error) {
	comments, err := r.mergeRequestNotes(ctx, pull)
	return slices.DeleteFunc(comments, func(comment forge.Comment) bool { return comment.Path != "" }), err
}

func (r *repository) Reviews(ctx context.Context, pull int) ([]forge.Comment, error) {
	comments, err := r.mergeRequestNotes(ctx, pull)
	return slices.DeleteFunc(comments, func(comment forge.Comment) bool { return comment.Path == "" || comment.Resolved }), err
}

func (r *repository) AddComment(ctx context.Context, pull int, body string) error {
	_, _, err := r.client.Notes.CreateMergeRequestNote(r.project, int64(pull),
		&sdk.CreateMergeRequestNoteOptions{Body: asText(body)}, sdk.WithContext(ctx))
	return r.fail(fmt.Sprintf("comment on !%d", pull), err)
}
