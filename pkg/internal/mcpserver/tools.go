package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/relay"
)

// request is a tool's arguments.
type request interface{ command() command }

// command is what a tool runs.
type command struct {
	args []string
	// changes is the branch whose sandbox the command changes. Such a command is never cut short.
	changes     string
	startsAgent bool
	// limit is when any other command is interrupted.
	limit time.Duration
	// keepsEnd chooses the part of a long output to keep, and forMore says how to get the rest.
	keepsEnd bool
	forMore  string
}

// readLimit is the limit of a command that only reads.
const readLimit = 10 * time.Minute

func (s *Server) addTools(server *mcp.Server) {
	reads := &mcp.ToolAnnotations{ReadOnlyHint: true}
	adds := &mcp.ToolAnnotations{DestructiveHint: new(false)}
	destroys := &mcp.ToolAnnotations{DestructiveHint: new(true)}
	addTool[listRequest](s, server, "list", reads,
		"List the sandboxes, one JSON object a line, with the state of each one's services and agent.")
	addTool[inspectRequest](s, server, "inspect", reads,
		"Describe a sandbox as JSON: its ports, services and agent, its commits ahead and behind, "+
			"and the other sandboxes that have changed the same files.")
	addTool[startRequest](s, server, "start", adds,
		"Start a branch's sandbox, making the branch and its worktree if needed. run does this by itself.")
	addTool[execRequest](s, server, "exec", destroys,
		"Run a shell command in a running sandbox's workspace, which has the code and reaches the services by name.")
	addTool[logsRequest](s, server, "logs", reads, "Read the end of the services' logs, or of what the agent said and did.")
	addTool[diffRequest](s, server, "diff", reads,
		"Show a sandbox's work since it left its base, uncommitted work included.")
	addTool[runRequest](s, server, "run", destroys,
		"Have a coding agent work on a task in a branch's sandbox, in the background, until it is done. "+
			"The branch and the sandbox are made if needed. Then call wait with the branch.")
	addTool[checkpointRequest](s, server, "checkpoint", adds,
		"Keep a sandbox's code and data as they are now, or list its checkpoints. One is also taken before each round of a run.")
	addTool[rewindRequest](s, server, "rewind", destroys,
		"Take a sandbox's code and data back to a checkpoint. Another rewind undoes it. It is refused while an agent works.")
	addTool[stopRequest](s, server, "stop", destroys,
		"End a sandbox's agent and stop its services. Its work and its data stay.")
	mcp.AddTool(server, &mcp.Tool{
		Name: "wait", Annotations: reads,
		Description: "Wait a short time for a job, or for a branch's agent to stop working. If the work goes on, call it again.",
	}, func(ctx context.Context, _ *mcp.CallToolRequest, r waitRequest) (*mcp.CallToolResult, any, error) {
		result, err := s.wait(ctx, r)
		return result, nil, err
	})
}

// addTool gives a tool no schema for its output, which the SDK spells as any.
func addTool[R request](s *Server, server *mcp.Server, name string, hints *mcp.ToolAnnotations, description string) {
	tool := &mcp.Tool{Name: name, Description: description, Annotations: hints, InputSchema: schemaOf[R]()}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, r R) (*mcp.CallToolResult, any, error) {
		result, err := s.call(ctx, r.command())
		return result, nil, err
	})
}

// schemaOf keeps to the part of JSON Schema that every model's API takes: one type for each value, and properties for an object.
func schemaOf[R request]() *jsonschema.Schema {
	schema, err := jsonschema.For[R](nil)
	if err != nil {
		panic(err) // as mcp.AddTool would
	}
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	for _, property := range schema.Properties {
		if property.Items != nil {
			property.Type, property.Types = "array", nil
		}
	}
	return schema
}

// flag returns a flag with its value, or nothing for the zero value.
func flag[T string | bool | uint | float64](name string, value T) []string {
	var zero T
	if value == zero {
		return nil
	}
	return []string{fmt.Sprintf("--%s=%v", name, value)}
}

func withOptional(branch, name string) []string {
	if name == "" {
		return []string{branch}
	}
	return []string{branch, name}
}

type listRequest struct{}

func (listRequest) command() command {
	const row = `{"Branch":{{json .Branch}},"State":{{json .State}},"AgentState":{{json .AgentState}},"Cost":{{.Cost}},` +
		`"LastMessage":{{json (printf "%.150s" .LastMessage)}},"PullRequest":{{json .PullRequest}},"URLs":{{json .URLs}}}`
	return command{args: relay.Args("list", flag("format", row)), limit: readLimit, forMore: "inspect describes any one"}
}

type inspectRequest struct {
	Branch string `json:"branch"`
}

func (r inspectRequest) command() command {
	return command{args: relay.Args("inspect", nil, r.Branch), limit: readLimit, forMore: "list has the main facts"}
}

type startRequest struct {
	Branch         string `json:"branch"`
	From           string `json:"from,omitempty" jsonschema:"where a new branch starts, if not at the base"`
	FromCheckpoint string `json:"from_checkpoint,omitempty" jsonschema:"BRANCH:NAME of a checkpoint that a new branch begins with"`
}

