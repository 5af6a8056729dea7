package control

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// echoSandbox is a running sandbox that answers each request with a line that describes it.
type echoSandbox struct {
	services.Engine // for the methods that the agent's command has no use for
	record          state.Record
}

func newServer(serviceNames ...string) *Server {
	s := &echoSandbox{}
	s.record.Services, s.record.HostAccess = serviceNames, []string{"proxy"}
	return &Server{Sandbox: s, Restarter: s}
}

func (s *echoSandbox) Record() state.Record { return s.record }

func (s *echoSandbox) Stack() services.Stack {
	connect := func(context.Context, state.Record) (services.Engine, error) { return s, nil }
	return services.Stacks{Connect: connect}.Of(s.record)
}

func (s *echoSandbox) Containers(context.Context, string) ([]engine.Container, error) {
	containers := []engine.Container{{Service: "app", OneOff: true, Status: "One-off"}}
	for _, name := range s.record.Services {
		containers = append(containers, engine.Container{ID: name, Service: name, Running: true, Status: "Up"})
	}
	return containers, nil
}

func (s *echoSandbox) Exec(_ context.Context, containerID string, p engine.Process) error {
	fmt.Fprintf(p.Stdout, "%s ran %q\n", containerID, p.Args)
	if p.Args[0] == "fail" {
		return &engine.ExitError{Code: 7}
	}
	return nil
}

func (s *echoSandbox) Logs(_ context.Context, _ string, out io.Writer, options engine.LogOptions) error {
	_, err := fmt.Fprintln(out, "last", options.Tail, "of", options.Services)
	return err
}

func (s *echoSandbox) Restart(_ context.Context, _ state.Record, log io.Writer, selected []string, build bool) error {
	_, err := fmt.Fprintln(log, "restarted", selected, "build", build)
	return err
}

func execute(t *testing.T, s *Server, command string) (output string, code int) {
	var out strings.Builder
	arguments := &bounded.Head{Limit: maxRequest}
	_, _ = io.WriteString(arguments, strings.ReplaceAll(command, " ", "\x00")+"\x00")
	code = s.execute(t.Context(), arguments, &out)
	return out.String(), code
}

func TestTheAgentsCommand(t *testing.T) {
	s := newServer("app", "db", "proxy", names.Workspace, gateway.Service)
	const reachesHost, unreachable = `"proxy" reaches the host, so only the user`, "is not a service that you can reach; those are: app, db"
	for command, c := range map[string]struct {
		output string
		code   int
	}{
		"help":                    {output: Usage},
		"ps":                      {output: "SERVICE   STATUS\napp       Up\ndb        Up\n"},
		"logs":                    {output: "last 200 of [app db]"},
		"logs --tail 5 db":        {output: "last 5 of [db]"},
		"restart":                 {output: "restarted [app db] build false"},
		"restart --build app":     {output: "restarted [app] build true"},
		"exec app ls -l":          {output: `app ran ["ls" "-l"]`},
		"exec app -- ls":          {output: `app ran ["ls"]`},
		"exec app fail":           {output: `app ran ["fail"]`, code: 7},
		"exec app":                {"exec takes a service and a command", 1},
		"logs proxy":              {reachesHost, 1},
		"restart proxy":           {reachesHost, 1},
		"exec proxy ls":           {reachesHost, 1},
		"restart workspace":       {unreachable, 1},
		"logs sandbox-gateway":    {unreachable, 1},
		"restart sandbox-gateway": {unreachable, 1},
		"exec sandbox-gateway ls": {unreachable, 1},
		"exec 0123456789ab ls":    {unreachable, 1},
		"exec --privileged app":   {unreachable, 1},
		"restart --yes app":       {"unknown flag: --yes", 1},
		"compose up":              {`unknown command "compose"`, 1},
	} {
		output, code := execute(t, s, command)
		assert.Check(t, cmp.Contains(output, c.output), command)
		assert.Check(t, cmp.Equal(code, c.code), command)
	}

	output, code := execute(t, s, "exec app echo "+strings.Repeat("x", maxRequest))
	assert.Check(t, cmp.Equal(fmt.Sprint(code, " ", output), "1 sandbox: the arguments are past the limit of 1 MB\n"))
	output, code = execute(t, newServer("proxy", names.Workspace), "restart")
	assert.Check(t, cmp.Equal(fmt.Sprint(code, " ", output), "1 sandbox: this sandbox has no service that you can reach\n"))
}

// localWorkspace runs the host's end of the pipes on this machine, with home in place of the workspace's HOME.
type localWorkspace struct {
	home      string
	listening chan struct{} // closed when that has ended
}

func (w localWorkspace) Exec(_ context.Context, _ string, p engine.Process) error {
	p.Args[len(p.Args)-1] = w.moved(p.Args[len(p.Args)-1])
	cmd := exec.Command(p.Args[0], p.Args[1:]...)
	cmd.Stdin, cmd.Stdout = p.Stdin, p.Stdout
	return cmd.Run()
}

func (w localWorkspace) ExecUntilInputEnds(ctx context.Context, containerID string, p engine.Process) error {
	defer close(w.listening)
	return w.Exec(ctx, containerID, p)
}

func (w localWorkspace) moved(text string) string {
	return strings.Replace(text, names.HomeDir, w.home, 1)
}

func TestTheCommandReachesTheServerThroughPipes(t *testing.T) {
	s, workspace := newServer("app"), localWorkspace{home: t.TempDir(), listening: make(chan struct{})}
	s.Engine = workspace
	var container engine.OneOff
	stop := s.Serve(t.Context(), &container)

	cmd := exec.CommandContext(t.Context(), "sh", "-c", string(sandboxScript), "sandbox", "exec", "app", "fail", "a b\nc", "")
	cmd.Env = append(os.Environ(), workspace.moved(container.Env[0]))
	output, _ := cmd.CombinedOutput()
	assert.Check(t, cmp.Equal(string(output), `app ran ["fail" "a b\nc" ""]`+"\n"))
	assert.Check(t, cmp.Equal(cmd.ProcessState.ExitCode(), 7))

	stop()
	<-workspace.listening
	left, err := os.ReadDir(workspace.home)
	assert.NilError(t, err)
	assert.Check(t, cmp.Len(left, 0))
}
