package engine

import (
	"context"
	"io"
	"strings"

	"github.com/docker/compose/v2/cmd/formatter"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/container"
)

// LogOptions select what Logs prints.
type LogOptions struct {
	Services []string
	Follow   bool
	Tail     string
	Color    bool
}

// Logs prints the logs of a project's services, each line after its service's name.
func (e *Engine) Logs(ctx context.Context, project string, out io.Writer, options LogOptions) error {
	consumer := formatter.NewLogConsumer(ctx, out, out, options.Color, true, false)
	return e.quietCompose().Logs(ctx, project, consumer, api.LogOptions{
		Services: options.Services, Follow: options.Follow, Tail: options.Tail,
	})
}

// TimedLog returns a container's output, with the engine's time before each line.
func (e *Engine) TimedLog(ctx context.Context, id string) (string, error) {
	logs, err := e.api.ContainerLogs(ctx, id, container.LogsOptions{ShowStdout: true, Timestamps: true})
	if err != nil {
		return "", err
	}
	defer logs.Close()
	var text strings.Builder
	err = demultiplex(&text, nil, logs, false)
	return text.String(), err
}

func (e *Engine) lastLines(ctx context.Context, c container.InspectResponse) string {
	var text strings.Builder
	if logs, err := e.api.ContainerLogs(ctx, c.ID, container.LogsOptions{ShowStdout: true, ShowStderr: true, Tail: "20"}); err == nil {
		defer logs.Close()
		_ = demultiplex(&text, &text, logs, c.Config.Tty)
	}
	if health := c.State.Health; c.State.Running && health != nil && len(health.Log) > 0 {
		if output := health.Log[len(health.Log)-1].Output; output != "" {
			text.WriteString("health check: " + output)
		}
	}
	return strings.ReplaceAll(text.String(), "\r", "")
}
