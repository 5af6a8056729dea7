//go:build engine

package gitsync

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/docker/cli/cli/command"
	"github.com/docker/cli/cli/flags"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

func init() {
	useContainer = func() func() {
		ctx := context.Background()
		cli, err := command.NewDockerCli()
		check(err)
		check(cli.Initialize(flags.NewClientOptions()))
		pool := &engine.Pool{CLI: cli, Events: event.Reporter{}.ToLog(os.Stderr)}
		e, err := pool.Connect(ctx, pool.Current())
		check(err)

		args := []string{"build", "--quiet", "../../../compose-templates/workspace"}
		if base := os.Getenv("SANDBOX_NODE_IMAGE"); base != "" {
			args = append(args, "--build-arg", "NODE_IMAGE="+base)
		}
		image, err := exec.Command("docker", args...).Output()
		check(err)
		id, err := e.StartHelper(ctx, "gitsync-test", engine.Helper{
			Image: strings.TrimSpace(string(image)), User: fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()),
			Mounts: []engine.Mount{{Source: testRoot, Target: testRoot, Bind: true}},
		})
		check(err)
		testExecutor = engine.Executor{Engine: e, Container: id}
		return func() { check(e.Remove(ctx, id)) }
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
