package engine

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/versions"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

//go:embed await-size.sh
var awaitSizeScript string

// OneOff is a container that runs one process and is then removed.
type OneOff struct {
	Process
	Image string
	// Platform is the image's, or "" for the engine's own.
	Platform string
	// Beside is a running container whose mounts, environment, limits and network
	// this one shares. Without it, the container is on the default network.
	Beside string
	Mounts []Mount // each in place of Beside's at the same target
	Files  []File
	Owner  names.User
	Dirs   []string // folders that must belong to Owner
	// HostDir must be set if Beside binds the worktree, since nothing can then be copied in. Each of OwnDirs
	// then becomes a volume, which takes the Dirs and Files below it. The other files are written to HostDir and
	// mounted, so they must hold no secret, and they belong to the host's user.
	HostDir string
	OwnDirs []string
	// Activity is the value of names.LabelActivity.
	Activity string
	// Grace is how long the process gets to end after SIGTERM, when it is cut off.
	Grace time.Duration
	// Started, if set, is called once the container runs.
	Started func()
	// Alongside, if set, runs while the container does. Its context then ends, and Run waits for it.
	Alongside func(ctx context.Context, containerID string)
}

// Run runs a one-off container to its end. A non-zero exit is an *ExitError.
// Compose's own one-offs would take over the process's signals and streams.
func (e *Engine) Run(ctx context.Context, o OneOff) error {
	config, host, err := e.oneOffConfig(ctx, o)
	if err != nil {
		return err
	}
	if o.Files, err = mountFiles(o, host); err != nil {
		return err
	}
	platform, err := parsePlatform(o.Platform)
	if err != nil {
		return err
	}
	// A cancelled request could leave a container whose id we never learn.
	created, err := e.api.ContainerCreate(context.WithoutCancel(ctx), config, host, nil, platform, "")
	if err != nil {
		return err
	}
	defer func() {
		if ctx.Err() != nil && o.Grace > 0 {
			_ = e.api.ContainerStop(context.WithoutCancel(ctx), created.ID, container.StopOptions{Timeout: new(int(o.Grace.Seconds()))})
		}
		e.removeAndWait(ctx, created.ID)
	}()
	if err := e.deliverFiles(ctx, created.ID, o); err != nil {
		return err
	}
	connection, err := e.attach(ctx, func() (types.HijackedResponse, error) {
		return e.api.ContainerAttach(ctx, created.ID, container.AttachOptions{
			Stream: true, Stdin: config.OpenStdin, Stdout: true, Stderr: true, DetachKeys: noDetach,
		})
	})
	if err != nil {
		return err
	}
	defer connection.Close()
	exited, failed := e.api.ContainerWait(ctx, created.ID, container.WaitConditionRemoved)
	if err := e.api.ContainerStart(ctx, created.ID, container.StartOptions{}); err != nil {
		return err
	}
	if o.Started != nil {
		go o.Started()
	}
	if o.Alongside != nil {
		var alongside sync.WaitGroup
		defer alongside.Wait()
		running, ended := context.WithCancel(ctx)
		defer ended()
		alongside.Go(func() { o.Alongside(running, created.ID) })
	}
	resize := func(ctx context.Context, size container.ResizeOptions) error {
		return e.api.ContainerResize(ctx, created.ID, size)
	}
	if err := e.copyStreams(ctx, connection, o.Process, resize); err != nil {
		return err
	}
	select {
	case exit := <-exited:
		return e.exitError(ctx, int(exit.StatusCode), created.ID, "")
	case err := <-failed:
		return err
	}
}

// mountFiles adds the mounts of OneOff.HostDir, and returns the files that are still to be delivered.
func mountFiles(o OneOff, host *container.HostConfig) (rest []File, _ error) {
	if o.HostDir == "" {
		return o.Files, nil
	}
	for _, dir := range o.OwnDirs {
		replaceMount(host, mount.Mount{Type: mount.TypeVolume, Target: dir}) // it begins with the image's files
	}
	for _, file := range o.Files {
		if slices.ContainsFunc(o.OwnDirs, func(dir string) bool { return fspath.Within(dir, file.Path) }) {
			rest = append(rest, file)
			continue
		}
		source, err := file.saveIn(o.HostDir)
		if err != nil {
			return nil, err
		}
		replaceMount(host, Mount{Source: source, Target: file.Path, Bind: true, ReadOnly: true}.api())
	}
	return rest, nil
}

