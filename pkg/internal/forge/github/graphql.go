package github

import (
	"context"
	"errors"
	"net/http"
	"strings"
)

// pullQuery is a GraphQL query about one pull request.
type pullQuery struct {
	Query     string `json:"query"`
	Variables struct {
		Owner  string `json:"owner"`
		Name   string `json:"name"`
		Number int    `json:"number"`
		After  string `json:"after,omitempty"`
	} `json:"variables"`
}

type pullReply[T any] struct {
	Errors []struct{ Type, Message string }
	Data   struct {
		Repository struct{ PullRequest *T }
	}
}

// askAboutPull returns the query's pullRequest. Fields that the token may not see stay empty.
func askAboutPull[T any](ctx context.Context, r *repository, query string, pull int, after string) (*T, error) {
	body := pullQuery{Query: query}
	body.Variables.Owner, body.Variables.Name, body.Variables.Number, body.Variables.After = r.owner, r.name, pull, after
	request, err := r.client.NewRequest(ctx, http.MethodPost, strings.TrimSuffix(r.conn.API.String(), "v3/")+"graphql",
		body)
	if err != nil {
		return nil, err
	}
	var reply pullReply[T]
	if _, err := r.client.Do(request, &reply); err != nil {
		return nil, err
	}
	found := reply.Data.Repository.PullRequest
	for _, failure := range reply.Errors {
		if found == nil || failure.Type != "FORBIDDEN" {
			return nil, errors.New(failure.Message)
		}
	}
	if found == nil {
		return nil, errors.New("the reply has no pull request")
	}
	return found, nil
}
