//go:build engine

package gitsync

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/docker/cli/cli/command"
	"github.com/docker/cli/cli/flags"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

// These are the tests that depend on the engine's streams or on the image's programs.
// The others differ only in what git is asked to do, so a local folder serves them as well.
func TestThroughAContainer(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"first sync":      TestInCleanRepository,
		"copy mode":       TestBothCommitted,
		"mount mode":      TestSharedCommitsGoBothWays,
		"one exec":        TestCostFollowsTheChange,
		"broken stream":   TestABrokenStream,
		"silent git":      TestAGitThatHangsInTheSandboxIsGivenUpOn,
		"abandoned locks": TestLocksThatAKilledSyncLeftInsideAreRemoved,
		"hidden edits":    TestAHiddenEditIsSavedAndNotSynced,
		"submodule":       TestSubmodule,
		"LFS":             TestLFS,
		"marks":           TestMarksWaitForAGitInsideAndLeaveItsOwn,
	} {
		t.Run(name, test)
	}
}

func init() {
	useContainer = func() func() {
		// This is a default, which -run on the command line replaces.
		check(flag.Set("test.run", "TestThroughAContainer"))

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
