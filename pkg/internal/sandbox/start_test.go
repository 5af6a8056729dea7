package sandbox

import (
	"cmp"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

func TestChooseMode(t *testing.T) {
	const remote = "ssh://example.com"
	for name, c := range map[string]struct {
		host, folder             string
		stored, flag, file, want config.Mode
		refusal                  string
	}{
		"default":              {want: config.Mount},
		"file":                 {file: config.Copy, want: config.Copy},
		"flag over file":       {flag: config.Mount, file: config.Copy, want: config.Mount},
		"stored over file":     {stored: config.Mount, file: config.Copy, want: config.Mount},
		"remote over file":     {host: remote, file: config.Mount, want: config.Copy},
		"main checkout":        {folder: ".", want: config.Copy},
		"mount on remote":      {host: remote, flag: config.Mount, refusal: "the engine is remote; pass --mode copy"},
		"mount, main checkout": {folder: ".", flag: config.Mount, refusal: "main checkout; pass --mode copy"},
		"change of mode":       {stored: config.Mount, flag: config.Copy, refusal: "docker sandbox clean topic"},
	} {
		t.Run(name, func(t *testing.T) {
			s := &Sandbox{Manager: &Manager{Repo: &git.Repo{Root: t.TempDir()}}, State: State{
				Branch: "topic", Mode: c.stored, Folder: cmp.Or(c.folder, ".worktrees/topic"), Engine: engine.Endpoint{Host: cmp.Or(c.host, "unix:///tmp/engine.sock")},
			}}
			mode, _, err := s.chooseMode(c.flag, config.Config{Workspace: config.Workspace{Mode: c.file}})
			if c.refusal != "" {
				assert.ErrorContains(t, err, c.refusal)
				return
			}
			assert.NilError(t, err)
			assert.Equal(t, mode, c.want)
		})
	}
}
