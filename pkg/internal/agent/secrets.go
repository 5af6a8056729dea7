package agent

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
)

// Secrets returns the values to hide in text that an agent wrote in s, which need not be running.
func Secrets(ctx context.Context, s *sandbox.Sandbox) (secret.Set, error) {
	cfg, err := s.Config()
	if err != nil {
		return secret.Set{}, err
	}
	var environment []string
	if e, workspace, notRunning := s.Running(ctx, names.Workspace); notRunning == nil {
		environment, err = e.Environment(ctx, workspace)
	}
	return secret.NewSet(secretValues(cfg.Env, parseVariables(environment))...), err
}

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

// secretValues returns the agents' keys, and the values that `env` passes by name.
func secretValues(env config.Env, workspace variables) []string {
	values := env.SecretValues(workspace)
	for _, a := range adapters {
		for _, name := range a.keys() {
			values = append(values, os.Getenv(name))
		}
	}
	return values
}