func (r startRequest) command() command {
	given := slices.Concat([]string{"--detach", "--yes"}, flag("from", r.From), flag("from-checkpoint", r.FromCheckpoint))
	return command{args: relay.Args("start", given, r.Branch), changes: r.Branch}
}

type execRequest struct {
	Branch  string `json:"branch"`
	Command string `json:"command" jsonschema:"for sh -c; it has no input"`
	Timeout uint   `json:"timeout_seconds,omitempty" jsonschema:"when the command is ended; 600 by default, and a day at most"`
}

func (r execRequest) command() command {
	seconds := min(cmp.Or(r.Timeout, 600), 24*60*60)
	return command{
		args: relay.Args("exec", nil, r.Branch, "sh", "-c", r.Command), limit: time.Duration(seconds) * time.Second,
		keepsEnd: true, forMore: "write the output to a file, and read parts of that",
	}
}

type logsRequest struct {
	Branch   string   `json:"branch"`
	Agent    bool     `json:"agent,omitempty" jsonschema:"read the agent's words and tool calls, and not the services' logs"`
	Services []string `json:"services,omitempty" jsonschema:"all by default"`
	Tail     uint     `json:"tail,omitempty" jsonschema:"lines from the end; 100 by default"`
}

func (r logsRequest) command() command {
	given := slices.Concat([]string{"--no-follow"}, flag("agent", r.Agent), flag("tail", cmp.Or(r.Tail, 100)))
	return command{
		args: relay.Args("logs", given, append([]string{r.Branch}, r.Services...)...), limit: readLimit,
		keepsEnd: true, forMore: "ask for one service",
	}
}

type diffRequest struct {
	Branch string   `json:"branch"`
	Stat   bool     `json:"stat,omitempty" jsonschema:"show only how much each file changed"`
	Paths  []string `json:"paths,omitempty" jsonschema:"only these, from the top of the repository"`
}

func (r diffRequest) command() command {
	args := slices.Concat([]string{"diff"}, flag("stat", r.Stat), []string{"--", r.Branch}, r.Paths)
	return command{args: args, limit: readLimit, forMore: "pass stat, and then paths"}
}

type runRequest struct {
	Branch     string  `json:"branch"`
	Prompt     string  `json:"prompt" jsonschema:"the whole task, since the agent sees nothing of this conversation"`
	Resume     bool    `json:"resume,omitempty" jsonschema:"go on with the last task; the prompt is added to it, as the answer to a question"`
	Verify     string  `json:"verify,omitempty" jsonschema:"a shell command that must pass in the sandbox before the task counts as done"`
	From       string  `json:"from,omitempty" jsonschema:"where a new branch starts, if not at the base"`
	Agent      string  `json:"agent,omitempty" jsonschema:"claude, codex, gemini or opencode; by default the one that the user has set"`
	Model      string  `json:"model,omitempty"`
	Iterations uint    `json:"iterations,omitempty" jsonschema:"the most rounds; 10 by default"`
	Timeout    string  `json:"timeout,omitempty" jsonschema:"the longest that the run may take, such as 45m"`
	MaxCost    float64 `json:"max_cost,omitempty" jsonschema:"in US dollars"`
}

// The prompt is passed even if it is empty, since a run with none would work through the open issues.
// A task that is resumed may be one that publishes, which --publish=false refuses.
func (r runRequest) command() command {
	given := slices.Concat([]string{"--detach", "--yes", "--publish=false", "--prompt=" + r.Prompt},
		flag("resume", r.Resume), flag("verify", r.Verify), flag("from", r.From), flag("agent", r.Agent), flag("model", r.Model),
		flag("iterations", r.Iterations), flag("timeout", r.Timeout), flag("max-cost", r.MaxCost))
	return command{args: relay.Args("run", given, r.Branch), changes: r.Branch, startsAgent: true}
}

type checkpointRequest struct {
	Branch string `json:"branch"`
	Name   string `json:"name,omitempty"`
	List   bool   `json:"list,omitempty" jsonschema:"only list them, oldest first"`
}

func (r checkpointRequest) command() command {
	c := command{args: relay.Args("checkpoint", flag("list", r.List), withOptional(r.Branch, r.Name)...), changes: r.Branch}
	if r.List {
		c.changes, c.limit, c.keepsEnd = "", readLimit, true
	}
	return c
}

type rewindRequest struct {
	Branch   string `json:"branch"`
	Name     string `json:"name,omitempty" jsonschema:"of the checkpoint; the newest by default"`
	CodeOnly bool   `json:"code_only,omitempty"`
	DataOnly bool   `json:"data_only,omitempty"`
}

func (r rewindRequest) command() command {
	given := slices.Concat(flag("code-only", r.CodeOnly), flag("data-only", r.DataOnly))
	return command{args: relay.Args("rewind", given, withOptional(r.Branch, r.Name)...), changes: r.Branch}
}

type stopRequest struct {
	Branch    string `json:"branch"`
	AgentOnly bool   `json:"agent_only,omitempty" jsonschema:"end only the agent, and leave the services up"`
}

func (r stopRequest) command() command {
	return command{args: relay.Args("stop", flag("agent", r.AgentOnly), r.Branch), changes: r.Branch}
}
