package mcpserver

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/relay"
)

// The limits on jobs.
const (
	maxRunning = 16
	maxKept    = 200 // of those that have ended
	// patience is how long a tool's first call waits, so that quick work and refusals need no second one.
	patience = 3 * time.Second
)

// job is one command, which may outlast the call that began it.
type job struct {
	command
	number int
	output *output

	ended     chan struct{} // closed once exit is set
	exit      relay.Exit
	interrupt context.CancelFunc

	isReported bool // its end, to the client; guarded by jobs.mu
}

func (j *job) hasEnded() bool {
	select {
	case <-j.ended:
		return true
	default:
		return false
	}
}

// await reports whether the job has ended before ctx.
func (j *job) await(ctx context.Context) bool {
	select {
	case <-j.ended:
	case <-ctx.Done():
	}
	return j.hasEnded()
}

type jobs struct {
	mu   sync.Mutex
	all  []*job // oldest first
	last int
}

func (s *jobs) add(j *job) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	running := len(slices.DeleteFunc(slices.Clone(s.all), (*job).hasEnded))
	if running >= maxRunning {
		return fmt.Errorf("%d jobs are running, which is the limit; wait for some to end", running)
	}
	if len(s.all)-running >= maxKept {
		oldest := slices.IndexFunc(s.all, (*job).hasEnded)
		s.all = slices.Delete(s.all, oldest, oldest+1)
	}
	s.last++
	j.number, s.all = s.last, append(s.all, j)
	return nil
}

// find returns the oldest job that matches, or nil.
func (s *jobs) find(matches func(*job) bool) *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.all, matches); at >= 0 {
		return s.all[at]
	}
	return nil
}

func (s *jobs) noteReported(j *job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j.isReported = true
}

// call begins a command, and returns its result if that comes soon.
func (s *Server) call(ctx context.Context, c command) (*mcp.CallToolResult, error) {
	running, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	j := &job{command: c, output: newOutput(c), ended: make(chan struct{}), interrupt: interrupt}
	if err := s.jobs.add(j); err != nil {
		interrupt()
		return nil, err
	}
	go s.carryOut(running, j)
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if !j.await(waiting) && ctx.Err() != nil && c.limit > 0 {
		interrupt() // the client has cancelled the call, and so never learns the job's number
	}
	return s.report(j), nil
}

func (s *Server) carryOut(ctx context.Context, j *job) {
	defer close(j.ended)
	defer j.interrupt()
	if j.limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, j.limit)
		defer cancel()
	}
	j.exit = s.Run(ctx, relay.Command{Args: j.args, Dir: s.Dir, EndsWithCaller: j.limit > 0, Results: j.output, Events: j.output})
	if j.exit.Code != 0 && ctx.Err() != nil {
		j.exit.Message = fmt.Sprintf("It was ended at its time limit of %v. %s", j.limit, j.exit.Message)
	}
}

func (s *Server) report(j *job) *mcp.CallToolResult {
	if !j.hasEnded() {
		return reply(false, fmt.Sprintf("This goes on as job %d. Call wait with that job for its result.", j.number), j.output.soFar())
	}
	s.jobs.noteReported(j)
	if j.exit.Code == 0 && j.startsAgent {
		return reply(false, j.output.results(), j.output.messages(), "Call wait with the branch until the agent has stopped.")
	}
	return reply(j.exit.Code != 0, j.output.results(), j.output.messages(), describeExit(j.exit))
}
