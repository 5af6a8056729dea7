package launcher

import (
	"context"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
)

// bringSetup refreshes the user's set-up of the agent, and the briefing, in the sandbox's home folder.
func (s *Session) bringSetup(ctx context.Context) error {
	if s.Agent.IsCustom() {
		return nil
	}
	bundle, err := s.Agent.UserSetup(s.config.User.Bring, s.repository, agent.Invocation{WorkDir: s.Link.Record().WorkDir})
	if err != nil {
		return err
	}
	s.secretValues = append(s.secretValues, bundle.Secrets...)
	s.secrets = secret.NewSet(s.secretValues...)
	return s.checkNotLost(ctx, s.Link.Bring(ctx, s.workspace, bundle, s.briefing))
}

// warnOfMovedFolder leaves the variable in force, since the agent's conversations are in that folder.
func (s *Session) warnOfMovedFolder(workspace agent.Variables) {
	if name := s.Agent.FolderMovedBy(workspace); name != "" {
		s.events.Warn("the workspace sets %s, so %s finds neither your set-up nor its briefing; "+
			"add `env: [%[1]s=]` to %[3]s to undo that", name, s.Agent.Name(), config.FileName)
	}
}