func (e *Engine) deliverFiles(ctx context.Context, containerID string, o OneOff) error {
	files := slices.Concat(o.Files, foldersOf(o.Owner, o.Dirs))
	if o.HostDir != "" {
		return e.copyToVolumes(ctx, containerID, files)
	}
	return e.CopyIn(ctx, containerID, append(files, e.accountFiles(ctx, containerID, o.Owner)...))
}

// removeAndWait also waits for a container that is removing itself, for a while.
func (e *Engine) removeAndWait(ctx context.Context, id string) {
	_ = e.Remove(ctx, id)
	if ctx.Err() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	removed, failed := e.api.ContainerWait(ctx, id, container.WaitConditionRemoved)
	select {
	case <-removed:
	case <-failed:
	}
}

func (e *Engine) oneOffConfig(ctx context.Context, o OneOff) (*container.Config, *container.HostConfig, error) {
	// Before API 1.42, a terminal gets its size only after the process has started.
	if size := o.consoleSize(); size != nil && size[0] > 0 && versions.LessThan(e.api.ClientVersion(), "1.42") {
		o.Args = append([]string{"sh", "-c", awaitSizeScript, "sh"}, o.Args...)
	}
	hasInput := o.Stdin != nil || o.TTY != nil
	config := &container.Config{
		Image: o.Image, Entrypoint: o.Args[:1], Cmd: o.Args[1:], User: o.Owner.String(), Env: o.Env,
		Tty: o.TTY != nil, OpenStdin: hasInput, StdinOnce: hasInput, AttachStdin: hasInput, AttachStdout: true, AttachStderr: true,
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
	}
	// What an agent prints may hold secrets, so the engine keeps no log of it.
	host := &container.HostConfig{Init: new(true), AutoRemove: true, LogConfig: container.LogConfig{Type: "none"}}
	if size := o.consoleSize(); size != nil {
		host.ConsoleSize = *size
	}
	if o.Beside != "" {
		workspace, err := e.api.ContainerInspect(ctx, o.Beside)
		if err != nil {
			return nil, nil, fmt.Errorf("inspect the workspace: %w", err)
		}
		config.Env, config.WorkingDir = slices.Concat(workspace.Config.Env, o.Env), workspace.Config.WorkingDir
		config.Labels = ownLabels(workspace.Config.Labels)
		config.Labels[api.OneoffLabel] = "True"
		if o.Activity != "" {
			config.Labels[names.LabelActivity] = o.Activity
		}
		host.NetworkMode = container.NetworkMode("container:" + o.Beside)
		host.Binds, host.Mounts, host.Tmpfs = workspace.HostConfig.Binds, workspace.HostConfig.Mounts, workspace.HostConfig.Tmpfs
		host.Resources, host.CapDrop, host.CapAdd = workspace.HostConfig.Resources, workspace.HostConfig.CapDrop, workspace.HostConfig.CapAdd
		host.SecurityOpt, host.ShmSize = workspace.HostConfig.SecurityOpt, workspace.HostConfig.ShmSize
		for _, limit := range host.Ulimits { // Podman reports RLIMIT_NOFILE, and takes only nofile
			limit.Name = strings.TrimPrefix(strings.ToLower(limit.Name), "rlimit_")
		}
	}
	for _, m := range o.Mounts {
		replaceMount(host, m.api())
	}
	return config, host, nil
}

// ownLabels returns Compose's and ours. Docker Desktop would read its own as requests for ports and mounts.
func ownLabels(labels map[string]string) map[string]string {
	own := maps.Clone(labels)
	maps.DeleteFunc(own, func(name, _ string) bool {
		return !strings.HasPrefix(name, "com.docker.compose.") && !strings.HasPrefix(name, names.LabelPrefix)
	})
	return own
}

func replaceMount(host *container.HostConfig, m mount.Mount) {
	host.Binds = slices.DeleteFunc(host.Binds, func(bind string) bool { return strings.Contains(bind+":", ":"+m.Target+":") })
	host.Mounts = slices.DeleteFunc(host.Mounts, func(other mount.Mount) bool { return other.Target == m.Target })
	host.Mounts = append(host.Mounts, m)
}

// Environment returns a container's variables.
func (e *Engine) Environment(ctx context.Context, id string) ([]string, error) {
	inspected, err := e.api.ContainerInspect(ctx, id)
	if err != nil {
		return nil, err
	}
	return inspected.Config.Env, nil
}
