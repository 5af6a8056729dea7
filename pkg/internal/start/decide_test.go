package start

import (
	"cmp"
	"path/filepath"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

func TestChooseMode(t *testing.T) {
	const remote = "ssh://example.com"
	for name, c := range map[string]struct {
		host, folder, unseen     string
		stored, flag, file, want config.Mode
		refusal                  string
	}{
		"default":                {want: config.Mount},
		"file":                   {file: config.Copy, want: config.Copy},
		"flag over file":         {flag: config.Mount, file: config.Copy, want: config.Mount},
		"stored over file":       {stored: config.Mount, file: config.Copy, want: config.Mount},
		"remote over file":       {host: remote, unseen: "/app", file: config.Mount, want: config.Copy},
		"remote, with our files": {host: remote, want: config.Mount},
		"local, without them":    {unseen: "/app", want: config.Copy},
		"mount without them":     {unseen: "/app", flag: config.Mount, refusal: "does not see the files in /app; pass --mode copy"},
		"main checkout":          {folder: ".", want: config.Copy},
		"mount on remote":        {host: remote, unseen: "/app", flag: config.Mount, refusal: "the engine is remote; pass --mode copy"},
		"mount, main checkout":   {folder: ".", flag: config.Mount, refusal: "main checkout; pass --mode copy"},
		"change of mode":         {stored: config.Mount, flag: config.Copy, refusal: "docker sandbox clean topic"},
	} {
		t.Run(name, func(t *testing.T) {
			record := placedRecord(t)
			record.Mode = c.stored
			record.WorktreePath = cmp.Or(c.folder, record.WorktreePath)
			record.Engine.Host = cmp.Or(c.host, "unix:///tmp/engine.sock")
			mode, _, err := chooseMode(record, c.flag, config.Config{Workspace: config.Workspace{Mode: c.file}}, c.unseen)
			if c.refusal != "" {
				assert.ErrorContains(t, err, c.refusal)
				return
			}
			assert.NilError(t, err)
			assert.Equal(t, mode, c.want)
		})
	}
}

// placedRecord returns the record that a new sandbox of branch "topic" begins with.
func placedRecord(t *testing.T) state.Record {
	t.Helper()
	root := t.TempDir()
	states := &state.Store{Repo: &git.Repo{Root: root, CommonDir: filepath.Join(root, ".git")}}
	record, _, err := states.Find(t.Context(), "topic")
	assert.NilError(t, err)
	return record
}

func TestBringUpNeeded(t *testing.T) {
	ready := func(service string) engine.Container {
		return engine.Container{Service: service, Running: true, Ready: true}
	}
	for name, c := range map[string]struct {
		change func(*state.Record, *observed, *Request)
		needed bool
	}{
		"nothing has changed":     {func(*state.Record, *observed, *Request) {}, false},
		"--build":                 {func(_ *state.Record, _ *observed, r *Request) { r.Build = true }, true},
		"a restart":               {func(_ *state.Record, _ *observed, r *Request) { r.Restart = []string{"db"} }, true},
		"the project has changed": {func(_ *state.Record, o *observed, _ *Request) { o.projectDigest = "new" }, true},
		"the policy has changed":  {func(_ *state.Record, o *observed, _ *Request) { o.policyDigest = "new" }, true},
		"the last start failed":   {func(r *state.Record, _ *observed, _ *Request) { r.ProjectDigest = "" }, true},
		"stopped":                 {func(_ *state.Record, o *observed, _ *Request) { o.containers = nil }, true},
		"a service is unhealthy":  {func(_ *state.Record, o *observed, _ *Request) { o.containers[1].Ready = false }, true},
		"only a one-off runs":     {func(_ *state.Record, o *observed, _ *Request) { o.containers[1].OneOff = true }, true},
		"a job has failed":        {func(_ *state.Record, o *observed, _ *Request) { o.containers[2].Done = false }, true},
		"an exit nobody awaits":   {func(_ *state.Record, o *observed, _ *Request) { o.awaitedJobs = nil }, true},
	} {
		t.Run(name, func(t *testing.T) {
			record := state.Record{
				Stack:   state.Stack{Services: []string{"workspace", "db", "migrate"}},
				Digests: state.Digests{ProjectDigest: "project", PolicyDigest: "policy"},
			}
			now := observed{
				containers:    []engine.Container{ready("workspace"), ready("db"), {Service: "migrate", Done: true}},
				projectDigest: "project", policyDigest: "policy", awaitedJobs: []string{"migrate"},
			}
			var request Request
			c.change(&record, &now, &request)
			assert.Equal(t, bringUpNeeded(record, now, request), c.needed)
		})
	}
}

func TestMayReuseRunning(t *testing.T) {
	record := state.Record{Identity: state.Identity{Mode: config.Mount}}
	for name, c := range map[string]struct {
		request Request
		may     bool
	}{
		"an agent joins":      {Request{KeepRunning: true}, true},
		"the same mode":       {Request{KeepRunning: true, Mode: config.Mount}, true},
		"a plain start":       {Request{}, false},
		"another mode":        {Request{KeepRunning: true, Mode: config.Copy}, false},
		"--build":             {Request{KeepRunning: true, Build: true}, false},
		"--branch-definition": {Request{KeepRunning: true, BranchDefinition: true}, false},
		"--data-from":         {Request{KeepRunning: true, DataFrom: "other"}, false},
		"--original-ports":    {Request{KeepRunning: true, OriginalPorts: new(false)}, false},
	} {
		assert.Check(t, mayReuseRunning(record, c.request) == c.may, name)
	}
}

func TestTakeDownNeeded(t *testing.T) {
	open := []engine.Container{{Service: "workspace"}}
	contained := []engine.Container{{Service: "workspace"}, {Service: gateway.Service}}
	for name, c := range map[string]struct {
		containers                   []engine.Container
		contain, newWorktree, needed bool
	}{
		"as it was":              {containers: open},
		"contained, as it was":   {containers: contained, contain: true},
		"no containers":          {contain: true, newWorktree: true},
		"the worktree was gone":  {containers: open, newWorktree: true, needed: true},
		"an allowlist was added": {containers: open, contain: true, needed: true},
		"the allowlist is gone":  {containers: contained, needed: true},
	} {
		var record state.Record
		if c.contain {
			record.Services = []string{gateway.Service}
		}
		assert.Check(t, takeDownNeeded(record, c.containers, c.newWorktree) == c.needed, name)
	}
}

func TestStartOrder(t *testing.T) {
	all, noCode := []string{"db", "api", "web"}, []string{"db"}
	for name, c := range map[string]struct {
		mode      config.Mode
		hook      config.Hook
		hookDone  bool
		early     []string
		hookFirst bool
	}{
		"mounted code is there at once":  {mode: config.Mount, early: all},
		"copied code comes later":        {mode: config.Copy, early: noCode},
		"the hook installs for services": {mode: config.Mount, hook: config.Hook{Run: "npm ci"}, early: noCode, hookFirst: true},
		"the hook has run":               {mode: config.Mount, hook: config.Hook{Run: "npm ci"}, hookDone: true, early: all},
		"the hook needs its service":     {mode: config.Mount, hook: config.Hook{Run: "npm ci", Service: "api"}, early: all},
	} {
		t.Run(name, func(t *testing.T) {
			record := placedRecord(t)
			record.Mode, record.PostSyncInDue = c.mode, !c.hookDone
			record.Services = append([]string{"workspace"}, all...)
			code := types.ServiceVolumeConfig{Type: types.VolumeTypeBind, Source: record.Worktree(), Target: "/app"}
			generated := &types.Project{Services: types.Services{
				"db":  {},
				"api": {Volumes: []types.ServiceVolumeConfig{code}},
				"web": {DependsOn: types.DependsOnConfig{"api": {}}},
			}}
			order := chooseStartOrder(record, generated, c.hook)
			assert.DeepEqual(t, order.early, c.early)
			assert.Equal(t, order.hookFirst, c.hookFirst)
		})
	}
}

func TestOnlyASandboxWithNoDataTakesAnothers(t *testing.T) {
	for name, c := range map[string]struct {
		pending        state.Pending
		isNew          bool
		from           string
		takes, refused bool
	}{
		"no flag":                   {isNew: true},
		"new":                       {isNew: true, from: "other", takes: true},
		"the same source again":     {pending: state.Pending{DataFrom: "other"}, from: "other"},
		"a copy that never was run": {pending: state.Pending{DataFrom: "gone", DataDue: true}, from: "other", takes: true},
		"it has data":               {from: "other", refused: true},
		"from itself":               {isNew: true, from: "topic", refused: true},
	} {
		takes, err := takesData(state.Record{Identity: state.Identity{Branch: "topic"}, Pending: c.pending}, c.isNew, c.from)
		assert.Check(t, takes == c.takes && (err != nil) == c.refused, "%s: %v", name, err)
	}
}

func TestOnlyAVolumeThatWasMadeCanBeLost(t *testing.T) {
	wanted, made, present := []string{"new", "kept", "lost"}, []string{"kept", "lost", "dropped"}, []string{"kept"}
	assert.DeepEqual(t, lostVolumes(wanted, made, present), []string{"lost"})
}
