package workspace

import (
	"context"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// EarlyExec is sync's exec in a running workspace, begun before there is a link to use it. It does nothing until a sync takes it.
// The zero value has none.
type EarlyExec struct {
	containerID string
	syncer      *gitsync.Syncer
}

// BeginExec returns at once. The caller must Close the result.
func (l *Linker) BeginExec(ctx context.Context, record state.Record, containerID string) EarlyExec {
	e, err := l.Connect(ctx, record)
	if err != nil {
		return EarlyExec{}
	}
	syncer := &gitsync.Syncer{Layout: l.Layout(record, l.Host.Repo), Executor: engine.Executor{Engine: e, Container: containerID}}
	syncer.Open(ctx)
	return EarlyExec{containerID: containerID, syncer: syncer}
}

// Close ends the exec, unless a sync has taken it.
func (e EarlyExec) Close() {
	if e.syncer != nil {
		e.syncer.Close()
	}
}

// UseExec has the link's next syncer take the exec, if that is for the same container, which must not have stopped since.
func (l *Link) UseExec(early EarlyExec) { l.early = early }
