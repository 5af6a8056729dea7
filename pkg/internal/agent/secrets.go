package agent

import (
	"os"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
)

// HideInCommits returns commits without the secrets in their messages.
func HideInCommits(secrets secret.Set, commits []git.Commit) []git.Commit {
	commits = slices.Clone(commits)
	for n, commit := range commits {
		// The message is hidden as one text, since a secret of several lines may begin in the subject.
		if message := commit.Subject + "\n" + commit.Body; secrets.Hide(message) != message {
			commits[n].Subject, commits[n].Body, _ = strings.Cut(secrets.Hide(message), "\n")
		}
	}
	return commits
}

// SecretValues returns the agents' keys, and the values that `env` passes by name.
func SecretValues(env config.Env, workspace Variables) []string {
	headers := Variables{customHeadersVariable: os.Getenv(customHeadersVariable)}
	values := append(env.SecretValues(workspace), headers.headerSecrets()...)
	for _, a := range adapters {
		for _, name := range a.keys() {
			values = append(values, os.Getenv(name))
		}
	}
	return append(values, company.Passwords(workspace)...)
}
