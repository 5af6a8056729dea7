package swarm

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// logTime is how long a node gets to send a log that is not followed.
const logTime = 30 * time.Second

func nodeOf(nodes []engine.Node, task engine.Task) engine.Node {
	if at := slices.IndexFunc(nodes, func(node engine.Node) bool { return node.ID == task.NodeID }); at >= 0 {
		return nodes[at]
	}
	return engine.Node{Name: task.NodeID}
}

// Logs prints the log of each attempt at the job of an issue's branch. With follow, it goes on until the job has ended.
func (c *Client) Logs(ctx context.Context, branch string, out io.Writer, follow bool, tail string) error {
	printed := map[string]bool{}
	for {
		jobs, err := c.jobs(ctx)
		if err != nil {
			return err
		}
		j, err := c.jobOf(jobs, branch)
		if _, notSaved := os.Stat(c.logFile(branch)); err != nil && len(printed) > 0 {
			return nil
		} else if err != nil && notSaved == nil {
			return fmt.Errorf("the job of %s has been removed from the Swarm; its log is %s", branch, c.Events.Path(c.logFile(branch)))
		} else if err != nil {
			return err
		}
		nodes, err := c.Manager.Nodes(ctx)
		if err != nil {
			return err
		}
		for _, task := range j.Tasks {
			if !printed[task.ID] && task.State != engine.TaskQueued && task.State != engine.TaskPreparing {
				printed[task.ID] = true
				c.printLog(ctx, task, nodeOf(nodes, task), out, follow && task.State == engine.TaskRunning, tail)
			}
		}
		if !follow && len(printed) == 0 {
			c.Events.Say("The job of %s has not begun.", branch)
		}
		if !follow || j.hasEnded() {
			return ctx.Err()
		}
		if err := deadline.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func (c *Client) printLog(ctx context.Context, task engine.Task, node engine.Node, out io.Writer, follow bool, tail string) {
	fmt.Fprintln(out, text.Printable("--- on node "+node.Name))
	switch {
	case !task.HasRun:
		fmt.Fprintln(out, text.Printable("It did not start: "+task.Error))
		return
	case !node.IsUp:
		fmt.Fprintln(out, "That node is down, and has this part of the log.")
		return
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if follow {
		go c.stopAfterTask(ctx, task.ID, stop)
	} else {
		defer time.AfterFunc(logTime, stop).Stop()
	}
	lines := &bounded.Lines{Handle: func(line []byte) { fmt.Fprintln(out, text.Printable(string(line))) }}
	err := c.Manager.TaskLog(ctx, task.ID, follow, tail, nil, lines)
	lines.Flush()
	if err != nil && (!follow || ctx.Err() == nil) {
		fmt.Fprintln(out, text.Printable("The rest of this log cannot be read: "+err.Error()))
	}
}

// stopAfterTask is needed because the Swarm follows a log beyond its task's end.
func (c *Client) stopAfterTask(ctx context.Context, taskID string, stop func()) {
	defer stop()
	isRunning := func(j job) bool { return j.latest().ID == taskID && j.latest().State == engine.TaskRunning }
	for deadline.Sleep(ctx, pollInterval) == nil {
		if jobs, err := c.jobs(ctx); err == nil && !slices.ContainsFunc(jobs, isRunning) {
			_ = deadline.Sleep(ctx, time.Second) // for its last lines
			return
		}
	}
}

func (c *Client) logFile(branch string) string {
	return filepath.Join(c.States.LogDir(), filepath.Base(branch)+"-swarm.log")
}

// logOf returns where a job's log is saved. Its issues share it.
func (c *Client) logOf(j job) string {
	if len(j.issues) == 0 {
		return c.logFile(j.Name)
	}
	return c.logFile(issues.Branch(j.issues[0].Number))
}

// saveLogs only warns of a failure, which must not keep the secrets in the Swarm.
func (c *Client) saveLogs(ctx context.Context, jobs []job) {
	defer c.Events.SlowStep("Saving the jobs' logs")()
	nodes, err := c.Manager.Nodes(ctx)
	if err == nil {
		err = os.MkdirAll(c.States.LogDir(), 0o700)
	}
	var saving errgroup.Group
	saving.SetLimit(8)
	for _, j := range jobs {
		saving.Go(func() error {
			if err != nil || len(j.Tasks) == 0 || j.Tasks[0].NodeID == "" {
				return err
			}
			log, err := bounded.OpenLog(c.logOf(j))
			if err != nil {
				return err
			}
			for _, task := range j.Tasks {
				c.printLog(ctx, task, nodeOf(nodes, task), log, false, "all")
			}
			return log.Close()
		})
	}
	if err := saving.Wait(); err != nil {
		c.Events.Warn("the jobs' logs could not be saved: %v", err)
	}
}
