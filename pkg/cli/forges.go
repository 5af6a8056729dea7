package cli

import (
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/gitea"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/github"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/gitlab"
)

// forges returns the kinds of forge that work can be published to.
func forges() forge.Registry {
	return forge.Registry{Kinds: []forge.Kind{github.Kind(), gitea.Kind(), gitlab.Kind()}}
}
