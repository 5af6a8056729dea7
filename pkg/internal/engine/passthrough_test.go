package engine

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/cli/cli/command"
	"github.com/docker/cli/cli/flags"
	"github.com/docker/compose/v2/pkg/api"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/fs"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
)

// journal is a Compose backend that notes what it is asked to do, between the hooks' notes.
type journal struct {
	api.Compose
	notes []string
}

func (j *journal) note(text string) error {
	j.notes = append(j.notes, text)
	return nil
}

func (j *journal) DryRunMode(ctx context.Context, _ bool) (context.Context, error) { return ctx, nil }

func (j *journal) Down(context.Context, string, api.DownOptions) error { return j.note("down") }

func (j *journal) Remove(context.Context, string, api.RemoveOptions) error { return j.note("rm") }

func (j *journal) Up(context.Context, *types.Project, api.UpOptions) error { return j.note("up") }

func (j *journal) Create(context.Context, *types.Project, api.CreateOptions) error {
	return j.note("create")
}

func (j *journal) Scale(context.Context, *types.Project, api.ScaleOptions) error {
	return j.note("scale")
}

func (j *journal) Wait(context.Context, string, api.WaitOptions) (int64, error) {
	return 0, j.note("wait")
}

func (j *journal) RunOneOffContainer(context.Context, *types.Project, api.RunOptions) (int, error) {
	return 0, j.note("run")
}

func (j *journal) hookedBackend() *hookedBackend {
	return &hookedBackend{Compose: j, hooks: RemovalHooks{
		Volumes:          []string{"p_code"},
		BeforeContainers: func(context.Context) error { return j.note("CONTAINERS") },
		BeforeVolumes:    func(context.Context) error { return j.note("VOLUMES") },
	}}
}

// runLine gives a line to Compose's real commands. None of them gets as far as an engine.
func runLine(t *testing.T, backend api.Compose, line string) error {
	t.Helper()
	dir := fs.NewDir(t, "project", fs.WithFiles(map[string]string{
		"compose.yaml": "services: {workspace: {image: a, volumes: ['code:/code']}, api: {image: a, volumes: ['data:/data']}}\nvolumes: {code: {}, data: {}}",
		"endless.yaml": "x-a: &a {<<: *a}",
	}))
	t.Chdir(dir.Path())
	cli, err := command.NewDockerCli(command.WithCombinedStreams(io.Discard))
	assert.NilError(t, err)
	assert.NilError(t, cli.Initialize(&flags.ClientOptions{ConfigDir: dir.Path(), Hosts: []string{"unix://" + dir.Join("no-engine")}}))
	return runCommandLine(t.Context(), cli, backend, strings.Fields("--file compose.yaml --project-name p "+line), definition.CheckAddedFiles)
}

func TestHooksRunBeforeWhatRemoves(t *testing.T) {
	for line, want := range map[string]string{
		"run --rm api migrate down":             "run",
		"run --rm api migrate down -v":          "run",
		"--profile down up -d":                  "up",
		"up -d -y":                              "up",
		"create":                                "create",
		"scale api=2":                           "scale",
		"down --help":                           "",
		"down -v --dry-run":                     "down",
		"--dry-run down -v":                     "down",
		"down":                                  "CONTAINERS down",
		"down --volumes=false":                  "CONTAINERS down",
		"down -v api":                           "CONTAINERS down",
		"rm -sfv":                               "CONTAINERS rm",
		"up -dV":                                "CONTAINERS up",
		"up --no-start --renew-anon-volumes":    "CONTAINERS create",
		"up -d --force-recreate":                "CONTAINERS up",
		"up -d --remove-orphans":                "CONTAINERS up",
		"up -d --scale workspace=0":             "CONTAINERS up",
		"create --force-recreate":               "CONTAINERS create",
		"scale workspace=0":                     "CONTAINERS scale",
		"run --remove-orphans api":              "CONTAINERS run",
		"down -v":                               "VOLUMES down",
		"down workspace --volumes":              "VOLUMES down",
		"--ansi never --profile run down -vt 0": "VOLUMES down",
		"down -v --dry-run=false":               "VOLUMES down",
	} {
		t.Run(line, func(t *testing.T) {
			j := &journal{}
			assert.NilError(t, runLine(t, j.hookedBackend(), line))
			assert.Equal(t, strings.Join(j.notes, " "), want)
		})
	}
}

func TestARefusedCommandRemovesNothing(t *testing.T) {
	for line, cause := range map[string]string{
		"down -v":                 "unsaved",
		"down --no-such-flag":     "unknown flag",
		"-f endless.yaml down -v": "endless.yaml: line 1: with its aliases expanded",
	} {
		j := &journal{}
		backend := j.hookedBackend()
		backend.hooks.BeforeVolumes = func(context.Context) error { return errors.New("unsaved") }
		assert.ErrorContains(t, runLine(t, backend, line), cause)
		assert.Equal(t, len(j.notes), 0, line)
	}
}

func TestOnlyAYesForOurVolumeRunsTheHook(t *testing.T) {
	for _, c := range []struct {
		volume string
		answer bool
		want   string
	}{{"p_code", true, "VOLUMES"}, {"p_code", false, ""}, {"p_code-of-another", true, ""}} {
		j := &journal{}
		backend := j.hookedBackend()
		backend.ask = func(string, bool) (bool, error) { return c.answer, nil }
		yes, err := backend.confirm(t.Context(), `Recreate "`+c.volume+`"?`, false)
		assert.NilError(t, err)
		assert.Equal(t, yes, c.answer)
		assert.Equal(t, strings.Join(j.notes, " "), c.want)
	}
}

// Compose's wait command ends the process, so this calls the backend as it does.
func TestWaitSavesAfterItHasWaited(t *testing.T) {
	for down, want := range map[bool]string{false: "wait", true: "wait CONTAINERS down"} {
		j := &journal{}
		_, err := j.hookedBackend().Wait(t.Context(), "p", api.WaitOptions{DownProjectOnContainerExit: down})
		assert.NilError(t, err)
		assert.Equal(t, strings.Join(j.notes, " "), want)
	}
}
